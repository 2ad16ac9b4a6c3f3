#include "collect/perfdata/writer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "c2cdb/file.h"
#include "collect/perfdata/encode.h"

enum {
	FLUSH_BYTES = 256 * 1024,
	ATTR_ENTRY_BYTES = WRITTEN_ATTR_BYTES + SECTION_BYTES,
};

struct written_event {
	struct perf_event_attr attr;
	char *name;
	VECTOR(uint64_t) ids;
};

struct perf_writer {
	char *path;
	int descriptor;
	struct error *failure; /* of the first write that failed */
	VECTOR(struct written_event) events;
	struct sink pending;
	uint64_t data_offset, end_offset; /* end_offset is where pending goes */
};

struct error *perf_writer_open(const char *path, struct perf_writer **writer)
{
	int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (descriptor < 0)
		return error_errno("cannot create %s", path);
	*writer = memory_zeroed(1, sizeof(**writer));
	(*writer)->path = string_copy(path);
	(*writer)->descriptor = descriptor;
	/* A file that existed keeps its mode, and this one will hold registers and stacks. */
	struct stat status;
	if (fstat(descriptor, &status) || (S_ISREG(status.st_mode) && fchmod(descriptor, 0600)))
		(*writer)->failure = error_new("%m");
	return NULL;
}

void perf_writer_close(struct perf_writer *writer)
{
	vector_for_each(event, &writer->events) {
		free(event->name);
		vector_free(&event->ids);
	}
	close(writer->descriptor);
	vector_free(&writer->events);
	vector_free(&writer->pending);
	error_free(writer->failure);
	free(writer->path);
	free(writer);
}

void perf_writer_swap_bytes(struct perf_writer *writer)
{
	writer->pending.swapped = true;
}

uint32_t perf_writer_add_event(struct perf_writer *writer, const struct perf_event_attr *attr,
                               const char *name)
{
	vector_push(&writer->events, {.attr = *attr, .name = string_copy(name ? name : "")});
	return (uint32_t)writer->events.count - 1;
}

void perf_writer_add_id(struct perf_writer *writer, uint32_t event_index, uint64_t id)
{
	vector_push(&writer->events.items[event_index].ids, id);
}

static void writer_store(struct perf_writer *writer, const struct sink *sink, uint64_t offset)
{
	if (!writer->failure)
		writer->failure =
			file_write_at(writer->descriptor, sink->items, sink->count, offset);
}

static size_t attr_table_size(const struct perf_writer *writer)
{
	size_t size = writer->events.count * ATTR_ENTRY_BYTES;
	vector_for_each(event, &writer->events)
		size += event->ids.count * sizeof(uint64_t);
	return size;
}

static bool attr_table_fits(const struct perf_writer *writer)
{
	return FILE_HEADER_BYTES + attr_table_size(writer) <= writer->data_offset;
}

/* The table, which will lie at OFFSET, and then the ids that it points to. */
static void sink_attr_table(struct sink *sink, const struct perf_writer *writer, uint64_t offset)
{
	offset += writer->events.count * ATTR_ENTRY_BYTES;
	vector_for_each(event, &writer->events) {
		sink_attr(sink, &event->attr);
		sink_u64(sink, offset);
		sink_u64(sink, event->ids.count * sizeof(uint64_t));
		offset += event->ids.count * sizeof(uint64_t);
	}
	vector_for_each(event, &writer->events)
		vector_for_each(id, &event->ids)
			sink_u64(sink, *id);
}

static void writer_store_head(struct perf_writer *writer, uint64_t attr_offset, uint64_t data_size,
                              uint64_t features)
{
	const uint64_t words[FILE_HEADER_BYTES / 8] = {
		FILE_MAGIC,
		FILE_HEADER_BYTES,
		ATTR_ENTRY_BYTES,
		attr_offset,
		writer->events.count * ATTR_ENTRY_BYTES,
		writer->data_offset,
		data_size,
		[9] = features,
	};
	struct sink head = {.swapped = writer->pending.swapped};
	for (size_t index = 0; index < ARRAY_COUNT(words); index++)
		sink_u64(&head, words[index]);
	if (attr_offset == FILE_HEADER_BYTES) {
		sink_attr_table(&head, writer, attr_offset);
		sink_zeroes(&head, writer->data_offset - head.count);
	}
	writer_store(writer, &head, 0);
	vector_free(&head);
}

