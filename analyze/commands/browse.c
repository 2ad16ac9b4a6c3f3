/* c2cdb browse: the passes as the browser's tabs, and a line's passes as its details. */
#include "analyze/advice/advice.h"
#include "analyze/passes/annotate.h"
#include "analyze/passes/cells.h"
#include "analyze/passes/titles.h"
#include "analyze/render/browser.h"
#include "analyze/render/screen.h"
#include "c2cdb/command.h"

static const char help[] =
	"usage: c2cdb browse [-i DB|perf.data] [OPTIONS]\n"
	"\n"
	"Explores a recording in the terminal. Enter opens a cacheline, Tab goes to the next\n"
	"table, ? lists the keys and q quits.\n"
	"\n"
	"  -i, --input FILE       a database or a perf.data (default: c2c.db, then perf.data)\n"
	"      --top N            how many rows a table has (default: 1000); 0 for all\n"
	"      --sort KEY         order lines by hitm, remote, local, peer or cost\n"
	"      --show-all         also list lines that are not shared\n"
	"      --line-size BYTES  128 shows pairs of lines that the prefetcher moves together\n"
	"\n"
	"Examples:\n"
	"  c2cdb browse\n"
	"  c2cdb browse -i perf.data --sort remote\n";

enum {
	DEFAULT_TOP = 1000
};

struct browsing {
	struct analysis *analysis;
	VECTOR(const char *) tab_names; /* of passes */
};

static struct error *options_parse(int argc, char **argv, const char **input,
                                   struct analysis_options *options)
{
	static const struct option long_options[] = {
		{"input", required_argument, NULL, 'i'},     {"top", required_argument, NULL, 't'},
		{"sort", required_argument, NULL, 's'},      {"show-all", no_argument, NULL, 'a'},
		{"line-size", required_argument, NULL, 'l'}, {0},
	};
	uint64_t top = DEFAULT_TOP, line_size = 0;
	size_t sort = SORT_DEFAULT;
	for (int option; (option = getopt_long(argc, argv, "+:i:", long_options, NULL)) != -1;) {
		if (option == 'i')
			option_one_input(input);
		else if (option == 't')
			TRY(option_integer("--top", optarg, 0, UINT32_MAX, &top));
		else if (option == 's')
			TRY(option_choice("--sort", optarg, sort_names, SORT_COUNT, &sort));
		else if (option == 'a')
			options->show_all = true;
		else if (option == 'l')
			TRY(option_integer("--line-size", optarg, 1, PAGE_BYTES, &line_size));
		else
			return option_error(option, argv);
	}
	if (optind < argc)
		return error_usage("unexpected argument '%s'; name the input with -i",
		                   argv[optind]);
	options->top = top ? top : SIZE_MAX;
	options->line_rows = top;
	options->sort = (enum sort_key)sort;
	options->line_size = (uint32_t)line_size;
	return NULL;
}

static struct error *tab_make(void *context, size_t tab, struct table **table)
{
	struct browsing *browsing = context;
	const struct pass *pass = pass_find(browsing->tab_names.items[tab]);
	if (pass != &findings_pass)
		return pass_run(pass, browsing->analysis, NULL, table);
	/* With the answer and the notes around them. */
	struct report_plan plan = {.depth = LINES_WITH_ALL};
	TRY(report_plan_add(&plan, pass->name));
	return report_assemble(browsing->analysis, &plan, table);
}

static struct line *line_find(const struct analysis *analysis, const struct cell *id)
{
	vector_for_each(line, &analysis->lines)
		if ((*line)->stored.id == cell_number(id))
			return *line;
	return NULL;
}

static struct error *line_pass_put(struct table *detail, struct analysis *analysis,
                                   struct line *line, const struct pass *pass)
{
	struct table *table = NULL;
	TRY(pass_run(pass, analysis, line, &table));
	if (pass->legend && table->row_count) {
		AUTO_FREE char *legend = pass->legend(analysis);
		string_append(&table->caption, "%s%s", table->caption ? " " : "", legend);
	}
	table_put(detail, pass->name, pass_line_title(pass), 0, cell_table(table));
	return NULL;
}

