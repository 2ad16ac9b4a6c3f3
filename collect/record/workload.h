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
	int status;                /* once ended; 128 + N after a signal */
	int killed_by, stopped_by; /* signals, or 0 */
	uint64_t cpu_time_ns;
};

/* Fails, with the status that env would give, unless NAME is a program that could be run. */
MUST_CHECK struct error *workload_find(const char *name, char **path);

/* Forks a child that will run COMMAND with the signal mask MASK when it is released. */
MUST_CHECK struct error *workload_prepare(struct workload *workload, char *const *command,
                                          char *const *environment, const sigset_t *mask);

/* Returns when the command has been executed. */
MUST_CHECK struct error *workload_release(struct workload *workload);

/* Also notes whether it is stopped. */
bool workload_has_ended(struct workload *workload);

/* SIGNAL may be 0. Also continues it, since a stopped process acts on no signal. */
void workload_signal(struct workload *workload, int signal);

/* Ends one that was never released, and leaves no workload. */
void workload_abandon(struct workload *workload);
