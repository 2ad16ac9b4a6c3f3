/*
 * What a pass returns and every format prints. A cell can hold a table, so a whole report is one
 * record whose cells are scalars and sections.
 *
 *	static const struct column columns[] = {
 *		COLUMN("function", NULL, COLUMN_SHRINK),
 *		COLUMN("cost_percent", "cost", COLUMN_SPARSE),
 *	};
 *	struct table *functions = table_new(columns);
 *	table_add(functions, cell_text(name), cell_percent(cost));
 *	table_put(report, "functions", "Hottest functions", 0, cell_table(functions));
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "c2cdb/vector.h"

/* JSON and CSV are the formats for programs; text, HTML and the browser are those for people. */
enum column_flag {
	COLUMN_DATA = 1 << 0,    /* for programs only */
	COLUMN_DISPLAY = 1 << 1, /* for people only */
	COLUMN_DETAIL = 1 << 2,  /* left out of text; HTML and the browser show it */
	COLUMN_SPARSE = 1 << 3,  /* hidden from people when it is null or empty in every row */

	/* When a grid is too wide for text. */
	COLUMN_SHRINK = 1 << 4,   /* is cut first */
	COLUMN_OPTIONAL = 1 << 5, /* is dropped, rightmost first */
	COLUMN_FOLD = 1 << 6,     /* goes on a line under its row, if dropping is not enough */

	/*
	 * With one of these, or a nested table that text shows, each row is a block and not a line
	 * of a grid: the headline, then the other cells in order, indented.
	 */
	COLUMN_HEADLINE = 1 << 7,  /* part of the first line, without its heading */
	COLUMN_PARAGRAPH = 1 << 8, /* wrapped, after "Heading: " if one is given; one a list item */

	/* The roles in a chart. */
	COLUMN_X = 1 << 9,
	COLUMN_SERIES = 1 << 10,
	COLUMN_MEASURE = 1 << 11,
	COLUMN_X_END = 1 << 12, /* where the interval of a timeline ends */

	COLUMN_SEARCHED = 1 << 13, /* never shown: names by which the page's search finds the row */
};

struct column {
	const char *key;     /* in JSON and CSV */
	const char *heading; /* for people, or a section's title; NULL: the key, "": none */
	unsigned flags;
	const char *unit; /* follows the value for people: " ms", " of CPU time" */
};

#define COLUMN(...)                                                                                \
	{                                                                                          \
		.key = __VA_ARGS__                                                                 \
	}

enum cell_type {
	CELL_NULL,
	CELL_TEXT,
	CELL_BLOB,    /* text, as hexadecimal digits */
	CELL_INTEGER, /* no thousands separators: ids, offsets, years */
	CELL_COUNT,
	CELL_REAL,    /* people see one decimal; NaN and infinities are null */
	CELL_ROUNDED, /* a real that people see as a whole number */
	CELL_EXACT,   /* a real that is shown in full */
	CELL_PERCENT, /* 0 to 100 */
	CELL_ADDRESS,
	CELL_BOOLEAN,
	CELL_INTEGERS, /* people see ranges: 0-3,8 */
	CELL_TEXTS,
	CELL_TABLE,
};

/* Colour only repeats what the words say. */
enum tone {
	TONE_PLAIN,
	TONE_STRONG,
	TONE_FAINT,
	TONE_GOOD,
	TONE_WARNING,
	TONE_BAD
};

struct cell {
	enum cell_type type : 8;
	enum tone tone : 8;
	uint32_t length; /* of a list; of a term, where its words for people start in text */
	union {
		char *text;
		int64_t integer;
		uint64_t count; /* or an address */
		double real;    /* or a percentage */
		bool boolean;
		int64_t *integers;
		char **texts;
		struct table *table;
	};
};

/* How a table is drawn for people. Programs get its rows all the same. */
enum chart {
	CHART_NONE,
	CHART_BARS,     /* a bar of MEASURE for each X; a chart for each SERIES, if there is one */
	CHART_TIMELINE, /* the same, where X is a number: the start of an interval of time */
	CHART_MATRIX,   /* MEASURE with SERIES down the side and X across */
	/*
	 * A cacheline's bytes with a row for each thread, from the keys offset, size, op,
	 * field and tids. A table "layout" in the same row (offset, size, field) names other bytes.
	 */
	CHART_BYTES,
};

struct table {
	const struct column *columns;
	size_t column_count, row_count;
	VECTOR(struct cell) cells; /* row by row */
	bool is_record;            /* one row: a JSON object and not an array */
	bool numbered;             /* blocks start with "1." */
	bool is_listing;           /* of code: order and spaces matter, and a null is left blank */
	enum chart chart;
	bool chart_suffices;  /* people see no rows under its CHART_BYTES */
	const char *diagonal; /* of a matrix: what its cells are, if they are harmless; static */
	char *caption;        /* a sentence for people under the title; freed with the table */
	char *absence;        /* why there is no such table */

