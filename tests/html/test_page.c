/* The HTML page in headless Chromium, driven by probe.js. */
#include "tests/support/hostile.h"
#include "tests/support/showcase.h"

/* The console's messages once page.html has loaded, a line each. */
static const char *console_read(const char *flags)
{
	const char *browser = getenv("CHROMIUM") ? getenv("CHROMIUM") : "chromium";
	need_program(browser);
	run_ok("HOME=$PWD timeout 120 '%s' --headless --disable-gpu --disable-quic --no-first-run"
	       " --disable-background-networking --disable-component-update --disable-sync"
	       " --user-data-dir=\"$PWD/profile\" --window-size=1280,900 --enable-logging=stderr"
	       " %s %s --dump-dom \"file://$PWD/page.html\" >dom.html 2>log",
	       browser, geteuid() ? "" : "--no-sandbox", flags);
	return run_ok("sed -n 's/.*:CONSOLE[^ ]* \"\\(.*\\)\", source:.*/\\1/p' log");
}

static const char *percent_decode(const char *encoded)
{
	AUTO_FREE char *decoded = memory_zeroed(strlen(encoded) + 1, 1);
	for (char *end = decoded; *encoded; encoded += *encoded == '%' ? 3 : 1)
		*end++ = (char)(*encoded == '%' ? strtol(text("%.2s", encoded + 1), NULL, 16)
		                                : *encoded);
	return text("%s", decoded);
}

/* What the probe saw in the output of COMMAND. Any other message on the console is a failure. */
static const char *page_probe(const char *command, const char *flags)
{
	run_ok("{ c2cdb %s --format html; echo '<script>'; cat \"$SOURCE/tests/html/probe.js\";"
	       " echo '</script>'; } >page.html",
	       command);
	const char *console = console_read(flags);
	if (!text_starts_with(console, "seen ") || strchr(console, '\n')[1])
		fail_msg("the console says: %s", console);
	const char *seen = percent_decode(console + strlen("seen "));
	assert_string_equal(json(seen, "$.requests"), "0");
	assert_string_equal(json(seen, "$.overflows"), "0");
	assert_string_equal(json(seen, "$.scripts"), "2");
	assert_string_equal(json(seen, "$.injected"), "0");
	return seen;
}

TEST(an_error_would_be_seen)
{
	run_ok("echo '<script>missing()</script>' >page.html");
	assert_contains(console_read(""), "missing is not defined");
}

TEST(fifty_lines_are_drawn_sorted_and_opened)
{
	showcase_import(50, NULL);
	const char *seen = page_probe("report", "");
	assert_string_equal(json(seen, "$.findingFields[0]"), "head");
	assert_string_equal(json(seen, "$.findingFields[1]"), "tail");
	assert_contains(json(seen, "$.lanes"), "\"worker-0 101\",\"R\",\"W\",\"worker-1 102\"");
	assert_string_equal(json(seen, "$.charts"),
	                    "[\"traffic\",\"timeline\",\"histogram\",\"node_matrix\"]");
	assert_string_equal(json(seen, "$.sorted[0][0]"), "queue0");
	assert_contains(json(seen, "$.sorted[1]"), "\"queue8\",\"queue9\",\"queue10\"");
	assert_contains(json(seen, "$.sorted[2]"), "[\"queue49\",\"queue48\"");
	assert_contains(json(seen, "$.sorted[3]"), "\"queue48\",\"queue49\"]");
	assert_string_equal(json(seen, "$.openedFields"), "[\"head\",\"tail\",\"capacity\"]");
	assert_contains(json(seen, "$.openedSections"), "Call chains");
}

TEST(it_follows_the_colour_scheme)
{
	showcase_import(1, NULL);
	assert_string_equal(
		json(page_probe("report", "--blink-settings=preferredColorScheme=1"), "$.colours"),
		"[\"rgb(27, 32, 40)\",\"rgb(246, 247, 249)\"]");
	assert_string_equal(
		json(page_probe("report", "--blink-settings=preferredColorScheme=0"), "$.colours"),
		"[\"rgb(227, 231, 237)\",\"rgb(17, 20, 25)\"]");
}

TEST(hostile_names_stay_text)
{
	for (size_t i = 0; i < ARRAY_COUNT(hostile_names); i++) {
		showcase_import(2, hostile_names[i]);
		AUTO_FREE char *printable = text_printable(hostile_names[i]);
		const char *seen = page_probe("report", "");
		assert_contains(json(seen, "$.headlines[0]"), printable);
		assert_contains(json(seen, "$.findingFields[1]"), printable);
		assert_contains(json(seen, "$.lanes[2]"), printable);
	}
}

TEST(a_diff_is_a_page_too)
{
	showcase_import(1, hostile_names[0]);
	showcase_import(2, hostile_names[0]);
	assert_contains(json(page_probe("diff", ""), "$.headlines"), "new queue1 (</script><b>x");
}

SUITE(CASE(an_error_would_be_seen), CASE(fifty_lines_are_drawn_sorted_and_opened),
      CASE(it_follows_the_colour_scheme), CASE(hostile_names_stay_text), CASE(a_diff_is_a_page_too))
