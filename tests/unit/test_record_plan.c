/* The events that are opened on each kind of machine, and the fallback for each refusal. */
#include <linux/hw_breakpoint.h>
#include <math.h>

#include "collect/host/pmu_sysfs.h"
#include "collect/perfdata/reader.h"
#include "collect/record/sources/plan.h"
#include "tests/support/fake_host.h"
#include "tests/support/harness.h"

#define AUTO_PLAN CLEANUP(plan_free)

static const char *event_text(const struct planned_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const int *cpus = event->cpus.items;
	return text("%s%u:%llx:%llx:%llx%.*s%s%s%s@%d-%d", event->member ? "+" : "", attr->type,
	            attr->config, attr->config1, attr->config2,
	            attr->precise_ip ? attr->precise_ip + 1 : 0, ":ppp",
	            attr->exclude_kernel ? ":u" : "", attr->exclude_user ? ":k" : "",
	            attr->mmap2 ? ":maps" : "", cpus[0], cpus[event->cpus.count - 1]);
}

/* "SOURCE TYPE:CONFIG:CONFIG1:CONFIG2:MODIFIERS@CPUS ...", then the reason and the notes. */
static const char *planned(const struct host *host, struct sampling sampling)
{
	AUTO_PLAN struct plan plan = {0};
	struct error *error = plan_make(host, &sampling, &plan);
	const char *listed = error ? text("error: %s", error->message) : source_names[plan.source];
	for (size_t i = 0; !error && i < plan.events.count; i++)
		listed = text("%s %s", listed, event_text(&plan.events.items[i]));
	if (!error && plan.source == SOURCE_TIMER && plan.reason)
		listed = text("%s; %s", listed, plan.reason);
	for (size_t i = 0; !error && i < plan.notes.count; i++)
		listed = text("%s; %s", listed, plan.notes.items[i]);
	error_free(error);
	return listed;
}

static const char *planned_by_default(enum fake_machine machine)
{
	return planned(fake_host(machine), (struct sampling){0});
}

static const char *triggered(const struct host *host, const char *name)
{
	return planned(host, (struct sampling){.triggers = {&name, 1, 1}});
}

TEST(intel_machines)
{
	assert_string_equal(planned_by_default(FAKE_NEHALEM),
	                    "pebs 4:100b:1e:0:pp@0-3 1:9:0:0:u:maps@0-3; Only loads are sampled, "
	                    "so the writers of a "
	                    "line are not seen: this CPU has no store event.");
	assert_string_equal(planned_by_default(FAKE_SKYLAKE),
	                    "pebs 4:1cd:1e:0:pp@0-3 4:82d0:0:0:pp@0-3 1:9:0:0:u:maps@0-3");
	assert_string_equal(
		planned_by_default(FAKE_SAPPHIRE_RAPIDS),
		"pebs 4:8203:0:0@0-3 +4:1cd:1e:0:pp@0-3 4:2cd:0:0:pp@0-3 1:9:0:0:u:maps@0-3");
	assert_string_equal(planned_by_default(FAKE_ALDER_LAKE),
	                    "pebs 10:5d0:1e:0:pp@2-3 10:6d0:0:0:pp@2-3 4:8203:0:0@0-1 "
	                    "+4:1cd:1e:0:pp@0-1 4:2cd:0:0:pp@0-1 1:9:0:0:u:maps@0-3");
}

/* Whether each event from FIRST on that runs on CPU can have a counter that is not TAKEN. */
static bool events_fit(const struct plan *plan, size_t first, int cpu, uint32_t taken)
{
	if (first == plan->events.count)
		return true;
	const struct planned_event *event = &plan->events.items[first];
	if (event->attr.type == PERF_TYPE_SOFTWARE || !cpu_list_has(&event->cpus, cpu))
		return events_fit(plan, first + 1, cpu, taken);
	for (uint32_t left = fake_counters_allowed(&event->attr) & ~taken; left; left &= left - 1)
		if (events_fit(plan, first + 1, cpu, taken | (left & -left)))
			return true;
	return false;
}

