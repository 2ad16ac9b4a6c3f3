/*
 * Attaching takes a descriptor for each thread, CPU and event, which can be more than one process
 * may have. A keeper is a child that holds copies of ours, so that we can close them.
 */
#pragma once

#include "collect/record/host.h"

/* All zeroes is no keepers. */
struct keepers {
	VECTOR(pid_t) pids;
	int lifeline[2]; /* a pipe; they exit when it closes, so also when we are killed */
};

/* Starts a keeper of every descriptor that is open now. */
MUST_CHECK struct error *keepers_add(struct keepers *keepers);

/* Returns when they have all exited. */
void keepers_release(struct keepers *keepers);

/* Raises our limit of descriptors as far as we may, and returns it. */
size_t descriptor_limit_raise(void);
