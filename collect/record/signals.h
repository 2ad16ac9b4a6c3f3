/*
 * The recorder shares a process group and a terminal with its command, and stands where the shell
 * expects the command. So it takes all signals, and acts on those that are meant for it.
 */
#pragma once

#include "collect/record/workload.h"

struct signals {
	int descriptor; /* readable when there is something for signals_read */
	sigset_t original_mask;
	int interruption;      /* the first signal that asked for the end; 0 if none has */
	bool reached_workload; /* since the terminal sent it */
	unsigned interruptions;
	bool stop_asked; /* by Ctrl-Z */
};

MUST_CHECK struct error *signals_take(struct signals *signals);

void signals_read(struct signals *signals, const struct workload *workload);

/* Whether the shell should get the terminal back: our command has stopped, or we have none. */
bool signals_want_suspension(const struct signals *signals, struct workload *workload);

/* Stops this process; returns when it is continued. */
void signals_suspend(struct signals *signals, struct workload *workload);

/* Ends the command if it still runs, and returns the status for record to exit with. */
int signals_end_workload(struct signals *signals, struct workload *workload);

void signals_release(struct signals *signals);
