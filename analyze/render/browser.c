#include "analyze/render/browser.h"

#include <curses.h>
#include <limits.h>

#include "analyze/render/screen.h"
#include "analyze/render/view.h"
#include "analyze/table/display.h"
#include "c2cdb/text.h"

enum {
	LINES_ABOVE = 2,
	SIDEWAYS_STEP = 16,
	MOST_SEARCH_BYTES = 200,
	KEY_DELETE = 127
};

struct browser {
	const struct browser_source *source;
	struct view *tabs, detail, help; /* a view without a table is closed */
	size_t tab;
	bool unabridged, typing, done;
	char search[MOST_SEARCH_BYTES + MB_LEN_MAX];
	const char *message; /* until the next key */
};

static struct table *help_make(void)
{
	static const char *const keys[][2] = {
		{"Up Down j k", "move; also PgUp, PgDn, Space, Home and End"},
		{"Enter d", "open the row: a line's offsets, layout and call chains"},
		{"Tab Shift-Tab", "the next or previous table; 1 to 9 go straight to one"},
		{"> <", "sort by the next or previous column"},
		{"r", "reverse the order"},
		{"/", "search; N finds the next match and P the previous"},
		{"n", "show nodes as ids, with their shares, or with their CPUs"},
		{"s", "show full symbols and every column, or fit the window"},
		{"Left Right", "scroll sideways"},
		{"q Esc", "go back; q in a table quits, and Q anywhere"},
	};
	struct table *help = table_new_record();
	for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
		table_put(help, keys[i][0], NULL, 0, cell_text(keys[i][1]));
	return help;
}

static struct view *browser_view(struct browser *browser)
{
	if (browser->help.table)
		return &browser->help;
	return browser->detail.table ? &browser->detail : &browser->tabs[browser->tab];
}

static size_t view_height(const struct view *view)
{
	int height = LINES - LINES_ABOVE - 1 - (view->heading != NULL);
	return (size_t)MAXIMUM(height, 1);
}

/* After anything that changes the lines of the view in front. */
static void browser_lay_out(struct browser *browser)
{
	struct view *view = browser_view(browser);
	view_lay_out(view, (struct printer){.width = (size_t)COLS,
	                                    .unabridged = browser->unabridged,
	                                    .scrolls = true,
	                                    .detailed = true,
	                                    .line_size = browser->source->line_size});
	view->left = 0;
}

/* Starts far enough along that the present tab shows. */
static void tab_bar_draw(const struct browser *browser)
{
	const struct browser_source *source = browser->source;
	size_t first = browser->tab, width = strlen(source->tab_names[first]) + 6;
	while (first && (width += strlen(source->tab_names[first - 1]) + 2) <= (size_t)COLS)
		first--;
	AUTO_FREE char *bar = string_copy(first ? "<" : "");
	for (size_t i = first; i < source->tab_count; i++)
		string_append(&bar, i == browser->tab ? "%s[%s]" : "%s %s ",
		              screen_tone_codes[i == browser->tab ? TONE_STRONG : TONE_PLAIN],
		              source->tab_names[i]);
	screen_write(0, bar, 0, true);
	AUTO_FREE char *plain = screen_plain(bar);
	if (text_width(plain) > (size_t)COLS)
		mvaddstr(0, COLS - 2, " >");
}

static char *status_text(struct browser *browser)
{
	const struct view *view = browser_view(browser);
	if (browser->typing)
		return string_format("/%s_", browser->search);
	if (browser->message)
		return string_format(" %s", browser->message);
	size_t count = view->lines.count;
	size_t at =
		view->heading ? view->cursor + 1 : MINIMUM(view->top + view_height(view), count);
	char *status = string_format(" %zu/%zu", at, count);
	if (view->left || view->widest > (size_t)COLS)
		string_append(&status, " (wide: Left Right)");
	if (view->sort_column) {
		AUTO_FREE char *heading =
			column_heading(&view->table->columns[view->sort_column - 1]);
		string_append(&status, " by %s, %s", heading,
		              view->descending ? "falling" : "rising");
	}
	string_append(&status, "   ? help  q %s  %s",
	              view == &browser->tabs[browser->tab] ? "quit" : "back",
	              view->heading ? "Enter open  Tab tables  < > sort  / search"
	                            : "Tab tables  / search  n nodes  s symbols");
	return status;
}

static void browser_draw(struct browser *browser)
{
	struct view *view = browser_view(browser);
	const struct cell *banner = browser->source->banner;
	view_move(view, 0, view_height(view));
	erase();
	tab_bar_draw(browser);
	AUTO_FREE char *sentence = cell_display(banner, &(struct column){0});
	AUTO_FREE char *toned = string_format("%s%s", screen_tone_codes[banner->tone], sentence);
	screen_write(1, toned, 0, false);
	size_t y = LINES_ABOVE, end = MINIMUM(view->top + view_height(view), view->lines.count);
	if (view->heading)
		screen_write(y++, view->heading, view->left, false);
	for (size_t line = view->top; line < end; line++)
		screen_write(y++, view->lines.items[line], view->left,
		             line == view->cursor && (view->heading || view->found));
	AUTO_FREE char *status = status_text(browser);
	screen_write((size_t)LINES - 1, status, 0, true);
	refresh();
}

/* Some passes read every sample. */
static void working_show(void)
{
	screen_write((size_t)LINES - 1, " working...", 0, true);
	refresh();
}