	VECTOR(struct column) own_columns;
	string_list own_names;
};

/* What an HTML page holds of one table, which keeps it small however large the recording is. */
enum {
	PAGE_ROW_LIMIT = 2000,
	PAGE_BLOCK_LIMIT = 200 /* of blocks, of rows that open, and of the rows of a nested table */
};

/* COLUMNS is an array that outlives the table. */
#define table_new(columns) table_create(columns, ARRAY_COUNT(columns))
struct table *table_create(const struct column *columns, size_t count);

/* An empty record, to be filled by table_put. */
struct table *table_new_record(void);

/* Stands for a table that cannot be made. JSON has null, and REASON under "absent". */
struct table *table_absent(const char *reason);

void table_free(struct table *table);
DEFINE_CLEANUP(struct table, table_free)
#define AUTO_TABLE CLEANUP(table_free_at_exit)

/* Adds a row and takes its cells; missing ones at the end are null. Returns its first cell. */
#define table_add(table, ...)                                                                      \
	({                                                                                         \
		const struct cell added[] = {__VA_ARGS__};                                         \
		table_add_cells(table, added, ARRAY_COUNT(added));                                 \
	})
struct cell *table_add_cells(struct table *table, const struct cell *cells, size_t count);

/* Adds a column, null in any rows so far, and copies its strings. */
void table_add_column(struct table *table, struct column column);

/* The table's own copy of the column at INDEX, to change. */
struct column *table_own_column(struct table *table, size_t index);

/* Adds a column and its cell to a record. */
void table_put(struct table *record, const char *key, const char *heading, unsigned flags,
               struct cell cell);

/* Replaces a cell; KEY must exist. */
void table_set(struct table *table, size_t row, const char *key, struct cell cell);

/* Drops all rows after the first COUNT. */
void table_truncate(struct table *table, size_t count);

/* Drops each row whose place in KEPT is false. */
void table_filter(struct table *table, const bool *kept);

/* Sorts by one column, keeping the order of equal rows. Nulls come last. */
void table_sort(struct table *table, size_t column, bool descending);

/* The index of the column with KEY, or of the first with FLAG; column_count if there is none. */
size_t table_find(const struct table *table, const char *key);
size_t table_find_flag(const struct table *table, enum column_flag flag);

/* A null cell if there is no such column. */
const struct cell *table_cell(const struct table *table, size_t row, size_t column);
const struct cell *table_get(const struct table *table, size_t row, const char *key);

#define CELL_OF(kind, member, value) ((struct cell){.type = (kind), .member = (value)})
#define cell_null() ((struct cell){.type = CELL_NULL})
#define cell_integer(value) CELL_OF(CELL_INTEGER, integer, (int64_t)(value))
#define cell_count(value) CELL_OF(CELL_COUNT, count, (uint64_t)(value))
#define cell_address(value) CELL_OF(CELL_ADDRESS, count, (uint64_t)(value))
#define cell_boolean(value) CELL_OF(CELL_BOOLEAN, boolean, value)
#define cell_real(value) cell_of_real(CELL_REAL, value)
#define cell_rounded(value) cell_of_real(CELL_ROUNDED, value)
#define cell_exact(value) cell_of_real(CELL_EXACT, value)
#define cell_percent(value) cell_of_real(CELL_PERCENT, value)
/* CELL, which is only evaluated if it is KNOWN, or null. */
#define cell_if(known, cell) ((known) ? (cell) : cell_null())

/* These copy their arguments; NULL text gives a null cell. */
#define cell_text(text) cell_take_text(string_copy(text))
#define cell_format(...) cell_take_text(string_format(__VA_ARGS__))
/* Text that programs get as NAME, and people as WORDS. */
struct cell cell_term(const char *name, const char *words);
struct cell cell_blob(const void *bytes, size_t size);
struct cell cell_texts(char *const *texts, size_t count);
struct cell cell_of_real(enum cell_type type, double value);

/* A list from an array of any integer type, in the order given. */
#define cell_integers(items, item_count)                                                           \
	({                                                                                         \
		struct cell listed = {.type = CELL_INTEGERS, .length = (uint32_t)(item_count)};    \
		listed.integers = memory_zeroed(listed.length, sizeof(int64_t));                   \
		for (uint32_t at = 0; at < listed.length; at++)                                    \
			listed.integers[at] = (int64_t)(items)[at];                                \
		listed;                                                                            \
	})

/* These take their arguments; NULL gives a null cell. */
struct cell cell_take_text(char *text);
struct cell cell_table(struct table *table);

static inline struct cell cell_toned(enum tone tone, struct cell cell)
{
	cell.tone = tone;
	return cell;
}

/* Whether the cell is an integer, count, real or percentage, and its value (else 0). */
bool cell_is_number(const struct cell *cell);
double cell_number(const struct cell *cell);

/* Null, or an empty text, list or table. */
bool cell_is_empty(const struct cell *cell);

int cell_compare(const struct cell *first, const struct cell *second);
