/* Records as the kernel writes them. */
#include "collect/perfdata/encode.h"

void sink_text(struct sink *sink, const char *text, size_t alignment)
{
	size_t length = strlen(text);
	sink_bytes(sink, text, length);
	sink_zeroes(sink, alignment - length % alignment);
}

void sink_attr(struct sink *sink, const struct perf_event_attr *attr)
{
	struct perf_event_attr written = *attr;
	written.size = WRITTEN_ATTR_BYTES;
	if (sink->swapped)
		attr_to_foreign(&written);
	sink_bytes(sink, &written, WRITTEN_ATTR_BYTES);
}

size_t sink_record_begin(struct sink *sink, uint32_t type, uint16_t misc)
{
	size_t start = sink->count;
	sink_u32(sink, type);
	sink_u16(sink, misc);
	sink_u16(sink, 0);
	return start;
}

void sink_record_end(struct sink *sink, size_t start)
{
	sink_zeroes(sink, (start - sink->count) % 8);
	size_t end = sink->count;
	sink->count = start + offsetof(struct perf_event_header, size);
	sink_u16(sink, (uint16_t)(end - start));
	sink->count = end;
}

static void sink_pair(struct sink *sink, int32_t first, int32_t second)
{
	sink_u32(sink, (uint32_t)first);
	sink_u32(sink, (uint32_t)second);
}

static void sink_u64_if(struct sink *sink, uint64_t wanted, uint64_t value)
{
	if (wanted)
		sink_u64(sink, value);
}

static void sink_registers(struct sink *sink, uint64_t mask, const struct perf_registers *registers)
{
	sink_u64(sink, registers ? registers->abi : 0);
	for (; registers && registers->abi && mask; mask &= mask - 1)
		sink_u64(sink, registers->values[__builtin_ctzll(mask)]);
}

static void sink_counter(struct sink *sink, uint64_t format, uint64_t id)
{
	bool group = format & PERF_FORMAT_GROUP;
	sink_u64(sink, group);
	sink_u64_if(sink, format & PERF_FORMAT_TOTAL_TIME_ENABLED, 0);
	sink_u64_if(sink, format & PERF_FORMAT_TOTAL_TIME_RUNNING, 0);
	sink_u64_if(sink, group, 0);
	sink_u64_if(sink, format & PERF_FORMAT_ID, id);
	sink_u64_if(sink, format & PERF_FORMAT_LOST, 0);
}

static void sink_sample_arrays(struct sink *sink, const struct perf_event_attr *attr,
                               const struct perf_sample *sample)
{
	uint64_t fields = attr->sample_type;
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		sink_u64(sink, sample->callchain_count);
		for (size_t index = 0; index < sample->callchain_count; index++)
			sink_u64(sink, sample->callchain[index]);
	}
	if (fields & PERF_SAMPLE_RAW) {
		size_t padding = (4 - sample->raw_size) % 8;
		sink_u32(sink, (uint32_t)(sample->raw_size + padding));
		sink_bytes(sink, sample->raw, sample->raw_size);
		sink_zeroes(sink, padding);
	}
	if (fields & PERF_SAMPLE_BRANCH_STACK) {
		sink_u64(sink, 0);
		sink_u64_if(sink, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX, 0);
	}
	if (fields & PERF_SAMPLE_REGS_USER)
		sink_registers(sink, attr->sample_regs_user, sample->user_registers);
	if (fields & PERF_SAMPLE_STACK_USER) {
		size_t padding = -sample->stack_size % 8;
		sink_u64(sink, sample->stack_size + padding);
		sink_bytes(sink, sample->stack, sample->stack_size);
		sink_zeroes(sink, padding);
		sink_u64_if(sink, sample->stack_size, sample->stack_size);
	}
}

