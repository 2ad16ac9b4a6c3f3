#include "collect/record/status_line.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define FREE_A_ROW "\033D\033M" /* down, which scrolls at the bottom, and up again */
#define SCROLL_DOWN_TO "\033[1;%ur"
#define SCROLL_ALL "\033[r"
#define CLEAR_ROW "\033[%uH\033[K"

enum {
	FEWEST_ROWS = 3
};

/* Not from the background, nor under a command that has taken the screen for itself. */
static bool terminal_is_free(struct winsize *size)
{
	struct termios modes;
	return tcgetpgrp(STDERR_FILENO) == getpgrp() && !tcgetattr(STDERR_FILENO, &modes) &&
	       modes.c_lflag & ICANON && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0 &&
	       !ioctl(STDERR_FILENO, TIOCGWINSZ, size) && size->ws_row >= FEWEST_ROWS;
}

void status_line_show(struct status_line *line, const char *text)
{
	struct winsize size = {0};
	if (!terminal_is_free(&size) || size.ws_row != line->rows)
		status_line_remove(line);
	if (size.ws_row < FEWEST_ROWS)
		return;
	/* One write, which the command's output cannot split. */
	fprintf(stderr, "%s" SAVE_CURSOR SCROLL_DOWN_TO CLEAR_ROW "c2cdb: %.*s" RESTORE_CURSOR,
	        line->rows ? "" : FREE_A_ROW, size.ws_row - 1U, size.ws_row,
	        size.ws_col - (int)strlen("c2cdb: "), text);
	line->rows = size.ws_row;
}

void status_line_remove(struct status_line *line)
{
	if (line->rows)
		fprintf(stderr, SAVE_CURSOR SCROLL_ALL CLEAR_ROW RESTORE_CURSOR, line->rows);
	line->rows = 0;
}
