/*
 * Progress while a command shares the terminal: the bottom row is taken out of the part that
 * scrolls, so that neither overwrites the other.
 */
#pragma once

/* All zeroes is nothing shown. */
struct status_line {
	unsigned rows; /* of the terminal, when it was last drawn */
};

/* Shows nothing unless standard error is a terminal that we may draw on. TEXT is ASCII. */
void status_line_show(struct status_line *line, const char *text);

void status_line_remove(struct status_line *line);
