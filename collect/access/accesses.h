/* The one path from a sample to its accesses. The recorder and the import both take it. */
#pragma once

#include "collect/access/events.h"
#include "collect/access/waits.h"

/* Set the pointers, which it borrows, and the rest to zero. */
struct access_path {
	const struct perf_header *header;
	const struct recorded_events *events;
	struct tick_resolver *resolver;
	uint64_t straddling_ticks;
	struct waits_memory waits;
};

void access_path_free(struct access_path *path);

/* It lies within one line, unless it is a hardware sample or a watchpoint hit. */
struct sample_access {
	uint64_t ip;
	uint64_t address, physical_address; /* 0 if unknown */
	uint64_t period, data_src;
	uint32_t latency;
	uint32_t flags; /* enum access_flag */
	enum access_kind kind;
	enum access_op op;
	enum level level;
	uint8_t size;
	bool exact_ip; /* a hardware sample whose instruction may say more of op and size */
};

struct sample_accesses {
	/* The sample's own, then its sightings. Each of a tick's may straddle two lines. */
	struct sample_access items[2 * (1 + SIGHTING_LIMIT)];
	size_t count;
	struct tick tick; /* if the first is of KIND_TICK; its stalled access is the one charged */
};

/* RECORD is a sample of THREAD. A context switch has no access; any other sample has its own. */
void sample_accesses_find(struct access_path *path, const struct thread *thread,
                          const struct perf_record *record, struct sample_accesses *accesses);
