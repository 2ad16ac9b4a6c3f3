/* c2cdb import */
#include "collect/import/import.h"
#include "c2cdb/message.h"

enum {
	OPTION_SYMFS = 256,
	OPTION_KALLSYMS,
	OPTION_KERNEL,
	OPTION_NO_SOURCE
};

static const struct option long_options[] = {
	{"input", required_argument, NULL, 'i'},
	{"output", required_argument, NULL, 'o'},
	{"symfs", required_argument, NULL, OPTION_SYMFS},
	{"vmlinux", required_argument, NULL, 'k'},
	{"kallsyms", required_argument, NULL, OPTION_KALLSYMS},
	{"kernel", required_argument, NULL, OPTION_KERNEL},
	{"no-source", no_argument, NULL, OPTION_NO_SOURCE},
	{0},
};

static struct error *import_run(struct invocation *invocation)
{
	const char *input = NULL, *output = DEFAULT_DATABASE;
	struct symbol_options symbols = {0};
	int option = 0;
	while ((option = getopt_long(invocation->argc, invocation->argv, ":i:o:k:", long_options,
	                             NULL)) != -1) {
		if (option == 'i')
			input = optarg;
		else if (option == 'o')
			output = optarg;
		else if (option == 'k')
			symbols.vmlinux = optarg;
		else if (option == OPTION_SYMFS)
			symbols.symfs = optarg;
		else if (option == OPTION_KALLSYMS)
			symbols.kallsyms = optarg;
		else if (option == OPTION_KERNEL)
			symbols.kernel = optarg;
		else if (option == OPTION_NO_SOURCE)
			symbols.no_source = true;
		else
			return option_error(option, invocation->argv);
	}
	if (!input)
		input = optind < invocation->argc ? invocation->argv[optind++] : DEFAULT_RECORDING;
	if (optind < invocation->argc)
		return error_usage("import takes one recording, so '%s' is one too many",
		                   invocation->argv[optind]);

	struct import_result result = {0};
	TRY(import_recording(input, output, &symbols, &result));
	message_info("wrote %s: %" PRIu64 " sample%s, %" PRIu64 " lost", output, result.samples,
	             text_plural(result.samples), result.lost);
	return NULL;
}

const struct command import_command = {
	.name = "import",
	.summary = "turn a perf.data into a database",
	.help = "usage: c2cdb import [OPTIONS] [FILE | DIRECTORY | -]\n\n"
		"Reads a recording of perf or of 'c2cdb record --raw' (default perf.data), names "
		"its\n"
		"code and data, and writes a database that needs no binaries.\n\n"
		"  -o, --output DB      the database (default c2c.db); what it replaces becomes "
		"DB.old\n"
		"  -i, --input FILE     the recording, as perf spells it\n"
		"      --symfs DIR      look for the recorded binaries under DIR\n"
		"  -k, --vmlinux FILE   the recorded kernel, for its names\n"
		"      --kernel DIR     or what 'c2cdb doctor --save-kernel' saved of it\n"
		"      --kallsyms FILE  or a copy of its /proc/kallsyms\n"
		"      --no-source      skip source lines\n\n"
		"Examples:\n"
		"  perf c2c record -- ./server && c2cdb import\n"
		"  c2cdb import -o before.db --symfs /mnt/image perf.data\n"
		"  perf record -o - -d -e cpu-clock --user-regs --sample-cpu ./server | c2cdb "
		"import -\n",
	.run = import_run,
};
