/* c2cdb record: options, the recording and its import. */
#include <fcntl.h>

#include "c2cdb/command.h"
#include "c2cdb/message.h"
#include "collect/import/import.h"
#include "collect/record/heap_preload.h"
#include "collect/record/raw_file.h"
#include "collect/record/session.h"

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
	"      --duration TIME  stop after this long, such as 10, 500ms or 1m\n"
	"How:\n"
	"      --source NAME    auto (default), pebs, ibs, spe, power or timer\n"
	"  -e, --event EVENT    sample on this instead: page-faults, cpu/cache-misses/, r1cd,\n"
	"                       sched:sched_wakeup, mem:0xADDRESS[/LENGTH][:w]\n"
	"  -F, --freq HZ        samples a second, or max (default: 1000 for the timer, else 4000)\n"
	"  -c, --count N        a sample every N events, or N nanoseconds of the timer\n"
	"  -l, --ldlat CYCLES   only loads slower than this (default: 30 on PEBS and SPE)\n"
	"  -g                   record call chains\n"
	"      --call-graph MODE  the same, as in perf: fp, dwarf, lbr or no\n"
	"      --heap           log allocations, to name heap data by where it was allocated\n"
	"      --wall           also account for time asleep and preempted\n"
	"      --no-watch       use no hardware watchpoints to find writers or time trials\n"
	"Output:\n"
	"  -o, --output DB      the database (default: c2c.db); an earlier one becomes DB.old\n"
	"      --raw FILE       also keep the perf.data; an earlier one becomes FILE.old\n"
	"\n"
	"Examples:\n"
	"  c2cdb record -- ./server --threads 8\n"
	"  c2cdb record -g --heap -- ./server\n"
	"  c2cdb record -p 4242 --duration 10\n";

enum {
	OPTION_SOURCE = 256,
	OPTION_DURATION,
	OPTION_CALL_GRAPH,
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
	{"call-graph", required_argument, NULL, OPTION_CALL_GRAPH},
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
	bool beyond_frame_pointers; /* --call-graph has asked for another method */
};

enum {
	FREQUENCY_LIMIT = 100000
};

static void options_free(struct record_options *options)
{
	vector_free(&options->request.sampling.triggers);
	vector_free(&options->request.sampling.cpus);
	vector_free(&options->request.pids);
	free(options->request.cgroup);
}

/* As pidof and pgrep print them, or with commas. Without quotes, they are several words. */
static struct error *pids_parse(char **argv, pid_list *pids)
{
	static const char separators[] = ", \t\n";
	AUTO_FREE char *text = string_copy(optarg);
	while (argv[optind] && *argv[optind] && !argv[optind][strspn(argv[optind], "0123456789,")])
		string_append(&text, " %s", argv[optind++]);
	if (!text[strspn(text, separators)])
		return error_usage("-p got an empty list; is the process running?");
	for (char *rest = text, *word; (word = strtok_r(rest, separators, &rest));) {
		uint64_t pid = 0;
		TRY(option_integer("-p", word, 1, INT32_MAX, &pid));
		vector_push(pids, (int32_t)pid);
	}
	return NULL;
}

/* Seconds, or numbers with units, such as 1m30s. */
static struct error *duration_parse(const char *text, uint64_t *duration_ns)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {{"ms", 1e-3}, {"min", 60}, {"m", 60}, {"sec", 1},
	             {"s", 1},     {"h", 3600}, {"", 1}};
	double seconds = 0;
	const char *rest = text;
	for (const char *unit = "s"; *unit && *rest && strchr("0123456789.", *rest);) {
		char *end = NULL;
		double number = strtod(rest, &end);
		if (end == rest)
			break;
		end += strspn(end, " ");
		size_t i = 0;
		while (!text_starts_with(end, units[i].name))
			i++;
		unit = units[i].name;
		seconds += number * units[i].seconds;
		rest = end + strlen(unit);
	}
	if (*rest || seconds < 0.001 || seconds > 1e9)
		return error_usage("--duration takes a time of at least 1ms, such as 10, 500ms or "
		                   "1m30s; not '%s'",
		                   text);
	*duration_ns = (uint64_t)llround(seconds * SECOND_NS);
	return NULL;
}

static struct error *frequency_parse(const char *text, uint64_t *frequency)
{
	if (strcasecmp(text, "max") != 0)
		return option_integer("-F", text, 1, FREQUENCY_LIMIT, frequency);
	int64_t allowed = host_number(&this_host, FREQUENCY_LIMIT,
	                              "/proc/sys/kernel/perf_event_max_sample_rate");
	*frequency = (uint64_t)MINIMUM(allowed, FREQUENCY_LIMIT);
	return NULL;
}

