/* c2cdb record: options, the raw file's name and fate, and the import. */
#include <fcntl.h>
#include <sys/stat.h>

#include "c2cdb/command.h"
#include "c2cdb/message.h"
#include "collect/import/import.h"
#include "collect/perfdata/kept_file.h"
#include "collect/perfdata/side_file.h"
#include "collect/record/heap_preload.h"
#include "collect/record/session.h"
#include "collect/record/workload.h"

static const char help[] =
	"usage: c2cdb record [OPTIONS] (-- COMMAND... | -p PID[,PID...] | --cgroup PATH | -a)\n"
	"\n"
	"Samples memory accesses until the target ends or you press Ctrl-C, and saves a database.\n"
	"\n"
	"What to record:\n"
	"  -- COMMAND...        a command, with its threads and children\n"
	"  -p, --pid PIDS       running processes, with their descendants\n"
	"  -G, --cgroup PATH    a cgroup, such as a container or a service\n"
	"  -a, --all-cpus       the whole machine\n"
	"  -C, --cpu LIST       only these CPUs, such as 0-3,8\n"
	"  -u, --all-user       only user code\n"
	"  -k, --all-kernel     only kernel code\n"
	"      --duration SECS  stop after this long\n"
	"How:\n"
	"      --source NAME    auto (default), pebs, ibs, spe, power or timer\n"
	"  -e, --event EVENT    sample on this instead: page-faults, cpu/cache-misses/, r1cd,\n"
	"                       sched:sched_wakeup, mem:0xADDRESS[/LENGTH][:w]\n"
	"  -F, --freq HZ        samples a second (default: 1000 for the timer, else 4000)\n"
	"  -c, --count N        a sample every N events, or N nanoseconds of the timer\n"
	"  -l, --ldlat CYCLES   only loads slower than this (default: 30 on PEBS and SPE)\n"
	"  -g                   record call chains\n"
	"      --heap           log allocations, to name heap data by where it was allocated\n"
	"      --wall           also account for time asleep and preempted\n"
	"      --no-watch       use no hardware watchpoints to find writers or time trials\n"
	"Output:\n"
	"  -o, --output DB      the database (default: c2c.db); an earlier one becomes DB.old\n"
	"      --raw FILE       also keep the perf.data\n"
	"\n"
	"Examples:\n"
	"  c2cdb record -- ./server --threads 8\n"
	"  c2cdb record -g --heap -- ./server\n"
	"  c2cdb record -p 4242 --duration 10\n";

enum {
	OPTION_SOURCE = 256,
	OPTION_DURATION,
	OPTION_HEAP,
	OPTION_WALL,
	OPTION_NO_WATCH,
	OPTION_RAW
};

static const struct option long_options[] = {
	{"pid", required_argument, NULL, 'p'},
	{"cgroup", required_argument, NULL, 'G'},
	{"all-cpus", no_argument, NULL, 'a'},
	{"cpu", required_argument, NULL, 'C'},
	{"all-user", no_argument, NULL, 'u'},
	{"all-kernel", no_argument, NULL, 'k'},
	{"duration", required_argument, NULL, OPTION_DURATION},
	{"source", required_argument, NULL, OPTION_SOURCE},
	{"event", required_argument, NULL, 'e'},
	{"freq", required_argument, NULL, 'F'},
	{"count", required_argument, NULL, 'c'},
	{"ldlat", required_argument, NULL, 'l'},
	{"heap", no_argument, NULL, OPTION_HEAP},
	{"wall", no_argument, NULL, OPTION_WALL},
	{"no-watch", no_argument, NULL, OPTION_NO_WATCH},
	{"output", required_argument, NULL, 'o'},
	{"raw", required_argument, NULL, OPTION_RAW},
	{0},
};

struct record_options {
	struct record_request request;
	const char *database, *raw, *cgroup;
	bool all_cpus;
};

static void options_free(struct record_options *options)
{
	vector_free(&options->request.sampling.triggers);
	vector_free(&options->request.sampling.cpus);
	vector_free(&options->request.pids);
	free(options->request.cgroup);
}

static struct error *pids_parse(const char *text, pid_list *pids)
{
	AUTO_FREE char *copy = string_copy(text);
	for (char *rest = copy; rest;) {
		uint64_t pid = 0;
		TRY(option_integer("-p", strsep(&rest, ","), 1, INT32_MAX, &pid));
		vector_push(pids, (int32_t)pid);
	}
	return NULL;
}

static struct error *source_parse(const char *text, enum source *source)
{
	const char *names[SOURCE_COUNT];
	memcpy(names, source_names, sizeof(names));
	names[SOURCE_OTHER] = "auto";
	size_t index = 0;
	TRY(option_choice("--source", text, names, SOURCE_COUNT, &index));
	*source = (enum source)index;
	return NULL;
}