TEST(intel_events_fit_the_counters_at_the_same_time)
{
	for (enum fake_machine machine = FAKE_NEHALEM; machine <= FAKE_ALDER_LAKE; machine++) {
		AUTO_PLAN struct plan plan = {0};
		assert_ok(plan_make(fake_host(machine), &(struct sampling){.source = SOURCE_PEBS},
		                    &plan));
		for (int cpu = 0; cpu < FAKE_CPUS; cpu++)
			assert_true(events_fit(&plan, 0, cpu, 0));
		/* With all the precision that the kernel grants each alone, newer cores' would not.
		 */
		vector_for_each(event, &plan.events)
			event->attr.precise_ip = event->attr.config == 0x1cd ? 2 : 3;
		for (int cpu = 0; cpu < FAKE_CPUS; cpu++)
			assert_int_equal(events_fit(&plan, 0, cpu, 0),
			                 machine < FAKE_SAPPHIRE_RAPIDS);
	}
}

TEST(other_machines)
{
	assert_string_equal(planned_by_default(FAKE_ZEN3), "ibs 11:0:0:0:maps@0-3");
	assert_string_equal(planned_by_default(FAKE_ZEN4), "ibs 11:0:0:0:maps@0-3");
	assert_string_equal(planned_by_default(FAKE_ZEN5), "ibs 11:0:0:0:maps@0-3");
	assert_string_equal(planned_by_default(FAKE_NEOVERSE),
	                    "spe 12:600010003:0:1e@0-3 1:9:0:0:u:maps@0-3");
	assert_string_equal(planned_by_default(FAKE_POWER10),
	                    "power 4:35340401e0:0:0@0-3 4:353c0401e0:0:0@0-3 1:9:0:0:u:maps@0-3");
	assert_string_equal(planned_by_default(FAKE_GUEST),
	                    "timer 1:0:0:0@0-3 +1:0:0:0:maps@0-3 1:0:14:0@0-3; this virtual "
	                    "machine has no PEBS; "
	                    "a bare-metal instance would");
}

TEST(a_source_that_was_asked_for_has_no_fallback)
{
	const struct host *host = fake_host(FAKE_SKYLAKE);
	assert_string_equal(planned(host, (struct sampling){.source = SOURCE_IBS}),
	                    "error: this is not an AMD CPU");
	assert_string_equal(planned(host, (struct sampling){.source = SOURCE_POWER}),
	                    "error: this is not a POWER CPU");
	assert_string_equal(
		planned(fake_host(FAKE_POWER10), (struct sampling){.source = SOURCE_PEBS}),
		"error: this is not an Intel CPU");
}

static void plan_agrees_with(enum fake_machine machine, const char *recording)
{
	CLEANUP(perf_reader_close_at_exit) struct perf_reader *reader = NULL;
	assert_ok(perf_reader_open(text("%s/memory/%s", need_recordings(), recording), &reader));
	const struct perf_header *header = perf_reader_header(reader);
	/* perf's default threshold of 30 has become 31 in the Intel recordings. */
	struct sampling sampling = {.load_latency = header->events.items[0]->attr.config1};
	AUTO_PLAN struct plan plan = {0};
	assert_ok(plan_make(fake_host(machine), &sampling, &plan));
	assert_int_equal(plan.events.count, header->events.count + (plan.source == SOURCE_PEBS));
	assert_int_equal(plan_last(&plan)->attr.mmap_data, header->events.items[0]->attr.mmap_data);
	for (size_t i = 0; i < header->events.count; i++) {
		const struct perf_event_attr *ours = &plan.events.items[i].attr;
		const struct perf_event_attr *real = &header->events.items[i]->attr;
		assert_int_equal(ours->type, real->type);
		assert_int_equal(ours->config, real->config);
		assert_int_equal(ours->config1, real->config1);
		assert_int_equal(ours->precise_ip, MINIMUM((int)real->precise_ip, 2));
		assert_int_equal(ours->freq, real->freq);
		assert_int_equal(ours->sample_freq, real->sample_freq);
		assert_int_equal(ours->inherit, real->inherit);
		uint64_t equivalents = PERF_SAMPLE_ID | PERF_SAMPLE_WEIGHT;
		assert_int_equal(real->sample_type & ~ours->sample_type & ~equivalents, 0);
		assert_true(ours->sample_type & PERF_SAMPLE_WEIGHT_STRUCT);
	}
}

