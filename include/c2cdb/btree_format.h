/* SQLite's table b-trees, as https://www.sqlite.org/fileformat2.html lays them out. */
#pragma once

enum {
	FILE_CHANGE_COUNTER = 24,
	FILE_PAGE_COUNT = 28,
	FILE_COUNT_VALID_FOR = 92,
	FILE_HEADER_BYTES = 100,

	PAGE_INTERIOR = 5,
	PAGE_LEAF = 13,
	PAGE_CELL_COUNT = 3,
	PAGE_CONTENT_START = 5,
	PAGE_LAST_CHILD = 8,
	LEAF_HEADER_BYTES = 8,
	INTERIOR_HEADER_BYTES = 12,
};
