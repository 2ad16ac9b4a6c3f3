/* What an event is, and what one of its samples says about a memory access. */
#pragma once

#include "collect/perfdata/reader.h"

enum event_role {
	ROLE_IGNORED, /* carries only mappings, or leads a group; any samples are dropped */
	ROLE_MEMORY,  /* samples carry their own address, or could */
	ROLE_TICK,    /* a clock: the access is recovered from user registers, if it has them */
	ROLE_TRIGGER, /* any other event without addresses; recovered as a tick's are, but no time
	               */
	ROLE_WATCH,
	ROLE_SWITCH,
};

/* Worked out once for each event, from its attr and the recorded machine. */
struct event_traits {
	enum event_role role;
	enum source source;
	bool reports_transfers; /* it can say HITM or peer */
	bool samples_stores, samples_only_stores;
	bool ip_is_access;              /* even where the sample is not marked as exact */
	uint32_t cpu_family, cpu_model; /* x86 */
};

struct event_traits event_traits_of(const struct perf_header *header, uint32_t event_index);

struct memory_sample {
	uint64_t ip, address, physical_address, data_src; /* addresses are 0 if unknown */
	uint32_t latency, flags;
	enum access_op op;
	enum level level;
	uint8_t size;
	bool exact_ip; /* the ip is that of the access itself */
};

/* Decodes data_src and, for IBS, the raw registers. RECORD is a sample of a ROLE_MEMORY event. */
void memory_sample_decode(const struct event_traits *traits, const struct perf_record *record,
                          struct memory_sample *sample);