TEST(plans_agree_with_real_recordings)
{
	plan_agrees_with(FAKE_SKYLAKE, "intel-cml-c2c-multiprocess.data");
	plan_agrees_with(FAKE_SKYLAKE, "intel-cfl-mem-perf5.4.data");
	plan_agrees_with(FAKE_ZEN4, "amd-genoa-ibs-c2c-seqlock.data");
}

TEST(options_reach_the_events)
{
	const struct host *host = fake_host(FAKE_SKYLAKE);
	assert_string_equal(planned(host, (struct sampling){.load_latency = 200,
	                                                    .privilege = PRIVILEGE_KERNEL,
	                                                    .cpus = {(int[]){1, 2}, 2, 2}}),
	                    "pebs 4:1cd:c8:0:pp:k@1-2 4:82d0:0:0:pp:k@1-2 1:9:0:0:u:maps@0-3");
	assert_string_equal(planned(host, (struct sampling){.cpus = {(int[]){7}, 1, 1}}),
	                    "error: CPU 7 is not online");
	AUTO_PLAN struct plan plan = {0};
	assert_ok(plan_make(host, &(struct sampling){.period = 5003, .call_chains = true}, &plan));
	assert_false(plan.events.items[0].attr.freq);
	assert_int_equal(plan.events.items[0].attr.sample_period, 5003);
	assert_true(plan.events.items[1].attr.sample_type & PERF_SAMPLE_CALLCHAIN);

	fake_file("/proc/sys/kernel/perf_event_max_sample_rate", "3000");
	assert_contains(planned(host, (struct sampling){0}), "The rate is 3000 Hz");
}

TEST(options_that_a_source_cannot_honour_are_refused)
{
	struct sampling slow_loads = {.load_latency = 256};
	assert_contains(planned(fake_host(FAKE_ZEN5), slow_loads), "ibs 11:0:100:0:maps@0-3; With");
	assert_contains(planned(fake_host(FAKE_ZEN5), (struct sampling){.load_latency = 30}),
	                "error: IBS takes an --ldlat from 128");
	assert_contains(planned(fake_host(FAKE_ZEN4), slow_loads), "only from Zen 5");
	assert_contains(planned(fake_host(FAKE_ZEN4), (struct sampling){.period = 16}),
	                "at least 144");
	assert_contains(planned(fake_host(FAKE_POWER10), slow_loads), "takes no --ldlat");
	assert_contains(planned(fake_host(FAKE_NEOVERSE), (struct sampling){.frequency = 99}),
	                "use -c");
}

TEST(an_ordinary_user_goes_without_physical_addresses_and_the_kernel)
{
	const struct host *host = fake_host(FAKE_SKYLAKE);
	fake_set_paranoid(2);
	assert_contains(
		planned(host, (struct sampling){.call_chains = true}),
		"pebs 4:1cd:1e:0:pp:u@0-3 4:82d0:0:0:pp:u@0-3 1:9:0:0:u:maps@0-3; Only user code");
	assert_contains(
		planned(host, (struct sampling){.privilege = PRIVILEGE_KERNEL}),
		"error: kernel.perf_event_paranoid is 2, which forbids sampling in the kernel");
	assert_contains(planned(host, (struct sampling){.cpu_wide = true}),
	                "perf_event_paranoid=0");
	fake_host(FAKE_NEOVERSE);
	fake_set_paranoid(2);
	assert_contains(planned(host, (struct sampling){0}), "spe 12:600010001:0:1e:u@0-3");
	fake_host(FAKE_ZEN5);
	fake_set_paranoid(2);
	assert_contains(planned(host, (struct sampling){0}), "ibs 11:0:0:1:u:maps@0-3");
	fake_host(FAKE_ZEN4);
	fake_set_paranoid(2);
	assert_contains(planned(host, (struct sampling){0}), "timer 1:0:0:0:u@0-3");
	assert_contains(planned(host, (struct sampling){0}), "cannot tell user code from its own");
}

