/* The open events of a plan, and one ring for each CPU, from which records go to the output. */
#pragma once

#include "collect/record/output/output.h"
#include "collect/record/sources/plan.h"

struct sampler;

/* Maps the rings. The plan's events must be the output's first, and both must outlive it. */
MUST_CHECK struct error *sampler_open(const struct plan *plan, struct output *output,
                                      struct sampler **sampler);
void sampler_close(struct sampler *sampler);

enum sampler_start {
	START_NOW,
	START_AT_EXEC
};

/* Opens the plan's events on every CPU for PLACE's task. One that has exited is no error. */
MUST_CHECK struct error *sampler_follow(struct sampler *sampler, struct event_place place,
                                        enum sampler_start start);

/* False if there were more than we may have open. Those that others hold cannot be switched. */
bool sampler_holds_all_events(const struct sampler *sampler);

/* Starts or stops the plan's event at INDEX, with its group, in every thread. */
void sampler_switch(const struct sampler *sampler, uint32_t index, bool on);

/* Returns when a ring is half full, DESCRIPTOR is readable or the time is up. */
void sampler_wait(struct sampler *sampler, int descriptor, uint64_t timeout_ns);

/* One pass over all rings. */
MUST_CHECK struct error *sampler_drain(struct sampler *sampler);

/*
 * Closes the events and drains what is left. *counted is the sum of the first event's counts and of
 * what the windows of a duty cycle stand for, or 0 if some could not be read.
 */
MUST_CHECK struct error *sampler_stop(struct sampler *sampler, uint64_t *counted);

/* Once stopped: adds a note for each stretch of the run that went unsampled. */
void sampler_note_gaps(const struct sampler *sampler, string_list *notes);
