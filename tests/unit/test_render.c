/* The table model, and each format on tables made here. */
#include <math.h>

#include "analyze/render/render.h"
#include "analyze/table/display.h"
#include "tests/support/harness.h"
#include "tests/support/hostile.h"

static const struct column pair_columns[] = {COLUMN("name"), COLUMN("value")};

static const char *printed_with(const struct table *table, struct render_options options)
{
	AUTO_FILE FILE *stream = options.stream = fopen("out", "w");
	assert_ok(render(table, &options));
	return file_read("out");
}

#define printed(table, ...) printed_with(table, (struct render_options){.format = __VA_ARGS__})

static size_t widest_line(const char *lines)
{
	size_t widest = 0;
	for (size_t length = 0; *lines; lines += length + 1) {
		length = strcspn(lines, "\n");
		size_t width = text_width(text("%.*s", (int)length, lines));
		widest = MAXIMUM(widest, width);
	}
	return widest;
}

static const char *repeated(const char *piece, int count)
{
	return count ? text("%s%s", piece, repeated(piece, count - 1)) : "";
}

static struct table *findings_make(const char *name)
{
	static const struct column finding_columns[] = {
		COLUMN("id", NULL, COLUMN_DATA),
		COLUMN("verdict", NULL, COLUMN_HEADLINE),
		COLUMN("cost_percent", NULL, COLUMN_HEADLINE, " of CPU time"),
		COLUMN("accesses", ""),
		COLUMN("advice", "Fix", COLUMN_PARAGRAPH),
	};
	static const struct column access_columns[] = {
		COLUMN("offset"),
		COLUMN("field"),
		COLUMN("tids", "threads"),
		COLUMN("hitm", NULL, COLUMN_SPARSE),
	};
	struct table *accesses = table_new(access_columns), *findings = table_new(finding_columns);
	const int tids[] = {0, 1, 2, 3, 8};
	table_add(accesses, cell_integer(0), cell_text(name), cell_integers(tids, 5));
	table_add(accesses, cell_integer(8), cell_text("tail"), cell_integers(tids, 1));
	table_add(findings, cell_integer(7), cell_text("FALSE"), cell_percent(61.25),
	          cell_table(accesses), cell_text(name));
	findings->numbered = true;
	return findings;
}

static struct table *document_make(const char *name)
{
	struct table *document = table_new_record(), *summary = table_new_record();
	table_put(summary, "samples", NULL, 0, cell_count(7941));
	table_put(summary, "peer", NULL, 0, cell_null());
	table_put(document, "version", NULL, COLUMN_DATA, cell_integer(1));
	table_put(document, "answer", NULL, COLUMN_DISPLAY | COLUMN_PARAGRAPH, cell_text(name));
	table_put(document, "notes", "Note", COLUMN_PARAGRAPH, cell_texts((char **)&name, 1));
	table_put(document, "findings", "", 0, cell_table(findings_make(name)));
	table_put(document, "summary", NULL, 0, cell_table(summary));
	table_put(document, "latency", NULL, 0, cell_table(table_absent("not measured")));
	return document;
}

TEST(a_document_reads_as_blocks_and_sections)
{
	AUTO_TABLE struct table *document = document_make("head");
	assert_string_equal(printed(document, FORMAT_TEXT), "head\n"
	                                                    "Note: head\n"
	                                                    "\n"
	                                                    "1. FALSE   61.2% of CPU time\n"
	                                                    "   offset  field  threads\n"
	                                                    "        0  head   0-3,8\n"
	                                                    "        8  tail   0\n"
	                                                    "   Fix: head\n"
	                                                    "\n"
	                                                    "Summary\n"
	                                                    "  samples  7,941    peer         -\n"
	                                                    "\n"
	                                                    "Latency: not measured\n");
}

TEST(json_nests_and_leaves_out_what_is_for_people)
{
	AUTO_TABLE struct table *document = document_make("head");
	assert_string_equal(
		json(printed(document, FORMAT_JSON), "$"),
		"{\"version\":1,\"notes\":[\"head\"],\"findings\":[{\"id\":7,\"verdict\":\"FALSE\","
		"\"cost_percent\":61.25,\"accesses\":["
		"{\"offset\":0,\"field\":\"head\",\"tids\":[0,1,2,3,8],\"hitm\":null},"
		"{\"offset\":8,\"field\":\"tail\",\"tids\":[0],\"hitm\":null}],\"advice\":\"head\"}"
		"],"
		"\"summary\":{\"samples\":7941,\"peer\":null},\"latency\":null,"
		"\"absent\":{\"latency\":\"not measured\"}}");
}