static struct error *sampling_option_apply(struct sampling *sampling, int option, char **argv)
{
	switch (option) {
	case 'C':
		sampling->cpus.count = 0;
		if (!cpu_list_parse(optarg, &sampling->cpus))
			return error_usage("-C takes a list such as 0-3,8, not '%s'", optarg);
		return NULL;
	case 'u':
	case 'k': {
		enum privilege wanted = option == 'u' ? PRIVILEGE_USER : PRIVILEGE_KERNEL;
		if (sampling->privilege && sampling->privilege != wanted)
			return error_usage("give -u or -k, not both");
		sampling->privilege = wanted;
		return NULL;
	}
	case 'e':
		vector_push(&sampling->triggers, optarg);
		return NULL;
	case 'g':
		sampling->call_chains = true;
		return NULL;
	case OPTION_WALL:
		sampling->wall = true;
		return NULL;
	case OPTION_SOURCE:
		return source_parse(optarg, &sampling->source);
	case 'F':
		return option_integer("-F", optarg, 1, 100000, &sampling->frequency);
	case 'c':
		return option_integer("-c", optarg, 1, UINT64_C(1) << 40, &sampling->period);
	case 'l':
		return option_integer("--ldlat", optarg, 1, 4095, &sampling->load_latency);
	default:
		return option_error(option, argv);
	}
}

static struct error *option_apply(struct record_options *options, int option, char **argv)
{
	double seconds = 0;
	switch (option) {
	case 'p':
		return pids_parse(optarg, &options->request.pids);
	case 'G':
		options->cgroup = optarg;
		return NULL;
	case 'a':
		options->all_cpus = true;
		return NULL;
	case OPTION_DURATION:
		TRY(option_real("--duration", optarg, "s", 0.001, 1e9, &seconds));
		options->request.duration_ns = (uint64_t)(seconds * SECOND_NS);
		return NULL;
	case OPTION_HEAP:
		options->request.heap = true;
		return NULL;
	case OPTION_NO_WATCH:
		options->request.no_watch = true;
		return NULL;
	case 'o':
		options->database = optarg;
		return NULL;
	case OPTION_RAW:
		options->raw = optarg;
		return NULL;
	default:
		return sampling_option_apply(&options->request.sampling, option, argv);
	}
}

static struct error *options_check(struct record_options *options)
{
	struct record_request *request = &options->request;
	struct sampling *sampling = &request->sampling;
	bool has_tasks = request->pids.count || request->command;
	sampling->cpu_wide =
		options->all_cpus || options->cgroup || (sampling->cpus.count && !has_tasks);
	if (!has_tasks && !sampling->cpu_wide)
		return error_usage("give a command after --, or -p, --cgroup or -a");
	if (request->pids.count && sampling->cpu_wide)
		return error_usage("give -p without --cgroup or -a");
	if (sampling->frequency && sampling->period)
		return error_usage("give -F or -c, not both");
	if (sampling->triggers.count && sampling->source != SOURCE_OTHER)
		return error_usage("give --event or --source, not both");
	if (request->heap && (!request->command || request->pids.count || options->cgroup))
		return error_usage(
			"--heap needs a command as the target, to be there from its start");
	return NULL;
}

static struct error *options_parse(struct invocation *invocation, struct record_options *options)
{
	for (int option;
	     (option = getopt_long(invocation->argc, invocation->argv,
	                           "+:p:G:aC:uke:F:c:l:go:", long_options, NULL)) != -1;)
		TRY(option_apply(options, option, invocation->argv));
	if (optind < invocation->argc)
		options->request.command = invocation->argv + optind;
	options->request.invocation = invocation->argv;
	return options_check(options);
}

/* Everything that can be refused is, before any file is touched. */
static struct error *target_check(struct record_options *options)
{
	struct record_request *request = &options->request;
	if (request->command)
		TRY(workload_check(request->command[0]));
	vector_for_each(pid, &request->pids)
		TRY(process_check(&this_host, pid));
	if (options->cgroup)
		TRY(cgroup_find(&this_host, options->cgroup, &request->cgroup));
	return import_check_output(options->database);
}

/* The same for every way to spell PATH, whether or not the file exists yet. */
static char *path_canonical(const char *path)
{
	const char *name = basename(path);
	AUTO_FREE char *folder = string_format("%.*s.", (int)(name - path), path);
	AUTO_FREE char *real_folder = realpath(folder, NULL);
	return realpath(path, NULL) ?: string_format("%s/%s", real_folder ?: folder, name);
}

static struct error *kept_raw_check(const char *raw, const char *database)
{
	AUTO_FREE char *raw_path = path_canonical(raw);
	AUTO_FREE char *database_path = path_canonical(database);
	AUTO_FREE char *old_path = string_format("%s.old", database_path);
	if (!strcmp(raw_path, database_path) || !strcmp(raw_path, old_path))
		return error_usage("--raw %s would overwrite the database", raw);
	struct stat status;
	if (!strcmp(raw, "-") || (!stat(raw, &status) && !S_ISREG(status.st_mode)))
		return error_usage("--raw takes a regular file, which %s is not", raw);
	return NULL;
}

