/* Each source adds its events to a plan, or says why this machine does not have it. */
#pragma once

#include "collect/record/sources/plan.h"

typedef struct error *source_planner(const struct host *host, const struct sampling *sampling,
                                     struct plan *plan);

source_planner pebs_plan, ibs_plan, spe_plan, power_plan, timer_plan, triggers_plan;

/* Call once it is known whether the plan's ticks may fall in the kernel. */
void kernel_ticks_plan(const struct host *host, const struct sampling *sampling, struct plan *plan);

/* The hardware source that this kind of CPU would have; SOURCE_OTHER if none. */
enum source source_native(const struct host *host);

/* Why the kernel does not offer a hardware source, with the remedy. */
struct error *source_absent(const struct host *host, enum source source);

enum {
	/* In a virtual machine a tick can take 15 microseconds, which is 1.5% at this rate. */
	TIMER_DEFAULT_HZ = 1000
};
