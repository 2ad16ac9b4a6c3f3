/* What main and the commands know of each other, and option parsing that they share. */
#pragma once

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>

#include "c2cdb/error.h"
#include "c2cdb/message.h"

#define DEFAULT_DATABASE "c2c.db"
#define DEFAULT_RECORDING "perf.data"

struct sqlite3;

/* Where an import looks for names. */
struct symbol_options {
	const char *symfs, *vmlinux, *kallsyms;
	const char *kernel; /* a folder from doctor --save-kernel */
	bool no_source;     /* skip source lines */
	bool offline;       /* ask no debuginfod server */
	bool quiet; /* what was not found goes in the notes only, since the caller shows them */
};

struct invocation {
	int argc; /* argv[0] is the command's name */
	char **argv;
	int status; /* the exit status, if the command returns no error */
	/*
	 * Opens a database read-only; a perf.data is first imported into a temporary one.
	 * A NULL PATH means c2c.db or, failing that, perf.data. SYMBOLS may be NULL.
	 */
	struct error *(*open_input)(const char *path, const struct symbol_options *symbols,
	                            struct sqlite3 **db);
};

struct command {
	const char *name;
	const char *summary; /* one line, for c2cdb --help */
	const char *help;    /* usage, options and examples; main prints it for -h and --help */
	struct error *(*run)(struct invocation *invocation);
};

extern const struct command record_command, import_command, dump_command, doctor_command,
	report_command, query_command, fix_command, diff_command, browse_command, export_command;

/* The error for a '?' or ':' from getopt_long, whose option string must start with ':'. */
static inline struct error *option_error(int result, char *const *argv)
{
	const char *word = argv[optind - 1];
	if (result == ':')
		return error_usage("%s needs a value", word);
	if (optopt > 0 && optopt < 128 && strncmp(word, "--", 2) != 0)
		return error_usage("unknown option -%c", optopt);
	return error_usage("unknown option %s", word);
}

/* -i, for a command that reads one recording. */
static inline void option_one_input(const char **input)
{
	if (*input)
		message_warn("this command reads one recording: %s is left out", *input);
	*input = optarg;
}

static inline struct error *option_integer(const char *option, const char *text, uint64_t minimum,
                                           uint64_t maximum, uint64_t *value)
{
	char *end = NULL;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (errno || end == text || *end || strchr(text, '-') || *value < minimum ||
	    *value > maximum)
		return error_usage("%s takes a whole number from %" PRIu64 " to %" PRIu64
		                   ", not '%s'",
		                   option, minimum, maximum, text);
	return NULL;
}

/* The number may be followed by UNIT, such as "%" or "s". */
static inline struct error *option_real(const char *option, const char *text, const char *unit,
                                        double minimum, double maximum, double *value)
{
	char *end = NULL;
	*value = strtod(text, &end);
	if (end == text || (*end && strcmp(end, unit) != 0) ||
	    !(*value >= minimum && *value <= maximum))
		return error_usage("%s takes a number from %g to %g, not '%s'", option, minimum,
		                   maximum, text);
	return NULL;
}

/* Finds TEXT among the COUNT NAMES, of which some may be NULL. */
static inline struct error *option_choice(const char *option, const char *text,
                                          const char *const *names, size_t count, size_t *index)
{
	AUTO_FREE char *choices = NULL;
	for (*index = 0; *index < count; ++*index) {
		if (!names[*index])
			continue;
		if (!strcasecmp(names[*index], text))
			return NULL;
		string_append(&choices, "%s%s", choices ? ", " : "", names[*index]);
	}
	return error_usage("%s takes one of %s; not '%s'", option, choices, text);
}
