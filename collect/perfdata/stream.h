/* Buffered input from a file or a pipe, and the temporary files that stand in for a pipe. */
#pragma once

#include "c2cdb/file.h"
#include "collect/perfdata/cursor.h"

enum {
	STREAM_BUFFER_BYTES = 256 * 1024 /* several of the largest record */
};

struct stream {
	struct cursor unread; /* within buffer */
	uint8_t *buffer;
	int descriptor; /* not owned; -1 if the caller fills the buffer */
	bool seekable;
	bool known_cut;                   /* its early end has been reported */
	uint64_t next_offset, end_offset; /* of what has not been buffered yet */
};

/* Where the unread bytes start. */
static inline uint64_t stream_offset(const struct stream *stream)
{
	return stream->next_offset - stream->unread.left;
}

/* Moves the unread bytes to the front of the buffer, and returns where more may be put. */
uint8_t *stream_make_room(struct stream *stream);

/* Buffers SIZE bytes, unless the input ends first. */
MUST_CHECK struct error *stream_want(struct stream *stream, size_t size);

/* Passes over SIZE bytes. If the input ends first, unread is left overrun. */
MUST_CHECK struct error *stream_skip(struct stream *stream, uint64_t size);

/* Copies the rest of the input, buffered or not, to the start of a new temporary file. */
MUST_CHECK struct error *stream_spool(struct stream *stream, int *descriptor, uint64_t *size);

void stream_free(struct stream *stream);

/* A private file in $TMPDIR that has no name. */
MUST_CHECK struct error *temporary_open(int *descriptor);

/* Writes COUNT bytes at *size, which grows by that. */
MUST_CHECK struct error *temporary_append(int descriptor, uint64_t *size, const uint8_t *bytes,
                                          size_t count);
