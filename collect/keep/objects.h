/* Notes which of a JVM's objects the sampled accesses went to, while they are still in place. */
#pragma once

#include "collect/keep/runtime.h"

/* One JVM's. All zeroes is a new one. */
struct object_keeper {
	bool opened, readable;
	uint32_t collections;
	uint64_t polled_ns; /* when that count last held */
	uint64_t stable_ns; /* since when it has; UINT64_MAX during a collection */
	bool moved;         /* in this round */
	bool is_short_round;
	uint64_t read_ns;                        /* spent in this round */
	struct map classes;                      /* by address: the index in the file, plus 1 */
	struct map accesses, lines, reads_by_ip; /* what has been seen since objects last moved */
};

struct sampled_access {
	uint64_t time_ns, ip, address;
	const struct perf_registers *registers; /* may be NULL */
};

void object_keeper_note(struct object_keeper *keeper, struct runtime *runtime,
                        const struct sampled_access *access);

/* Returns whether the next round should be short, to get samples that no collection follows. */
bool object_keeper_end_round(struct object_keeper *keeper, struct runtime *runtime);
void object_keeper_close(struct object_keeper *keeper, const struct runtime *runtime);
