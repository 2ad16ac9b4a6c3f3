#include "collect/perfdata/scan.h"

#include <inttypes.h>

enum {
	EVENT_UPDATE_NAME = 2
};

static struct error *attr_record_read(struct preamble *preamble, struct cursor body)
{
	struct cursor start = body;
	cursor_u32(&start);
	uint32_t size = cursor_u32(&start);
	struct cursor attr = cursor_part(&body, size ? size : PERF_ATTR_SIZE_VER0);
	return preamble_add_event(preamble, attr, body);
}

static void event_update_read(struct preamble *preamble, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	uint64_t number = map_get(&preamble->decoder.events_by_id, cursor_u64(&body));
	const char *name = cursor_text(&body);
	if (kind == EVENT_UPDATE_NAME && number && *name &&
	    !preamble->header.events.items[number - 1]->name)
		preamble->header.events.items[number - 1]->name = string_copy(name);
}

/*
 * A round is one pass over all rings, so a record can be older than one of the round before its
 * own, but no more. That does not hold for AUX data, or across the files of a directory.
 */
static void round_finish(struct scan *scan)
{
	if (!scan->spe.present && !scan->preamble.has_data_files)
		scan->settled_ns = scan->round_ns;
	scan->round_ns = scan->merge.latest_ns;
}

/* For those of perf's records that are complete in themselves. */
static struct error *user_record_apply(struct scan *scan, struct cursor record)
{
	struct cursor body = record;
	switch (record_header_read(&body).type) {
	case RECORD_ATTR:
		return attr_record_read(&scan->preamble, body);
	case RECORD_FEATURE: {
		uint64_t feature = cursor_u64(&body);
		return preamble_read_feature(&scan->preamble, feature, body);
	}
	case RECORD_BUILD_ID:
		preamble_read_build_id(&scan->preamble, &record);
		break;
	case RECORD_EVENT_UPDATE:
		event_update_read(&scan->preamble, body);
		break;
	case RECORD_FINISHED_ROUND:
		round_finish(scan);
		break;
	case RECORD_AUXTRACE_INFO:
		spe_trace_read_info(&scan->spe, &scan->preamble, body);
		break;
	case RECORD_TIME_CONV:
		spe_trace_read_clock(&scan->spe, body);
		break;
	default:
		break;
	}
	return NULL;
}

/* The size that the next record claims, or that of a header if even that is not buffered. */
static size_t next_record_size(struct cursor unread)
{
	size_t size = record_header_read(&unread).size;
	return unread.overrun ? RECORD_HEADER_BYTES : size;
}

static void file_give_up(struct scan *scan, struct scanned_file *file, const char *cause)
{
	preamble_warn(&scan->preamble,
	              "the recording is damaged near byte %" PRIu64
	              " (%s); every whole sample before that was read",
	              stream_offset(&file->stream), cause);
	file->ended = true;
}

static struct error *inflated_scan(struct scan *scan, struct scanned_file *file)
{
	struct cursor *unread = &file->inflated.unread;
	for (;;) {
		TRY(merge_add(&scan->merge, unread, RECORD_USER_FIRST,
		              (struct origin){.descriptor = -1}));
		size_t size = next_record_size(*unread);
		if (size < RECORD_HEADER_BYTES)
			file_give_up(scan, file, "a compressed record has an impossible size");
		if (size < RECORD_HEADER_BYTES || size > unread->left)
			return NULL;
		TRY(user_record_apply(scan, cursor_part(unread, size)));
	}
}

static struct error *inflation_check(struct scan *scan, size_t consumed, size_t produced)
{
	scan->compressed_bytes += consumed;
	scan->inflated_bytes += produced;
	if (scan->inflated_bytes <=
	    INFLATION_ALLOWANCE_BYTES + INFLATION_RATIO_LIMIT * scan->compressed_bytes)
		return NULL;
	return error_new("its compressed data grows more than %d times, which is the limit: a "
	                 "decompression bomb, not a recording",
	                 INFLATION_RATIO_LIMIT);
}

static struct error *compressed_scan(struct scan *scan, struct scanned_file *file,
                                     struct cursor payload)
{
	if (!file->inflater)
		file->inflater = memory_checked(ZSTD_createDStream());
	struct stream *inflated = &file->inflated;
	inflated->unread.swapped = payload.swapped;
	ZSTD_inBuffer input = {payload.next, payload.left, 0};
	for (bool more = true; more && !file->ended;) {
		ZSTD_outBuffer output = {stream_make_room(inflated),
		                         STREAM_BUFFER_BYTES - inflated->unread.left, 0};
		size_t before = input.pos;
		size_t status = ZSTD_decompressStream(file->inflater, &output, &input);
		if (ZSTD_isError(status)) {
			file_give_up(scan, file, ZSTD_getErrorName(status));
			break;
		}
		inflated->unread.left += output.pos;
		TRY(inflation_check(scan, input.pos - before, output.pos));
		TRY(inflated_scan(scan, file));
		more = input.pos < input.size || output.pos == output.size;
	}
	return NULL;
}

static struct error *user_record_scan(struct scan *scan, struct scanned_file *file,
                                      struct cursor record)
{
	struct cursor body = record;
	switch (record_header_read(&body).type) {
	case RECORD_COMPRESSED:
		return compressed_scan(scan, file, body);
	case RECORD_COMPRESSED2:
		return compressed_scan(scan, file, cursor_part(&body, cursor_u64(&body)));
	case RECORD_TRACING_DATA:
		return stream_skip(&file->stream, cursor_u32(&body));
	case RECORD_AUXTRACE:
		return spe_trace_read_data(&scan->spe, &scan->preamble, body, &file->stream,
		                           &scan->merge);
	default:
		return user_record_apply(scan, record);
	}
}

static void file_end(struct scan *scan, struct scanned_file *file)
{
	const struct stream *stream = &file->stream;
	if (!stream->known_cut &&
	    (stream->unread.left || stream->unread.overrun || file->inflated.unread.left))
		preamble_warn(&scan->preamble,
		              "the recording is cut short inside a record; every whole "
		              "sample before that was read");
	file->ended = true;
}

struct error *scan_step(struct scan *scan, struct scanned_file *file)
{
	struct stream *stream = &file->stream;
	TRY(stream_want(stream, RECORD_HEADER_BYTES));
	size_t size = next_record_size(stream->unread);
	TRY(stream_want(stream, size));
	if (size < RECORD_HEADER_BYTES) {
		file_give_up(scan, file, "a record has an impossible size");
		return NULL;
	}
	if (size > stream->unread.left) {
		file_end(scan, file);
		return NULL;
	}
	struct cursor start = stream->unread;
	if (record_header_read(&start).type >= RECORD_USER_FIRST)
		return user_record_scan(scan, file, cursor_part(&stream->unread, size));
	struct origin origin = {stream->seekable ? stream->descriptor : -1, stream_offset(stream)};
	return merge_add(&scan->merge, &stream->unread, RECORD_USER_FIRST, origin);
}

void scanned_file_free(struct scanned_file *file)
{
	stream_free(&file->stream);
	stream_free(&file->inflated);
	ZSTD_freeDStream(TAKE(file->inflater));
}
