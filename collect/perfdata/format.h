/* The numbers of the perf.data format that the kernel's header does not define. */
#pragma once

#include <byteswap.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" from a little-endian writer */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)  /* a marker in a call chain */

enum {
	FILE_HEADER_BYTES = 104,
	PIPE_HEADER_BYTES = 16,
	RECORD_HEADER_BYTES = 8,
	RECORD_LIMIT_BYTES = UINT16_MAX,
	SECTION_BYTES = 16, /* an offset and a size */
	STRING_ALIGNMENT = 64,
	ATTR_FLAGS_OFFSET = 40,
	BUILD_ID_HAS_SIZE = 1 << 15, /* in the misc of a build-id entry */
	AUXTRACE_KIND_SPE = 4,
};

/* Records that perf makes itself. They have no trailer. */
enum user_record {
	RECORD_USER_FIRST = 64,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	/* In no file: the reader's own form of an SPE sample, which starts with its time. */
	RECORD_SPE_SAMPLE = 0x10000,
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_CPU_ID = 9,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESCRIPTION = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_CACHE = 20,
	FEATURE_MEMORY_TOPOLOGY = 22,
	FEATURE_DIRECTORY = 24,
	FEATURE_LINE_SIZE = 34,
	FEATURE_KNOWN_LIMIT = 64,
};

/* Turns an AUX trace's counter ticks into perf time; the fields are those of the ring's page. */
struct time_conversion {
	uint64_t shift, multiplier, zero, cycles, mask;
	uint8_t has_zero, is_short;
};

/* Converts an attr of our length from or to the other byte order. */
void attr_from_foreign(struct perf_event_attr *attr);
void attr_to_foreign(struct perf_event_attr *attr);

/* For samples with no period of their own. A clock's frequency is turned into a period once. */
static inline uint64_t attr_period_between_samples(const struct perf_event_attr *attr)
{
	if (!attr->freq)
		return attr->sample_period;
	bool clock = attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
	return clock && attr->sample_freq ? 1000000000 / attr->sample_freq : 1;
}
