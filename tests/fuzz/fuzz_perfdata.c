/* The container in all its forms, and the decoding of what it holds. */
#include "collect/pmu/memory_sample.h"
#include "tests/fuzz/fuzz.h"

static void header_check(const struct perf_header *header)
{
	require(header->events.count && header->cpus.count <= CPU_LIMIT);
	require(!(header->line_size & (header->line_size - 1)) && header->line_size <= PAGE_BYTES);
	vector_for_each(cpu, &header->cpus)
		require(cpu->node >= -1 && cpu->node < NODE_LIMIT);
	vector_for_each(range, &header->memory)
		require(range->start < range->end && range->node < NODE_LIMIT);
	vector_for_each(binary, &header->binaries)
		require(binary->path && binary->build_id.size <= BUILD_ID_BYTES);
}

static void sample_check(const struct perf_header *header, const struct perf_record *record)
{
	const struct perf_sample *sample = &record->sample;
	bytes_touch(sample->callchain, sample->callchain_count * sizeof(*sample->callchain));
	bytes_touch(sample->raw, sample->raw_size);
	bytes_touch(sample->stack, sample->stack_size);
	struct event_traits traits = event_traits_of(header, record->event_index);
	struct memory_sample access;
	memory_sample_decode(&traits, record, &access);
	require((access.op == OP_UNKNOWN) == (access.level == LEVEL_NONE));
}

static void record_check(const struct perf_header *header, const struct perf_record *record)
{
	require(record->event_index < header->events.count);
	require(record->cpu >= -1 && record->cpu < CPU_LIMIT);
	if (record->type == PERF_RECORD_SAMPLE)
		sample_check(header, record);
	if (record->type == PERF_RECORD_COMM)
		text_touch(record->comm);
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		text_touch(record->mapping.path);
}

static struct error *recording_check(const char *path)
{
	CLEANUP(perf_reader_close_at_exit) struct perf_reader *reader = NULL;
	TRY(perf_reader_open(path, &reader));
	for (const struct perf_record *record = NULL;;) {
		TRY(perf_reader_next(reader, &record));
		if (!record)
			break;
		record_check(perf_reader_header(reader), record);
	}
	header_check(perf_reader_header(reader));
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *path = scratch_write("perf.data", bytes, size);
	error_free(recording_check(path));
	return 0;
}