TEST(csv_of_a_document_is_one_rectangle_that_joins)
{
	AUTO_TABLE struct table *document = document_make("a,\"b\"");
	printed(document, FORMAT_CSV);
	need_program("sqlite3");
	struct run joined =
		run("sqlite3 :memory: '.import --csv out t' \"%s\"",
	            "SELECT a.row, f.verdict, a.field, a.tids FROM t f JOIN t a USING (id) "
	            "WHERE f.[table] = 'findings' AND a.[table] = 'findings.accesses';"
	            "SELECT [table], absent FROM t WHERE absent <> ''");
	assert_string_equal(joined.err, "");
	assert_string_equal(
		joined.out,
		"1:1|FALSE|a,\"b\"|0 1 2 3 8\n1:2|FALSE|tail|0\nlatency|not measured\n");
}

TEST(csv_can_give_one_table_of_a_document)
{
	AUTO_TABLE struct table *document = document_make("head");
	assert_string_equal(printed(document, FORMAT_CSV, .csv_table = "findings.accesses"),
	                    "id,offset,field,tids,hitm\n7,0,head,0 1 2 3 8,\n7,8,tail,0,\n");
	assert_string_equal(printed(document, FORMAT_CSV, .csv_table = "summary"),
	                    "samples,peer\n7941,\n");
	assert_fails(render(document, &(struct render_options){FORMAT_CSV, .csv_table = "nothing"}),
	             "no table 'nothing'");
}

