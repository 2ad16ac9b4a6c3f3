/* c2cdb diff */
#include "analyze/diff/comparison.h"
#include "analyze/diff/placement_changes.h"
#include "analyze/fleet/documents.h"
#include "analyze/fleet/inputs.h"
#include "analyze/render/render.h"
#include "c2cdb/command.h"

enum {
	COMMIT_MESSAGE_WIDTH = 72
};

enum {
	OPTION_FORMAT = 256,
	OPTION_LINE_SIZE
};

static const struct option long_options[] = {
	{"format", required_argument, NULL, OPTION_FORMAT},
	{"line-size", required_argument, NULL, OPTION_LINE_SIZE},
	{0},
};

struct compared {
	sqlite3 *db;
	struct analysis *analysis;
};

static void compared_close(struct compared *compared)
{
	analysis_close_at_exit(&compared->analysis);
	sqlite3_close(compared->db);
}

static struct error *compared_open(const struct invocation *invocation, const char *path,
                                   const struct analysis_options *options,
                                   struct compared *compared)
{
	TRY(invocation->open_input(path, NULL, &compared->db));
	struct error *error = analysis_open(compared->db, options, &compared->analysis);
	return error_wrap(error, "%s", path);
}

static struct error *folders_compare(const struct fleet_reader *reader, char **paths,
                                     const struct render_options *output)
{
	AUTO_FLEET struct fleet old = {0};
	AUTO_FLEET struct fleet new = {0};
	TRY(fleet_load(reader, &(string_list){.items = paths, .count = 1}, &old));
	TRY(fleet_load(reader, &(string_list){.items = paths + 1, .count = 1}, &new));
	AUTO_TABLE struct table *document = fleet_comparison(&old, &new);
	return render(document, output);
}

static struct error *diff_run(struct invocation *invocation)
{
	struct render_options output = {
		.title = "c2cdb diff", .csv_table = "lines", .width = COMMIT_MESSAGE_WIDTH};
	uint64_t line_size = 0;
	int option = 0;
	while ((option = getopt_long(invocation->argc, invocation->argv, ":", long_options,
	                             NULL)) != -1) {
		if (option == OPTION_FORMAT)
			TRY(format_parse(optarg, FORMAT_HTML, &output.format));
		else if (option == OPTION_LINE_SIZE)
			TRY(option_integer("--line-size", optarg, 16, PAGE_BYTES, &line_size));
		else
			return option_error(option, invocation->argv);
	}
	bool named = optind < invocation->argc;
	if (named && invocation->argc - optind != 2)
		return error_usage("diff takes two recordings, OLD and NEW, or none");
	const char *old_path = named ? invocation->argv[optind] : DEFAULT_DATABASE ".old";
	const char *new_path = named ? invocation->argv[optind + 1] : DEFAULT_DATABASE;
	if (!named && access(old_path, F_OK))
		return error_new("there is no %s here; record twice, or name two recordings",
		                 old_path);

	struct analysis_options options = {.line_size = (uint32_t)line_size};
	if (named && (input_is_folder(old_path) || input_is_folder(new_path)))
		return folders_compare(&(struct fleet_reader){invocation, NULL, &options},
		                       invocation->argv + optind, &output);
	CLEANUP(compared_close) struct compared old = {0};
	CLEANUP(compared_close) struct compared new = {0};
	TRY(compared_open(invocation, old_path, &options, &old));
	TRY(compared_open(invocation, new_path, &options, &new));
	AUTO_TABLE struct table *document = comparison_table(old.analysis, new.analysis);
	TRY(placement_changes_put(document, old.analysis, new.analysis));
	return render(document, &output);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "compare two recordings: what was fixed, and what is new",
	.help = "usage: c2cdb diff [OPTIONS] [OLD NEW]\n\n"
		"Matches findings by variable, field, allocation site or function, never by "
		"address,\n"
		"and calls each fixed, new, better, worse, same or unknown. OLD and NEW are "
		"databases\n"
		"or perf.data files (default c2c.db.old and c2c.db: the last two recordings), or\n"
		"folders of databases, whose spread a change must then exceed.\n\n"
		"      --format FORMAT    text, json, csv or html\n"
		"      --line-size BYTES  judge both at this line size\n\n"
		"Examples:\n"
		"  c2cdb record -- ./before; c2cdb record -- ./after; c2cdb diff\n"
		"  c2cdb diff --format json main.db branch.db\n",
	.run = diff_run,
};
