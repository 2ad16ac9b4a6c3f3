#include "analyze/render/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <signal.h>

#include "c2cdb/message.h"

const char *const screen_tone_codes[] = {"\1", "\2", "\3", "\4", "\5", "\6"};

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static volatile sig_atomic_t ending_signal;

static void signal_note(int number)
{
	ending_signal = number;
}

static void signals_handle(sighandler_t handler)
{
	struct sigaction action = {.sa_handler = handler};
	for (size_t i = 0; i < ARRAY_COUNT(ending_signals); i++)
		sigaction(ending_signals[i], &action, NULL);
}

struct error *screen_check(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_new("browse needs a terminal; 'c2cdb report' prints the same tables");
	return NULL;
}

static void colours_prepare(void)
{
	const char *no_colour = getenv("NO_COLOR");
	if ((no_colour && *no_colour) || start_color() == ERR || use_default_colors() == ERR)
		return;
	init_pair(TONE_GOOD, COLOR_GREEN, -1);
	init_pair(TONE_WARNING, COLOR_YELLOW, -1);
	init_pair(TONE_BAD, COLOR_RED, -1);
}

struct error *screen_open(void)
{
	/* A signal that comes just before the wait for a key is seen after this long. */
	enum {
		KEY_WAIT_MS = 250,
		ESCAPE_WAIT_MS = 50
	};
	progress_clear();
	signals_handle(signal_note);
	bool known = newterm(NULL, stdout, stdin);
	if (!known || !tigetstr("cup")) {
		screen_close();
		return error_new(
			"the terminal type '%s' is unknown or cannot move the cursor; set TERM",
			getenv("TERM") ? getenv("TERM") : "");
	}
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	timeout(KEY_WAIT_MS);
	set_escdelay(ESCAPE_WAIT_MS);
	colours_prepare();
	return NULL;
}

void screen_close(void)
{
	if (stdscr) {
		endwin();
		delscreen(set_term(NULL));
	}
	signals_handle(SIG_DFL);
	if (ending_signal)
		raise(ending_signal);
}

int screen_key(void)
{
	while (!ending_signal && isatty(STDIN_FILENO)) {
		wint_t key = 0;
		int kind = get_wch(&key);
		if (kind != ERR && key)
			return kind == KEY_CODE_YES ? -(int)key : (int)key;
	}
	return KEY_GONE;
}

static bool byte_is_tone(char byte)
{
	return byte >= *screen_tone_codes[TONE_PLAIN] && byte <= *screen_tone_codes[TONE_BAD];
}

static void tone_set(enum tone tone, bool highlighted)
{
	static const attr_t attributes[] = {[TONE_STRONG] = A_BOLD,
	                                    [TONE_FAINT] = A_DIM,
	                                    [TONE_WARNING] = A_BOLD,
	                                    [TONE_BAD] = A_BOLD};
	bool coloured = tone >= TONE_GOOD && COLOR_PAIRS && !highlighted;
	attr_t attribute = highlighted ? A_REVERSE | (attributes[tone] & A_BOLD) : attributes[tone];
	attr_set(attribute, (short)(coloured ? tone : 0), NULL);
}

void screen_write(size_t y, const char *line, size_t skip, bool highlighted)
{
	tone_set(TONE_PLAIN, highlighted);
	mvhline((int)y, 0, ' ' | (highlighted ? A_REVERSE : 0), COLS);
	for (size_t x = 0, length = 0; *line; line += MAXIMUM(length, 1)) {
		wchar_t character = 0;
		length = text_decode(line, &character);
		if (byte_is_tone(*line)) {
			tone_set((enum tone)(*line - *screen_tone_codes[TONE_PLAIN]), highlighted);
			continue;
		}
		size_t width = (size_t)MAXIMUM(wcwidth(character), 0);
		if (x + width > skip + (size_t)COLS)
			break;
		if (x >= skip)
			mvaddnwstr((int)y, (int)(x - skip), &character, 1);
		x += width;
	}
}

char *screen_plain(const char *line)
{
	char *plain = memory_zeroed(strlen(line) + 1, 1);
	for (char *end = plain; *line; line++)
		if (!byte_is_tone(*line))
			*end++ = *line;
	return plain;
}
