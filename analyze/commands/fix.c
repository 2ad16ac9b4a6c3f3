/* c2cdb fix */
#include <sys/stat.h>

#include "analyze/advice/advice.h"
#include "analyze/patch/patch.h"
#include "analyze/render/render.h"
#include "c2cdb/command.h"
#include "c2cdb/message.h"

enum {
	COMMIT_MESSAGE_WIDTH = 72
};

enum {
	OPTION_FINDING = 256,
	OPTION_KEEP_ORDER,
	OPTION_SOURCE_DIR,
	OPTION_LINE_SIZE,
};

static const struct option long_options[] = {
	{"input", required_argument, NULL, 'i'},
	{"finding", required_argument, NULL, OPTION_FINDING},
	{"keep-order", no_argument, NULL, OPTION_KEEP_ORDER},
	{"source-dir", required_argument, NULL, OPTION_SOURCE_DIR},
	{"line-size", required_argument, NULL, OPTION_LINE_SIZE},
	{0},
};

struct fix_options {
	const char *input, *directory;
	uint64_t finding, line_size; /* 0 for all, and for the recorded one */
	bool keeps_order;
};

typedef VECTOR(const struct finding *) finding_pointers;

static struct error *options_parse(const struct invocation *invocation, struct fix_options *options)
{
	int option = 0;
	while ((option = getopt_long(invocation->argc, invocation->argv, ":i:", long_options,
	                             NULL)) != -1) {
		if (option == 'i')
			option_one_input(&options->input);
		else if (option == OPTION_FINDING)
			TRY(option_integer("--finding", optarg, 1, UINT32_MAX, &options->finding));
		else if (option == OPTION_KEEP_ORDER)
			options->keeps_order = true;
		else if (option == OPTION_SOURCE_DIR)
			options->directory = optarg;
		else if (option == OPTION_LINE_SIZE)
			TRY(option_integer("--line-size", optarg, 16, PAGE_BYTES,
			                   &options->line_size));
		else
			return option_error(option, invocation->argv);
	}
	if (optind < invocation->argc)
		return error_usage("fix takes no '%s'; name a recording with -i",
		                   invocation->argv[optind]);
	struct stat status;
	if (stat(options->directory, &status))
		return error_errno("--source-dir %s", options->directory);
	return S_ISDIR(status.st_mode)
	               ? NULL
	               : error_new("--source-dir %s: not a folder", options->directory);
}

/* Says why the finding gets no patch, and what to do by hand. */
static struct error *finding_explain(struct analysis *analysis, const struct finding *finding,
                                     const char *reason)
{
	AUTO_FREE char *advice = NULL;
	TRY(advice_make(analysis, finding, &advice));
	message_info("no patch for finding %td, %s: %s", finding - analysis->findings.items + 1,
	             finding->title, reason);
	message_info("%s", advice);
	return NULL;
}

/* Takes each finding that can be patched together with those before it. */
static struct error *findings_choose(struct analysis *analysis, struct source_tree *tree,
                                     const struct fix_options *options, finding_pointers *chosen,
                                     size_t *refused)
{
	vector_for_each(finding, &analysis->findings) {
		if (options->finding && finding != &analysis->findings.items[options->finding - 1])
			continue;
		if (finding->summary.verdict == VERDICT_TRUE) {
			TRY(finding_explain(analysis, finding,
			                    "it is true sharing, which no layout ends"));
			continue;
		}
		vector_push(chosen, finding);
		CLEANUP(patch_free) struct patch patch = {0};
		struct error *refusal =
			idiom_of(&analysis->recording, finding) ==
					idiom_of(&analysis->recording, chosen->items[0])
				? patch_make(analysis, tree, chosen->items, chosen->count,
		                             options->keeps_order, &patch)
				: error_new("it is in another language than the rest; ask for it "
		                            "with --finding");
		if (!refusal)
			continue;
		chosen->count--;
		++*refused;
		struct error *error = finding_explain(analysis, finding, refusal->message);
		error_free(refusal);
		TRY(error);
	}
	return NULL;
}

static struct error *analysis_fix(struct analysis *analysis, const struct fix_options *options,
                                  int *status)
{
	if (options->finding > analysis->findings.count)
		return error_usage("there is no finding %ju; the report has %zu",
		                   (uintmax_t)options->finding, analysis->findings.count);
	if (!analysis->findings.count)
		message_info("nothing to fix: %s",
		             analysis->outcome == OUTCOME_CLEAN
		                     ? "the recording shows no contention"
		                     : "the recording is inconclusive; 'c2cdb report' says why");
	CLEANUP(source_tree_free) struct source_tree tree = {.directory = options->directory};
	AUTO_VECTOR finding_pointers chosen = {0};
	size_t refused = 0;
	TRY(findings_choose(analysis, &tree, options, &chosen, &refused));
	*status = refused && !chosen.count ? STATUS_FAILED : STATUS_DONE;
	if (!chosen.count)
		return NULL;
	CLEANUP(patch_free) struct patch patch = {0};
	TRY(patch_make(analysis, &tree, chosen.items, chosen.count, options->keeps_order, &patch));
	AUTO_TABLE struct table *message = patch_message(&patch, chosen.items, chosen.count);
	TRY(render(message,
	           &(struct render_options){.width = COMMIT_MESSAGE_WIDTH, .stream = stdout}));
	printf("\n%s", patch.diff);
	return NULL;
}

static struct error *fix_run(struct invocation *invocation)
{
	struct fix_options options = {.directory = "."};
	TRY(options_parse(invocation, &options));
	AUTO_DB sqlite3 *db = NULL;
	TRY(invocation->open_input(options.input, NULL, &db));
	AUTO_ANALYSIS struct analysis *analysis = NULL;
	TRY(analysis_open(db, &(struct analysis_options){.line_size = (uint32_t)options.line_size},
	                  &analysis));
	return analysis_fix(analysis, &options, &invocation->status);
}

const struct command fix_command = {
	.name = "fix",
	.summary = "print a patch that ends the false sharing",
	.help = "usage: c2cdb fix [OPTIONS]\n\n"
		"Prints a commit message and a unified diff for C, C++, Go or Rust, and changes "
		"no\n"
		"file. Where an edit would not be safe, it says why and what to change by hand.\n\n"
		"  -i, --input FILE       a database or perf.data (default c2c.db)\n"
		"      --finding N        only that finding of the report\n"
		"      --keep-order       move no member; only align or pad\n"
		"      --source-dir DIR   where the source is (default: here)\n"
		"      --line-size BYTES  keep data this far apart, such as 128\n\n"
		"Examples:\n"
		"  c2cdb fix | patch -p1\n"
		"  c2cdb fix --source-dir ~/server --keep-order >fix.patch\n",
	.run = fix_run,
};