static void writer_drain(struct perf_writer *writer)
{
	writer_store(writer, &writer->pending, writer->end_offset);
	writer->end_offset += writer->pending.count;
	writer->pending.count = 0;
}

static void writer_drain_if_full(struct perf_writer *writer)
{
	if (writer->pending.count >= FLUSH_BYTES)
		writer_drain(writer);
}

static struct error *writer_error(const struct perf_writer *writer)
{
	if (!writer->failure)
		return NULL;
	return error_new("cannot write %s: %s", writer->path, writer->failure->message);
}

struct error *perf_writer_flush(struct perf_writer *writer)
{
	writer_drain(writer);
	return writer_error(writer);
}

/* As a pipe would carry it. */
static void writer_announce(struct perf_writer *writer, const struct perf_header *machine,
                            enum feature feature)
{
	struct sink *sink = &writer->pending;
	size_t start = sink_record_begin(sink, RECORD_FEATURE, 0);
	sink_u64(sink, feature);
	size_t body = sink->count;
	sink_feature(sink, machine, feature);
	if (sink->count == body || sink->count - start > RECORD_LIMIT_BYTES - 8)
		sink->count = start;
	else
		sink_record_end(sink, start);
}

void perf_writer_start(struct perf_writer *writer, const struct perf_header *machine)
{
	writer->data_offset = FILE_HEADER_BYTES + attr_table_size(writer);
	writer->end_offset = writer->data_offset;
	writer_store_head(writer, FILE_HEADER_BYTES, 0, 0);
	for (enum feature feature = FEATURE_HOSTNAME; feature < FEATURE_KNOWN_LIMIT; feature++)
		writer_announce(writer, machine, feature);
	/* A data size of 0 would mean an unfinished file, so there is always a record. */
	sink_record_end(&writer->pending,
	                sink_record_begin(&writer->pending, RECORD_FINISHED_ROUND, 0));
	writer_drain(writer);
}

void perf_writer_append(struct perf_writer *writer, const void *bytes, size_t size)
{
	sink_bytes(&writer->pending, bytes, size);
	writer_drain_if_full(writer);
}

void perf_writer_record(struct perf_writer *writer, const struct perf_record *record)
{
	const struct written_event *event = &writer->events.items[record->event_index];
	sink_record(&writer->pending, &event->attr, event->ids.count ? event->ids.items[0] : 0,
	            record);
	writer_drain_if_full(writer);
}

static void writer_words(struct perf_writer *writer, enum user_record type, const uint64_t *words,
                         size_t count)
{
	size_t start = sink_record_begin(&writer->pending, type, 0);
	for (size_t index = 0; index < count; index++)
		sink_u64(&writer->pending, words[index]);
	sink_record_end(&writer->pending, start);
}

void perf_writer_round(struct perf_writer *writer)
{
	writer_words(writer, RECORD_FINISHED_ROUND, NULL, 0);
}

void perf_writer_spe_info(struct perf_writer *writer, uint32_t pmu_type)
{
	struct sink *sink = &writer->pending;
	size_t start = sink_record_begin(sink, RECORD_AUXTRACE_INFO, 0);
	sink_u32(sink, AUXTRACE_KIND_SPE);
	sink_u32(sink, 0);
	sink_u64(sink, pmu_type);
	sink_u64(sink, true); /* one ring for each CPU */
	sink_record_end(sink, start);
}

void perf_writer_spe_cores(struct perf_writer *writer, const struct spe_core *cores, size_t count)
{
	enum {
		VERSION = 2,
		HEAD_WORDS = 4,
		CORE_WORDS = 3,
		MOST_CORES = 1300 /* that one record holds */
	};
	const uint64_t core_mark = 0x1010101010101010;
	struct sink *sink = &writer->pending;
	size_t start = sink_record_begin(sink, RECORD_AUXTRACE_INFO, 0);
	count = MINIMUM(count, (size_t)MOST_CORES);
	sink_u32(sink, AUXTRACE_KIND_SPE);
	sink_u32(sink, 0);
	sink_u64(sink, VERSION);
	sink_u64(sink, HEAD_WORDS);
	sink_u64(sink, cores[0].pmu_type);
	sink_u64(sink, count);
	for (const struct spe_core *core = cores; core < cores + count; core++) {
		const uint64_t words[] = {core_mark,  core->cpu,      CORE_WORDS,
		                          core->midr, core->pmu_type, core->shortest_period};
		for (size_t i = 0; i < ARRAY_COUNT(words); i++)
			sink_u64(sink, words[i]);
	}
	sink_record_end(sink, start);
}

