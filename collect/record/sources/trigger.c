/* --event: samples on a PMU event, a software event, a tracepoint or a watchpoint. */
#include <linux/hw_breakpoint.h>

#include "c2cdb/command.h"
#include "c2cdb/text.h"
#include "collect/host/pmu_sysfs.h"
#include "collect/record/sources/sources.h"

static const struct software_event {
	const char *name, *alias;
	uint64_t config;
	bool has_address, in_kernel;
} software_events[] = {
	{"page-faults", "faults", PERF_COUNT_SW_PAGE_FAULTS, .has_address = true},
	{"minor-faults", "", PERF_COUNT_SW_PAGE_FAULTS_MIN, .has_address = true},
	{"major-faults", "", PERF_COUNT_SW_PAGE_FAULTS_MAJ, .has_address = true},
	{"alignment-faults", "", PERF_COUNT_SW_ALIGNMENT_FAULTS, .has_address = true},
	{"cpu-migrations", "migrations", PERF_COUNT_SW_CPU_MIGRATIONS, .in_kernel = true},
};

/* An event that the kernel counts itself is sampled at each occurrence, unless a rate is given. */
static struct planned_event *counted_event_add(const struct sampling *sampling, struct plan *plan,
                                               const char *name, uint32_t type)
{
	struct planned_event *event = plan_add(plan, string_copy(name));
	event->attr.type = type;
	event->attr.sample_period = 1;
	if (sampling->frequency || sampling->period)
		event_set_rate(event, sampling);
	return event;
}

static bool software_event_add(const struct sampling *sampling, struct plan *plan, const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(software_events); i++) {
		const struct software_event *known = &software_events[i];
		if (strcmp(name, known->name) != 0 && strcmp(name, known->alias) != 0)
			continue;
		struct planned_event *event =
			counted_event_add(sampling, plan, known->name, PERF_TYPE_SOFTWARE);
		event->attr.config = known->config;
		event->needs_kernel = known->in_kernel;
		if (known->has_address)
			event->attr.sample_type |= PERF_SAMPLE_ADDR;
		return true;
	}
	return false;
}

/* NAME is "mem:ADDRESS[/LENGTH][:w|:rw]". */
static struct error *watchpoint_add(const struct sampling *sampling, struct plan *plan,
                                    const char *name)
{
	AUTO_FREE char *copy = string_copy(name + strlen("mem:"));
	char *access = copy;
	char *length_text = strsep(&access, ":");
	uint64_t address = 0;
	TRY(option_integer("the address", strsep(&length_text, "/"), 1, UINT64_MAX, &address));
	uint64_t length = MINIMUM(address & -address, HW_BREAKPOINT_LEN_8);
	if (length_text)
		TRY(option_integer("the length", length_text, 1, HW_BREAKPOINT_LEN_8, &length));
	if (length & (length - 1) || address % length)
		return error_usage("the length must be 1, 2, 4 or 8, and divide the address");
	if (access && strcmp(access, "w") != 0 && strcmp(access, "rw") != 0)
		return error_usage("the access must be w or rw");
	struct perf_event_attr *attr =
		&counted_event_add(sampling, plan, name, PERF_TYPE_BREAKPOINT)->attr;
	attr->bp_type = access && !strcmp(access, "w") ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW;
	attr->bp_addr = address;
	attr->bp_len = length;
	attr->sample_type |= PERF_SAMPLE_ADDR;
	return NULL;
}

