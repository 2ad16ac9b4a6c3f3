/*
 * Where one CPU's SPE packets go. The kernel wants the area mapped through an event of that PMU
 * which has a ring of its own, so the first such event owns both, and later ones are sent to it.
 */
#pragma once

#include "collect/host/ring.h"
#include "collect/perfdata/writer.h"
#include "collect/record/sources/plan.h"

/* All zeroes is closed. */
struct aux_area {
	struct ring ring;
	int owner;
};

/* EVENT stays the caller's. False, with errno, on failure. */
bool aux_area_open(struct aux_area *area, const struct host *host, int event);
void aux_area_close(struct aux_area *area);

static inline bool aux_area_is_open(const struct aux_area *area)
{
	return area->ring.control;
}

/* Tells readers of the recording which PMU and which cores the packets of PLAN come from. */
void aux_area_announce(const struct host *host, const struct plan *plan,
                       struct perf_writer *writer);

/*
 * Before a drain. The kernel turns off an event that finds the area full, and says nothing if it
 * was full from the start, or if the ring has no room for the record.
 */
bool aux_area_may_have_filled(const struct aux_area *area);

/* Whether polling the owner waits for packets; once its threads are gone, it returns at once. */
bool aux_area_can_wake(const struct aux_area *area);
