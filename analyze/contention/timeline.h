/* The accesses to a line or a page in order of time, and who made them. */
#pragma once

#include "c2cdb/contention.h"

enum visit_kind {
	VISIT_SAMPLE,   /* drawn by chance, so its party is often there */
	VISIT_BUSY_HIT, /* a watchpoint's hit on a busy writer that samples seldom see */
	VISIT_MERE_HIT, /* any other hit, or a tick that tells no more: its party may seldom come */
};

/* What one sample saw one party do: an access, or a tick with its sightings. */
struct visit {
	uint64_t time_ns;
	uint32_t first, count; /* its run of timeline.order */
	uint32_t party;        /* index into timeline.parties */
	uint16_t cpu;
	uint8_t kind; /* enum visit_kind */
	bool writes : 1;
	bool alone : 1;     /* its party had the line to itself, as far as ticks show */
	bool witness : 1;   /* it is interleaved with another party's visits */
	bool contended : 1; /* a witness conflicts with it */
};

struct party {
	uint32_t visits, turns, short_turns;
	const struct visit *explained_by;
	uint32_t explained;
};

typedef VECTOR(struct access *) access_list;

/* All zeroes is an empty one; it keeps its memory from one use to the next. */
struct timeline {
	access_list order, spare;
	VECTOR(struct visit) visits;
	VECTOR(struct party) parties;
	struct map party_numbers;
	uint32_t generation;
	uint64_t window_ns;
	bool several_cpus; /* also if they are unknown */
	bool has_hits;
};

void timeline_fill(struct timeline *timeline, const struct page *page, size_t first, size_t count);
void timeline_free(struct timeline *timeline);

uint64_t timeline_span_ns(const struct timeline *timeline);

static inline struct access *visit_access(const struct timeline *timeline,
                                          const struct visit *visit)
{
	return timeline->order.items[visit->first];
}

static inline uint64_t access_party(const struct access *access, const struct page *page)
{
	if (page->kernel && access->cpu != CPU_UNKNOWN)
		return UINT64_C(1) << 32 | access->cpu;
	return access->thread;
}

static inline bool access_writes(const struct access *access)
{
	return (access->op & OP_STORE) | (access->flags & (FLAG_SAMPLED_STORE | FLAG_LOCKED));
}

static inline bool cpus_may_differ(uint16_t one, uint16_t other)
{
	return one != other || one == CPU_UNKNOWN;
}

/* EACH is declared to point at each of the visit's entries of timeline.order in turn. */
#define visit_for_each(each, timeline, visit)                                                      \
	for (struct access * *(each) = (timeline)->order.items + (visit)->first;                   \
	     (each) < (timeline)->order.items + (visit)->first + (visit)->count; (each)++)
