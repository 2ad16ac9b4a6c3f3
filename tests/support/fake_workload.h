/*
 * A process for the fake kernel to run: two threads on two CPUs, which use one cacheline. It gives
 * ticks, hits and counts to whatever events the recorder has open, on the fake's clock.
 */
#pragma once

#include "tests/support/fake_host.h"

enum {
	WORKLOAD_PID = 100, /* also the first thread's id; the second's is the next */
	WORKLOAD_THREADS = 2,
	WORKLOAD_LINE = 0x500000,
	WORKLOAD_SOLO_SPEEDUP = 4, /* of a counting thread whose rival is held */
};

enum workload_kind {
	WORKLOAD_PRIVATE,      /* each counts on a line of its own */
	WORKLOAD_COUNTERS,     /* each counts in a word of the line */
	WORKLOAD_QUIET_WRITER, /* the first waits to read a word; the second writes the next and
	                          never waits */
};

extern struct fake_workload {
	enum workload_kind kind;
	uint64_t switch_interval_ns; /* 0 if it never leaves its CPU */
	bool memory_is_refused;
	void (*after_run)(void); /* may be NULL */
	/* Sums over both threads. */
	uint64_t cpu_ns, timed_ns,
		held_ns; /* in all, with a clock running, and under a breakpoint */
	uint64_t hits;
} fake_workload;

/* Makes a fake guest with that process in it. The test is skipped except on x86-64. */
const struct host *fake_workload_start(enum workload_kind kind);
