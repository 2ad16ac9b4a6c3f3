/*
 * Attaching takes a descriptor for each thread, CPU and event, which can be more than one process
 * may have. A holder is a child that holds copies of ours, so that we can close them.
 */
#pragma once

#include "collect/host/host.h"

/* All zeroes is no holders. */
struct descriptor_holders {
	VECTOR(pid_t) pids;
	int lifeline[2]; /* a pipe; they exit when it closes, so also when we are killed */
};

/* Starts a holder of every descriptor that is open now. */
MUST_CHECK struct error *descriptor_holders_add(struct descriptor_holders *holders);

/* Returns when they have all exited. */
void descriptor_holders_release(struct descriptor_holders *holders);

/* Raises our limit of descriptors as far as we may, and returns it. */
size_t descriptor_limit_raise(void);
