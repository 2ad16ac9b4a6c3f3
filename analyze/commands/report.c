/* c2cdb report: options, the report, and the gate for CI. */
#include "analyze/commands/report_gate.h"
#include "analyze/fleet/documents.h"
#include "analyze/fleet/inputs.h"
#include "analyze/passes/annotate.h"
#include "analyze/passes/cells.h"
#include "analyze/render/render.h"
#include "c2cdb/command.h"
#include "c2cdb/text.h"

static const char help[] =
	"usage: c2cdb report [-i DB|perf.data] [OPTIONS]\n"
	"\n"
	"Says which cachelines threads fight over, what that costs and what to change.\n"
	"\n"
	"  -i, --input FILE      a database or a perf.data (default: c2c.db, then perf.data);\n"
	"                        several, or a folder of databases, are merged by finding\n"
	"      --format FORMAT   text, json, csv or html\n"
	"      --section LIST    only these sections, or all:\n"
	"                          findings lines summary latency stalls events wall sleep locks\n"
	"                          types placement kernel kernel_calls\n"
	"                          annotate offsets layout callchains line_latency line_nodes\n"
	"                          functions pairs threads traffic timeline histogram extremes\n"
	"                          nodes node_matrix remote_mappings remote_pages totals "
	"recording\n"
	"      --top N           how many lines and rows to show; 0 for all\n"
	"      --sort KEY        order lines by hitm, remote, local, peer or cost\n"
	"      --show-all        also list lines that are not shared\n"
	"      --line-size BYTES 128 shows pairs of lines that the prefetcher moves together\n"
	"      --keep-order      in --section types, propose no new order of members\n"
	"      --folded          print folded stacks, for a flame graph\n"
	"      --fail-over PERCENT\n"
	"                        exit 3 if false sharing costs more, 4 if that cannot be told\n"
	"      --baseline DB     count only what is new or has grown since DB, or a folder\n"
	"      --accept FILE     do not count the findings whose ids FILE lists\n"
	"\n"
	"Filters, each a comma-separated list:\n"
	"      --pid, --tid, --cpu NUMBERS        such as 0-3,8\n"
	"      --comm, --object, --function NAMES with shell wildcards\n"
	"      --time FROM,TO                     seconds into the recording; either may be empty\n"
	"\n"
	"As in perf c2c report:\n"
	"  -d tot|lcl|rmt|peer   -c pid,tid,iaddr,dso   -N   -NN   -g   -f   -k VMLINUX\n"
	"  --stats   --stdio   --full-symbols   --no-source   --double-cl   --symfs   --kallsyms\n"
	"\n"
	"Examples:\n"
	"  c2cdb report                                 the answer, from c2c.db\n"
	"  c2cdb report --section offsets,layout --top 3\n"
	"  c2cdb report -i perf.data -NN -c pid,iaddr   from perf c2c record\n"
	"  c2cdb report --format html > report.html\n"
	"  c2cdb report --fail-over 5                   in CI\n";

enum {
	/* A page that is explored at leisure can hold more than a screen. */
	HTML_LINE_ROWS = 48, /* about a screen, for each table of an opened line */
	HTML_TOP = 50,
	MERGED_TOP = 10
};

struct request {
	string_list inputs; /* not owned */
	struct symbol_options symbols;
	struct analysis_options analysis;
	struct report_plan plan;
	struct render_options render;
	bool folded;
	struct gate_request gate;
};

static void request_free(struct request *request)
{
	vector_free(&request->inputs);
	gate_request_free(&request->gate);
}

enum {
	OPTION_FORMAT = 256,
	OPTION_SECTION,
	OPTION_TOP,
	OPTION_SORT,
	OPTION_SHOW_ALL,
	OPTION_LINE_SIZE,
	OPTION_KEEP_ORDER,
	OPTION_FOLDED,
	OPTION_FAIL_OVER,
	OPTION_BASELINE,
	OPTION_ACCEPT,
	OPTION_PID,
	OPTION_TID,
	OPTION_CPU,
	OPTION_COMM,
	OPTION_OBJECT,
	OPTION_FUNCTION,
	OPTION_TIME,
	OPTION_STATS,
	OPTION_STDIO,
	OPTION_FULL_SYMBOLS,
	OPTION_NO_SOURCE,
	OPTION_DOUBLE_CL,
	OPTION_SYMFS,
	OPTION_KALLSYMS,
};

