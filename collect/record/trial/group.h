/* The threads of a trial, and what the readings of their counters show. No I/O. */
#pragma once

#include "collect/process/tasks.h"

enum {
	TRIAL_THREAD_LIMIT = 16,
	COUNTER_LIMIT = 16, /* for each thread */
};

struct counter {
	uint64_t address;
	int64_t step;
	uint8_t size;
};

struct trial_thread {
	const struct thread *thread;
	uint64_t ip;   /* where it waits most, and so where it is held back */
	uint64_t site; /* the same instruction, wherever it is mapped */
	struct counter counters[COUNTER_LIMIT];
	size_t counter_count;
	bool is_candidate; /* its waits allow a trial, and all its rivals are in the group */
	bool by_profile;   /* it has no counter to show its pace */
	bool seldom_stops; /* so it will have a CPU for a solo */
};

struct trial_group {
	struct trial_thread members[TRIAL_THREAD_LIMIT];
	size_t count;
};

/* One member at one moment. */
struct member_reading {
	uint64_t cpu_ns;
	uint64_t hits; /* of the breakpoint that holds it back */
	uint64_t values[COUNTER_LIMIT];
};

struct trial_group_reading {
	struct member_reading members[TRIAL_THREAD_LIMIT];
};

/* All members but one are held back for a solo, and then they run freely for a span. */
struct trial_readings {
	struct trial_group_reading solo_start, solo_end, span_start, span_end;
};

/* THREAD's index in GROUP, or the group's count. */
size_t trial_group_find(const struct trial_group *group, const struct thread *thread);

/* Whether the rate of the MEASURED thread from the span's end to LATEST suits the work that it did
 * before. */
bool trial_group_keeps_rate(const struct trial_group *group, size_t measured,
                            const struct trial_readings *readings,
                            const struct trial_group_reading *latest);

/* Whether the others were held back while the MEASURED thread ran for long enough. */
bool trial_group_solo_holds(const struct trial_group *group, size_t measured,
                            const struct trial_readings *readings);

/* The part of the span's CPU time that the MEASURED thread would save at its solo's rate; NAN if
 * unclear. */
double trial_group_saving(const struct trial_group *group, size_t measured,
                          const struct trial_readings *readings);
