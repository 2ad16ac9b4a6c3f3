/* Sums of accesses: by any key, and by place in a line. */
#pragma once

#include "analyze/findings/sets.h"
#include "c2cdb/dictionary.h"
#include "c2cdb/recording.h"

/* Loads served from one kind of place, and the latencies of those that have one. */
struct served {
	uint64_t count, timed, cycles;
};

struct tally {
	uint64_t samples; /* hardware samples and ticks */
	uint64_t watch_hits, sightings;
	uint64_t contended; /* of all three */
	uint64_t contended_samples;
	uint64_t loads, stores, store_l1_hits, store_l1_misses, store_hitm;
	struct served local_hitm, remote_hitm, local_peer, remote_peer, other_loads;
	double cost, undiscounted_cost; /* of every load, but only of contended ticks */
};

void tally_add(struct tally *tally, const struct access *access);

/* Whether it counts among the loads, or the stores. A tick at a read-modify-write is a store. */
bool access_counts_as_load(uint8_t kind, uint8_t op, uint32_t flags);
bool access_counts_as_store(uint8_t kind, uint8_t op, uint32_t flags);

static inline bool access_missed_l1(uint8_t level, uint32_t flags)
{
	return level != LEVEL_L1 &&
	       (flags & FLAG_L1_MISS || (level != LEVEL_NONE && level != LEVEL_UNKNOWN));
}

static inline uint64_t tally_transfers(const struct tally *tally)
{
	return tally->local_hitm.count + tally->remote_hitm.count + tally->local_peer.count +
	       tally->remote_peer.count;
}

static inline uint64_t summary_load_transfers(const struct line_summary *summary)
{
	return summary->local_hitm + summary->remote_hitm + summary->local_peer +
	       summary->remote_peer;
}

/* What tells the accesses to a line apart, besides the offset. */
enum coalesce_key {
	COALESCE_PID = 1 << 0,
	COALESCE_TID = 1 << 1,
	COALESCE_CODE = 1 << 2,
	COALESCE_OBJECT = 1 << 3,
	COALESCE_OP = 1 << 4, /* and size */
};

struct node_share {
	uint16_t node; /* of the accessing CPUs */
	uint64_t contended, stores;
};

/* Accesses to one line that agree in offset and in the chosen keys. */
struct access_group {
	uint16_t offset;
	uint8_t size, op; /* the widest, and all operations together */
	uint32_t code;    /* of the first access */
	bool in_lock;
	struct tally tally;
	id_set threads, cpus;
	VECTOR(struct node_share) nodes; /* by rising node */
};

typedef VECTOR(struct access_group) access_group_list;

void access_group_list_free(access_group_list *groups);
#define AUTO_ACCESS_GROUPS CLEANUP(access_group_list_free)

/* Set the first four members, give it each access, then finish it. */
struct access_grouper {
	const struct recording *recording;
	uint32_t line_size;
	unsigned keys; /* enum coalesce_key bits */
	access_group_list *groups;
	struct dictionary numbers;
};

void access_grouper_add(void *collector, const struct access *access);

/* Sorts the touches by rising offset, the busiest first. */
void access_grouper_finish(struct access_grouper *collector);

/* Orders by falling importance: transfers, then cost, then contended accesses, then samples. */
int tally_compare(const struct tally *first, const struct tally *second);
