/* Machines that we do not have: their sysfs in the scratch directory, and their kernel's rules. */
#pragma once

#include "collect/host/ring.h"

enum fake_machine {
	FAKE_GUEST, /* an Intel virtual machine with no PMU */
	FAKE_NEHALEM,
	FAKE_SKYLAKE,
	FAKE_SAPPHIRE_RAPIDS,
	FAKE_ALDER_LAKE, /* CPUs 0-1 are performance cores, 2-3 efficient ones */
	FAKE_ZEN3,
	FAKE_ZEN4,
	FAKE_ZEN5,
	FAKE_NEOVERSE,
	FAKE_POWER10,
};

enum {
	FAKE_CPUS = 4,
	FAKE_ATOM_TYPE = 10,
	FAKE_IBS_TYPE = 11,
	FAKE_SPE_TYPE = 12,
	FAKE_EVENT_LIMIT = 2048,
	FAKE_CLOCK_READ_NS = 2000,
};

struct fake_event {
	struct perf_event_attr attr;
	struct event_place place;
	const struct fake_event *leader, *output;
	bool enabled;
	uint64_t count;            /* what a read gives */
	uint64_t running_ns, lost; /* likewise, where its read_format asks */
	uint64_t hits_left;        /* of its latest PERF_EVENT_IOC_REFRESH */
	int descriptor;
	struct ring ring; /* where it is mapped */
};

/* The calls of struct host take no context, so there is one fake kernel. */
extern struct fake_kernel {
	enum fake_machine machine;
	int paranoid;
	/* An errno for events that the machine's own rules allow, or 0. */
	int (*refuse)(const struct perf_event_attr *attr, struct event_place place);
	size_t largest_mapping;                     /* 0 for no limit */
	struct fake_event events[FAKE_EVENT_LIMIT]; /* all that were opened; ids count from 1 */
	size_t event_count;
	uint64_t now_ns; /* moves only when the recorder waits, and a little when it looks */
	void (*run)(uint64_t duration_ns); /* the workload, from now_ns on; may be NULL */
	bool (*memory_read)(int32_t pid, uint64_t address, size_t size, uint64_t *value);
} fake_kernel;

/* Starts afresh, with an ordinary user at the paranoid level -1. */
const struct host *fake_host(enum fake_machine machine);

/* A bit for each counter that the Intel machine's kernel would let the event use. */
uint32_t fake_counters_allowed(const struct perf_event_attr *attr);

void fake_set_paranoid(int level);

/* Writes a line to PATH under the fake root, making its folders. */
void fake_file(const char *path, const char *line);

/* Whether the recorder still holds the event's descriptor. */
bool fake_event_is_open(const struct fake_event *event);

/* Appends to a ring as the kernel does. */
void ring_put(struct ring *ring, const void *bytes, size_t size);