static struct error *tab_open(struct browser *browser, size_t tab)
{
	const struct browser_source *source = browser->source;
	view_free(&browser->help);
	view_free(&browser->detail);
	browser->tab = tab % source->tab_count;
	struct view *view = browser_view(browser);
	if (!view->table) {
		working_show();
		TRY(source->tab_make(source->context, browser->tab, &view->table));
	}
	browser_lay_out(browser);
	return NULL;
}

static struct error *detail_open(struct browser *browser)
{
	const struct view *list = &browser->tabs[browser->tab];
	if (!list->heading || browser->help.table)
		return NULL;
	struct view detail = {.top = browser->detail.top, .cursor = browser->detail.top};
	working_show();
	TRY(browser->source->detail_make(browser->source->context, list->table, list->cursor,
	                                 &detail.table));
	if (!detail.table)
		detail = (struct view){.table = list->table, .only_row = list->cursor + 1};
	view_free(&browser->detail);
	browser->detail = detail;
	browser_lay_out(browser);
	return NULL;
}

static void browser_go_back(struct browser *browser, bool may_quit)
{
	struct view *view = browser_view(browser);
	if (view == &browser->tabs[browser->tab]) {
		browser->done = may_quit;
		return;
	}
	view_free(view);
	browser_lay_out(browser);
}

static void browser_search(struct browser *browser, bool backwards)
{
	if (!*browser->search)
		browser->message = "nothing to search for; type / first";
	else if (!view_search(browser_view(browser), browser->search, backwards))
		browser->message = "no match";
}

static void key_type(struct browser *browser, int key)
{
	char *end = strchr(browser->search, '\0');
	if (key == '\n' || key == -KEY_ENTER || key == KEY_ESCAPE) {
		browser->typing = false;
		if (key != KEY_ESCAPE)
			browser_search(browser, false);
	} else if (key == -KEY_BACKSPACE || key == KEY_DELETE || key == '\b') {
		size_t width = text_width(browser->search);
		browser->search[text_fit(browser->search, width ? width - 1 : 0)] = '\0';
	} else if (key > 0 && iswprint((wint_t)key) && end < browser->search + MOST_SEARCH_BYTES) {
		snprintf(end, MB_LEN_MAX, "%lc", (wint_t)key);
	}
}

static void key_move(struct view *view, int key)
{
	long page = (long)view_height(view), all = (long)view->lines.count;
	const struct {
		int key, other_key;
		long lines;
	} moves[] = {
		{-KEY_UP, 'k', -1},      {-KEY_DOWN, 'j', 1},    {-KEY_PPAGE, 'b', -page},
		{-KEY_NPAGE, ' ', page}, {-KEY_HOME, 'g', -all}, {-KEY_END, 'G', all},
	};
	for (size_t i = 0; i < ARRAY_COUNT(moves); i++)
		if (key == moves[i].key || key == moves[i].other_key)
			view_move(view, moves[i].lines, view_height(view));
	if (key == -KEY_LEFT || key == 'h')
		view->left -= MINIMUM(view->left, SIDEWAYS_STEP);
	if ((key == -KEY_RIGHT || key == 'l') && view->left + (size_t)COLS < view->widest)
		view->left += SIDEWAYS_STEP;
}

static struct error *key_obey(struct browser *browser, int key)
{
	const struct browser_source *source = browser->source;
	switch (key) {
	case '\n':
	case -KEY_ENTER:
	case 'd':
		return detail_open(browser);
	case '\t':
		return tab_open(browser, browser->tab + 1);
	case -KEY_BTAB:
		return tab_open(browser, browser->tab + source->tab_count - 1);
	case '1' ... '9':
		return tab_open(browser, MINIMUM((size_t)(key - '1'), source->tab_count - 1));
	case 'n':
		browser->message = source->nodes_cycle(source->context);
		return browser->detail.table ? detail_open(browser) : NULL;
	case 'q':
	case KEY_ESCAPE:
		browser_go_back(browser, key == 'q');
		return NULL;
	case 'Q':
		browser->done = true;
		return NULL;
	case '/':
		browser->typing = true;
		*browser->search = '\0';
		return NULL;
	case 'N':
	case 'P':
		browser_search(browser, key == 'P');
		return NULL;
	case '>':
	case '<':
	case 'r':
		view_sort(browser_view(browser), (key == '>') - (key == '<'));
		break;
	case 's':
		browser->unabridged = !browser->unabridged;
		browser->message =
			browser->unabridged ? "full symbols; Left and Right scroll" : NULL;
		break;
	case '?':
		view_free(&browser->help);
		browser->help.table = help_make();
		break;
	default:
		key_move(browser_view(browser), key);
		return NULL;
	}
	browser_lay_out(browser);
	return NULL;
}

static struct error *keys_follow(struct browser *browser)
{
	TRY(tab_open(browser, browser->source->first_tab));
	while (!browser->done) {
		browser_draw(browser);
		int key = screen_key();
		browser->message = NULL;
		if (key == KEY_GONE)
			break;
		if (key == -KEY_RESIZE)
			browser_lay_out(browser);
		else if (browser->typing)
			key_type(browser, key);
		else
			TRY(key_obey(browser, key));
	}
	return NULL;
}

struct error *browser_run(const struct browser_source *source)
{
	TRY(screen_open());
	AUTO_FREE struct view *tabs = memory_zeroed(source->tab_count, sizeof(*tabs));
	struct browser browser = {.source = source, .tabs = tabs};
	struct error *error = keys_follow(&browser);
	view_free(&browser.help);
	view_free(&browser.detail);
	for (size_t i = 0; i < source->tab_count; i++)
		view_free(&tabs[i]);
	screen_close();
	return error;
}
