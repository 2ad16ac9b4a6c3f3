/* Reads the packed and derived tables of sql/tables.sql back into the structs they came from. */
#pragma once

#include "c2cdb/census.h"
#include "c2cdb/contention.h"
#include "c2cdb/db.h"
#include "c2cdb/layout.h"
#include "c2cdb/representative_accesses.h"

/* Line ids count from 1. */
enum {
	LINE_NONE = 0
};

/* Bits of sample_rows.marks. */
enum {
	MARK_CONTENDED = 1,
	MARK_CONTENDED_PAIR = 2,
	MARK_IN_LOCK = 4
};

/* The fields of sample_rows.place. The CPU and the node are stored plus one, so unknown is 0. */
enum {
	PLACE_CPU_SHIFT = 9,
	PLACE_NODE_SHIFT = 24,
	LINE_SIZE_LIMIT = 1 << PLACE_CPU_SHIFT
};

static inline bool line_size_is_valid(uint32_t size)
{
	return size >= 16 && size <= LINE_SIZE_LIMIT && !(size & (size - 1));
}

/* A line at the size being judged: one recorded line, or several that are adjacent. */
struct stored_line {
	uint32_t id, last_id; /* of its first and last recorded line; id is its line_id */
	uint32_t mapping;     /* 0 if none */
	uint64_t address;     /* of its first byte, as the first process to use it saw it */
	bool kernel;
	struct line_summary summary;
	struct representative_accesses representatives;
};

typedef VECTOR(struct stored_line) stored_lines;

/* Appends the shared lines. Stored for the recorded line size and for twice that. */
MUST_CHECK struct error *stored_lines_load(sqlite3 *db, uint32_t line_size, stored_lines *lines);

/* Of the program, not a library, with most sampled code; NULL if unknown. Allocated. */
MUST_CHECK struct error *stored_program_build_id(sqlite3 *db, char **build_id);

MUST_CHECK struct error *stored_census_load(sqlite3 *db, struct census *census);

/* Maps the id of each recorded line that has a layout to 1. */
MUST_CHECK struct error *stored_named_lines_load(sqlite3 *db, struct map *line_ids);

/*
 * Sets the ids of LINES to the recorded lines, in the page of LINE_ID, that start at page offsets
 * FROM up to TO. Without any, it leaves them.
 */
MUST_CHECK struct error *stored_lines_between(sqlite3 *db, uint32_t line_id, int64_t from,
                                              int64_t to, struct stored_line *lines);

/* Reads accesses and layouts. Ids in what it gives are as stored: check them before indexing. */
struct stored_reader;

MUST_CHECK struct error *stored_reader_open(sqlite3 *db, struct stored_reader **reader);
void stored_reader_close(struct stored_reader *reader);
DEFINE_CLEANUP(struct stored_reader, stored_reader_close)

/* One recorded line of a stored page. */
struct stored_page_line {
	uint32_t id, mapping;
	uint64_t address;
	uint16_t page_offset;
};

struct stored_page {
	struct page page; /* the visitor may drop or change accesses */
	const struct stored_page_line *lines;
	size_t line_count; /* 0 for a batch of samples with no data address */
};

typedef void stored_access_visitor(void *context, const struct access *access);
typedef struct error *stored_page_visitor(void *context, struct stored_page *page);

/*
 * Visits the accesses of the recorded lines FIRST_ID to LAST_ID, by line and then time, with
 * contended set from the bit CONTENDED_MARK. The visitor must not use the reader.
 */
MUST_CHECK struct error *stored_accesses_visit(struct stored_reader *reader, uint32_t first_id,
                                               uint32_t last_id, unsigned contended_mark,
                                               stored_access_visitor *visit, void *context);

/*
 * Visits every page, then the samples with no address; contended is set as above. With MAY_CUT, a
 * line with very many accesses comes in pieces, so that memory does not follow the hottest line.
 */
MUST_CHECK struct error *stored_pages_visit(struct stored_reader *reader, unsigned contended_mark,
                                            bool may_cut, stored_page_visitor *visit,
                                            void *context);

/* Visits the whole page that holds the line, with no access contended. */
MUST_CHECK struct error *stored_page_visit(struct stored_reader *reader, uint32_t line_id,
                                           stored_page_visitor *visit, void *context);

/* Fills the empty LAYOUT, with offsets from line->address. Only shared or busy lines have one. */
MUST_CHECK struct error *stored_layout_load(struct stored_reader *reader,
                                            const struct stored_line *line, struct layout *layout);
