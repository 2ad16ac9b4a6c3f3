#include "collect/perfdata/file_header.h"

#include <inttypes.h>

#include "collect/perfdata/foreign.h"

enum {
	ANCIENT_HEADER_BYTES = 72, /* it has no feature bitmap */
	ATTR_LIMIT_BYTES = 4096,
};

struct section {
	uint64_t offset, size;
};

struct file {
	int descriptor;
	uint64_t size;
	struct preamble *preamble;
};

static struct section section_read(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);
	return (struct section){offset, cursor_u64(cursor)};
}

static bool file_holds(const struct file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

static struct error *header_cut(void)
{
	return error_new("it is cut short inside its header, before any sample; record again");
}

/* CONTENTS points into *bytes, which the caller frees. */
static struct error *section_load(const struct file *file, struct section section, uint8_t **bytes,
                                  struct cursor *contents)
{
	if (section.size && !file_holds(file, section))
		return header_cut();
	TRY(limit_check(section.size, SECTION_LIMIT_BYTES, "bytes in one section of its header"));
	*bytes = memory_resize(NULL, section.size, 1);
	*contents =
		(struct cursor){*bytes, section.size, .swapped = file->preamble->decoder.swapped};
	return file_read_at(file->descriptor, *bytes, section.size, section.offset);
}

static struct error *events_load(const struct file *file, struct section table, uint64_t stride)
{
	if (stride < PERF_ATTR_SIZE_VER0 + SECTION_BYTES || stride > ATTR_LIMIT_BYTES ||
	    table.size < stride)
		return error_new("its header is damaged: it describes no event");
	TRY(limit_check(table.size / stride, EVENT_LIMIT, "events"));
	AUTO_FREE uint8_t *bytes = NULL;
	struct cursor entries;
	TRY(section_load(file, table, &bytes, &entries));
	for (uint64_t id_bytes = 0; entries.left >= stride;) {
		struct cursor attr = cursor_part(&entries, stride - SECTION_BYTES), ids;
		AUTO_FREE uint8_t *loaded = NULL;
		TRY(section_load(file, section_read(&entries), &loaded, &ids));
		id_bytes += ids.left;
		TRY(limit_check(id_bytes / sizeof(uint64_t), ID_LIMIT, "event ids"));
		TRY(preamble_add_event(file->preamble, attr, ids));
	}
	return NULL;
}

/* The first 64 bits of an array of the writer's long. Every perf sets the host name's bit. */
static uint64_t feature_bits_read(struct cursor *header)
{
	uint64_t bits = cursor_u64(header);
	uint64_t from_halves = bits << 32 | bits >> 32;
	bool narrow = header->swapped && !(bits >> FEATURE_HOSTNAME & 1) &&
	              from_halves >> FEATURE_HOSTNAME & 1;
	return narrow ? from_halves : bits;
}

static struct error *feature_load(const struct file *file, uint64_t feature, struct section section)
{
	if (!preamble_wants_feature(file->preamble, feature))
		return NULL;
	AUTO_FREE uint8_t *bytes = NULL;
	struct cursor contents;
	TRY(section_load(file, section, &bytes, &contents));
	return preamble_read_feature(file->preamble, feature, contents);
}

static struct error *features_load(const struct file *file, uint64_t bits, uint64_t table_offset)
{
	struct section table = {table_offset, SECTION_BYTES * (uint64_t)__builtin_popcountll(bits)};
	bool whole = file_holds(file, table);
	AUTO_FREE uint8_t *bytes = NULL;
	struct cursor entries = {0};
	if (whole)
		TRY(section_load(file, table, &bytes, &entries));
	for (; entries.left; bits &= bits - 1) {
		struct section section = section_read(&entries);
		if (file_holds(file, section))
			TRY(feature_load(file, (uint64_t)__builtin_ctzll(bits), section));
		else
			whole = false;
	}
	if (!whole)
		preamble_warn(file->preamble,
		              "the recording is cut short after its last sample; part "
		              "of the machine's description is missing");
	return NULL;
}

static struct error *seekable_header_read(struct stream *stream, struct preamble *preamble,
                                          struct cursor header)
{
	struct file file = {stream->descriptor, stream->end_offset, preamble};
	uint64_t stride = cursor_u64(&header);
	struct section table = section_read(&header), data = section_read(&header);
	section_read(&header);
	uint64_t feature_bits = feature_bits_read(&header);
	TRY(events_load(&file, table, stride));
	if (data.offset > file.size)
		return header_cut();
	stream->unread.left = 0;
	stream->next_offset = data.offset;
	if (!data.size) {
		preamble_warn(preamble,
		              "the recording was left unfinished, as by a killed recorder; "
		              "every whole sample in it was read");
	} else if (!file_holds(&file, data)) {
		preamble_warn(preamble,
		              "the recording is cut short, with %" PRIu64 " of its %" PRIu64
		              " bytes of data; every whole sample in them was read",
		              file.size - data.offset, data.size);
	} else {
		stream->end_offset = data.offset + data.size;
		return features_load(&file, feature_bits, stream->end_offset);
	}
	stream->known_cut = true;
	return NULL;
}

static struct error *magic_check(struct cursor start)
{
	size_t length = MINIMUM(start.left, sizeof(uint64_t));
	if (!length)
		return error_new("it is empty, not a perf.data recording");
	if (!memcmp(start.next, "PERFILE2", length) || !memcmp(start.next, "2ELIFREP", length))
		return start.left < PIPE_HEADER_BYTES ? header_cut() : NULL;
	return foreign_file_error(start);
}

struct error *file_header_read(struct stream *stream, struct preamble *preamble, int *spool)
{
	TRY(stream_want(stream, FILE_HEADER_BYTES));
	TRY(magic_check(stream->unread));
	preamble->decoder.swapped = cursor_u64_at(stream->unread, 0) != FILE_MAGIC;
	stream->unread.swapped = preamble->decoder.swapped;
	uint64_t size = cursor_u64_at(stream->unread, sizeof(uint64_t));
	if (size == PIPE_HEADER_BYTES) {
		cursor_take(&stream->unread, size);
		return NULL;
	}
	if (size < ANCIENT_HEADER_BYTES)
		return error_new("its header is damaged: it claims to be %" PRIu64 " bytes long",
		                 size);
	size = MINIMUM(size, FILE_HEADER_BYTES);
	if (stream->unread.left < size)
		return header_cut();
	uint8_t bytes[FILE_HEADER_BYTES] = {0};
	memcpy(bytes, stream->unread.next, size);
	if (!stream->seekable) {
		TRY(stream_spool(stream, spool, &size));
		stream->descriptor = *spool;
		stream->end_offset = size;
		stream->seekable = true;
	}
	struct cursor header = {bytes, sizeof(bytes), .swapped = preamble->decoder.swapped};
	cursor_take(&header, PIPE_HEADER_BYTES);
	return seekable_header_read(stream, preamble, header);
}
