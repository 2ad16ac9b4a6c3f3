/* From what the user asked for to the events that this kernel accepts. */
#pragma once

#include "collect/access/events.h"
#include "collect/host/host.h"

enum privilege {
	PRIVILEGE_PERMITTED, /* user code, and the kernel's if we may */
	PRIVILEGE_USER,
	PRIVILEGE_KERNEL
};

/* What to sample. All zeroes asks for the defaults. */
struct sampling {
	enum source source;            /* SOURCE_OTHER for the best there is */
	VECTOR(const char *) triggers; /* of --event, which takes the place of a source */
	uint64_t frequency, period;    /* at most one of them */
	uint64_t load_latency;         /* cycles */
	enum privilege privilege;
	cpu_list cpus;  /* empty for all */
	bool cpu_wide;  /* events follow CPUs, not tasks */
	bool in_cgroup; /* but only while they run the tasks of one */
	bool call_chains, wall;
};

struct planned_event {
	char *name;
	struct perf_event_attr attr;
	cpu_list cpus;
	bool member;       /* of the group that the event before it leads */
	bool uses_aux;     /* writes to the AUX area */
	bool needs_kernel; /* fires only in the kernel */
	/* Config bits that need kernel-level permission, as SPE's physical addresses do. */
	uint64_t privileged_config;
	/* Bits of config2 that must be set for the PMU to leave out user or kernel code. */
	uint64_t filter_config2;
	const char *if_missing; /* what the recording lacks without it; NULL if it is essential */
};

struct plan {
	enum source source;
	char *reason; /* why this source */
	VECTOR(struct planned_event) events;
	string_list notes; /* what the recording will lack */
};

/* Fills the empty PLAN with events that have each been opened once, as a trial. */
MUST_CHECK struct error *plan_make(const struct host *host, const struct sampling *sampling,
                                   struct plan *plan);
void plan_free(struct plan *plan);

/* Takes NAME. Adds an event for all CPUs, whose records start with the fields that all share. */
struct planned_event *plan_add(struct plan *plan, char *name);

/* Adds an event of PMU, for the CPUs that it serves; TERMS are as for pmu_encode. */
MUST_CHECK struct error *plan_add_pmu_event(struct plan *plan, const struct host *host,
                                            const char *pmu, const char *terms);

struct planned_event *plan_last(const struct plan *plan);

/* Sets the rate that was asked for, or the usual one of hardware events. */
void event_set_rate(struct planned_event *event, const struct sampling *sampling);

/* Asks for the rate, and for all that hardware can say of a memory access. */
void event_sample_memory(struct planned_event *event, const struct sampling *sampling);

/* Asks for what the import needs to recover an address and, with -g, to unwind. */
void event_sample_registers(struct planned_event *event, const struct sampling *sampling);