static const struct option long_options[] = {
	{"input", required_argument, NULL, 'i'},
	{"format", required_argument, NULL, OPTION_FORMAT},
	{"section", required_argument, NULL, OPTION_SECTION},
	{"top", required_argument, NULL, OPTION_TOP},
	{"sort", required_argument, NULL, OPTION_SORT},
	{"show-all", no_argument, NULL, OPTION_SHOW_ALL},
	{"line-size", required_argument, NULL, OPTION_LINE_SIZE},
	{"keep-order", no_argument, NULL, OPTION_KEEP_ORDER},
	{"folded", no_argument, NULL, OPTION_FOLDED},
	{"fail-over", required_argument, NULL, OPTION_FAIL_OVER},
	{"baseline", required_argument, NULL, OPTION_BASELINE},
	{"accept", required_argument, NULL, OPTION_ACCEPT},
	{"pid", required_argument, NULL, OPTION_PID},
	{"tid", required_argument, NULL, OPTION_TID},
	{"cpu", required_argument, NULL, OPTION_CPU},
	{"comm", required_argument, NULL, OPTION_COMM},
	{"object", required_argument, NULL, OPTION_OBJECT},
	{"function", required_argument, NULL, OPTION_FUNCTION},
	{"time", required_argument, NULL, OPTION_TIME},
	{"display", required_argument, NULL, 'd'},
	{"coalesce", required_argument, NULL, 'c'},
	{"node-info", no_argument, NULL, 'N'},
	{"call-graph", optional_argument, NULL, 'g'},
	{"force", no_argument, NULL, 'f'},
	{"vmlinux", required_argument, NULL, 'k'},
	{"stats", no_argument, NULL, OPTION_STATS},
	{"stdio", no_argument, NULL, OPTION_STDIO},
	{"full-symbols", no_argument, NULL, OPTION_FULL_SYMBOLS},
	{"no-source", no_argument, NULL, OPTION_NO_SOURCE},
	{"double-cl", no_argument, NULL, OPTION_DOUBLE_CL},
	{"symfs", required_argument, NULL, OPTION_SYMFS},
	{"kallsyms", required_argument, NULL, OPTION_KALLSYMS},
	{0},
};

static struct error *sort_parse(const char *option, const char *const *names, const char *text,
                                enum sort_key *key)
{
	size_t index = 0;
	TRY(option_choice(option, text, names, SORT_COUNT, &index));
	*key = (enum sort_key)index;
	return NULL;
}

static struct error *coalesce_parse(const char *text, unsigned *keys)
{
	static const char *const names[] = {"pid", "tid", "iaddr", "dso"};
	static const unsigned bits[] = {COALESCE_PID, COALESCE_TID, COALESCE_CODE, COALESCE_OBJECT};
	AUTO_FREE char *copy = string_copy(text);
	for (char *rest = copy, *name; (name = text_next_item(&rest));) {
		size_t index = 0;
		TRY(option_choice("-c", name, names, ARRAY_COUNT(names), &index));
		*keys |= bits[index];
	}
	return NULL;
}

static struct error *time_parse(const char *text, struct filter_options *filter)
{
	const char *comma = strchr(text, ',');
	if (!comma)
		return error_usage("--time takes FROM,TO in seconds, such as 1.5,3; not '%s'",
		                   text);
	AUTO_FREE char *first = string_format("%.*s", (int)(comma - text), text);
	double from = 0, to = 0;
	if (*first)
		TRY(option_real("--time", first, "s", 0, 1e9, &from));
	if (comma[1])
		TRY(option_real("--time", comma + 1, "s", 0, 1e9, &to));
	filter->from_ns = (uint64_t)llround(from * 1e9);
	filter->to_ns = (uint64_t)llround(to * 1e9);
	if (comma[1] && filter->to_ns <= filter->from_ns)
		return error_usage("--time must end after it starts, unlike '%s'", text);
	return NULL;
}

static struct error *size_parse(int option, const char *text, struct analysis_options *options)
{
	uint64_t value = 0;
	if (option == OPTION_TOP) {
		TRY(option_integer("--top", text, 0, UINT32_MAX, &value));
		options->top = value ? value : SIZE_MAX;
	} else {
		TRY(option_integer("--line-size", text, 1, PAGE_BYTES, &value));
		options->line_size = (uint32_t)value;
	}
	return NULL;
}

