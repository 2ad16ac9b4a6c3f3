#include "analyze/findings/filter.h"

#include <ctype.h>
#include <fnmatch.h>

#include "c2cdb/text.h"

struct range {
	int64_t first, last;
};

typedef VECTOR(struct range) range_list;

/* Reads "1,4-7". A NULL TEXT takes in every number. */
static struct error *ranges_parse(const char *option, const char *text, range_list *ranges)
{
	if (!text) {
		vector_push(ranges, (struct range){INT64_MIN, INT64_MAX});
		return NULL;
	}
	for (const char *next = text; isdigit((unsigned char)*next);) {
		char *end = NULL;
		struct range range = {.first = strtoll(next, &end, 10)};
		range.last = range.first;
		if (*end == '-' && isdigit((unsigned char)end[1]))
			range.last = strtoll(end + 1, &end, 10);
		if (range.last < range.first || (*end && *end != ','))
			break;
		vector_push(ranges, range);
		if (!*end)
			return NULL;
		next = end + 1 + strspn(end + 1, " ");
	}
	return error_usage("%s takes numbers and ranges such as 1,4-7, not '%s'", option, text);
}

static bool ranges_hold(const range_list *ranges, int64_t number)
{
	vector_for_each(range, ranges)
		if (number >= range->first && number <= range->last)
			return true;
	return false;
}

/* A name may itself hold commas and brackets, so the whole list is first tried as it is. */
static bool patterns_match(const char *patterns, const char *name)
{
	if (!patterns || !name)
		return !patterns;
	if (!strcmp(patterns, name))
		return true;
	AUTO_FREE char *copy = string_copy(patterns);
	for (char *rest = copy, *pattern; (pattern = text_next_item(&rest));)
		if (!strcmp(pattern, name) || !fnmatch(pattern, name, 0))
			return true;
	return false;
}

static struct error *threads_choose(const struct filter_options *options, struct filter *filter)
{
	AUTO_VECTOR range_list pids = {0};
	AUTO_VECTOR range_list tids = {0};
	TRY(ranges_parse("--pid", options->pids, &pids));
	TRY(ranges_parse("--tid", options->tids, &tids));
	const struct recording *recording = filter->recording;
	filter->threads = memory_zeroed(recording->threads.count, sizeof(bool));
	for (uint32_t id = 0; id < recording->threads.count; id++) {
		const struct recorded_thread *thread = recording_thread(recording, id);
		filter->threads[id] = ranges_hold(&pids, thread->pid) &&
		                      ranges_hold(&tids, thread->tid) &&
		                      patterns_match(options->comms, thread->comm);
	}
	return NULL;
}

static struct error *cpus_choose(const char *list, struct filter *filter)
{
	AUTO_VECTOR range_list cpus = {0};
	TRY(ranges_parse("--cpu", list, &cpus));
	filter->cpus = memory_zeroed(CPU_LIMIT, sizeof(bool));
	for (int cpu = 0; cpu < CPU_LIMIT; cpu++)
		filter->cpus[cpu] = ranges_hold(&cpus, cpu);
	return NULL;
}

/* A C++ function is also known by its name without the parameters. */
static bool function_matches(const char *patterns, const char *function)
{
	if (patterns_match(patterns, function))
		return true;
	AUTO_FREE char *bare = string_format("%.*s", (int)strcspn(function, "("), function);
	return patterns_match(patterns, bare);
}

static void code_choose(const struct filter_options *options, struct filter *filter)
{
	const struct recording *recording = filter->recording;
	filter->code = memory_zeroed(recording->code.count, sizeof(bool));
	for (uint32_t id = 0; id < recording->code.count; id++) {
		const struct recorded_code *code = recording_code(recording, id);
		bool in_object =
			patterns_match(options->objects, code->object) ||
			(code->object && patterns_match(options->objects, basename(code->object)));
		filter->code[id] = in_object && function_matches(options->functions, code->name);
	}
}

struct error *filter_compile(const struct filter_options *options,
                             const struct recording *recording, struct filter *filter)
{
	*filter = (struct filter){
		.recording = recording,
		.limits_time = options->from_ns || options->to_ns,
		.from_ns = options->from_ns ? recording->start_ns + options->from_ns : 0,
		.to_ns = options->to_ns ? recording->start_ns + options->to_ns : UINT64_MAX,
	};
	if (options->pids || options->tids || options->comms)
		TRY(threads_choose(options, filter));
	if (options->cpus)
		TRY(cpus_choose(options->cpus, filter));
	if (options->objects || options->functions)
		code_choose(options, filter);
	return NULL;
}

char *filter_words(const struct filter_options *options)
{
	const char *const lists[][2] = {
		{"pid", options->pids},       {"tid", options->tids},
		{"cpu", options->cpus},       {"comm", options->comms},
		{"object", options->objects}, {"function", options->functions},
	};
	char *words = NULL;
	for (size_t i = 0; i < ARRAY_COUNT(lists); i++)
		if (lists[i][1])
			string_append(&words, "%s--%s %s", words ? " " : "", lists[i][0],
			              lists[i][1]);
	if (options->from_ns || options->to_ns)
		string_append(&words, "%s--time %g,", words ? " " : "",
		              (double)options->from_ns / 1e9);
	if (options->to_ns)
		string_append(&words, "%g", (double)options->to_ns / 1e9);
	return words;
}

void filter_free(struct filter *filter)
{
	free(filter->threads);
	free(filter->code);
	free(filter->cpus);
}

static bool is_chosen(const bool *chosen, size_t count, uint32_t id)
{
	return !chosen || (id < count && chosen[id]);
}

bool filter_keeps_party(const struct filter *filter, const struct access *access)
{
	return is_chosen(filter->threads, filter->recording->threads.count, access->thread) &&
	       is_chosen(filter->code, filter->recording->code.count, access->code) &&
	       is_chosen(filter->cpus, CPU_LIMIT, access->cpu);
}
