/* Samples summed under a 64-bit key, with the number of lines that each key came up on. */
#pragma once

#include "analyze/passes/cells.h"

struct rollup_row {
	uint64_t key;
	uint32_t code, other_code; /* of the first access, and free for a second one */
	uint32_t lines, last_line;
	struct tally tally;
};

struct rollup {
	const struct analysis *analysis;
	struct map numbers;
	VECTOR(struct rollup_row) rows; /* in the order first seen */
	bool has_dropped;
};

/* The accesses to one line must come together. It leaves the row's tally to the caller. */
static inline struct rollup_row *rollup_find(struct rollup *rollup, uint64_t key, uint32_t line_id,
                                             const struct access *access)
{
	struct map_entry *entry = map_entry(&rollup->numbers, key);
	if (!entry->value) {
		vector_push(&rollup->rows, (struct rollup_row){.key = key, .code = access->code});
		entry->value = rollup->rows.count;
	}
	struct rollup_row *row = &rollup->rows.items[entry->value - 1];
	row->lines += (line_id != row->last_line) & (line_id != LINE_NONE);
	row->last_line = line_id;
	return row;
}

static inline struct rollup_row *rollup_add(struct rollup *rollup, uint64_t key, uint32_t line_id,
                                            const struct access *access)
{
	struct rollup_row *row = rollup_find(rollup, key, line_id, access);
	tally_add(&row->tally, access);
	return row;
}

/* Starts a survey. */
static inline void *rollup_start(const struct analysis *analysis)
{
	struct rollup *rollup = memory_zeroed(1, sizeof(*rollup));
	rollup->analysis = analysis;
	return rollup;
}

static inline void rollup_free(struct rollup *rollup)
{
	map_free(&rollup->numbers);
	vector_free(&rollup->rows);
	free(rollup);
}

DEFINE_CLEANUP(struct rollup, rollup_free)
#define AUTO_ROLLUP CLEANUP(rollup_free_at_exit)
