/* A recording's facts and dictionaries, checked as they are read. Unknown text is NULL. */
#pragma once

#include "c2cdb/contention.h"
#include "c2cdb/db.h"

struct recorded_thread {
	int32_t pid, tid;
	char *comm;
	uint64_t running_ns, asleep_ns, preempted_ns; /* 0 without record --wall */
};

struct recorded_code {
	uint64_t ip, object_offset;
	char *object, *function, *location, *instruction;
	char *name; /* never NULL: the function, or else "libfoo.so+0x1234", or else the ip */
	/* The same for all code of one name, and of one object; below recording.code.count. */
	uint32_t name_number, object_number;
	bool kernel;
	bool is_library; /* known only for the calls that led to a sleep or into the kernel */
};

struct recorded_frame {
	uint32_t caller; /* a smaller id, or 0 */
	uint32_t code;
};

struct recorded_mapping {
	int32_t pid;
	uint64_t start, size;
	char *path;
};

struct recorded_node {
	uint16_t id;
	int64_t memory_kib; /* negative if unknown */
};

struct recording {
	struct judge_rules rules;
	uint32_t rules_version; /* the JUDGE_RULES_VERSION that gave the stored verdicts */
	char *source_reason, *label, *command, *hostname, *kernel, *architecture, *cpu_model,
		*events;
	char *gap_reason; /* why the command's real work may be missing, with the remedy */
	bool samples_stores;
	enum kernel_sampling kernel_sampling;
	uint64_t samples; /* hardware samples and ticks, whatever the filter */
	uint64_t start_ns, end_ns, lost, throttled;
	int64_t cpu_time_ns, parallel_windows; /* negative if unknown */
	uint64_t windowed_cpu_ns; /* what the ticks stand for under a duty cycle; else 0 */
	double rate_hz;           /* 0 if unknown */
	uint64_t ticks_at_access, ticks_recovered, ticks_unreadable;
	string_list notes;
	VECTOR(struct recorded_node) nodes; /* by rising id */
	VECTOR(uint16_t) cpu_nodes;         /* by CPU; NODE_UNKNOWN in the gaps */
	bool has_stacks; /* whole call chains; without -g some ticks still have a few callers */
	bool has_wall_times;
	/* By id; item 0 stands for "unknown". Use the functions below. */
	VECTOR(struct recorded_thread) threads;
	VECTOR(struct recorded_code) code;
	VECTOR(struct recorded_mapping) mappings;
	VECTOR(struct recorded_frame) frames; /* empty until recording_frames_load */
};

MUST_CHECK struct error *recording_load(sqlite3 *db, struct recording *recording);

/* Call chains can outweigh all the rest, so they are read on demand. Does nothing a second time. */
MUST_CHECK struct error *recording_frames_load(sqlite3 *db, struct recording *recording);

void recording_free(struct recording *recording);

/* These take any id, and give the "unknown" item for one that is out of range. */
#define RECORDING_ITEM(vector, id) (&(vector).items[(id) < (vector).count ? (id) : 0])

static inline const struct recorded_thread *recording_thread(const struct recording *recording,
                                                             uint32_t id)
{
	return RECORDING_ITEM(recording->threads, id);
}

static inline const struct recorded_code *recording_code(const struct recording *recording,
                                                         uint32_t id)
{
	return RECORDING_ITEM(recording->code, id);
}

static inline const struct recorded_mapping *recording_mapping(const struct recording *recording,
                                                               uint32_t id)
{
	return RECORDING_ITEM(recording->mappings, id);
}

static inline const struct recorded_frame *recording_frame(const struct recording *recording,
                                                           uint32_t id)
{
	return RECORDING_ITEM(recording->frames, id);
}

static inline uint16_t recording_node_of(const struct recording *recording, uint16_t cpu)
{
	return cpu < recording->cpu_nodes.count ? recording->cpu_nodes.items[cpu] : NODE_UNKNOWN;
}

static inline bool recording_is_timer(const struct recording *recording)
{
	return recording->rules.source == SOURCE_TIMER;
}
