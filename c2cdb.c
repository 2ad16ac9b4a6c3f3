/* The command table, errors and the exit status. */
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <sys/stat.h>

#include "c2cdb/command.h"
#include "c2cdb/db.h"
#include "c2cdb/message.h"
#include "collect/import/import.h"

static const struct command *const commands[] = {
	&record_command, &import_command, &report_command, &browse_command, &fix_command,
	&diff_command,   &query_command,  &export_command, &dump_command,   &doctor_command,
};

static void help_print(FILE *stream)
{
	fputs("usage: c2cdb COMMAND [OPTIONS]\n\n"
	      "Finds the cachelines that threads fight over, and keeps the samples in SQLite.\n\n",
	      stream);
	for (size_t i = 0; i < ARRAY_COUNT(commands); i++)
		fprintf(stream, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExamples:\n"
	      "  c2cdb record -- ./server --threads 8    record a program into c2c.db\n"
	      "  c2cdb report                            see what its threads fight over\n"
	      "  c2cdb report -i perf.data               the same from perf c2c record\n"
	      "  c2cdb diff                              compare the last two recordings\n\n"
	      "See 'c2cdb COMMAND --help', 'c2cdb --version' and 'man c2cdb'.\n",
	      stream);
}

/* The user may have meant the file that was made last. */
static void newer_recording_mention(void)
{
	struct stat database, recording;
	if (stat(DEFAULT_DATABASE, &database) || stat(DEFAULT_RECORDING, &recording))
		return;
	if ((COMPARE(recording.st_mtim.tv_sec, database.st_mtim.tv_sec)
	             ?: COMPARE(recording.st_mtim.tv_nsec, database.st_mtim.tv_nsec)) > 0)
		message_info("reading %s; for the newer %s, add -i %s", DEFAULT_DATABASE,
		             DEFAULT_RECORDING, DEFAULT_RECORDING);
}

static struct error *input_open(const char *path, const struct symbol_options *symbols,
                                sqlite3 **db)
{
	if (!path) {
		newer_recording_mention();
		path = access(DEFAULT_DATABASE, F_OK) ? DEFAULT_RECORDING : DEFAULT_DATABASE;
		if (access(path, F_OK))
			return error_new("there is no %s or %s here; run 'c2cdb record -- COMMAND' "
			                 "first, or name a file with -i",
			                 DEFAULT_DATABASE, DEFAULT_RECORDING);
	}
	if (!db_is_sqlite_file(path))
		return import_temporarily(path, symbols ? symbols : &(struct symbol_options){0},
		                          db);
	if (symbols && (symbols->symfs || symbols->vmlinux || symbols->kallsyms))
		message_warn(
			"%s has no effect on a database, whose names are looked up at import; "
			"give it to 'c2cdb import' with the perf.data, which 'record --raw' keeps",
			symbols->symfs     ? "--symfs"
			: symbols->vmlinux ? "--vmlinux"
					   : "--kallsyms");
	return db_open(path, db);
}

static struct error *input_open_for_report(const char *path, const struct symbol_options *symbols,
                                           sqlite3 **db)
{
	struct symbol_options quiet = symbols ? *symbols : (struct symbol_options){0};
	quiet.quiet = true;
	return input_open(path, &quiet, db);
}

static bool word_is_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h");
}

/* Options end at "--" and, for record, at any word that could be the workload's name. */
static bool invocation_asks_for_help(const struct command *command,
                                     const struct invocation *invocation)
{
	for (int i = 1; i < invocation->argc && strcmp(invocation->argv[i], "--") != 0; i++) {
		if (word_is_help(invocation->argv[i]))
			return true;
		if (command == &record_command && invocation->argv[i][0] != '-')
			break;
	}
	return false;
}

static const struct command *command_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(commands); i++)
		if (!strcmp(commands[i]->name, name))
			return commands[i];
	return NULL;
}

static struct error *command_dispatch(struct invocation *invocation)
{
	const char *name = invocation->argv[0];
	if (!strcmp(name, "--version") || !strcmp(name, "-V")) {
		puts("c2cdb " C2CDB_VERSION);
		return NULL;
	}
	bool help = word_is_help(name) || !strcmp(name, "help");
	if (help && invocation->argc == 1) {
		help_print(stdout);
		return NULL;
	}
	if (help)
		name = invocation->argv[1];
	const struct command *command = command_find(name);
	if (!command)
		return error_usage("unknown command '%s'; see 'c2cdb --help'", name);
	if (help || invocation_asks_for_help(command, invocation)) {
		fputs(command->help, stdout);
		return NULL;
	}
	invocation->open_input = command == &report_command ? input_open_for_report : input_open;
	struct error *error = command->run(invocation);
	if (error && error->status == STATUS_USAGE)
		string_append(&error->message, "; see 'c2cdb %s --help'", name);
	return error;
}

int main(int argc, char **argv)
{
	/* The user's locale must not change numbers in JSON and CSV. */
	setlocale(LC_CTYPE, "C.UTF-8");
	/* Otherwise malloc keeps what a hot line's buffers leave behind as they grow. */
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	if (argc < 2) {
		help_print(stderr);
		return STATUS_USAGE;
	}
	struct invocation invocation = {.argc = argc - 1, .argv = argv + 1};
	struct error *error = command_dispatch(&invocation);
	/* A reader that has seen enough is no failure, also where SIGPIPE is ignored. */
	if (!error && (fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		error = error_errno("writing to standard output");
	if (!error)
		return invocation.status;
	message_info("%s", error->message);
	int status = (int)error->status;
	error_free(error);
	return status;
}
