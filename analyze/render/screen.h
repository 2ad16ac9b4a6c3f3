/* The terminal under ncurses: taking it, giving it back, keys and toned text. */
#pragma once

#include <stdbool.h>

#include "analyze/table/table.h"
#include "c2cdb/error.h"

/* Keys are Unicode characters or, negated, ncurses's KEY_ codes. */
enum {
	KEY_GONE = 0,
	KEY_ESCAPE = 27
};

/* For a printer whose lines go to screen_write. Printable text has no such bytes. */
extern const char *const screen_tone_codes[];

/* Why there can be no screen, if so. */
MUST_CHECK struct error *screen_check(void);

MUST_CHECK struct error *screen_open(void);

/* Restores the terminal. If a signal asked the program to end, it then does. */
void screen_close(void);

/* Waits for a key. KEY_GONE means that the terminal is gone or a signal asks to end. */
int screen_key(void);

/* Draws LINE from its column SKIP on. HIGHLIGHTED draws a bar across the screen. */
void screen_write(size_t y, const char *line, size_t skip, bool highlighted);

/* LINE without tone codes. */
char *screen_plain(const char *line);
