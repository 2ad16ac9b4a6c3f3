/*
 * A pair of lines that is judged one slice of time after another. A line's rows must be written
 * together, so they wait in a file until the last slice.
 */
#pragma once

#include "collect/import/line_tables.h"

struct held_sample {
	struct spooled_sample sample;
	uint16_t home_node;
	uint16_t marks;
};

struct sliced_line {
	struct line_row row; /* with no samples until a slice has the line */
	struct stored_line summary;
	FILE *samples;
	bool is_named;
};

/* All zeroes but for the path is an empty one. */
struct sliced_pair {
	const char *beside; /* a path on the file system for the files */
	struct sliced_line lines[2];
	struct stored_line summary;
	bool in_lock[2 * LINE_SIZE_LIMIT]; /* by offset in the pair */
};

/* Adds a slice's summary to that of the slices before it. */
void slice_summary_add(struct stored_line *whole, const struct stored_line *slice);

/* Starts a slice of LINE, which sliced_line_hold then gives its samples. */
MUST_CHECK struct error *sliced_line_extend(const struct sliced_pair *pair,
                                            struct sliced_line *line, const struct line_row *row);

static inline void sliced_line_hold(struct sliced_line *line, const struct held_sample *sample)
{
	fwrite_unlocked(sample, sizeof(*sample), 1, line->samples);
}

/* Writes all that was held, and empties PAIR. */
MUST_CHECK struct error *sliced_pair_write(struct sliced_pair *pair, struct line_tables *tables);
void sliced_pair_free(struct sliced_pair *pair);