void perf_writer_time_conversion(struct perf_writer *writer, const struct time_conversion *clock)
{
	struct sink *sink = &writer->pending;
	size_t start = sink_record_begin(sink, RECORD_TIME_CONV, 0);
	sink_u64(sink, clock->shift);
	sink_u64(sink, clock->multiplier);
	sink_u64(sink, clock->zero);
	sink_u64(sink, clock->cycles);
	sink_u64(sink, clock->mask);
	sink_bytes(sink, (uint8_t[]){clock->has_zero, clock->is_short}, 2);
	sink_record_end(sink, start);
}

void perf_writer_aux(struct perf_writer *writer, const struct aux_chunk *chunk)
{
	struct sink *sink = &writer->pending;
	size_t padding = -chunk->size % 8;
	size_t start = sink_record_begin(sink, RECORD_AUXTRACE, 0);
	sink_u64(sink, chunk->size + padding);
	sink_u64(sink, chunk->offset);
	sink_u64(sink, writer->end_offset + start); /* any unique reference */
	sink_u32(sink, chunk->ring_index);
	sink_u32(sink, (uint32_t)chunk->tid);
	sink_u32(sink, (uint32_t)chunk->cpu);
	sink_record_end(sink, start);
	sink_bytes(sink, chunk->bytes, chunk->size);
	sink_zeroes(sink, padding);
	writer_drain_if_full(writer);
}

static void sink_event_descriptions(struct sink *sink, const struct perf_writer *writer)
{
	sink_u32(sink, (uint32_t)writer->events.count);
	sink_u32(sink, WRITTEN_ATTR_BYTES);
	vector_for_each(event, &writer->events) {
		sink_attr(sink, &event->attr);
		sink_u32(sink, (uint32_t)event->ids.count);
		sink_string(sink, event->name);
		vector_for_each(id, &event->ids)
			sink_u64(sink, *id);
	}
}

/* Queues the table of sections and then the sections; returns the bitmap of those present. */
static uint64_t writer_features(struct perf_writer *writer, const struct perf_header *machine)
{
	struct sink sections = {.swapped = writer->pending.swapped};
	size_t starts[FEATURE_KNOWN_LIMIT + 1] = {0}, count = 0;
	uint64_t present = 0;
	for (enum feature feature = 0; feature < FEATURE_KNOWN_LIMIT; feature++) {
		if (feature == FEATURE_EVENT_DESCRIPTION)
			sink_event_descriptions(&sections, writer);
		else
			sink_feature(&sections, machine, feature);
		if (sections.count > starts[count]) {
			starts[++count] = sections.count;
			present |= UINT64_C(1) << feature;
		}
	}
	for (size_t index = 0; index < count; index++) {
		sink_u64(&writer->pending,
		         writer->end_offset + count * SECTION_BYTES + starts[index]);
		sink_u64(&writer->pending, starts[index + 1] - starts[index]);
	}
	sink_bytes(&writer->pending, sections.items, sections.count);
	vector_free(&sections);
	return present;
}

struct error *perf_writer_finish(struct perf_writer *writer, const struct perf_header *machine)
{
	writer_drain(writer);
	uint64_t data_size = writer->end_offset - writer->data_offset;
	uint64_t features = writer_features(writer, machine);
	uint64_t attr_offset = FILE_HEADER_BYTES;
	if (!attr_table_fits(writer)) {
		attr_offset = writer->end_offset + writer->pending.count;
		sink_attr_table(&writer->pending, writer, attr_offset);
	}
	writer_drain(writer);
	writer_store_head(writer, attr_offset, data_size, features);
	return writer_error(writer);
}
