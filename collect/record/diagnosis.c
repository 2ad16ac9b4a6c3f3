#include "collect/record/diagnosis.h"

#include "c2cdb/text.h"
#include "collect/binary/architectures.h"
#include "collect/pmu/memory_sample.h"
#include "collect/record/kernel_diagnosis.h"
#include "collect/record/output/machine.h"
#include "collect/record/sources/refusal.h"
#include "collect/record/sources/sources.h"

enum {
	TOPIC_COLUMNS = 16,
	ANSWER_COLUMNS = 5,
	TEXT_COLUMNS = 76
};

/* Breaks TEXT at spaces, but never inside a quoted command, which the user will copy. */
void diagnosis_row_print(FILE *stream, const char *topic, const char *answer, const char *text)
{
	do {
		size_t length = strlen(text), last_break = 0;
		bool quoted = false;
		for (size_t i = 1; length > TEXT_COLUMNS && i <= TEXT_COLUMNS; i++) {
			if (text[i - 1] == '\'' && (quoted || i == 1 || text[i - 2] == ' '))
				quoted = !quoted;
			if (text[i] == ' ' && !quoted)
				last_break = i;
		}
		length = last_break ?: length;
		fprintf(stream, "  %-*s%-*s%.*s\n", TOPIC_COLUMNS, topic, ANSWER_COLUMNS, answer,
		        (int)length, text);
		text += length + (text[length] == ' ');
		topic = answer = "";
	} while (*text);
}

/* Takes OBSTACLE, which is NULL if the thing works. */
static void check_print(FILE *stream, const char *topic, struct error *obstacle,
                        const char *benefit)
{
	diagnosis_row_print(stream, topic, obstacle ? "no" : "yes",
	                    obstacle ? obstacle->message : benefit);
	error_free(obstacle);
}

static void machine_print(const struct host *host, const struct perf_header *machine, FILE *stream)
{
	fprintf(stream, "%s: %zu CPU%s, %zu NUMA node%s%s%s\n",
	        machine->cpu_description ?: machine->architecture, machine->cpus.count,
	        text_plural(machine->cpus.count), machine->nodes.count,
	        text_plural(machine->nodes.count), host_is_virtual(host) ? ", virtual machine" : "",
	        host_is_container(host) ? ", in a container" : "");
	fprintf(stream, "Linux %s, kernel.perf_event_paranoid %d, running as %s\n",
	        machine->os_release, host_paranoid_level(host),
	        geteuid() ? "an ordinary user" : "root");
}

static bool plan_reports_transfers(const struct plan *plan, const struct perf_header *machine)
{
	struct perf_header header = *machine;
	struct perf_event event, *events = &event;
	header.events.items = &events;
	header.events.count = 1;
	vector_for_each(planned, &plan->events) {
		event = (struct perf_event){planned->attr, planned->name};
		if (event_traits_of(&header, 0).reports_transfers)
			return true;
	}
	return false;
}

static const char *source_benefit(const struct plan *plan, const struct perf_header *machine)
{
	const struct architecture *architecture = architecture_named(machine->architecture);
	if (plan->source == SOURCE_TIMER && !(architecture && architecture->decoder))
		return "but it finds addresses only in x86-64 code, so reports are inconclusive";
	if (plan->source == SOURCE_TIMER)
		return "addresses and CPU time; no HITM counts, memory levels or latencies";
	if (!plan_reports_transfers(plan, machine))
		return "addresses, memory levels and latencies; but this CPU never reports a HITM, "
		       "so contention is inferred from overlap (--source timer gives CPU time "
		       "instead)";
	return "addresses, memory levels, latencies and transfers between cores";
}

static void source_print(const struct host *host, const struct perf_header *machine,
                         enum source source, FILE *stream)
{
	CLEANUP(plan_free) struct plan plan = {0};
	struct error *obstacle = plan_make(host, &(struct sampling){.source = source}, &plan);
	check_print(stream, source_names[source], obstacle,
	            obstacle ? NULL : source_benefit(&plan, machine));
	vector_for_each(note, &plan.notes)
		diagnosis_row_print(stream, "", "", *note);
}

static struct error *watchpoint_check(const struct host *host)
{
	uint64_t watched = 0;
	AUTO_FREE char *name = string_format("mem:%p:w", (void *)&watched);
	const char *trigger = name;
	CLEANUP(plan_free) struct plan plan = {0};
	struct error *error =
		plan_make(host, &(struct sampling){.triggers = {&trigger, 1, 1}}, &plan);
	/* Our own variable's address would mean nothing to the user. */
	if (error && text_starts_with(error->message, name))
		memmove(error->message, error->message + strlen(name) + strlen(": "),
		        strlen(error->message) - strlen(name) - 1);
	return error;
}

static void options_print(const struct host *host, FILE *stream)
{
	fputs("\nAlso\n", stream);
	check_print(stream, "watchpoints", watchpoint_check(host),
	            "the timer source can find writers that never stall");
	check_print(stream, "-a, --cgroup", paranoid_level_check(host, PERMISSION_CPUS),
	            "whole CPUs can be sampled");
}

struct error *diagnosis_print(const struct host *host, FILE *stream)
{
	CLEANUP(perf_header_free) struct perf_header machine = {0};
	machine_describe(host, &machine);
	machine_print(host, &machine, stream);
	fputs("\nSources\n", stream);
	for (enum source source = SOURCE_PEBS; source < SOURCE_COUNT; source++)
		source_print(host, &machine, source, stream);
	CLEANUP(plan_free) struct plan plan = {0};
	struct error *error = plan_make(host, &(struct sampling){0}, &plan);
	if (error) {
		fflush(stream);
		return error_wrap(error, "nothing can be sampled here");
	}
	kernel_diagnosis_print(host, stream);
	options_print(host, stream);
	fprintf(stream, "\n'c2cdb record' will use the %s source.\n", source_names[plan.source]);
	return NULL;
}