/* Takes a name beside the database that no other recording has, finished or not. */
static struct error *raw_reserve(const char *database, char **path)
{
	for (unsigned attempt = 1;; attempt++) {
		*path = attempt == 1 ? string_format("%s.perf.data", database)
		                     : string_format("%s.%u.perf.data", database, attempt);
		AUTO_CLOSE int file = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (file >= 0)
			return NULL;
		if (errno != EEXIST)
			return error_errno("cannot create %s", *path);
		message_info("an unfinished recording has left %s; import it, or remove %s*", *path,
		             *path);
		free(*path);
	}
}

static void raw_remove(const char *path)
{
	AUTO_FREE char *side = side_file_path(path);
	unlink(path);
	unlink(side);
	AUTO_FREE char *kept = kept_file_path(path);
	unlink(kept);
	heap_preload_remove(path);
}

/* Once the raw file is removed, a crash must not be able to take the database too. */
static struct error *database_sync(const char *path)
{
	AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
	return file < 0 || fsync(file) ? error_errno("cannot write %s", path) : NULL;
}

static void plan_announce(const struct plan *plan, const struct record_request *request)
{
	const char *name = source_names[plan->source];
	if (plan->reason)
		message_info("using the %s source, since %s", name, plan->reason);
	vector_for_each(note, &plan->notes)
		message_info("%s", *note);
	if (!request->command && !request->duration_ns)
		message_info("recording until Ctrl-C");
}

static struct error *recording_import(const struct record_options *options, const char *raw,
                                      const struct session_result *session, bool *raw_is_needed)
{
	const char *database = options->database;
	struct import_result result = {0};
	TRY(options->raw ? import_recording(raw, database, &(struct symbol_options){0}, &result)
	                 : import_disposable(raw, database, &result));
	*raw_is_needed = result.lacks_most_code;
	if (!options->raw)
		TRY(database_sync(database));
	/* The import does not count a watchpoint's hits, but here they may be what was asked for.
	 */
	if (options->request.sampling.triggers.count && !options->request.sampling.wall)
		result.samples = session->samples;
	AUTO_FREE char *losses = string_copy("");
	if (result.lost)
		string_append(&losses, ", %" PRIu64 " lost", result.lost);
	if (result.throttled)
		string_append(&losses, ", throttled %" PRIu64 " time%s", result.throttled,
		              text_plural(result.throttled));
	bool usual = !strcmp(database, DEFAULT_DATABASE);
	message_info("wrote %s: %" PRIu64 " sample%s%s; see 'c2cdb report%s%s'", database,
	             result.samples, text_plural(result.samples), losses, usual ? "" : " -i ",
	             usual ? "" : database);
	if (result.lacks_most_code)
		message_info("most of the code could not be read, so %s is kept; with the recorded "
		             "files under DIR, "
		             "'c2cdb import --symfs DIR -o %s %s' finishes the job",
		             raw, database, raw);
	return NULL;
}

static struct error *recording_make(const struct record_options *options, const struct plan *plan,
                                    const char *raw, int *status)
{
	struct session_result result = {0};
	struct error *error = session_record(&this_host, &options->request, plan, raw, &result);
	*status = result.status;
	bool raw_is_needed = false;
	if (!error)
		error = recording_import(options, raw, &result, &raw_is_needed);
	if (error && result.started)
		string_append(&error->message, "; 'c2cdb import %s' reads what was sampled", raw);
	if (!options->raw && !raw_is_needed && !(error && result.started))
		raw_remove(raw);
	else if (options->request.heap && result.started)
		error_free(heap_preload_finish(raw)); /* an uncut log imports just as well */
	return error;
}

static struct error *record_try(struct invocation *invocation)
{
	CLEANUP(options_free) struct record_options options = {.database = DEFAULT_DATABASE};
	TRY(options_parse(invocation, &options));
	if (options.raw)
		TRY(kept_raw_check(options.raw, options.database));
	TRY(target_check(&options));
	CLEANUP(plan_free) struct plan plan = {0};
	TRY(error_wrap(plan_make(&this_host, &options.request.sampling, &plan), "cannot record"));
	plan_announce(&plan, &options.request);
	AUTO_FREE char *raw = string_copy(options.raw);
	if (!raw)
		TRY(raw_reserve(options.database, &raw));
	return recording_make(&options, &plan, raw, &invocation->status);
}

static struct error *record_run(struct invocation *invocation)
{
	struct error *error = record_try(invocation);
	/* The usual status of a failure could be taken for the workload's. */
	if (error && error->status == STATUS_FAILED)
		error->status = STATUS_RECORDER_FAILED;
	return error;
}

const struct command record_command = {
	.name = "record",
	.summary = "sample a command, running processes or the machine into a database",
	.help = help,
	.run = record_run,
};
