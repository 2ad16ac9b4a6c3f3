/* Workloads with known answers, each run by two threads of a child process. */
#pragma once

#include "collect/host/host.h"
#include "collect/perfdata/reader.h"

enum subject_kind {
	SUBJECT_FALSE,  /* each thread counts in its own word of one line */
	SUBJECT_TRUE,   /* both count in one word */
	SUBJECT_PADDED, /* each counts on a line of its own */
	SUBJECT_REMOTE, /* both read an array that lies on the first one's node */
	SUBJECT_KIND_COUNT
};

struct subject {
	enum subject_kind kind;
	int cpus[2];
	uint16_t nodes[2]; /* of those CPUs */
	uint64_t size;     /* of the array */
	uint64_t address;  /* of the first counter, or of the array, once started */
	pid_t pid;         /* 0 unless it runs */
};

/* Chooses CPUs that we may use. Fails, with the reason, if the machine cannot show this kind. */
MUST_CHECK struct error *subject_plan(const struct perf_header *machine, enum subject_kind kind,
                                      struct subject *subject);

/* Returns when both threads are at work. They go on until they are stopped, or we die. */
MUST_CHECK struct error *subject_start(struct subject *subject);
void subject_stop(struct subject *subject);