static void sink_sample(struct sink *sink, const struct perf_event_attr *attr, uint64_t id,
                        const struct perf_record *record)
{
	const struct perf_sample *sample = &record->sample;
	uint64_t fields = attr->sample_type;
	sink_u64_if(sink, fields & PERF_SAMPLE_IDENTIFIER, id);
	sink_u64_if(sink, fields & PERF_SAMPLE_IP, sample->ip);
	if (fields & PERF_SAMPLE_TID)
		sink_pair(sink, record->pid, record->tid);
	sink_u64_if(sink, fields & PERF_SAMPLE_TIME, record->time_ns);
	sink_u64_if(sink, fields & PERF_SAMPLE_ADDR, sample->address);
	sink_u64_if(sink, fields & PERF_SAMPLE_ID, id);
	sink_u64_if(sink, fields & PERF_SAMPLE_STREAM_ID, id);
	if (fields & PERF_SAMPLE_CPU)
		sink_pair(sink, record->cpu, 0);
	sink_u64_if(sink, fields & PERF_SAMPLE_PERIOD, sample->period);
	if (fields & PERF_SAMPLE_READ)
		sink_counter(sink, attr->read_format, id);
	sink_sample_arrays(sink, attr, sample);
	sink_u64_if(sink, fields & PERF_SAMPLE_WEIGHT, sample->weight);
	sink_u64_if(sink, fields & PERF_SAMPLE_WEIGHT_STRUCT,
	            sample->weight | (uint64_t)sample->weight2 << 32 |
	                    (uint64_t)sample->weight3 << 48);
	sink_u64_if(sink, fields & PERF_SAMPLE_DATA_SRC, sample->data_src);
	sink_u64_if(sink, fields & PERF_SAMPLE_TRANSACTION, 0);
	if (fields & PERF_SAMPLE_REGS_INTR)
		sink_registers(sink, attr->sample_regs_intr, sample->interrupted_registers);
	sink_u64_if(sink, fields & PERF_SAMPLE_PHYS_ADDR, sample->physical_address);
	sink_u64_if(sink, fields & PERF_SAMPLE_CGROUP, 0);
	sink_u64_if(sink, fields & PERF_SAMPLE_DATA_PAGE_SIZE, 0);
	sink_u64_if(sink, fields & PERF_SAMPLE_CODE_PAGE_SIZE, 0);
	sink_u64_if(sink, fields & PERF_SAMPLE_AUX, 0);
}

static void sink_mapping_details(struct sink *sink, const struct perf_record *record)
{
	const struct perf_mapping *mapping = &record->mapping;
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		sink_bytes(sink, (uint8_t[4]){mapping->build_id.size}, 4);
		sink_bytes(sink, mapping->build_id.bytes, BUILD_ID_BYTES);
	} else {
		sink_u32(sink, mapping->major);
		sink_u32(sink, mapping->minor);
		sink_u64(sink, mapping->inode);
		sink_u64(sink, mapping->generation);
	}
	sink_u32(sink, mapping->protection);
	sink_u32(sink, mapping->flags);
}

static void sink_body(struct sink *sink, uint64_t id, const struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		sink_pair(sink, record->pid, record->tid);
		sink_u64(sink, record->mapping.start);
		sink_u64(sink, record->mapping.size);
		sink_u64(sink, record->mapping.file_offset);
		if (record->type == PERF_RECORD_MMAP2)
			sink_mapping_details(sink, record);
		sink_text(sink, record->mapping.path, 8);
		break;
	case PERF_RECORD_COMM:
		sink_pair(sink, record->pid, record->tid);
		sink_text(sink, record->comm, 8);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		sink_pair(sink, record->pid, record->task.parent_pid);
		sink_pair(sink, record->tid, record->task.parent_tid);
		sink_u64(sink, record->time_ns);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		sink_u64_if(sink, record->type == PERF_RECORD_LOST, id);
		sink_u64(sink, record->lost);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		sink_u64(sink, record->time_ns);
		sink_u64(sink, id);
		sink_u64(sink, id);
		break;
	case PERF_RECORD_AUX:
		sink_zeroes(sink, 2 * sizeof(uint64_t));
		sink_u64(sink, record->aux_flags);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		sink_pair(sink, 0, 0);
		break;
	default:
		break;
	}
}

static void sink_trailer(struct sink *sink, uint64_t fields, uint64_t id,
                         const struct perf_record *record)
{
	if (fields & PERF_SAMPLE_TID)
		sink_pair(sink, record->pid, record->tid);
	sink_u64_if(sink, fields & PERF_SAMPLE_TIME, record->time_ns);
	sink_u64_if(sink, fields & PERF_SAMPLE_ID, id);
	sink_u64_if(sink, fields & PERF_SAMPLE_STREAM_ID, id);
	if (fields & PERF_SAMPLE_CPU)
		sink_pair(sink, record->cpu, 0);
	sink_u64_if(sink, fields & PERF_SAMPLE_IDENTIFIER, id);
}

void sink_record(struct sink *sink, const struct perf_event_attr *attr, uint64_t id,
                 const struct perf_record *record)
{
	size_t start = sink_record_begin(sink, record->type, record->misc);
	if (record->type == PERF_RECORD_SAMPLE) {
		sink_sample(sink, attr, id, record);
	} else {
		sink_body(sink, id, record);
		sink_trailer(sink, attr->sample_id_all ? attr->sample_type : 0, id, record);
	}
	sink_record_end(sink, start);
}
