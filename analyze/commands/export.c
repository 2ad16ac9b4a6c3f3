/* c2cdb export */
#include "analyze/fleet/export.h"
#include "analyze/fleet/fleet.h"
#include "analyze/render/formats.h"
#include "analyze/render/output.h"

enum {
	OPTION_BUILD = 256
};

static const struct option long_options[] = {
	{"input", required_argument, NULL, 'i'},
	{"build", required_argument, NULL, OPTION_BUILD},
	{0},
};

struct request {
	const char *build;
	struct output output;
};

static bool rows_print(void *context, const struct table *rows)
{
	struct output *output = context;
	json_write_lines(output->stream, rows);
	return !output->failure;
}

static struct error *recording_export(void *context, const char *path __attribute__((unused)),
                                      struct analysis *analysis)
{
	struct request *request = context;
	return samples_export(analysis, request->build, rows_print, &request->output);
}

static struct error *export_run(struct invocation *invocation)
{
	struct request request = {0};
	AUTO_VECTOR string_list paths = {0};
	for (int option; (option = getopt_long(invocation->argc, invocation->argv,
	                                       ":i:", long_options, NULL)) != -1;) {
		if (option == 'i')
			vector_push(&paths, optarg);
		else if (option == OPTION_BUILD)
			request.build = optarg;
		else
			return option_error(option, invocation->argv);
	}
	while (optind < invocation->argc)
		vector_push(&paths, invocation->argv[optind++]);
	if (!paths.count)
		vector_push(&paths, DEFAULT_DATABASE);
	CLEANUP(string_list_free) string_list skipped = {0};
	TRY(output_open(&request.output, NULL, false));
	TRY(output_close(&request.output,
	                 recordings_visit(&(struct fleet_reader){.invocation = invocation}, &paths,
	                                  recording_export, &request, &skipped)));
	return skipped.count
	               ? error_new("the export is whole but for the %zu skipped", skipped.count)
	               : NULL;
}

const struct command export_command = {
	.name = "export",
	.summary = "stream the samples of many recordings, for ClickHouse or the like",
	.help = "usage: c2cdb export [-i DB|FOLDER]... [--build NAME]\n\n"
		"Prints a JSON object on a line for each sample, with its host, names and "
		"finding.\n\n"
		"  -i, --input PATH  a recording, or a folder of databases (default: c2c.db)\n"
		"      --build NAME  what to call the program's build (default: its build id)\n\n"
		"Example:\n"
		"  c2cdb export -i hosts/ | clickhouse-client -q 'INSERT INTO samples FORMAT "
		"JSONEachRow'\n",
	.run = export_run,
};
