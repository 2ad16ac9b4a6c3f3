/*
 * The pace of a thread that has no counter. Its other work takes as long alone as among its rivals,
 * so the share of ticks in that work shows how fast it goes.
 */
#pragma once

#include "collect/host/ring.h"
#include "collect/record/trial/stall_log.h"

struct solo_pool;

/* Starts as zeroes. */
struct solo_profile {
	int event;
	struct ring ring;
	VECTOR(uint64_t) ips; /* of the latest solo's ticks */
	/* One solo has few ticks, so those of earlier solos in the same code count too. */
	struct map pool_numbers; /* by trial_thread.site, from 1 */
	VECTOR(struct solo_pool) pools;
};

/* Samples the thread densely until solo_profile_stop, which fills ips. */
bool solo_profile_start(struct solo_profile *profile, const struct host *host, int32_t tid);
void solo_profile_stop(struct solo_profile *profile);

/* The part of LOG's span that MEMBER would save at the pace of its solo; NAN if unclear. */
double solo_profile_saving(struct solo_profile *profile, const struct stall_log *log,
                           const struct trial_thread *member);

void solo_profile_free(struct solo_profile *profile);