/* The source decides on the method, and on the size that perf takes after a comma. */
static struct error *call_graph_parse(const char *text, struct record_options *options)
{
	enum {
		MODE_NO,
		MODE_FRAME_POINTER
	};
	static const char *const modes[] = {
		[MODE_NO] = "no", [MODE_FRAME_POINTER] = "fp", "dwarf", "lbr"};
	AUTO_FREE char *mode = string_format("%.*s", (int)strcspn(text, ","), text);
	size_t index = 0;
	TRY(option_choice("--call-graph", mode, modes, ARRAY_COUNT(modes), &index));
	options->request.sampling.call_chains = index != MODE_NO;
	options->beyond_frame_pointers = index > MODE_FRAME_POINTER;
	return NULL;
}

static struct error *cpus_parse(const char *text, cpu_list *cpus)
{
	AUTO_FREE char *copy = string_copy(text);
	AUTO_FREE char *list = NULL;
	for (char *rest = copy, *item; (item = text_next_item(&rest));)
		string_append(&list, "%s%s", list ? "," : "", item);
	cpus->count = 0;
	if (!cpu_list_parse(list, cpus))
		return error_usage("-C takes a list such as 0-3,8, not '%s'", text);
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
		return cpus_parse(optarg, &sampling->cpus);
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
		return frequency_parse(optarg, &sampling->frequency);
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
	switch (option) {
	case 'p':
		return pids_parse(argv, &options->request.pids);
	case 'G':
		options->cgroup = optarg;
		return NULL;
	case 'a':
		options->all_cpus = true;
		return NULL;
	case OPTION_DURATION:
		return duration_parse(optarg, &options->request.duration_ns);
	case OPTION_CALL_GRAPH:
		return call_graph_parse(optarg, options);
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
	sampling->in_cgroup = options->cgroup;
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
static struct error *target_check(struct record_options *options, struct raw_file *raw)
{
	struct record_request *request = &options->request;
	TRY(raw_file_claim(raw, options->raw, options->database, request->command));
	vector_for_each(pid, &request->pids)
		TRY(process_check(&this_host, pid));
	if (options->cgroup)
		TRY(cgroup_find(&this_host, options->cgroup, &request->cgroup));
	return import_check_output(options->database);
}

/* Once the raw file is removed, a crash must not be able to take the database too. */
static struct error *database_sync(const char *path)
{
	AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
	return file < 0 || fsync(file) ? error_errno("cannot write %s", path) : NULL;
}

static void plan_announce(const struct plan *plan, const struct record_options *options)
{
	const struct record_request *request = &options->request;
	const char *name = source_names[plan->source];
	if (plan->reason)
		message_info("using the %s source, since %s", name, plan->reason);
	vector_for_each(note, &plan->notes)
		message_info("%s", *note);
	if (options->beyond_frame_pointers && plan->source != SOURCE_TIMER &&
	    plan->source != SOURCE_OTHER)
		message_info("call chains on this source are found by frame pointer only");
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
                                    struct raw_file *file, int *status)
{
	struct session_result result = {0};
	struct error *error =
		session_record(&this_host, &options->request, plan, file->path, &result);
	raw_file_settle(file, result.started);
	if (result.moved_to) {
		free(file->path);
		file->path = result.moved_to;
	}
	const char *raw = file->path;
	*status = result.status;
	bool raw_is_needed = false;
	if (!error)
		error = recording_import(options, raw, &result, &raw_is_needed);
	if (error && result.started)
		string_append(&error->message, "; 'c2cdb import %s' reads what was sampled", raw);
	if (!options->raw && !raw_is_needed && !(error && result.started))
		raw_file_remove(file);
	else if (options->request.heap && result.started)
		error_free(heap_preload_finish(raw)); /* an uncut log imports just as well */
	return error;
}

static struct error *record_try(struct invocation *invocation)
{
	CLEANUP(options_free) struct record_options options = {.database = DEFAULT_DATABASE};
	TRY(options_parse(invocation, &options));
	CLEANUP(raw_file_release) struct raw_file raw = {0};
	TRY(target_check(&options, &raw));
	CLEANUP(plan_free) struct plan plan = {0};
	TRY(error_wrap(plan_make(&this_host, &options.request.sampling, &plan), "cannot record"));
	plan_announce(&plan, &options);
	TRY(raw_file_create(&raw, options.database));
	return recording_make(&options, &plan, &raw, &invocation->status);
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
