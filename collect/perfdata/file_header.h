/* The start of a recording, and the sections that it points to. */
#pragma once

#include "collect/perfdata/preamble.h"
#include "collect/perfdata/stream.h"

/*
 * Reads the events and features into PREAMBLE, and leaves STREAM at the records. If the stream
 * cannot seek and the format needs it to, *spool is set to a temporary copy that it now reads.
 */
MUST_CHECK struct error *file_header_read(struct stream *stream, struct preamble *preamble,
                                          int *spool);
