#include "tests/support/repack.h"

#include <sys/stat.h>
#include <zstd.h>

#include "collect/perfdata/record.h"

enum {
	PAYLOAD_BYTES = 1000,
	/* Of the words in a file's header. */
	ATTRS_OFFSET = 24,
	DATA_OFFSET = 40,
};

struct sink sink_load(const char *path)
{
	struct sink sink = {0};
	AUTO_FILE FILE *file = fopen(path, "r");
	if (!file)
		abort();
	uint8_t block[4096];
	for (size_t size; (size = fread(block, 1, sizeof(block), file));)
		sink_bytes(&sink, block, size);
	return sink;
}

void sink_save(const struct sink *sink, const char *path)
{
	AUTO_FILE FILE *file = fopen(path, "w");
	if (!file || (sink->count && fwrite(sink->items, sink->count, 1, file) != 1))
		abort();
}

/* The part of FILE that the offset and size at the start of WHERE describe. */
static struct cursor section_of(const struct sink *file, const uint8_t *where)
{
	struct cursor words = {.next = where, .left = SECTION_BYTES};
	uint64_t offset = cursor_u64(&words);
	return (struct cursor){.next = file->items + offset, .left = cursor_u64(&words)};
}

/* With the bytes that follow an AUXTRACE. */
static struct cursor record_take(struct cursor *data, uint32_t *type)
{
	struct cursor body = *data;
	struct perf_event_header header = record_header_read(&body);
	*type = header.type;
	return cursor_part(data, header.size + (*type == RECORD_AUXTRACE ? cursor_u64(&body) : 0));
}

static void sink_attr_records(struct sink *pipe, const struct sink *file)
{
	for (struct cursor table = section_of(file, file->items + ATTRS_OFFSET); table.left;) {
		size_t start = sink_record_begin(pipe, RECORD_ATTR, 0);
		sink_bytes(pipe, cursor_take(&table, WRITTEN_ATTR_BYTES), WRITTEN_ATTR_BYTES);
		struct cursor ids = section_of(file, cursor_take(&table, SECTION_BYTES));
		sink_bytes(pipe, ids.next, ids.left);
		sink_record_end(pipe, start);
	}
}

struct compressor {
	ZSTD_CCtx *context;
	enum user_record type;
	struct sink waiting;
};

static void sink_payload(struct sink *pipe, enum user_record type, const uint8_t *bytes,
                         size_t size)
{
	bool padded = type == RECORD_COMPRESSED2;
	size_t padding = padded ? -size % 8 : 0;
	sink_u32(pipe, type);
	sink_u16(pipe, 0);
	sink_u16(pipe, (uint16_t)(RECORD_HEADER_BYTES + (padded ? 8U : 0) + size + padding));
	if (padded)
		sink_u64(pipe, size);
	sink_bytes(pipe, bytes, size);
	sink_zeroes(pipe, padding);
}

static void compressor_flush(struct compressor *compressor, struct sink *pipe)
{
	for (size_t done = 0; done < compressor->waiting.count; done += PAYLOAD_BYTES) {
		uint8_t bytes[2 * PAYLOAD_BYTES];
		ZSTD_inBuffer input = {compressor->waiting.items + done,
		                       MINIMUM(PAYLOAD_BYTES, compressor->waiting.count - done), 0};
		ZSTD_outBuffer output = {bytes, sizeof(bytes), 0};
		if (ZSTD_compressStream2(compressor->context, &output, &input, ZSTD_e_flush))
			abort();
		sink_payload(pipe, compressor->type, bytes, output.pos);
	}
	compressor->waiting.count = 0;
}

void repack_as_pipe(const char *source, const char *destination, enum user_record compression)
{
	struct sink file = sink_load(source), pipe = {0};
	struct compressor compressor = {.context = ZSTD_createCCtx(), .type = compression};
	sink_u64(&pipe, FILE_MAGIC);
	sink_u64(&pipe, PIPE_HEADER_BYTES);
	sink_attr_records(&pipe, &file);
	for (struct cursor data = section_of(&file, file.items + DATA_OFFSET); data.left;) {
		uint32_t type = 0;
		struct cursor record = record_take(&data, &type);
		bool compressed = compression && type < RECORD_USER_FIRST;
		if (!compressed)
			compressor_flush(&compressor, &pipe);
		sink_bytes(compressed ? &compressor.waiting : &pipe, record.next, record.left);
	}
	compressor_flush(&compressor, &pipe);
	sink_save(&pipe, destination);
	ZSTD_freeCCtx(compressor.context);
	vector_free(&compressor.waiting);
	vector_free(&pipe);
	vector_free(&file);
}

void repack_as_directory(const char *source, const char *folder, unsigned file_count)
{
	struct sink file = sink_load(source);
	AUTO_FREE struct sink *parts = memory_zeroed(file_count, sizeof(*parts));
	unsigned turn = 0;
	for (struct cursor data = section_of(&file, file.items + DATA_OFFSET); data.left;) {
		uint32_t type = 0;
		uint8_t *start = file.items + (data.next - file.items);
		struct cursor record = record_take(&data, &type);
		if (type >= RECORD_USER_FIRST)
			continue;
		sink_bytes(&parts[turn++ % file_count], record.next, record.left);
		/* What stays in the main file is a record that readers pass over. */
		memcpy(start, &(uint32_t){UINT8_MAX}, sizeof(uint32_t));
	}
	mkdir(folder, 0700);
	AUTO_FREE char *main_path = string_format("%s/data", folder);
	sink_save(&file, main_path);
	vector_free(&file);
	for (unsigned number = 0; number < file_count; number++) {
		AUTO_FREE char *path = string_format("%s.%u", main_path, number);
		sink_save(&parts[number], path);
		vector_free(&parts[number]);
	}
}
