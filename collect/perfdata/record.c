#include "collect/perfdata/record.h"

enum {
	FIELDS_BEFORE_TIME = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
	FIELDS_BEFORE_ID = FIELDS_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
	TRAILER_FROM_ID = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU,
	TRAILER_FROM_TIME = PERF_SAMPLE_TIME | TRAILER_FROM_ID | PERF_SAMPLE_IDENTIFIER,
	TRAILER_FIELDS = PERF_SAMPLE_TID | TRAILER_FROM_TIME,
	/* Fields that few recordings have, so one test passes over them all. */
	FIELDS_OF_VARYING_SIZE = PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
	                         PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
	                         PERF_SAMPLE_STACK_USER,
	BRANCH_ENTRY_BYTES = 24,
	BRANCH_HAS_COUNTERS = 1 << 19,
	REGISTERS_HAVE_VECTORS = 4,
};

/* For fields of one word each. */
static size_t fields_size(uint64_t fields)
{
	return sizeof(uint64_t) * (size_t)__builtin_popcountll(fields);
}

/* Without trailers only the file's order says which mappings a sample saw. */
static size_t sample_time_offset(const struct perf_event_attr *attr)
{
	return attr->sample_id_all && attr->sample_type & PERF_SAMPLE_TIME
	               ? fields_size(attr->sample_type & FIELDS_BEFORE_TIME)
	               : NO_OFFSET;
}

static size_t sample_id_offset(const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return 0;
	return attr->sample_type & PERF_SAMPLE_ID
	               ? fields_size(attr->sample_type & FIELDS_BEFORE_ID)
	               : NO_OFFSET;
}

uint32_t record_decoder_add_event(struct record_decoder *decoder,
                                  const struct perf_event_attr *attr)
{
	if (!decoder->attrs.count) {
		decoder->id_offset = NO_OFFSET;
		decoder->time_offset = sample_time_offset(attr);
	} else {
		decoder->id_offset = sample_id_offset(decoder->attrs.items);
	}
	if (decoder->time_offset != sample_time_offset(attr))
		decoder->time_offset = NO_OFFSET;
	vector_push(&decoder->attrs, *attr);
	return (uint32_t)decoder->attrs.count - 1;
}

void record_decoder_add_id(struct record_decoder *decoder, uint32_t event_index, uint64_t id)
{
	map_entry(&decoder->events_by_id, id)->value = event_index + 1;
}

void record_decoder_free(struct record_decoder *decoder)
{
	vector_free(&decoder->attrs);
	vector_free(&decoder->callchain);
	map_free(&decoder->events_by_id);
}

/* NULL if the id belongs to no event. Records that perf made up have id 0. */
static const struct perf_event_attr *sample_event(const struct record_decoder *decoder,
                                                  struct cursor body)
{
	uint64_t id = cursor_u64_at(body, decoder->id_offset);
	if (!id)
		return decoder->attrs.items;
	uint64_t number = map_get(&decoder->events_by_id, id);
	return number ? &decoder->attrs.items[number - 1] : NULL;
}

static const struct perf_event_attr *trailer_event(const struct record_decoder *decoder,
                                                   struct cursor body)
{
	const struct perf_event_attr *first = decoder->attrs.items;
	if (!first || !first->sample_id_all || decoder->id_offset == NO_OFFSET)
		return first;
	size_t distance = first->sample_type & PERF_SAMPLE_IDENTIFIER
	                          ? sizeof(uint64_t)
	                          : fields_size(first->sample_type & TRAILER_FROM_ID);
	uint64_t number =
		map_get(&decoder->events_by_id, cursor_u64_at(body, body.left - distance));
	return number ? first + number - 1 : first;
}

INLINE_ALL uint64_t record_time_by_event(const struct record_decoder *decoder, uint32_t type,
                                         const uint8_t *bytes, size_t size)
{
	struct cursor body = {bytes, size,
	                      .swapped = decoder->swapped && type != RECORD_SPE_SAMPLE};
	if (type == RECORD_SPE_SAMPLE)
		return cursor_u64(&body);
	bool sample = type == PERF_RECORD_SAMPLE;
	const struct perf_event_attr *attr =
		sample ? sample_event(decoder, body) : trailer_event(decoder, body);
	if (!attr || sample_time_offset(attr) == NO_OFFSET)
		return 0;
	if (sample)
		return cursor_u64_at(body, sample_time_offset(attr));
	return cursor_u64_at(body, body.left - fields_size(attr->sample_type & TRAILER_FROM_TIME));
}

static uint64_t field_read(struct cursor *cursor, uint64_t present)
{
	return present ? cursor_u64(cursor) : 0;
}

static void task_read(struct cursor *cursor, struct perf_record *record)
{
	record->pid = cursor_i32(cursor);
	record->tid = cursor_i32(cursor);
}