/* Where the option's argument is kept as it is, or NULL. */
static const char **option_text(struct request *request, int option)
{
	struct filter_options *filter = &request->analysis.filter;
	const struct {
		int option;
		const char **text;
	} texts[] = {
		{OPTION_ACCEPT, &request->gate.accepted_path},
		{'k', &request->symbols.vmlinux},
		{OPTION_SYMFS, &request->symbols.symfs},
		{OPTION_KALLSYMS, &request->symbols.kallsyms},
		{OPTION_PID, &filter->pids},
		{OPTION_TID, &filter->tids},
		{OPTION_CPU, &filter->cpus},
		{OPTION_COMM, &filter->comms},
		{OPTION_OBJECT, &filter->objects},
		{OPTION_FUNCTION, &filter->functions},
	};
	for (size_t i = 0; i < ARRAY_COUNT(texts); i++)
		if (texts[i].option == option)
			return texts[i].text;
	return NULL;
}

/* perf takes a style after -g; ours has one style, but "none" still means none. */
static struct error *call_graph_parse(struct request *request, char *const *argv)
{
	const char *style = optarg;
	if (!style && argv[optind] && argv[optind][0] != '-')
		style = argv[optind++];
	return style && text_starts_with(style, "none")
	               ? NULL
	               : report_plan_add(&request->plan, "callchains");
}

static struct error *option_apply(struct request *request, int option, char *const *argv)
{
	static const char *const perf_sort_names[SORT_COUNT] = {0, "tot", "rmt", "lcl", "peer"};
	struct analysis_options *options = &request->analysis;
	const char **text = option_text(request, option);
	if (text) {
		*text = optarg;
		return NULL;
	}
	switch (option) {
	case 'i':
	case OPTION_BASELINE:
		vector_push(option == 'i' ? &request->inputs : &request->gate.baseline_paths,
		            optarg);
		return NULL;
	case OPTION_FORMAT:
		return format_parse(optarg, FORMAT_HTML, &request->render.format);
	case OPTION_SECTION:
	case OPTION_STATS:
		request->plan.with_defaults = false;
		return report_plan_add(&request->plan,
		                       option == OPTION_STATS ? "summary,totals" : optarg);
	case OPTION_TOP:
	case OPTION_LINE_SIZE:
		return size_parse(option, optarg, options);
	case OPTION_SORT:
		return sort_parse("--sort", sort_names, optarg, &options->sort);
	case 'd':
		return sort_parse("-d", perf_sort_names, optarg, &options->sort);
	case OPTION_FAIL_OVER:
		return option_real("--fail-over", optarg, "%", 0, 100,
		                   &request->gate.limit_percent);
	case OPTION_TIME:
		return time_parse(optarg, &options->filter);
	case 'c':
		TRY(coalesce_parse(optarg, &options->coalesce));
		return report_plan_add(&request->plan, "offsets");
	case 'N':
		options->node_detail++;
		return report_plan_add(&request->plan, "offsets");
	case 'g':
		return call_graph_parse(request, argv);
	case OPTION_SHOW_ALL:
		options->show_all = true;
		return NULL;
	case OPTION_DOUBLE_CL:
		options->double_line = true;
		return NULL;
	case OPTION_KEEP_ORDER:
		options->keeps_order = true;
		return NULL;
	case OPTION_NO_SOURCE:
		options->no_source = request->symbols.no_source = true;
		return NULL;
	case OPTION_FOLDED:
		request->folded = true;
		return NULL;
	case OPTION_FULL_SYMBOLS:
		request->render.unabridged = true;
		return NULL;
	case OPTION_STDIO: /* text is the default */
	case 'f':          /* perf refuses another user's file without it; we never do */
		return NULL;
	default:
		return option_error(option, argv);
	}
}

static void request_fit_format(struct request *request)
{
	struct report_plan *plan = &request->plan;
	enum format format = request->render.format;
	plan->depth = format == FORMAT_TEXT ? LINES_FLAT : LINES_WITH_ACCESSES;
	if (format != FORMAT_HTML)
		return;
	plan->depth = LINES_WITH_ALL;
	plan->sections |= plan->with_defaults ? report_plan_to_explore().sections : 0;
	request->analysis.line_rows = HTML_LINE_ROWS;
	size_t *top = &request->analysis.top;
	*top = *top ? MINIMUM(*top, PAGE_ROW_LIMIT) : HTML_TOP;
}

static bool request_merges(const struct request *request)
{
	return request->inputs.count > 1 ||
	       (request->inputs.count && input_is_folder(request->inputs.items[0]));
}

