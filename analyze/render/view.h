/* A table as the browser shows it: lines of text, a position in them, and an order. */
#pragma once

#include "analyze/render/printer.h"

struct view {
	struct table *table; /* owned, unless the view is of one row */
	size_t only_row;     /* plus 1; 0 for the whole table */
	char *heading;       /* of a list, whose lines are its rows; NULL for a page of text */
	string_list lines;
	struct grid grid;
	size_t widest;
	size_t top, cursor, left;
	size_t sort_column; /* in the table, plus 1; 0 for the pass's order */
	bool descending;
	bool found; /* the cursor is on what a search found */
};

void view_free(struct view *view);

/* Makes the lines anew, for a changed table, width or style; the printer needs no stream. */
void view_lay_out(struct view *view, struct printer printer);

/* Moves by LINES, as far as there is to go in a window of HEIGHT. */
void view_move(struct view *view, long lines, size_t height);

/* Goes to the next line that holds NEEDLE in any case, wrapping around; false if none does. */
bool view_search(struct view *view, const char *needle, bool backwards);

/* Sorts a list by the column STEP (1 or -1) from the present one; 0 reverses the order. */
void view_sort(struct view *view, int step);
