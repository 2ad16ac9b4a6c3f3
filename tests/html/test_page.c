/* The HTML page in headless Chromium, driven by probe.js. */
#include "tests/support/hostile.h"
#include "tests/support/replay.h"
#include "tests/support/report_fixture.h"
#include "tests/support/showcase.h"

/* The console's messages once page.html has loaded at FRAGMENT, a line each. */
static const char *console_read(const char *flags, const char *fragment)
{
	const char *browser = getenv("CHROMIUM") ? getenv("CHROMIUM") : "chromium";
	need_program(browser);
	run_ok("HOME=$PWD timeout 120 '%s' --headless --disable-gpu --disable-quic --no-first-run"
	       " --disable-background-networking --disable-component-update --disable-sync"
	       " --user-data-dir=\"$PWD/profile\" --window-size=1280,900 --enable-logging=stderr"
	       " --virtual-time-budget=5000 %s %s --dump-dom \"file://$PWD/page.html%s\""
	       " >dom.html 2>log",
	       browser, geteuid() ? "" : "--no-sandbox", flags, fragment);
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

/* NULL gives the report, the browser's usual flags and the top of the page. */
struct visit {
	const char *name; /* in probe.js */
	const char *command, *flags, *fragment;
};

#define page_visit(...) page_probe((struct visit){.name = __VA_ARGS__})

/* What the probe saw. Any other message on the console is a failure. */
static const char *page_probe(struct visit visit)
{
	run_ok("{ c2cdb %s --format html && echo '<script>' && cat \"$SOURCE/tests/html/probe.js\" "
	       "&&"
	       " echo 'probe(\"%s\")</script>'; } >page.html",
	       visit.command ?: "report", visit.name);
	const char *console = console_read(visit.flags ?: "", visit.fragment ?: "");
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
	assert_contains(console_read("", ""), "missing is not defined");
}

TEST(fifty_lines_are_drawn_sorted_and_opened)
{
	showcase_import(50, NULL);
	const char *seen = page_visit("glance");
	assert_string_equal(json(seen, "$.findingFields[0]"), "head");
	assert_string_equal(json(seen, "$.findingFields[1]"), "tail");
	assert_contains(json(seen, "$.lanes"), "\"worker-0 101\",\"R\",\"W\",\"worker-1 102\"");
	assert_string_equal(json(seen, "$.charts"),
	                    "[\"traffic\",\"timeline\",\"histogram\",\"node_matrix\"]");
	seen = page_visit("sort");
	assert_string_equal(json(seen, "$.sorted[0][0]"), "queue0");
	assert_contains(json(seen, "$.sorted[1]"), "\"queue8\",\"queue9\",\"queue10\"");
	assert_contains(json(seen, "$.sorted[2]"), "[\"queue49\",\"queue48\"");
	assert_contains(json(seen, "$.sorted[3]"), "\"queue48\",\"queue49\"]");
	assert_string_equal(json(seen, "$.fields"), "[\"head\",\"tail\",\"capacity\"]");
	assert_contains(json(seen, "$.sections"), "Call chains");
}

TEST(it_follows_the_colour_scheme)
{
	showcase_import(1, NULL);
	assert_string_equal(
		json(page_visit("glance", .flags = "--blink-settings=preferredColorScheme=1"),
	             "$.colours"),
		"[\"rgb(27, 32, 40)\",\"rgb(246, 247, 249)\"]");
	assert_string_equal(
		json(page_visit("glance", .flags = "--blink-settings=preferredColorScheme=0"),
	             "$.colours"),
		"[\"rgb(227, 231, 237)\",\"rgb(17, 20, 25)\"]");
}

TEST(hostile_names_stay_text)
{
	for (size_t i = 0; i < ARRAY_COUNT(hostile_names); i++) {
		showcase_import(2, hostile_names[i]);
		AUTO_FREE char *printable = text_printable(hostile_names[i]);
		const char *seen = page_visit("glance");
		assert_contains(json(seen, "$.headlines[0]"), printable);
		assert_contains(json(seen, "$.findingFields[1]"), printable);
		assert_contains(json(seen, "$.lanes[2]"), printable);
	}
}

TEST(a_diff_is_a_page_too)
{
	showcase_import(1, hostile_names[0]);
	showcase_import(2, hostile_names[0]);
	assert_contains(json(page_visit("glance", .command = "diff"), "$.headlines"),
	                "new queue1 (</script><b>x");
}

TEST(the_search_filters_by_field_function_and_thread)
{
	showcase_import(4, NULL);
	const char *seen = page_visit("search");
	assert_string_equal(json(seen, "$.QUEUE3TAIL"),
	                    "{\"lines\":\"queue3\",\"findings\":1,\"status\":\"1 of 4 lines\"}");
	assert_string_equal(json(seen, "$.consume.status"), "4 of 4 lines");
	assert_string_equal(json(seen, "$.worker3.lines"), "queue1,queue2,queue3");
	assert_string_equal(json(seen, "$.absent.findings"), "0");
}

TEST(a_finding_links_to_its_line_and_source_and_back_returns)
{
	run_ok("ln -s \"$SOURCE/tests\" ."); /* where the program's debug information looks */
	replay_import("deep_calls");
	const char *seen = page_visit("links");
	const char *address = json(seen, "$.line.address");
	assert_contains(address, "#line-");
	assert_string_equal(json(seen, "$.line.open"), "1");
	assert_string_equal(json(seen, "$.line.clearOfBar"), "1");
	assert_contains(json(seen, "$.source.focus"), "__atomic_fetch_add(&regression_arguments");
	assert_string_equal(json(seen, "$.source.clearOfBar"), "1");
	assert_string_equal(json(seen, "$.once.address"), address);
	assert_string_equal(json(seen, "$.twice.address"), "");
	assert_string_equal(json(seen, "$.twice.open"), "0");
	assert_string_equal(json(page_visit("glance", .fragment = address), "$.opened"),
	                    "[\"regression_arguments\"]");
}

TEST(a_recorded_call_chain_opens_in_full_and_terms_are_explained)
{
	replay_import("deep_calls");
	const char *seen = page_visit("line");
	assert_contains(json(seen, "$.folded[0]"), "accumulate < level_1 < level_2 < level_3 and ");
	assert_contains(json(seen, "$.callers"), "\"level_8\",\"level_9\"");
	assert_string_equal(json(seen, "$.verdicts"), "[\"false sharing\"]");
	assert_contains(json(seen, "$.legends"), "false sharing: The wait would end");
	assert_lacks(json(seen, "$.headings"), "#");
	assert_contains(json(seen, "$.menu"), "\"Findings\",\"Shared cachelines\"");
	assert_lacks(json(seen, "$.menu"), "_");
}

TEST(missing_call_chains_and_watch_hits_are_explained)
{
	replay_import("rare_writer");
	const char *seen = page_visit("line");
	assert_contains(json(seen, "$.chains"), "none were recorded; record with -g.");
	assert_contains(json(seen, "$.legends"), "sightings: Accesses seen");
	assert_contains(json(seen, "$.legends"), "watch hits: Writes that a watchpoint caught.");
}

TEST(nothing_is_cut_in_any_window)
{
	static const char *const widths[] = {"800", "1024", "1280", "1920"};
	replay_import("deep_calls");
	for (size_t i = 0; i < ARRAY_COUNT(widths); i++) {
		const char *seen =
			page_visit("fit", .flags = text("--window-size=%s,900", widths[i]));
		assert_string_equal(json(seen, "$.width"), widths[i]);
		assert_string_equal(json(seen, "$.cut"), "[]");
		assert_contains(json(seen, "$.fields"), "\"[0].sum_xy\",\"[1].sum_x\"");
	}
}

/* The text of some columns of points, on the sheets of a printed report. */
static const char *printed_between(int left, int right)
{
	return run_ok("pdftotext -raw -x %d -W %d -y 0 -H 900 page.pdf - | tr '\\n' ' '", left,
	              right - left);
}

TEST(paper_loses_no_byte_and_no_column)
{
	enum {
		A4_WIDTH = 595,
		MARGIN = 30
	};
	need_program("pdftotext");
	replay_import("deep_calls");
	run_ok("c2cdb report --format html |"
	       " sed 's/^<style>/&@page { size: A4; }/' >page.html");
	console_read("--print-to-pdf=page.pdf --no-pdf-header-footer", "#line-1");
	const char *printed = printed_between(0, A4_WIDTH - MARGIN);
	assert_contains(printed, "byte 0 8 16 24 32 40 48 56");
	assert_contains(printed, "[1].sum_xy");
	assert_contains(printed, "accumulate deep_calls.c:11");
	assert_contains(printed, "threads right cpus 1 nodes 0");
	assert_contains(printed, "level_3 and");
	assert_string_equal(printed, printed_between(0, A4_WIDTH));
}

TEST(the_timeline_runs_to_the_end_and_notes_come_first)
{
	struct builder *builder = fixture_new();
	for (uint64_t second = 0; second <= 100; second++) {
		builder_at(builder, (second + 10) * 1000000000);
		fixture_fight(builder, DATA, DATA + 8, 3);
	}
	fixture_import(builder);
	const char *seen = page_visit("glance");
	assert_string_equal(json(seen, "$.times"),
	                    "[\"0 s\",\"20 s\",\"40 s\",\"60 s\",\"80 s\",\"100 s\"]");
	const char *page = file_read("page.html");
	assert_contains(page, "data-key=\"caveats\"");
	assert_true(strstr(page, "data-key=\"caveats\"") <
	            strstr(page, "<section data-key=findings"));
}

TEST(a_clean_page_gives_its_reason_and_one_share_of_addresses)
{
	replay_import("false_sharing_fixed");
	const char *seen = page_visit("glance");
	assert_contains(json(seen, "$.top[2]"), "Clean:");
	assert_contains(json(seen, "$.top[3]"), "no line was seen to pass between threads");
	const char *share = strrchr(json(seen, "$.top[1]"), ';') + 2;
	assert_contains(json(seen, "$.summary"),
	                text("addresses recovered%.*s\"", (int)strcspn(share, " "), share));
}

TEST(the_node_matrix_has_a_key_and_colours_only_remote_cells)
{
	run_ok("\"$BUILD/tests/bench/generate\" --shape example perf.data && c2cdb import");
	const char *seen = page_visit("matrix");
	assert_string_equal(json(seen, "$.local"), "4");
	assert_string_equal(json(seen, "$.hottest"), "1");
	assert_string_equal(json(seen, "$.key[0]"), "0");
	assert_contains(json(seen, "$.key[4]"), "harmless");
}

SUITE(CASE(an_error_would_be_seen), CASE(fifty_lines_are_drawn_sorted_and_opened),
      CASE(it_follows_the_colour_scheme), CASE(hostile_names_stay_text), CASE(a_diff_is_a_page_too),
      CASE(the_search_filters_by_field_function_and_thread),
      CASE(a_finding_links_to_its_line_and_source_and_back_returns),
      CASE(a_recorded_call_chain_opens_in_full_and_terms_are_explained),
      CASE(missing_call_chains_and_watch_hits_are_explained), CASE(nothing_is_cut_in_any_window),
      CASE(paper_loses_no_byte_and_no_column),
      CASE(the_timeline_runs_to_the_end_and_notes_come_first),
      CASE(a_clean_page_gives_its_reason_and_one_share_of_addresses),
      CASE(the_node_matrix_has_a_key_and_colours_only_remote_cells))
