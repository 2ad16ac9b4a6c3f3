/* What happens on a terminal: the browser, colour and the pager. */
#include <signal.h>

#include "tests/support/showcase.h"
#include "tests/support/terminal.h"

/* Notes the terminal's modes before and after, and the browser's process id. */
static const char *browse_again(void)
{
	static const char script[] = "trap : INT; stty -g >before\n"
				     "sh -c 'echo $$ >pid; exec c2cdb browse'\n"
				     "status=$?; stty -g >after; echo ended with $status.\n";
	file_write("browse", script, strlen(script));
	terminal_enter("sh browse");
	return terminal_await("? help");
}

static const char *browse_start(int lines, const char *name)
{
	showcase_import(lines, name);
	terminal_start("sh");
	return browse_again();
}

static const char *press(const char *keys, const char *awaited)
{
	terminal_press(keys);
	return terminal_await(awaited);
}

static void check_restored(int status)
{
	assert_lacks(terminal_await(text("ended with %d.", status)), "[lines]");
	assert_string_equal(file_read("after"), file_read("before"));
	assert_string_equal(
		terminal_command(
			"display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}'"),
		"0 1 0\n");
}

TEST(enter_opens_a_line_and_q_goes_back_then_quits)
{
	assert_contains(browse_start(50, NULL), "   1  0x600000");
	const char *detail = press("Down Enter", "q back");
	assert_contains(detail, "Line 2   0x600040   false sharing   queue1");
	assert_contains(detail, "field |head   |tail");
	assert_contains(detail, "104 ........W...");
	assert_contains(press("/ c a p a Enter", "queue1.capacity"), "Layout");
	press("/ m a i n Enter", "produce < main");
	press("q", " 2/50 ");
	press("d", "Line 2 ");
	terminal_press("q q");
	check_restored(0);
}

TEST(the_list_sorts_searches_and_scrolls)
{
	browse_start(50, NULL);
	press("End", " 50/50 ");
	assert_lacks(press("'>'", "by line, falling"), "0x600000");
	assert_contains(press("r", "by line, rising"), "what\n   1  0x600000");
	assert_contains(press("/ Q U E U E 4 x BSpace Enter", " 5/50 "), "queue4");
	assert_contains(press("N", " 41/50 "), "queue40");
	press("P", " 5/50 ");
	press("/ z z Enter", "no match");
}

TEST(every_table_and_the_help_can_be_reached)
{
	browse_start(3, NULL);
	press("'?'", "reverse the order");
	press("Escape", " 1/3 ");
	press("Tab", "1. FALSE SHARING");
	press("4", "Finding 1   produce");
	press("5", "local HITM");
	press("BTab BTab BTab BTab BTab Tab", "[lines]");
	const char *screen = "", *seen = "";
	while (!strstr(screen, "[lines]")) {
		screen = press("Tab / '~' Enter", "no match");
		seen = text("%s%s", seen, screen);
		press("j", "? help");
	}
	assert_contains(seen, "writer \\ reader");
	assert_contains(seen, "[node_matrix]");
	assert_contains(seen, "x86_64");
	terminal_press("Q");
	check_restored(0);
}

TEST(perf_keys_change_nodes_and_symbols)
{
	const char *name = "a_name_that_is_much_too_long_for_a_column_of_a_narrow_terminal";
	browse_start(1, name);
	assert_lacks(press("Enter / O f f s e t s Enter NPage", "Layout"), "0{");
	press("n Home / 0 '{' Enter", "0{");
	assert_lacks(press("Home", "Accesses"), text("queue0.%s", name));
	press("s Right Right", text("queue0.%s", name));
}

TEST(it_follows_the_size_of_the_window)
{
	assert_lacks(browse_start(50, NULL), "stores");
	terminal_command("resize-window -x 140 -y 60");
	assert_contains(terminal_await("queue49"), "stores");
	terminal_command("resize-window -x 5 -y 2");
	terminal_press("Enter NPage");
	terminal_command("resize-window -x 80 -y 24");
	terminal_await("q back");
	terminal_press("Q");
	check_restored(0);
}

TEST(a_signal_leaves_the_terminal_as_it_was)
{
	browse_start(1, NULL);
	run_ok("kill -TERM $(cat pid)");
	check_restored(128 + SIGTERM);
	browse_again();
	run_ok("kill -HUP $(cat pid)");
	check_restored(128 + SIGHUP);
	browse_again();
	terminal_press("C-c");
	check_restored(128 + SIGINT);
}

TEST(names_cannot_drive_the_terminal)
{
	browse_start(1, "\033]2;owned\a\033[2J");
	press("Enter s", "\\x1b]2;owned\\x07\\x1b[2J");
	assert_lacks(terminal_command("display -p '#{pane_title}'"), "owned");
}

TEST(browse_refuses_what_is_no_terminal)
{
	showcase_import(1, NULL);
	struct run piped = run("c2cdb browse </dev/null");
	assert_int_equal(piped.status, 1);
	assert_contains(piped.err, "browse needs a terminal");
	terminal_start("sh");
	terminal_enter("TERM=dumb c2cdb browse; TERM=none c2cdb browse; echo ended with $?.");
	const char *screen = terminal_await("ended with 1.");
	assert_contains(screen, "'dumb' is unknown or cannot");
	assert_contains(screen, "'none' is unknown or cannot");
}

TEST(only_a_terminal_gets_colour_and_a_pager)
{
	showcase_import(1, NULL);
	assert_lacks(run_ok("PAGER='echo paged' c2cdb report"), "\033");
	assert_lacks(run_ok("PAGER='echo paged' c2cdb report"), "paged");
	terminal_start("sh");
	terminal_enter(
		"PAGER=\"cat >coloured\" c2cdb report; NO_COLOR=1 PAGER=\"cat >plain\" c2cdb "
		"report; PAGER=true c2cdb report --section all; echo ended with $?.");
	assert_lacks(terminal_await("ended with 0."), "FALSE");
	assert_contains(file_read("coloured"), "\033[1;31mFALSE SHARING\033[m");
	assert_string_equal(file_read("plain"), run_ok("c2cdb report"));
	terminal_enter("PAGER=./missing c2cdb report; echo ended with $?.");
	assert_contains(terminal_await("ended with 1."), "cannot run the pager './missing'");
}

SUITE(TERMINAL_CASE(enter_opens_a_line_and_q_goes_back_then_quits),
      TERMINAL_CASE(the_list_sorts_searches_and_scrolls),
      TERMINAL_CASE(every_table_and_the_help_can_be_reached),
      TERMINAL_CASE(perf_keys_change_nodes_and_symbols),
      TERMINAL_CASE(it_follows_the_size_of_the_window),
      TERMINAL_CASE(a_signal_leaves_the_terminal_as_it_was),
      TERMINAL_CASE(names_cannot_drive_the_terminal),
      TERMINAL_CASE(browse_refuses_what_is_no_terminal),
      TERMINAL_CASE(only_a_terminal_gets_colour_and_a_pager))
