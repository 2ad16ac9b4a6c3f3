/* Walks a stream of records: the kernel's go to the merge, and perf's own are acted on at once. */
#pragma once

#include <zstd.h>

#include "collect/perfdata/spe_trace.h"

enum {
	/*
	 * Compressed data may grow to the allowance plus the ratio times its own size. Samples with
	 * the largest stack dumps reach 2500 at perf's higher levels.
	 */
	INFLATION_ALLOWANCE_BYTES = 64 << 20,
	INFLATION_RATIO_LIMIT = 8000,
};

/* What all the files of a recording share. */
struct scan {
	struct preamble preamble;
	struct merge merge;
	struct spe_trace spe;
	uint64_t round_ns;   /* the latest time at the end of the last round */
	uint64_t settled_ns; /* nothing earlier than this is still to come */
	uint64_t compressed_bytes, inflated_bytes;
};

struct scanned_file {
	struct stream stream;
	struct stream inflated;
	ZSTD_DStream *inflater; /* all the compressed records of a file are one zstd stream */
	bool ended;
};

/* Gets a little further through FILE. Damage ends the file with a warning. */
MUST_CHECK struct error *scan_step(struct scan *scan, struct scanned_file *file);

void scanned_file_free(struct scanned_file *file);