/* Any row that names a listed line opens it. */
static struct error *detail_make(void *context, const struct table *list, size_t row,
                                 struct table **detail)
{
	struct analysis *analysis = ((struct browsing *)context)->analysis;
	struct line *line = line_find(analysis, table_get(list, row, "line_id"));
	if (!line)
		return NULL;
	AUTO_TABLE struct table *record = table_new_record();
	table_put(record, "line", NULL, COLUMN_HEADLINE,
	          cell_toned(TONE_STRONG, cell_format("Line %u", line->stored.id)));
	table_put(record, "address", NULL, COLUMN_HEADLINE, cell_address(line->stored.address));
	table_put(record, "verdict", NULL, COLUMN_HEADLINE,
	          cell_verdict(line->stored.summary.verdict));
	if (line->finding) {
		const struct finding *finding = &analysis->findings.items[line->finding - 1];
		table_put(record, "title", NULL, COLUMN_HEADLINE,
		          cell_take_text(finding_title_words(finding)));
		char *advice = NULL;
		TRY(advice_make(analysis, finding, &advice));
		table_put(record, "advice", "Fix", COLUMN_PARAGRAPH, cell_take_text(advice));
	}
	TRY(line_pass_put(record, analysis, line, &accesses_pass));
	for (size_t i = 0; passes[i]; i++)
		if (passes[i]->run_line)
			TRY(line_pass_put(record, analysis, line, passes[i]));
	TRY(line_pass_put(record, analysis, line, &line_annotate_pass));
	*detail = TAKE(record);
	return NULL;
}

static const char *nodes_cycle(void *context)
{
	static const char *const styles[] = {"nodes: ids", "nodes: shares", "nodes: CPUs"};
	unsigned *style = &((struct browsing *)context)->analysis->options.node_detail;
	*style = (*style + 1) % ARRAY_COUNT(styles);
	return styles[*style];
}

/* Adds the sections that this recording can fill, or the OBSTRUCTED ones, which say why not. */
static void tabs_add(struct browsing *browsing, bool obstructed)
{
	uint64_t sections = report_plan_to_explore().sections;
	for (size_t i = 0; passes[i]; i++) {
		const struct pass *pass = passes[i];
		if (sections >> i & 1 && pass != &lines_pass &&
		    obstructed == (pass_obstacle(pass, browsing->analysis) != NULL))
			vector_push(&browsing->tab_names, pass->name);
	}
}

static struct error *analysis_browse(struct analysis *analysis)
{
	AUTO_TABLE struct table *head = NULL;
	TRY(report_assemble(analysis, &(struct report_plan){0}, &head));
	struct browsing browsing = {.analysis = analysis};
	vector_push(&browsing.tab_names, lines_pass.name);
	tabs_add(&browsing, false);
	tabs_add(&browsing, true);
	struct error *error = browser_run(&(struct browser_source){
		.tab_names = browsing.tab_names.items,
		.tab_count = browsing.tab_names.count,
		.first_tab = !analysis->lines.count, /* the findings say why there are none */
		.banner = table_get(head, 0, "answer"),
		.line_size = analysis->line_size,
		.context = &browsing,
		.tab_make = tab_make,
		.detail_make = detail_make,
		.nodes_cycle = nodes_cycle,
	});
	vector_free(&browsing.tab_names);
	return error;
}

static struct error *browse_run(struct invocation *invocation)
{
	const char *input = NULL;
	struct analysis_options options = {0};
	TRY(options_parse(invocation->argc, invocation->argv, &input, &options));
	TRY(screen_check());
	AUTO_DB sqlite3 *db = NULL;
	TRY(invocation->open_input(input, NULL, &db));
	AUTO_ANALYSIS struct analysis *analysis = NULL;
	TRY(analysis_open(db, &options, &analysis));
	return analysis_browse(analysis);
}

const struct command browse_command = {"browse", "explore a recording in the terminal", help,
                                       browse_run};
