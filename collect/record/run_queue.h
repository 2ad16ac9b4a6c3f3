/* When the recorded threads were ready to run side by side, and were kept waiting for a CPU. */
#pragma once

#include "c2cdb/map.h"
#include "collect/host/host.h"
#include "collect/perfdata/record.h"
#include "collect/perfdata/side_file.h"

/* Set host and side, and the rest to zero. */
struct run_queue {
	const struct host *host;
	struct side_file *side;
	struct map sampled; /* the pid by tid, since the last poll */
	struct map times;   /* by tid: its struct thread_times at that poll */
	uint64_t polled_ns, judged_ns, due_ns;
};

/* An output's observer. */
void run_queue_observe(void *context, const struct perf_record *record);

/* When it is due, asks the scheduler, and adds the time since the last poll to SIDE if starved. */
void run_queue_poll(struct run_queue *queue);

void run_queue_free(struct run_queue *queue);
