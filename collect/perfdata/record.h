/* Decodes single records from memory, given the events' attrs: from a file or from a live ring. */
#pragma once

#include "c2cdb/map.h"
#include "collect/perfdata/cursor.h"
#include "collect/perfdata/format.h"
#include "collect/perfdata/reader.h"

/* All zeroes is a decoder with no events, for our byte order. */
struct record_decoder {
	bool swapped;
	VECTOR(struct perf_event_attr) attrs;
	struct map events_by_id; /* index + 1 */
	/* In a sample's body, where all events agree on them; NO_OFFSET otherwise. */
	size_t id_offset, time_offset;
	struct perf_registers registers, interrupted_registers;
	VECTOR(uint64_t) callchain;
};

#define NO_OFFSET SIZE_MAX

/* Returns the event's index. Ids matter only where there are several events. */
uint32_t record_decoder_add_event(struct record_decoder *decoder,
                                  const struct perf_event_attr *attr);
void record_decoder_add_id(struct record_decoder *decoder, uint32_t event_index, uint64_t id);
void record_decoder_free(struct record_decoder *decoder);

enum decode_result {
	DECODE_DONE,
	DECODE_MALFORMED, /* shorter than its fields */
	DECODE_UNKNOWN_EVENT,
};

/*
 * BYTES is one whole record of the kernel's, header included, at any alignment. Pointers in RECORD
 * hold as long as BYTES does, and until the next call.
 */
enum decode_result record_decode(struct record_decoder *decoder, const void *bytes, size_t size,
                                 struct perf_record *record);

static inline struct perf_event_header record_header_read(struct cursor *cursor)
{
	struct perf_event_header header;
	header.type = cursor_u32(cursor);
	header.misc = cursor_u16(cursor);
	header.size = cursor_u16(cursor);
	return header;
}

uint64_t record_time_by_event(const struct record_decoder *decoder, uint32_t type,
                              const uint8_t *bytes, size_t size);

/* The time by which a record is ordered; 0 for one that applies at once. */
static inline uint64_t record_time(const struct record_decoder *decoder, uint32_t type,
                                   struct cursor body)
{
	bool usual = type == PERF_RECORD_SAMPLE && decoder->attrs.count &&
	             decoder->time_offset != NO_OFFSET;
	uint64_t time_ns = usual ? cursor_u64_at(body, decoder->time_offset)
	                         : record_time_by_event(decoder, type, body.next, body.left);
	return time_ns == UINT64_MAX ? 0 : time_ns;
}