static struct error *request_parse(struct request *request, int argc, char **argv)
{
	for (int option;
	     (option = getopt_long(argc, argv, "+:i:d:c:Ngfk:", long_options, NULL)) != -1;)
		TRY(option_apply(request, option, argv));
	if (optind < argc)
		return error_usage("unexpected argument '%s'; name the input with -i",
		                   argv[optind]);
	if (request->folded && request->render.format != FORMAT_TEXT)
		return error_usage(
			"--folded is a format of its own; for others, use --section folded");
	if (request_merges(request) && (request->plan.sections || request->folded))
		return error_usage("sections are about one recording; name just one with -i");
	request_fit_format(request);
	return NULL;
}

static struct error *folded_print(struct analysis *analysis)
{
	AUTO_TABLE struct table *stacks = NULL;
	TRY(pass_run(&folded_pass, analysis, NULL, &stacks));
	for (size_t row = 0; row < stacks->row_count; row++) {
		AUTO_FREE char *stack = text_printable(table_get(stacks, row, "stack")->text);
		printf("%s %" PRIu64 "\n", stack, table_get(stacks, row, "weight")->count);
	}
	return NULL;
}

/* The CSV of a single section is that table alone. NULL for several. Allocated. */
static char *plan_only_table(const struct report_plan *plan, const struct table *report)
{
	for (size_t i = 0; !plan->with_defaults && passes[i]; i++) {
		const char *name = passes[i]->name;
		/* An annotation is two kinds of table under each function. */
		if (plan->sections != UINT64_C(1) << i || passes[i] == &annotate_pass)
			continue;
		bool nested = passes[i]->run_line && !cell_is_empty(table_get(report, 0, name));
		return string_format("%s%s", name, nested ? ".rows" : "");
	}
	return NULL;
}

static struct error *report_print(struct analysis *analysis, const struct request *request)
{
	AUTO_TABLE struct table *report = NULL;
	TRY(report_assemble(analysis, &request->plan, &report));
	AUTO_FREE char *command = command_shorten(&analysis->recording);
	AUTO_FREE char *title = string_format("c2cdb report%s%s", *command ? ": " : "", command);
	AUTO_FREE char *only_table = plan_only_table(&request->plan, report);
	struct render_options options = request->render;
	options.title = title;
	options.csv_table = only_table;
	return render(report, &options);
}

/* Both add what they print to FLEET, for the gate. */
static struct error *one_report(const struct request *request, const struct fleet_reader *reader,
                                struct fleet *fleet)
{
	const char *path = request->inputs.count ? request->inputs.items[0] : NULL;
	AUTO_DB sqlite3 *db = NULL;
	TRY(reader->invocation->open_input(path, reader->symbols, &db));
	AUTO_ANALYSIS struct analysis *analysis = NULL;
	TRY(analysis_open(db, reader->options, &analysis));
	TRY(request->folded ? folded_print(analysis) : report_print(analysis, request));
	return isnan(request->gate.limit_percent) ? NULL : fleet_add(fleet, path, analysis);
}

static struct error *merged_report(const struct request *request, const struct fleet_reader *reader,
                                   struct fleet *fleet)
{
	TRY(fleet_load(reader, &request->inputs, fleet));
	struct render_options options = request->render;
	options.title = "c2cdb report: merged recordings";
	options.csv_table = "findings";
	size_t top = request->analysis.top ? request->analysis.top : MERGED_TOP;
	bool for_programs = options.format == FORMAT_JSON || options.format == FORMAT_CSV;
	AUTO_TABLE struct table *report = fleet_report(fleet, for_programs ? SIZE_MAX : top);
	return render(report, &options);
}

static struct error *report_run(struct invocation *invocation)
{
	CLEANUP(request_free)
	struct request request = {.plan.with_defaults = true, .gate.limit_percent = NAN};
	TRY(request_parse(&request, invocation->argc, invocation->argv));
	struct fleet_reader reader = {invocation, &request.symbols, &request.analysis};
	TRY(gate_request_load(&request.gate, &reader));
	AUTO_FLEET struct fleet fleet = {0};
	TRY((request_merges(&request) ? merged_report : one_report)(&request, &reader, &fleet));
	invocation->status = (int)gate_request_decide(&request.gate, &fleet);
	return NULL;
}

const struct command report_command = {
	"report", "say which cachelines are contended, and what to change", help, report_run};
