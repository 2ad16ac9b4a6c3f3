/* Whether other threads were running when a sample was taken, or only wanted to. */
#pragma once

#include "collect/import/spool.h"
#include "collect/perfdata/side_file.h"

struct presence {
	uint64_t time_ns;
	uint32_t thread;
	uint16_t cpu;
};

/* All zeroes is the start of a recording. */
struct concurrency {
	struct presence last, last_elsewhere; /* the second by another thread and CPU */
	size_t next_starved;
	/* The current window of time, and the first thread seen in it. */
	uint64_t window;
	struct presence window_opener;
	bool window_counted;
	uint64_t parallel_windows;
};

/* Takes samples in order of time, and returns FLAG_PARALLEL and FLAG_STARVED as they apply. */
uint32_t concurrency_add(struct concurrency *concurrency, const struct side_file *side,
                         const struct spooled_sample *spooled, double tick_rate_hz);
