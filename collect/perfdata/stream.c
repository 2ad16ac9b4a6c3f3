#include "collect/perfdata/stream.h"

uint8_t *stream_make_room(struct stream *stream)
{
	if (!stream->buffer)
		stream->buffer = memory_resize(NULL, STREAM_BUFFER_BYTES, 1);
	if (stream->unread.left)
		memmove(stream->buffer, stream->unread.next, stream->unread.left);
	stream->unread.next = stream->buffer;
	return stream->buffer + stream->unread.left;
}

struct error *stream_want(struct stream *stream, size_t size)
{
	while (stream->unread.left < size && stream->next_offset < stream->end_offset) {
		uint8_t *room = stream_make_room(stream);
		size_t wanted = MINIMUM(STREAM_BUFFER_BYTES - stream->unread.left,
		                        stream->end_offset - stream->next_offset);
		ssize_t got = stream->seekable ? pread(stream->descriptor, room, wanted,
		                                       (off_t)stream->next_offset)
		                               : read(stream->descriptor, room, wanted);
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return error_new("%m");
		if (!got)
			stream->end_offset = stream->next_offset;
		stream->unread.left += (size_t)got;
		stream->next_offset += (size_t)got;
	}
	return NULL;
}

struct error *stream_skip(struct stream *stream, uint64_t size)
{
	while (size > stream->unread.left && stream->next_offset < stream->end_offset) {
		size -= stream->unread.left;
		stream->unread.left = 0;
		TRY(stream_want(stream, 1));
	}
	cursor_take(&stream->unread, size);
	return NULL;
}

struct error *stream_spool(struct stream *stream, int *descriptor, uint64_t *size)
{
	TRY(temporary_open(descriptor));
	for (*size = 0;;) {
		TRY(stream_want(stream, 1));
		size_t count = stream->unread.left;
		if (!count)
			return NULL;
		TRY(temporary_append(*descriptor, size, cursor_take(&stream->unread, count),
		                     count));
	}
}

void stream_free(struct stream *stream)
{
	free(TAKE(stream->buffer));
	stream->unread.left = 0;
}

struct error *temporary_open(int *descriptor)
{
	AUTO_FREE char *path = string_format("%s/c2cdb", file_temporary_folder());
	return error_wrap(file_open_unnamed(path, descriptor),
	                  "cannot create a temporary file in %s (set TMPDIR)",
	                  file_temporary_folder());
}

struct error *temporary_append(int descriptor, uint64_t *size, const uint8_t *bytes, size_t count)
{
	*size += count;
	return error_wrap(file_write_at(descriptor, bytes, count, *size - count),
	                  "cannot write a temporary file (set TMPDIR)");
}