/* NAME is "SYSTEM:EVENT". */
static struct error *tracepoint_add(const struct host *host, const struct sampling *sampling,
                                    struct plan *plan, const char *name)
{
	static const char *const folders[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
	AUTO_FREE char *path = string_copy(name);
	*strchr(path, ':') = '/';
	for (size_t i = 0; i < ARRAY_COUNT(folders); i++) {
		if (!host_has(host, "%s/events", folders[i]))
			continue;
		int64_t id = host_number(host, -1, "%s/events/%s/id", folders[i], path);
		if (id < 0)
			return error_new("there is no such tracepoint in %s/events", folders[i]);
		struct planned_event *event =
			counted_event_add(sampling, plan, name, PERF_TYPE_TRACEPOINT);
		event->attr.config = (uint64_t)id;
		event->needs_kernel = true;
		return NULL;
	}
	return error_new("cannot read %s/events; run with sudo, after "
	                 "'sudo mount -t tracefs tracefs %s' if it is empty",
	                 folders[0], folders[0]);
}

static struct error *pmu_event_add(const struct host *host, const struct sampling *sampling,
                                   struct plan *plan, const char *pmu, const char *terms)
{
	TRY(plan_add_pmu_event(plan, host, pmu, terms));
	event_set_rate(plan_last(plan), sampling);
	return NULL;
}

/* NAME is "PMU/TERMS/", then a 'p' for each level of precision. */
static struct error *qualified_event_add(const struct host *host, const struct sampling *sampling,
                                         struct plan *plan, const char *name)
{
	AUTO_FREE char *copy = string_copy(name);
	char *modifiers = copy;
	const char *pmu = strsep(&modifiers, "/");
	const char *terms = strsep(&modifiers, "/");
	size_t precision = modifiers ? strspn(modifiers, "p") : 0;
	if (!modifiers || modifiers[precision] || precision > 3)
		return error_usage("write PMU/TERMS/, and after it at most 'ppp'");
	TRY(pmu_event_add(host, sampling, plan, pmu, terms));
	if (precision)
		event_sample_memory(plan_last(plan), sampling);
	plan_last(plan)->attr.precise_ip = precision & 3;
	return NULL;
}

/* Adds NAME for each PMU that knows it, and "rHEX" for each kind of core. */
static struct error *bare_event_add(const struct host *host, const struct sampling *sampling,
                                    struct plan *plan, const char *name)
{
	bool raw =
		name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")];
	AUTO_FREE char *terms = raw ? string_format("config=0x%s", name + 1)
	                            : string_copy(strcmp(name, "cycles") ? name : "cpu-cycles");
	AUTO_FREE char *file = string_format("events/%s", terms);
	AUTO_STRINGS string_list pmus = host_list(host, PMU_FOLDER);
	size_t before = plan->events.count;
	vector_for_each(pmu, &pmus) {
		bool core = !strcmp(*pmu, "cpu") || pmu_has(host, *pmu, "cpus");
		if (raw ? core : pmu_has(host, *pmu, file))
			TRY(pmu_event_add(host, sampling, plan, *pmu, terms));
	}
	if (plan->events.count == before)
		return error_new(
			"this machine has no such event; 'man c2cdb-record' lists the forms");
	return NULL;
}

static struct error *trigger_add(const struct host *host, const struct sampling *sampling,
                                 struct plan *plan, const char *name)
{
	if (!*name)
		return error_usage("the name is empty");
	if (!strcmp(name, "cpu-clock") || !strcmp(name, "task-clock"))
		return error_usage("for a clock, use --source timer");
	if (!strcmp(name, "context-switches") || !strcmp(name, "cs"))
		return error_usage("for context switches, use --wall");
	if (text_starts_with(name, "mem:"))
		return watchpoint_add(sampling, plan, name);
	if (strchr(name, '/'))
		return qualified_event_add(host, sampling, plan, name);
	if (strchr(name, ':'))
		return tracepoint_add(host, sampling, plan, name);
	if (software_event_add(sampling, plan, name))
		return NULL;
	return bare_event_add(host, sampling, plan, name);
}

/* As in perf, ":u" or ":k" after NAME limits it to user or kernel code. */
static struct error *limited_trigger_add(const struct host *host, const struct sampling *sampling,
                                         struct plan *plan, char *name)
{
	char *suffix = strrchr(name, ':');
	bool user = suffix && !strcmp(suffix, ":u"), kernel = suffix && !strcmp(suffix, ":k");
	if (user || kernel)
		*suffix = '\0';
	size_t first = plan->events.count;
	TRY(trigger_add(host, sampling, plan, name));
	for (size_t i = first; i < plan->events.count; i++) {
		plan->events.items[i].attr.exclude_kernel = user;
		plan->events.items[i].attr.exclude_user = kernel;
	}
	return NULL;
}

/* Up to the first comma that is not one of those in "PMU/TERMS/". */
static size_t first_name_length(const char *list)
{
	size_t length = strcspn(list, text_starts_with(list, "mem:") ? "," : ",/");
	if (list[length] == '/')
		length += 1 + strcspn(list + length + 1, "/");
	return length + strcspn(list + length, ",");
}

static struct error *trigger_list_add(const struct host *host, const struct sampling *sampling,
                                      struct plan *plan, const char *list)
{
	do {
		list += strspn(list, " ");
		int length = (int)first_name_length(list);
		AUTO_FREE char *name = string_format("%.*s", length, list);
		TRY(error_wrap(limited_trigger_add(host, sampling, plan, name), "--event %.*s",
		               length, list));
		list += length;
	} while (*list++);
	return NULL;
}

struct error *triggers_plan(const struct host *host, const struct sampling *sampling,
                            struct plan *plan)
{
	vector_for_each(list, &sampling->triggers)
		TRY(trigger_list_add(host, sampling, plan, *list));
	vector_for_each(event, &plan->events)
		event_sample_registers(event, sampling);
	return NULL;
}
