#include "collect/record/sources/plan.h"

#include <inttypes.h>
#include <time.h>

#include "collect/binary/architectures.h"
#include "collect/host/pmu_sysfs.h"
#include "collect/record/sources/probe.h"
#include "collect/record/sources/sources.h"

enum {
	HARDWARE_DEFAULT_HZ = 4000,
	/* Stack dumps: for spilled registers, for a sleeper's first callers, and for unwinding. */
	SPILL_BYTES = 256,
	SLEEPER_BYTES = 2048,
	UNWIND_BYTES = 4096
};

struct planned_event *plan_last(const struct plan *plan)
{
	return &plan->events.items[plan->events.count - 1];
}

struct planned_event *plan_add(struct plan *plan, char *name)
{
	struct planned_event *event = vector_add(&plan->events);
	event->name = name;
	event->attr = (struct perf_event_attr){
		.size = PERF_ATTR_SIZE_VER7, /* the longest that perf 6.1 reads */
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
	                       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
		.read_format = PERF_FORMAT_LOST,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	return event;
}

struct error *plan_add_pmu_event(struct plan *plan, const struct host *host, const char *pmu,
                                 const char *terms)
{
	struct planned_event *event = plan_add(plan, string_format("%s/%s/", pmu, terms));
	pmu_cpus(host, pmu, &event->cpus);
	return pmu_encode(host, pmu, terms, &event->attr);
}

void event_set_rate(struct planned_event *event, const struct sampling *sampling)
{
	event->attr.freq = !sampling->period;
	event->attr.sample_period = sampling->period ?: sampling->frequency ?: HARDWARE_DEFAULT_HZ;
	/* With this field and a fixed period, a software event would sample every occurrence. */
	if (event->attr.freq)
		event->attr.sample_type |= PERF_SAMPLE_PERIOD;
}

void event_sample_memory(struct planned_event *event, const struct sampling *sampling)
{
	event_set_rate(event, sampling);
	event->attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR |
	                           PERF_SAMPLE_WEIGHT_STRUCT;
	if (sampling->call_chains)
		event->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
}

void event_sample_registers(struct planned_event *event, const struct sampling *sampling)
{
	if (sampling->call_chains)
		event->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (!architecture_native())
		return;
	event->attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	event->attr.sample_regs_user = architecture_native()->sampled_registers;
	event->attr.sample_stack_user = sampling->call_chains ? UNWIND_BYTES : SPILL_BYTES;
}

static void event_free(struct planned_event *event)
{
	free(event->name);
	vector_free(&event->cpus);
}

void plan_free(struct plan *plan)
{
	vector_for_each(event, &plan->events)
		event_free(event);
	vector_free(&plan->events);
	string_list_free(&plan->notes);
	free(plan->reason);
	*plan = (struct plan){0};
}

static void plan_drop_idle_events(struct plan *plan)
{
	size_t kept = 0;
	vector_for_each(event, &plan->events) {
		if (event->cpus.count)
			plan->events.items[kept++] = *event;
		else
			event_free(event);
	}
	plan->events.count = kept;
}

/* Narrows the event to the CPUs that are online, asked for and served by its PMU. */
static void event_choose_cpus(struct planned_event *event, const cpu_list *online,
                              const cpu_list *asked)
{
	cpu_list chosen = {0};
	vector_for_each(cpu, online)
		if ((!event->cpus.count || cpu_list_has(&event->cpus, *cpu)) &&
		    (!asked->count || cpu_list_has(asked, *cpu)))
			vector_push(&chosen, *cpu);
	vector_free(&event->cpus);
	event->cpus = chosen;
}

static void event_scope(struct planned_event *event, const struct sampling *sampling)
{
	struct perf_event_attr *attr = &event->attr;
	attr->disabled = !event->member;
	attr->inherit = !sampling->cpu_wide;
	if (event->needs_kernel)
		return;
	attr->exclude_kernel |= sampling->privilege == PRIVILEGE_USER;
	attr->exclude_user |= sampling->privilege == PRIVILEGE_KERNEL;
}

static void sleep_event_add(struct plan *plan, const struct sampling *sampling)
{
	struct planned_event *event = plan_add(plan, string_copy("context-switches"));
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	event->attr.sample_period = 1;
	event->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	event->attr.exclude_callchain_kernel = true;
	event_sample_registers(event, sampling);
	if (event->attr.sample_stack_user == SPILL_BYTES)
		event->attr.sample_stack_user = SLEEPER_BYTES;
	event->needs_kernel = true;
	event->if_missing = "Sleep has its times, but no call chains and no lock names";
}

/*
 * One event reports mappings, names and forks. It must see them on every CPU. Beside events that
 * may have to take turns on a counter, it also measures how long they should have run.
 */
static void tracking_add(struct plan *plan, const struct sampling *sampling, const cpu_list *online)
{
	/* A member of a group reports them also while its leader is off, and then costs nothing. */
	struct planned_event *event = &plan->events.items[plan->source == SOURCE_TIMER];
	bool uses_aux = event->uses_aux;
	bool uses_counters = plan->source == SOURCE_PEBS || plan->source == SOURCE_POWER;
	if (uses_aux || uses_counters || event->cpus.count < online->count) {
		event = plan_add(plan, string_copy("dummy"));
		event->attr.type = PERF_TYPE_SOFTWARE;
		event->attr.config = PERF_COUNT_SW_DUMMY;
		event->attr.sample_period = 1;
		event_scope(event, &(struct sampling){.cpu_wide = sampling->cpu_wide,
		                                      .privilege = PRIVILEGE_USER});
		event_choose_cpus(event, online, &(cpu_list){0});
	}
	if (uses_counters)
		vector_for_each(each, &plan->events)
			each->attr.read_format |= PERF_FORMAT_TOTAL_TIME_RUNNING;
	struct perf_event_attr *attr = &event->attr;
	attr->mmap = attr->mmap2 = attr->mmap_data = true;
	attr->comm = attr->comm_exec = attr->task = true;
	/* SPE packets may not name their thread, and then only the switches do. */
	attr->context_switch = sampling->wall || uses_aux;
}

static void plan_limit_rates(struct plan *plan, const struct host *host)
{
	uint64_t limit = (uint64_t)host_number(host, INT64_MAX,
	                                       "/proc/sys/kernel/perf_event_max_sample_rate");
	bool lowered = false;
	vector_for_each(event, &plan->events)
		if (event->attr.freq && event->attr.sample_freq > limit) {
			event->attr.sample_freq = limit;
			lowered = true;
		}
	if (lowered)
		vector_push(&plan->notes, string_format("The rate is %" PRIu64 " Hz, the most that "
		                                        "kernel.perf_event_max_sample_rate allows.",
		                                        limit));
}

/* SPE's timestamps can be converted only to the kernel's default clock for events. */
static void plan_use_default_clock(struct plan *plan)
{
	vector_for_each(event, &plan->events) {
		event->attr.use_clockid = false;
		event->attr.clockid = 0;
	}
}

static struct error *source_plan(const struct host *host, const struct sampling *sampling,
                                 enum source source, struct plan *plan)
{
	static source_planner *const planners[SOURCE_COUNT] = {
		[SOURCE_OTHER] = triggers_plan, [SOURCE_PEBS] = pebs_plan,
		[SOURCE_IBS] = ibs_plan,        [SOURCE_SPE] = spe_plan,
		[SOURCE_POWER] = power_plan,    [SOURCE_TIMER] = timer_plan,
	};
	AUTO_VECTOR cpu_list online = {0};
	TRY(host_online_cpus(host, &online));
	vector_for_each(cpu, &sampling->cpus)
		if (!cpu_list_has(&online, *cpu))
			return error_usage("CPU %d is not online", *cpu);
	plan->source = source;
	TRY(planners[source](host, sampling, plan));
	if (sampling->wall)
		sleep_event_add(plan, sampling);
	vector_for_each(event, &plan->events) {
		event_choose_cpus(event, &online, &sampling->cpus);
		event_scope(event, sampling);
	}
	plan_drop_idle_events(plan);
	if (plan->events.count == sampling->wall)
		return error_new("its PMU serves none of the chosen CPUs");
	tracking_add(plan, sampling, &online);
	plan_limit_rates(plan, host);
	if (source == SOURCE_SPE)
		plan_use_default_clock(plan);
	TRY(plan_probe(host, sampling, plan));
	plan_drop_idle_events(plan);
	return NULL;
}

static struct error *best_source_plan(const struct host *host, const struct sampling *sampling,
                                      struct plan *plan)
{
	enum source native = source_native(host);
	struct error *error =
		native == SOURCE_OTHER
			? error_new("this CPU has no memory sampling that c2cdb knows")
			: source_plan(host, sampling, native, plan);
	if (!error)
		plan->reason = string_copy("this CPU samples memory accesses in hardware");
	if (!error || error->status == STATUS_USAGE)
		return error;
	plan_free(plan);
	plan->reason = TAKE(error->message);
	error_free(error);
	return source_plan(host, sampling, SOURCE_TIMER, plan);
}

struct error *plan_make(const struct host *host, const struct sampling *sampling, struct plan *plan)
{
	if (sampling->source == SOURCE_OTHER && !sampling->triggers.count)
		return best_source_plan(host, sampling, plan);
	return source_plan(host, sampling, sampling->source, plan);
}