static int hardware_errno;

static int refuse_hardware(const struct perf_event_attr *attr, struct event_place place)
{
	(void)place;
	return attr->type == PERF_TYPE_SOFTWARE ? 0 : hardware_errno;
}

TEST(each_refusal_falls_back_to_the_timer_and_says_why)
{
	static const struct {
		int cause;
		const char *words;
	} refusals[] = {
		{EACCES, "security module"}, {EPERM, "security module"},
		{ENOENT, "no PMU"},          {ENODEV, "no PMU"},
		{EINVAL, "does not accept"}, {EOPNOTSUPP, "cannot take such samples"},
		{E2BIG, "too old"},          {EBUSY, "another profiler"},
		{ENODATA, "mem-loads-aux"},  {ENOSPC, "watchpoint"},
		{EMFILE, "ulimit -n"},       {ENOSYS, "CONFIG_PERF_EVENTS"},
		{ENOMEM, "Cannot allocate"}, {ENXIO, "hypervisor does not pass on"},
	};
	for (enum fake_machine machine = FAKE_NEHALEM; machine <= FAKE_POWER10; machine++) {
		const struct host *host = fake_host(machine);
		bool ibs = machine >= FAKE_ZEN3 && machine <= FAKE_ZEN5;
		fake_kernel.refuse = refuse_hardware;
		for (size_t i = 0; i < ARRAY_COUNT(refusals); i++) {
			hardware_errno = refusals[i].cause;
			const char *plan = planned(host, (struct sampling){0});
			assert_contains(plan, "timer 1:0:0:0@0-3");
			assert_contains(plan, ibs && hardware_errno == EINVAL ? "before Linux 6.2"
			                                                      : refusals[i].words);
		}
	}
}