TEST(each_type_is_spelled_for_its_reader)
{
	const struct {
		struct cell cell;
		const char *text, *json, *csv;
	} cases[] = {
		{cell_null(), "-", "null", ""},
		{cell_text(""), "", "\"\"", "\"\""},
		{cell_integer(INT64_MIN), "-9223372036854775808", "-9223372036854775808", NULL},
		{cell_count(UINT64_MAX), "18,446,744,073,709,551,615", "18446744073709551615",
	         NULL},
		{cell_real(-123456.25), "-123,456.2", "-123456.25", NULL},
		{cell_real(NAN), "-", "null", ""},
		{cell_exact(0.1 + 0.2), "0.3", "0.30000000000000004", NULL},
		{cell_percent(0.001), "<0.1%", "0.001", NULL},
		{cell_address(0xffffffff8100ab00), "0xffffffff8100ab00", "\"0xffffffff8100ab00\"",
	         "0xffffffff8100ab00"},
		{cell_boolean(true), "yes", "true", NULL},
		{cell_blob("\0\xff", 2), "x'00ff'", "\"00ff\"", "00ff"},
		{cell_integers(((int[]){-1, 0, 1, 5}), 4), "-1,0-1,5", "[-1, 0, 1, 5]", "-1 0 1 5"},
		{cell_text("-2+3"), "-2+3", "\"-2+3\"", "'-2+3"},
		{cell_text(" @sum"), " @sum", "\" @sum\"", "' @sum"},
		{cell_text("é\n\xff\033\xc2\x9b"), "é\\x0a\\xff\\x1b\\xc2\\x9b",
	         "\"é\\n\\ufffd\\u001b\\u009b\"", "é\\x0a\\xff\\x1b\\xc2\\x9b"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		AUTO_TABLE struct table *table = table_create(pair_columns + 1, 1);
		AUTO_FREE char *shown = cell_display(table_add(table, cases[i].cell), pair_columns);
		assert_string_equal(shown, cases[i].text);
		assert_string_equal(printed(table, FORMAT_JSON),
		                    text("[\n  {\"value\": %s}\n]\n", cases[i].json));
		assert_string_equal(
			printed(table, FORMAT_CSV),
			text("value\n%s\n", cases[i].csv ? cases[i].csv : cases[i].json));
	}
}

TEST(hostile_names_stay_text_in_every_place_and_format)
{
	for (size_t i = 0; i < ARRAY_COUNT(hostile_names); i++) {
		const char *name = hostile_names[i];
		AUTO_TABLE struct table *document = document_make(name);
		struct table *named = table_new_record();
		table_put(named, name, NULL, 0, cell_text(name));
		named->caption = string_copy(name);
		table_put(document, "named", name, 0, cell_table(named));
		table_put(document, "missing", NULL, 0, cell_table(table_absent(name)));
		for (enum format format = FORMAT_TEXT; format <= FORMAT_HTML; format++)
			assert_harmless(printed(document, format, .title = name));
		assert_string_equal(json(printed(document, FORMAT_JSON), "$.version"), "1");
		assert_lacks(printed(document, FORMAT_HTML, .title = name), "<b>x");
		assert_lacks(printed(document, FORMAT_CSV), "\"=1");
		assert_lacks(printed(document, FORMAT_CSV), ",=1");
	}
}

TEST(text_fits_100_columns_unless_unabridged)
{
	const char *name = text("start%send", repeated("漢字", 60));
	AUTO_TABLE struct table *document = document_make(name);
	table_set(table_get(document, 0, "findings")->table, 0, "verdict", cell_text(name));
	table_put(document, "command", NULL, 0, cell_text(name));
	const char *fitted = printed(document, FORMAT_TEXT);
	assert_in_range(widest_line(fitted), 99, 100);
	assert_contains(fitted, "漢字end  0-3,8\n");
	assert_contains(printed(document, FORMAT_TEXT, .unabridged = true),
	                text("0  %s  0-3", name));
}

TEST(a_wide_grid_drops_optional_columns_and_never_cuts_a_number)
{
	static const struct column columns[] = {
		COLUMN("count"),
		COLUMN("kept"),
		COLUMN("cut", NULL, COLUMN_SHRINK),
		COLUMN("spare", NULL, COLUMN_OPTIONAL),
		COLUMN("extra", NULL, COLUMN_OPTIONAL),
	};
	AUTO_TABLE struct table *table = table_new(columns);
	table_add(table, cell_count(UINT64_MAX), cell_text(repeated("k", 30)),
	          cell_text(repeated("c", 80)), cell_text(repeated("s", 10)),
	          cell_text(repeated("e", 20)));
	assert_contains(printed(table, FORMAT_TEXT),
	                text("18,446,744,073,709,551,615  %s  %s..%s  ssssssssss\n",
	                     repeated("k", 30), repeated("c", 13), repeated("c", 13)));
	for (int i = 0; i < 20; i++)
		table_add_column(table, (struct column){.key = "number"});
	assert_in_range(widest_line(printed(table, FORMAT_TEXT)), 1, 100);
	assert_contains(printed(table, FORMAT_TEXT), "(no room for 14 more columns)");
}

static struct table *chart_make(enum chart chart)
{
	static const struct column columns[] = {
		COLUMN("from", NULL, COLUMN_SERIES),
		COLUMN("to", NULL, COLUMN_X),
		COLUMN("count", NULL, COLUMN_MEASURE),
	};
	struct table *table = table_new(columns);
	table->chart = chart;
	table_add(table, cell_integer(8), cell_integer(0), cell_count(3000));
	table_add(table, cell_integer(2), cell_integer(8), cell_count(1));
	table_add(table, cell_integer(2), cell_integer(2), cell_count(1500));
	return table;
}

TEST(charts_are_drawn_in_text)
{
	AUTO_TABLE struct table *table = chart_make(CHART_MATRIX);
	assert_string_equal(printed(table, FORMAT_TEXT), "from \\ to      0      2  8\n"
	                                                 "2              0  1,500  1\n"
	                                                 "8          3,000      0  0\n");
	table->chart = CHART_BARS;
	assert_contains(printed(table, FORMAT_TEXT), "1  #\n   2   2  1,500  ###############\n");
	table->chart = CHART_TIMELINE;
	assert_contains(printed(table, FORMAT_TEXT), "8  |#    |\n2  | =  .|\n");
}

TEST(a_wide_matrix_goes_on_underneath_and_a_huge_one_is_listed)
{
	AUTO_TABLE struct table *table = chart_make(CHART_MATRIX);
	for (int to = 1000; to < 1030; to++)
		table_add(table, cell_integer(2), cell_integer(to), cell_count(5));
	assert_contains(printed(table, FORMAT_TEXT),
	                "\n\nfrom \\ to  1027  1028  1029\n2             5     5     5\n");
	for (int to = 1030; to < 1100; to++)
		table_add(table, cell_integer(2), cell_integer(to), cell_count(5));
	assert_contains(printed(table, FORMAT_TEXT), "   2  1099      5\n");
}

TEST(sorting_is_stable_with_nulls_last)
{
	AUTO_TABLE struct table *table = table_new(pair_columns);
	table_add(table, cell_text("t10"), cell_null());
	table_add(table, cell_text("t9"), cell_count(2));
	table_add(table, cell_text("t2"), cell_real(2.5));
	table_add(table, cell_text("t1"), cell_integer(2));
	table_sort(table, 1, true);
	assert_string_equal(printed(table, FORMAT_CSV), "name,value\nt2,2.5\nt9,2\nt1,2\nt10,\n");
	table_sort(table, 0, false);
	table_truncate(table, 3);
	assert_string_equal(printed(table, FORMAT_CSV), "name,value\nt1,2\nt2,2.5\nt9,2\n");
}

struct counter {
	size_t next, end, most_held;
};

static struct error *counter_next(void *context, struct table *table)
{
	struct counter *counter = context;
	if (counter->next < counter->end)
		table_add(table, cell_text("row"), cell_integer(counter->next++));
	counter->most_held = MAXIMUM(counter->most_held, table->row_count);
	return NULL;
}

static struct error *counter_render(struct counter *counter, enum format format, FILE *stream)
{
	AUTO_TABLE struct table *table = table_new(pair_columns);
	AUTO_FILE FILE *closed_after = stream;
	return render_rows(table, counter_next, counter,
	                   &(struct render_options){format, .stream = stream});
}

TEST(rows_stream_in_bounded_memory)
{
	const size_t counts[] = {0, 1, 4096, 10000};
	for (size_t i = 0; i < ARRAY_COUNT(counts); i++) {
		for (enum format format = FORMAT_TEXT; format <= FORMAT_CSV; format++) {
			struct counter counter = {.end = counts[i]};
			assert_ok(counter_render(&counter, format, fopen("out", "w")));
			assert_in_range(counter.most_held, 0, 4096);
			if (format != FORMAT_JSON)
				assert_int_equal(strtol(run_ok("wc -l <out"), NULL, 10),
				                 counts[i] + 1);
			else if (counts[i])
				assert_string_equal(json(file_read("out"), "$[#-1].value"),
				                    text("%zu", counts[i] - 1));
			else
				assert_string_equal(file_read("out"), "[]\n");
		}
	}
}

TEST(a_closed_pipe_ends_quietly_and_a_full_disk_is_an_error)
{
	int ends[2];
	assert_int_equal(pipe(ends), 0);
	close(ends[0]);
	struct counter endless = {.end = SIZE_MAX};
	assert_ok(counter_render(&endless, FORMAT_CSV, fdopen(ends[1], "w")));
	assert_fails(counter_render(&endless, FORMAT_JSON, fopen("/dev/full", "w")),
	             "No space left on device");
}

TEST(a_page_stays_small)
{
	AUTO_TABLE struct table *table = table_new(pair_columns);
	for (int row = 0; row < 100000; row++)
		table_add(table, cell_text("row"), cell_count(row));
	const char *page = printed(table, FORMAT_HTML);
	assert_in_range(strlen(page), 1, 200000);
	assert_contains(page, "The first 2000 of 100000 rows");
}

SUITE(CASE(a_document_reads_as_blocks_and_sections),
      CASE(json_nests_and_leaves_out_what_is_for_people),
      CASE(csv_of_a_document_is_one_rectangle_that_joins),
      CASE(csv_can_give_one_table_of_a_document), CASE(each_type_is_spelled_for_its_reader),
      CASE(hostile_names_stay_text_in_every_place_and_format),
      CASE(text_fits_100_columns_unless_unabridged),
      CASE(a_wide_grid_drops_optional_columns_and_never_cuts_a_number),
      CASE(charts_are_drawn_in_text),
      CASE(a_wide_matrix_goes_on_underneath_and_a_huge_one_is_listed),
      CASE(sorting_is_stable_with_nulls_last), CASE(rows_stream_in_bounded_memory),
      CASE(a_closed_pipe_ends_quietly_and_a_full_disk_is_an_error), CASE(a_page_stays_small))
