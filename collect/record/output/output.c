#include "collect/record/output/output.h"

#include <sys/mman.h>
#include <sys/random.h>

#include "c2cdb/dictionary.h"
#include "collect/binary/elf_file.h"
#include "collect/record/output/machine.h"

struct error *output_create(struct output *output, const struct host *host, const char *path)
{
	output->host = host;
	output->path = path;
	if (getrandom(&output->nonce, sizeof(output->nonce), 0) < 0)
		return error_errno("getrandom");
	machine_describe(host, &output->header);
	return perf_writer_open(path, &output->writer);
}

void output_free(struct output *output)
{
	if (output->writer)
		perf_writer_close(output->writer);
	perf_header_free(&output->header);
	record_decoder_free(&output->decoder);
	vector_free(&output->observers);
	map_free(&output->forked);
	map_free(&output->known_paths);
	map_free(&output->known_files);
	*output = (struct output){0};
}

static uint64_t event_id(const struct output *output, uint32_t event_index)
{
	return (output->nonce >> 2) + event_index + 1;
}

uint32_t output_add_event(struct output *output, const struct perf_event_attr *attr,
                          const char *name)
{
	struct perf_event *event = memory_zeroed(1, sizeof(*event));
	*event = (struct perf_event){*attr, string_copy(name)};
	vector_push(&output->header.events, event);
	uint32_t index = perf_writer_add_event(output->writer, attr, name);
	perf_writer_add_id(output->writer, index, event_id(output, index));
	record_decoder_add_event(&output->decoder, attr);
	record_decoder_add_id(&output->decoder, index, event_id(output, index));
	return index;
}

void output_start(struct output *output)
{
	perf_writer_start(output->writer, &output->header);
}

/* The header lists ids by path, so the builds that share one are left to be told by inode. */
static void binary_forget_unless(struct perf_header *header, const char *path,
                                 const struct build_id *id)
{
	vector_for_each(binary, &header->binaries) {
		if (strcmp(binary->path, path) != 0 || build_id_equal(&binary->build_id, id))
			continue;
		free(binary->path);
		*binary = header->binaries.items[--header->binaries.count];
		return;
	}
}

/* Build ids are read while the program runs, since it may be rebuilt at any time after. */
static void binary_note(struct output *output, const struct perf_record *record)
{
	const struct perf_mapping *mapping = &record->mapping;
	if (!(mapping->protection & PROT_EXEC) || mapping->path[0] != '/')
		return;
	uint64_t path_hash = hash_bytes(mapping->path, strlen(mapping->path));
	const uint64_t file[] = {path_hash, mapping->major, mapping->minor, mapping->inode,
	                         mapping->generation};
	if (map_entry(&output->known_files, hash_bytes(file, sizeof(file)))->value++)
		return;
	struct build_id id = machine_file_build_id(output->host, record->pid, mapping);
	if (map_entry(&output->known_paths, path_hash)->value++)
		binary_forget_unless(&output->header, mapping->path, &id);
	else if (id.size)
		vector_push(&output->header.binaries,
		            {.path = string_copy(mapping->path), .build_id = id});
}

static void sample_count(struct output *output, const struct perf_event_attr *attr)
{
	output->samples++;
	output->ticks +=
		attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_CLOCK;
}

static void record_note(struct output *output, const struct perf_record *record)
{
	output->round_has_records = true;
	if (record->type == PERF_RECORD_SAMPLE)
		sample_count(output, &output->header.events.items[record->event_index]->attr);
	else if (record->type == PERF_RECORD_LOST)
		output->lost += record->lost;
	else if (record->type == PERF_RECORD_FORK)
		map_entry(&output->forked, (uint32_t)record->tid)->value = true;
	else if (record->type == PERF_RECORD_MMAP2)
		binary_note(output, record);
	vector_for_each(observer, &output->observers)
		observer->observe(observer->context, record);
}

static void record_set_id(struct perf_event_header *record, uint64_t id)
{
	uint64_t *words = (uint64_t *)record;
	words[record->type == PERF_RECORD_SAMPLE ? 1 : record->size / sizeof(id) - 1] = id;
	if (record->type == PERF_RECORD_LOST)
		words[1] = id;
	if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		words[2] = id;
}

void output_record(struct output *output, uint32_t event_index, struct perf_event_header *record)
{
	record_set_id(record, event_id(output, event_index));
	perf_writer_append(output->writer, record, record->size);
	struct perf_record decoded;
	if (record_decode(&output->decoder, record, record->size, &decoded) == DECODE_DONE)
		record_note(output, &decoded);
}

void output_synthesize(struct output *output, const struct perf_record *record)
{
	perf_writer_record(output->writer, record);
	record_note(output, record);
}

struct error *output_end_round(struct output *output)
{
	if (output->round_has_records)
		perf_writer_round(output->writer);
	output->round_has_records = false;
	return perf_writer_flush(output->writer);
}

struct error *output_finish(struct output *output)
{
	return perf_writer_finish(output->writer, &output->header);
}