static int refuse_as_an_old_kernel(const struct perf_event_attr *attr, struct event_place place)
{
	(void)place;
	if (attr->read_format & PERF_FORMAT_LOST || attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		return EINVAL;
	return attr->precise_ip > 1 ? EOPNOTSUPP : 0;
}

TEST(an_old_kernel_gets_plain_weights_and_the_precision_it_has)
{
	const struct host *host = fake_host(FAKE_SKYLAKE);
	fake_kernel.refuse = refuse_as_an_old_kernel;
	AUTO_PLAN struct plan plan = {0};
	assert_ok(plan_make(host, &(struct sampling){0}, &plan));
	const struct perf_event_attr *loads = &plan.events.items[0].attr;
	assert_int_equal(loads->precise_ip, 1);
	assert_int_equal(loads->read_format, PERF_FORMAT_TOTAL_TIME_RUNNING);
	assert_true(loads->sample_type & PERF_SAMPLE_WEIGHT);
	assert_true(loads->sample_type & PERF_SAMPLE_PHYS_ADDR);
}

static int refuse_precision(const struct perf_event_attr *attr, struct event_place place)
{
	(void)place;
	return attr->precise_ip ? EOPNOTSUPP : 0;
}

static int refuse_stores(const struct perf_event_attr *attr, struct event_place place)
{
	(void)place;
	return attr->config == 0x82d0 ? ENOENT : 0;
}

static int refuse_physical(const struct perf_event_attr *attr, struct event_place place)
{
	(void)place;
	return attr->sample_type & PERF_SAMPLE_PHYS_ADDR ? EPERM : 0;
}

static int refuse_ibs_on_tasks(const struct perf_event_attr *attr, struct event_place place)
{
	return attr->type == FAKE_IBS_TYPE && place.task >= 0 ? EINVAL : 0;
}

TEST(partial_refusals)
{
	const struct host *host = fake_host(FAKE_SKYLAKE);
	fake_kernel.refuse = refuse_precision;
	assert_contains(planned(host, (struct sampling){0}), "timer");
	fake_kernel.refuse = refuse_stores;
	assert_contains(planned(host, (struct sampling){0}),
	                "pebs 4:1cd:1e:0:pp@0-3 1:9:0:0:u:maps@0-3; Only loads");
	fake_kernel.refuse = refuse_physical;
	assert_string_equal(planned(host, (struct sampling){0}),
	                    "pebs 4:1cd:1e:0:pp@0-3 4:82d0:0:0:pp@0-3 1:9:0:0:u:maps@0-3");
	fake_host(FAKE_ZEN3);
	fake_kernel.refuse = refuse_ibs_on_tasks;
	assert_contains(planned(host, (struct sampling){0}), "use sudo and -a");
	assert_contains(planned(host, (struct sampling){.cpu_wide = true}), "ibs 11:");
}

TEST(the_two_clocks_add_up_to_the_rate)
{
	for (uint64_t rate = 1; rate <= 100000; rate *= 10) {
		AUTO_PLAN struct plan plan = {0};
		assert_ok(plan_make(fake_host(FAKE_GUEST), &(struct sampling){.frequency = rate},
		                    &plan));
		double first = (double)plan.events.items[0].attr.sample_period;
		double second = (double)plan.events.items[1].attr.sample_period;
		assert_int_equal(llround(1e13 * (1 / first + 1 / second) / (double)rate), 10000);
		assert_int_equal(llround(1000 * second / first), 1618);
	}
}

TEST(the_clock_for_windows_stays_under_the_kernels_limit)
{
	const struct host *host = fake_host(FAKE_GUEST);
	assert_contains(planned(host, (struct sampling){.frequency = 5000}), " 1:0:4:0@0-3;");
	assert_contains(planned(host, (struct sampling){.frequency = 15000}), "maps@0-3;");
	assert_contains(planned(host, (struct sampling){.cpu_wide = true}), "maps@0-3;");
	assert_contains(planned(host, (struct sampling){.cpu_wide = true, .in_cgroup = true}),
	                " 1:0:14:0@0-3;");
	fake_file("/proc/sys/kernel/perf_event_max_sample_rate", "6000");
	assert_contains(planned(host, (struct sampling){0}), " 1:0:3:0@0-3;");
}

TEST(wall_has_sleep_samples_only_where_permitted)
{
	const struct host *host = fake_host(FAKE_GUEST);
	struct sampling wall = {.source = SOURCE_TIMER, .wall = true};
	assert_string_equal(planned(host, wall),
	                    "timer 1:0:0:0@0-3 +1:0:0:0:maps@0-3 1:0:14:0@0-3 1:3:0:0@0-3");
	fake_set_paranoid(2);
	assert_contains(planned(host, wall),
	                "1:0:14:0:u@0-3; Sleep has its times, but no call chains");
	assert_contains(planned(host, wall), "perf_event_paranoid=1");
}

TEST(triggers)
{
	const struct host *host = fake_host(FAKE_SKYLAKE);
	assert_string_equal(triggered(host, "page-faults"), "other 1:2:0:0:maps@0-3");
	assert_string_equal(triggered(host, "cache-misses"), "other 4:412e:0:0:maps@0-3");
	assert_string_equal(triggered(host, "faults:u,cpu/event=1,umask=2/,mem:0x1000/2:w:k,r3"),
	                    "other 1:2:0:0:u:maps@0-3 4:201:0:0@0-3 5:0:1000:2:k@0-3 4:3:0:0@0-3");
	assert_string_equal(triggered(host, "cycles"), "other 4:3c:0:0:maps@0-3");
	assert_string_equal(triggered(host, "r4d2"), "other 4:4d2:0:0:maps@0-3");
	assert_string_equal(triggered(host, "cpu/event=0xd2,umask=4,cmask=1/pp"),
	                    "other 4:10004d2:0:0:pp:maps@0-3");
	assert_string_equal(triggered(host, "mem:0x1004:w"), "other 5:0:1004:4:maps@0-3");
	assert_int_equal(fake_kernel.events[fake_kernel.event_count - 1].attr.bp_type,
	                 HW_BREAKPOINT_W);
	assert_contains(triggered(host, "sched:sched_wakeup"), "mount -t tracefs");
	fake_file("/sys/kernel/tracing/events/sched/sched_wakeup/id", "318");
	assert_string_equal(triggered(host, "sched:sched_wakeup"), "other 2:13e:0:0:maps@0-3");
	fake_set_paranoid(2);
	assert_contains(triggered(host, "sched:sched_wakeup"), "forbids sampling in the kernel");
	assert_string_equal(triggered(fake_host(FAKE_ALDER_LAKE), "cycles"),
	                    "other 10:3c:0:0@2-3 4:3c:0:0@0-1 1:9:0:0:u:maps@0-3");
	assert_string_equal(triggered(fake_host(FAKE_ZEN4), "cpu/event=0x1c2/"),
	                    "other 4:1000000c2:0:0:maps@0-3");
}

TEST(bad_triggers)
{
	static const char *const cases[][2] = {
		{"nonsense", "no such event"},
		{"", "empty"},
		{"faults,", "empty"},
		{"gpu/x/", "no PMU 'gpu'"},
		{"cpu/colour=1/", "no event or field 'colour'"},
		{"cpu/event=0x100/", "8 bits"},
		{"cpu/event=x/", "whole number"},
		{"cpu/event=1", "PMU/TERMS/"},
		{"mem:0x1001/4", "divide the address"},
		{"mem:0x1000:x", "w or rw"},
		{"mem:main", "whole number"},
		{"cpu-clock", "use --source timer"},
		{"cpu/odd=1/", "format is not supported"},
	};
	const struct host *host = fake_host(FAKE_SKYLAKE);
	fake_file(PMU_FOLDER "/cpu/format/odd", "config:60-70");
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
		assert_contains(triggered(host, cases[i][0]), cases[i][1]);
}

TEST(cpu_lists)
{
	AUTO_VECTOR cpu_list cpus = {0};
	assert_true(cpu_list_parse("8,0-2,1", &cpus));
	assert_int_equal(cpus.count, 4);
	assert_memory_equal(cpus.items, ((int[]){0, 1, 2, 8}), 4 * sizeof(int));
	static const char *const bad[] = {"", "1,", "-1", "3-1", "1-", "1 2", "0-99999999", "x"};
	for (size_t i = 0; i < ARRAY_COUNT(bad); i++)
		assert_false(cpu_list_parse(bad[i], &cpus));
}

SUITE(CASE(intel_machines), CASE(intel_events_fit_the_counters_at_the_same_time),
      CASE(other_machines), CASE(a_source_that_was_asked_for_has_no_fallback),
      CASE(plans_agree_with_real_recordings), CASE(options_reach_the_events),
      CASE(options_that_a_source_cannot_honour_are_refused),
      CASE(an_ordinary_user_goes_without_physical_addresses_and_the_kernel),
      CASE(each_refusal_falls_back_to_the_timer_and_says_why),
      CASE(an_old_kernel_gets_plain_weights_and_the_precision_it_has), CASE(partial_refusals),
      CASE(the_two_clocks_add_up_to_the_rate),
      CASE(the_clock_for_windows_stays_under_the_kernels_limit),
      CASE(wall_has_sleep_samples_only_where_permitted), CASE(triggers), CASE(bad_triggers),
      CASE(cpu_lists))
