/*
 * The table of functions and lines that Go's runtime needs for its tracebacks, and so keeps even
 * in a stripped program, such as "go test" and "go run" build. From Go 1.18 on.
 */
#pragma once

#include "collect/binary/symbols.h"

/* All zeroes is an empty one. */
struct go_table {
	const uint8_t *bytes;
	size_t size;
	uint64_t text_start, function_count;
	uint64_t names, units, files, values, functions; /* where its parts start */
};

/* Empty unless ELF, which must stay open, has one. */
struct go_table go_table_find(Elf *elf);

/* Likewise of the table's BYTES. The bounds of .text serve if the table does not give its start. */
struct go_table go_table_parse(const uint8_t *bytes, size_t size, uint64_t text_start,
                               uint64_t text_size);

/* Fills the empty FUNCTIONS. */
void go_table_list(const struct go_table *table, symbol_list *functions);

/* The path of the innermost source at ADDRESS, and its line; NULL if unknown. */
const char *go_table_source(const struct go_table *table, uint64_t address, int *line);
