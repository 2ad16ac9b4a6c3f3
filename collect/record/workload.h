/* The command that is recorded. It waits on a socket until its events are open, never stopped. */
#pragma once

#include <signal.h>

#include "collect/host/host.h"

/* All zeroes is no workload. */
struct workload {
	const char *name;
	pid_t pid;
	int channel;
	bool held, ended;
	int status; /* once ended; 128 + N after a signal */
	uint64_t cpu_time_ns;
};

/* Fails, with the status that env would give, unless NAME is a program that could be run. */
MUST_CHECK struct error *workload_check(const char *name);

/* Forks a child that will run COMMAND with the signal mask MASK when it is released. */
MUST_CHECK struct error *workload_prepare(struct workload *workload, char *const *command,
                                          char *const *environment, const sigset_t *mask);

/* Returns when the command has been executed. */
MUST_CHECK struct error *workload_release(struct workload *workload);

bool workload_has_ended(struct workload *workload);

/* Sends SIGNAL unless that is 0, then SIGTERM if need be. False if it still runs after seconds. */
bool workload_end(struct workload *workload, int signal);
