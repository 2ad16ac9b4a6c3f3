/* The parts of a perf.data file as bytes in memory; writer.h puts them in a file. */
#pragma once

#include "collect/perfdata/format.h"
#include "collect/perfdata/reader.h"

/* All zeroes is an empty sink in our byte order. */
struct sink {
	uint8_t *items;
	size_t count, capacity;
	bool swapped;
};

static inline void sink_bytes(struct sink *sink, const void *bytes, size_t size)
{
	vector_reserve(sink, sink->count + size);
	if (size)
		memcpy(sink->items + sink->count, bytes, size);
	sink->count += size;
}

static inline void sink_zeroes(struct sink *sink, size_t size)
{
	vector_reserve(sink, sink->count + size);
	memset(sink->items + sink->count, 0, size);
	sink->count += size;
}

static inline void sink_u16(struct sink *sink, uint16_t value)
{
	sink_bytes(sink, &(uint16_t){sink->swapped ? bswap_16(value) : value}, sizeof(value));
}

static inline void sink_u32(struct sink *sink, uint32_t value)
{
	sink_bytes(sink, &(uint32_t){sink->swapped ? bswap_32(value) : value}, sizeof(value));
}

static inline void sink_u64(struct sink *sink, uint64_t value)
{
	sink_bytes(sink, &(uint64_t){sink->swapped ? bswap_64(value) : value}, sizeof(value));
}

/* TEXT, a NUL, and zeroes up to a multiple of ALIGNMENT. */
void sink_text(struct sink *sink, const char *text, size_t alignment);

/* At the length that every perf since 5.13 reads. */
enum {
	WRITTEN_ATTR_BYTES = PERF_ATTR_SIZE_VER7
};
void sink_attr(struct sink *sink, const struct perf_event_attr *attr);

/* Starts a record; give the result to sink_record_end, which pads it and fills in its size. */
size_t sink_record_begin(struct sink *sink, uint32_t type, uint16_t misc);
void sink_record_end(struct sink *sink, size_t start);

/* Encodes a record of the event ATTR as the kernel would. */
void sink_record(struct sink *sink, const struct perf_event_attr *attr, uint64_t id,
                 const struct perf_record *record);

/* Encodes one feature section, or nothing if HEADER does not hold what it needs. */
void sink_feature(struct sink *sink, const struct perf_header *header, enum feature feature);

/* A string of a feature section. */
void sink_string(struct sink *sink, const char *text);

/* Such as "0-3,8". The caller frees it. */
char *node_cpu_list(const struct perf_header *header, uint32_t node);