/* The run of fields that samples and trailers have in common. */
static void cpu_read(struct cursor *cursor, uint64_t fields, struct perf_record *record)
{
	field_read(cursor, fields & PERF_SAMPLE_ID);
	field_read(cursor, fields & PERF_SAMPLE_STREAM_ID);
	if (fields & PERF_SAMPLE_CPU) {
		uint32_t cpu = cursor_u32(cursor);
		record->cpu = cpu < CPU_LIMIT ? (int32_t)cpu : -1;
		cursor_u32(cursor);
	}
}

static void counters_skip(struct cursor *cursor, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
	cursor_take(cursor, fields_size(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
	                                          PERF_FORMAT_TOTAL_TIME_RUNNING)));
	cursor_take_array(cursor, count,
	                  8 + fields_size(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

static void branches_skip(struct cursor *cursor, uint64_t kinds)
{
	uint64_t count = cursor_u64(cursor);
	field_read(cursor, kinds & PERF_SAMPLE_BRANCH_HW_INDEX);
	cursor_take_array(cursor, count,
	                  BRANCH_ENTRY_BYTES + fields_size(kinds & BRANCH_HAS_COUNTERS));
}

static void callchain_read(struct record_decoder *decoder, struct cursor *cursor,
                           struct perf_sample *sample)
{
	uint64_t count = cursor_u64(cursor);
	const uint8_t *words = cursor_take_array(cursor, count, sizeof(uint64_t));
	if (!words)
		return;
	vector_reserve(&decoder->callchain, count);
	memcpy(decoder->callchain.items, words, count * sizeof(uint64_t));
	for (size_t index = 0; decoder->swapped && index < count; index++)
		decoder->callchain.items[index] = bswap_64(decoder->callchain.items[index]);
	sample->callchain = decoder->callchain.items;
	sample->callchain_count = count;
}

static void registers_read(struct cursor *cursor, uint64_t mask, struct perf_registers *registers)
{
	uint64_t abi = cursor_u64(cursor);
	registers->abi = abi & ~(uint64_t)REGISTERS_HAVE_VECTORS;
	registers->mask = abi ? mask : 0;
	for (mask = registers->mask; mask; mask &= mask - 1)
		registers->values[__builtin_ctzll(mask)] = cursor_u64(cursor);
	if (abi & REGISTERS_HAVE_VECTORS) {
		uint64_t vectors = cursor_u64(cursor), vector_words = cursor_u64(cursor);
		uint64_t predicates = cursor_u64(cursor), predicate_words = cursor_u64(cursor);
		cursor_take_array(cursor, vectors * vector_words + predicates * predicate_words,
		                  sizeof(uint64_t));
	}
}

static void stack_read(struct cursor *cursor, struct perf_sample *sample)
{
	uint64_t size = cursor_u64(cursor);
	if (!size)
		return;
	sample->stack = cursor_take(cursor, size);
	uint64_t used = cursor_u64(cursor);
	sample->stack_size = MINIMUM(used, size);
}

static void sample_arrays_read(struct record_decoder *decoder, const struct perf_event_attr *attr,
                               struct cursor *cursor, struct perf_sample *sample)
{
	uint64_t fields = attr->sample_type;
	if (fields & PERF_SAMPLE_READ)
		counters_skip(cursor, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		callchain_read(decoder, cursor, sample);
	if (fields & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor_u32(cursor);
		sample->raw = cursor_take(cursor, sample->raw_size);
	}
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		branches_skip(cursor, attr->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER) {
		registers_read(cursor, attr->sample_regs_user, &decoder->registers);
		sample->user_registers = decoder->registers.abi ? &decoder->registers : NULL;
	}
	if (fields & PERF_SAMPLE_STACK_USER)
		stack_read(cursor, sample);
}

static void weight_read(struct cursor *cursor, uint64_t fields, struct perf_sample *sample)
{
	uint64_t weight = field_read(cursor, fields & PERF_SAMPLE_WEIGHT_TYPE);
	if (fields & PERF_SAMPLE_WEIGHT)
		weight = MINIMUM(weight, UINT32_MAX);
	sample->weight = (uint32_t)weight;
	sample->weight2 = (uint16_t)(weight >> 32);
	sample->weight3 = (uint16_t)(weight >> 48);
}

static enum decode_result sample_decode(struct record_decoder *decoder, struct cursor body,
                                        struct perf_record *record)
{
	const struct perf_event_attr *attr = sample_event(decoder, body);
	if (!attr)
		return DECODE_UNKNOWN_EVENT;
	uint64_t fields = attr->sample_type;
	struct perf_sample *sample = &record->sample;
	record->event_index = (uint32_t)(attr - decoder->attrs.items);
	field_read(&body, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = field_read(&body, fields & PERF_SAMPLE_IP);
	if (fields & PERF_SAMPLE_TID)
		task_read(&body, record);
	record->time_ns = field_read(&body, fields & PERF_SAMPLE_TIME);
	sample->address = field_read(&body, fields & PERF_SAMPLE_ADDR);
	cpu_read(&body, fields, record);
	sample->period =
		fields & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : attr_period_between_samples(attr);
	sample->callchain = NULL;
	sample->raw = sample->stack = NULL;
	sample->user_registers = sample->interrupted_registers = NULL;
	sample->callchain_count = sample->raw_size = sample->stack_size = 0;
	sample->spe = NULL;
	if (fields & FIELDS_OF_VARYING_SIZE)
		sample_arrays_read(decoder, attr, &body, sample);
	weight_read(&body, fields, sample);
	sample->data_src = field_read(&body, fields & PERF_SAMPLE_DATA_SRC);
	field_read(&body, fields & PERF_SAMPLE_TRANSACTION);
	if (fields & PERF_SAMPLE_REGS_INTR) {
		struct perf_registers *registers = &decoder->interrupted_registers;
		registers_read(&body, attr->sample_regs_intr, registers);
		sample->interrupted_registers = registers->abi ? registers : NULL;
	}
	sample->physical_address = field_read(&body, fields & PERF_SAMPLE_PHYS_ADDR);
	return body.overrun ? DECODE_MALFORMED : DECODE_DONE;
}

static void mapping_details_read(struct cursor *body, uint16_t misc, struct perf_mapping *mapping)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(body);
		cursor_take(body, 3);
		mapping->build_id.size = MINIMUM(size, BUILD_ID_BYTES);
		cursor_copy(body, mapping->build_id.bytes, BUILD_ID_BYTES);
	} else {
		mapping->major = cursor_u32(body);
		mapping->minor = cursor_u32(body);
		mapping->inode = cursor_u64(body);
		mapping->generation = cursor_u64(body);
	}
	mapping->protection = cursor_u32(body);
	mapping->flags = cursor_u32(body);
}

static void mapping_read(struct cursor *body, struct perf_record *record)
{
	struct perf_mapping *mapping = &record->mapping;
	*mapping = (struct perf_mapping){.detailed = record->type == PERF_RECORD_MMAP2};
	task_read(body, record);
	mapping->start = cursor_u64(body);
	mapping->size = cursor_u64(body);
	mapping->file_offset = cursor_u64(body);
	if (mapping->detailed)
		mapping_details_read(body, record->misc, mapping);
	mapping->path = cursor_text(body);
}

static void body_read(struct cursor *body, struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		mapping_read(body, record);
		break;
	case PERF_RECORD_COMM:
		task_read(body, record);
		record->comm = cursor_text(body);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->pid = cursor_i32(body);
		record->task.parent_pid = cursor_i32(body);
		record->tid = cursor_i32(body);
		record->task.parent_tid = cursor_i32(body);
		break;
	case PERF_RECORD_ITRACE_START:
		task_read(body, record);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		field_read(body, record->type == PERF_RECORD_LOST);
		record->lost = cursor_u64(body);
		break;
	case PERF_RECORD_AUX:
		cursor_take(body, 2 * sizeof(uint64_t));
		record->aux_flags = cursor_u64(body);
		break;
	default:
		break;
	}
}

static enum decode_result sideband_decode(const struct record_decoder *decoder, struct cursor body,
                                          struct perf_record *record)
{
	const struct perf_event_attr *attr = trailer_event(decoder, body);
	if (!attr)
		return DECODE_UNKNOWN_EVENT;
	uint64_t fields = attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
	struct cursor trailer = cursor_tail(&body, fields_size(fields));
	record->event_index = (uint32_t)(attr - decoder->attrs.items);
	if (fields & PERF_SAMPLE_TID)
		task_read(&trailer, record);
	uint64_t time_ns = field_read(&trailer, fields & PERF_SAMPLE_TIME);
	record->time_ns = time_ns == UINT64_MAX ? 0 : time_ns;
	cpu_read(&trailer, fields, record);
	body_read(&body, record);
	return body.overrun ? DECODE_MALFORMED : DECODE_DONE;
}

INLINE_ALL enum decode_result record_decode(struct record_decoder *decoder, const void *bytes,
                                            size_t size, struct perf_record *record)
{
	struct cursor body = {bytes, size, .swapped = decoder->swapped};
	struct perf_event_header header = record_header_read(&body);
	record->type = header.type;
	record->misc = header.misc;
	record->size = header.size;
	record->pid = record->tid = record->cpu = -1;
	return header.type == PERF_RECORD_SAMPLE ? sample_decode(decoder, body, record)
	                                         : sideband_decode(decoder, body, record);
}
