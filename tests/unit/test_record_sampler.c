/* Targets, rings and the file that they make, with a fake kernel. */
#include <sys/mman.h>

#include "collect/record/page_query.h"
#include "collect/record/session.h"
#include "tests/support/fake_host.h"
#include "tests/support/harness.h"

struct rig {
	struct plan plan;
	struct output output;
	struct sampler *sampler;
	const char *gaps; /* the notes, once finished */
};

static struct error *rig_start(struct rig *rig, const struct host *host, struct sampling sampling)
{
	*rig = (struct rig){0};
	assert_ok(plan_make(host, &sampling, &rig->plan));
	fake_kernel.event_count = 0; /* forget the trials */
	assert_ok(output_create(&rig->output, host, "raw"));
	vector_for_each(event, &rig->plan.events)
		output_add_event(&rig->output, &event->attr, event->name);
	output_start(&rig->output);
	return sampler_open(&rig->plan, &rig->output, &rig->sampler);
}

static void rig_finish(struct rig *rig)
{
	uint64_t counted = 0;
	assert_ok(sampler_stop(rig->sampler, &counted));
	AUTO_STRINGS string_list notes = {0};
	sampler_note_gaps(rig->sampler, &notes);
	rig->gaps = "";
	vector_for_each(note, &notes)
		rig->gaps = text("%s%s\n", rig->gaps, *note);
	assert_ok(output_finish(&rig->output));
	sampler_close(rig->sampler);
	output_free(&rig->output);
	plan_free(&rig->plan);
}

static void process_fake(int pid, int parent, int thread_count)
{
	fake_file(text("/proc/%d/status", pid),
	          text("State:\tS\nTgid:\t%d\nPPid:\t%d", pid, parent));
	for (int tid = pid; tid < pid + thread_count; tid++)
		fake_file(text("/proc/%d/task/%d/comm", pid, tid), text("task %d", tid));
	fake_file(text("/proc/%d/task/%d/maps", pid, pid),
	          "00400000-00401000 r-xp 00001000 fe:01 77   /opt/my app\n"
	          "00500000-00502000 rw-p 00000000 00:00 0 \n"
	          "00600000-00601000 rw-s 00000000 00:01 9    /dev/zero (deleted)");
}

/* The tasks that the events on CPU 0 were opened for, in order. */
static const char *tasks_followed(void)
{
	const char *listed = "";
	for (size_t i = 0; i < fake_kernel.event_count; i++) {
		const struct fake_event *event = &fake_kernel.events[i];
		if (event->attr.mmap2 && event->output && !event->place.cpu)
			listed = text("%s%d ", listed, event->place.task);
	}
	return listed;
}

/* Of the event with this config on this CPU. */
static struct fake_event *event_opened(uint64_t config, int cpu)
{
	for (size_t i = 0; i < fake_kernel.event_count; i++) {
		struct fake_event *event = &fake_kernel.events[i];
		if ((event->output || event->ring.aux) && event->attr.config == config &&
		    event->place.cpu == cpu)
			return event;
	}
	fail_msg("no event %#llx on CPU %d", (unsigned long long)config, cpu);
	abort();
}

static uint64_t event_id(const struct fake_event *event)
{
	return (uint64_t)(event - fake_kernel.events) + 1;
}

static void record_put(const struct fake_event *event, uint32_t type, const uint64_t *words,
                       size_t size)
{
	struct ring ring = (event->output ?: event)->ring;
	struct perf_event_header header = {type, PERF_RECORD_MISC_USER, (uint16_t)(size + 8)};
	ring_put(&ring, &header, sizeof(header));
	ring_put(&ring, words, size);
}

#define RECORD_PUT(event, type, ...)                                                               \
	record_put(event, type, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))
#define TRAILER(event) PAIR(100, 100), 2000, (uint64_t)(event)->place.cpu, event_id(event)

TEST(pebs_samples_reach_the_database)
{
	struct rig rig;
	assert_ok(rig_start(&rig, fake_host(FAKE_ALDER_LAKE), (struct sampling){.cpu_wide = true}));
	process_fake(100, 1, 2);
	assert_ok(attach_machine(rig.sampler, &rig.output));
	const struct fake_event *load = event_opened(0x1cd, 1), *store = event_opened(0x6d0, 3);
	assert_ptr_equal(load->leader, event_opened(0x8203, 1));
	assert_true(load->leader->enabled && store->enabled);
	assert_int_equal(store->place.task, -1);
	assert_int_equal(store->output->place.cpu, 3);
	/* The fields: id, ip, task, time, address, CPU, period, weight, source, physical address.
	 */
	RECORD_PUT(load, PERF_RECORD_SAMPLE, event_id(load), 0x400010, PAIR(100, 101), 1000,
	           0x500008, 1, 50, 210, 0x600800842, 0);
	RECORD_PUT(store, PERF_RECORD_SAMPLE, event_id(store), 0x400020, PAIR(100, 100), 1001,
	           0x600010, 3, 70, 0, 0x200080144, 0);
	RECORD_PUT(store, PERF_RECORD_LOST, event_id(store), 7, TRAILER(store));
	RECORD_PUT(store, PERF_RECORD_THROTTLE, 2000, event_id(store), 0, TRAILER(store));
	rig_finish(&rig);

	run_ok("c2cdb import raw");
	assert_string_equal(sql("c2c.db", "SELECT comm, cpu, address, op, level, latency, period "
	                                  "FROM samples ORDER BY time_ns"),
	                    "task 101|1|0x500008|load|local_hitm|210|50\n"
	                    "task 100|3|0x600010|store|l1|NULL|70");
	assert_string_equal(sql("c2c.db", "SELECT source, lost, throttled FROM recording"),
	                    "pebs|7|1");
	assert_string_equal(sql("c2c.db", "SELECT path, shared, inode FROM mappings ORDER BY 1"),
	                    "//anon|0|0\n/dev/zero (deleted)|1|9\n/opt/my app|0|77");
}

TEST(spe_packets_reach_the_database_and_a_full_area_is_restarted)
{
	struct rig rig;
	assert_ok(rig_start(&rig, fake_host(FAKE_NEOVERSE), (struct sampling){.cpu_wide = true}));
	process_fake(100, 1, 1);
	assert_ok(attach_machine(rig.sampler, &rig.output));
	struct fake_event *spe = event_opened(0x600010003, 2);
	/* The pc, the thread, a load, its data address, its latency, another core, the end. */
	static const char packets[] = "\xb0\x10\x00\x40\0\0\0\0\x80"
				      "\x64\x64\0\0\0"
				      "\x49\0"
				      "\xb2\x08\x00\x50\0\0\0\0\0"
				      "\x98\x63\0"
				      "\x43\x09"
				      "\x01";
	struct perf_event_mmap_page *control = spe->ring.control;
	control->aux_tail = spe->ring.aux_size - 5;
	control->aux_head = control->aux_tail;
	for (size_t i = 0; i < sizeof(packets); i++)
		spe->ring.aux[control->aux_head++ % spe->ring.aux_size] = (uint8_t)packets[i];
	spe->enabled = false;
	RECORD_PUT(spe, PERF_RECORD_AUX, control->aux_tail, sizeof(packets),
	           PERF_AUX_FLAG_TRUNCATED, TRAILER(spe));
	assert_ok(sampler_drain(rig.sampler));
	assert_true(spe->enabled);
	rig_finish(&rig);

	run_ok("c2cdb import raw");
	assert_string_equal(
		sql("c2c.db", "SELECT tid, cpu, ip, address, level, latency FROM samples"),
		"100|2|0x400010|0x500008|peer|99");
}

TEST(spe_is_restarted_when_it_may_have_stopped_without_a_record)
{
	struct rig rig;
	assert_ok(rig_start(&rig, fake_host(FAKE_NEOVERSE), (struct sampling){0}));
	assert_ok(sampler_follow(rig.sampler, (struct event_place){.task = 100}, START_NOW));
	struct fake_event *spe = event_opened(0x600010003, 1);
	spe->enabled = false;
	spe->ring.control->aux_head += spe->ring.aux_size;
	assert_ok(sampler_drain(rig.sampler));
	assert_true(spe->enabled);

	spe->enabled = false;
	while (spe->ring.control->data_head + 100 < spe->ring.data_size)
		RECORD_PUT(spe, PERF_RECORD_AUX, 0, 0, 0, TRAILER(spe));
	assert_ok(sampler_drain(rig.sampler));
	assert_true(spe->enabled);
	rig_finish(&rig);
}

TEST(each_arm_core_is_decoded_as_what_it_is)
{
	const struct host *host = fake_host(FAKE_NEOVERSE);
	fake_file("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1",
	          "0x00000000410fd800");
	fake_file("/sys/devices/system/cpu/cpu3/regs/identification/midr_el1",
	          "0x00000000410fd820");
	struct rig rig;
	assert_ok(rig_start(&rig, host, (struct sampling){.cpu_wide = true}));
	assert_ok(attach_machine(rig.sampler, &rig.output));
	/* The pc, a load, another core as its source, the end. */
	static const char packets[] = "\xb0\x10\x00\x40\0\0\0\0\x80\x49\0\x43\x09\x01";
	for (int cpu = 0; cpu < FAKE_CPUS; cpu += 3) {
		struct ring *ring = &event_opened(0x600010003, cpu)->ring;
		memcpy(ring->aux, packets, sizeof(packets));
		ring->control->aux_head = sizeof(packets);
	}
	rig_finish(&rig);
	run_ok("c2cdb import raw");
	assert_string_equal(sql("c2c.db", "SELECT cpu, level FROM samples ORDER BY cpu"),
	                    "0|unknown\n3|peer");
}

TEST(an_event_that_ran_part_of_the_time_is_named)
{
	struct rig rig;
	assert_ok(rig_start(&rig, fake_host(FAKE_ALDER_LAKE), (struct sampling){0}));
	assert_ok(sampler_follow(rig.sampler, (struct event_place){.task = 100}, START_NOW));
	/* The thread spent three times as long on the efficient cores as on the others. */
	for (size_t i = 0; i < fake_kernel.event_count; i++)
		fake_kernel.events[i].running_ns =
			SECOND_NS * (fake_kernel.events[i].place.cpu < 2 ? 1 : 3);
	event_opened(0x2cd, 1)->running_ns = 0;
	rig_finish(&rig);
	assert_string_equal(rig.gaps,
	                    "cpu_core/mem-stores/ ran for only 50% of the time, so its counts "
	                    "are low: it had to share a counter with another event, or "
	                    "with another profiler.\n");
}

static const char *losses_after_reading(enum fake_machine machine, uint64_t config)
{
	struct rig rig;
	assert_ok(rig_start(&rig, fake_host(machine), (struct sampling){.cpu_wide = true}));
	assert_ok(attach_machine(rig.sampler, &rig.output));
	event_opened(config, 0)->lost = 900;
	rig_finish(&rig);
	run_ok("c2cdb import raw");
	return sql("c2c.db", "SELECT lost FROM recording");
}

TEST(samples_that_power_drops_on_purpose_are_no_losses)
{
	assert_string_equal(losses_after_reading(FAKE_SKYLAKE, 0x1cd), "900");
	assert_string_equal(losses_after_reading(FAKE_POWER10, 0x35340401e0), "0");
}

TEST(the_threads_of_a_cpu_share_the_aux_area_of_the_first)
{
	struct rig rig;
	assert_ok(rig_start(&rig, fake_host(FAKE_NEOVERSE), (struct sampling){0}));
	process_fake(100, 1, 2);
	assert_ok(attach_processes(rig.sampler, &rig.output, &(pid_list){(int32_t[]){100}, 1, 1},
	                           NULL));
	struct fake_event *first = event_opened(0x600010003, 2);
	struct fake_event *second = first + (ptrdiff_t)FAKE_CPUS * 2;
	assert_int_equal(second->place.task, 101);
	assert_int_equal(second->place.cpu, 2);
	assert_ptr_equal(second->output, first);
	second->enabled = false;
	assert_ok(sampler_drain(rig.sampler));
	assert_false(second->enabled);
	RECORD_PUT(second, PERF_RECORD_AUX, 0, 0, PERF_AUX_FLAG_TRUNCATED, TRAILER(second));
	assert_ok(sampler_drain(rig.sampler));
	assert_true(second->enabled);
	rig_finish(&rig);
}

static int refuse_some_tasks(const struct perf_event_attr *attr, struct event_place place)
{
	(void)attr;
	return place.task == 101 ? ESRCH : place.task == 400 ? EACCES : 0;
}

TEST(attaching_takes_each_thread_and_descendant_once)
{
	struct rig rig;
	assert_ok(rig_start(&rig, fake_host(FAKE_GUEST), (struct sampling){0}));
	process_fake(100, 1, 3);
	process_fake(300, 100, 1);
	process_fake(200, 300, 1);
	process_fake(400, 100, 1);
	process_fake(500, 1, 1);
	process_fake(600, 100, 1);
	fake_kernel.refuse = refuse_some_tasks;
	/* As if it had been forked while we attached, and so had inherited the events. */
	output_synthesize(&rig.output,
	                  &(struct perf_record){.type = PERF_RECORD_FORK, .pid = 600, .tid = 600});
	AUTO_STRINGS string_list notes = {0};
	assert_ok(attach_processes(rig.sampler, &rig.output,
	                           &(pid_list){(int32_t[]){100, 300}, 2, 2}, &notes));
	assert_string_equal(tasks_followed(), "100 102 300 200 ");
	assert_int_equal(notes.count, 1);
	assert_contains(notes.items[0], "Process 400 is left out: it belongs to another user");
	assert_fails(attach_processes(rig.sampler, &rig.output, &(pid_list){(int32_t[]){400}, 1, 1},
	                              &notes),
	             "cannot record process 400");
	rig_finish(&rig);
}

TEST(rings_shrink_to_the_locked_memory_there_is)
{
	struct rig rig;
	const struct host *host = fake_host(FAKE_GUEST);
	fake_kernel.largest_mapping = 200 << 10;
	assert_ok(rig_start(&rig, host, (struct sampling){0}));
	for (size_t cpu = 0; cpu < FAKE_CPUS; cpu++)
		assert_int_equal(fake_kernel.events[cpu].ring.data_size, 128 << 10);
	rig_finish(&rig);
	fake_kernel.largest_mapping = 4096;
	assert_fails(rig_start(&rig, host, (struct sampling){0}), "ulimit -l");
	sampler_close(rig.sampler);
	output_free(&rig.output);
	plan_free(&rig.plan);
}

static void session_run(const struct host *host, struct record_request request)
{
	request.sampling.cpu_wide = true;
	request.duration_ns = MILLISECOND_NS;
	CLEANUP(plan_free) struct plan plan = {0};
	assert_ok(plan_make(host, &request.sampling, &plan));
	fake_kernel.event_count = 0;
	struct session_result result = {0};
	assert_ok(session_record(host, &request, &plan, "raw", &result));
	assert_int_equal(result.status, 0);
	run_ok("c2cdb import raw");
}

TEST(the_whole_machine_with_its_kernel)
{
	const struct host *host = fake_host(FAKE_SKYLAKE);
	process_fake(100, 1, 1);
	process_fake(200, 1, 1);
	fake_file("/proc/kallsyms",
	          "ffffffff81000000 T __text\nffffffff81000000 T _text\n"
	          "ffffffff82000000 T _etext\nffffffff83000000 B _end\nff t last");
	fake_file("/proc/modules", "xfs 8192 1 - Live 0xffffffffc0000000 (E)");
	fake_file("/sys/kernel/notes", "");
	static const char notes[] = "\4\0\0\0\1\0\0\0\3\0\0\0Xen\0x\0\0\0"
				    "\4\0\0\0\4\0\0\0\3\0\0\0GNU\0\xca\xfe\xf0\x0d";
	file_write(text("%s/sys/kernel/notes", host->root), notes, sizeof(notes) - 1);
	session_run(host, (struct record_request){.sampling.cpus = {(int[]){2}, 1, 1}});
	assert_string_equal(tasks_followed(), "-1 ");
	assert_false(event_opened(0x1cd, 2)->attr.inherit);
	assert_int_equal(fake_kernel.event_count, 2 * FAKE_CPUS + 2);
	assert_string_equal(
		sql("c2c.db", "SELECT pid, count(*) FROM mappings WHERE pid > 0 GROUP BY 1"),
		"100|3\n200|3");
	assert_string_equal(sql("c2c.db", "SELECT path, size FROM mappings WHERE path LIKE '[%%'"),
	                    "[kernel.kallsyms]_text|33554432\n[xfs]|8192");
	CLEANUP(perf_reader_close_at_exit) struct perf_reader *reader = NULL;
	assert_ok(perf_reader_open("raw", &reader));
	const struct perf_binary *kernel = perf_reader_header(reader)->binaries.items;
	assert_true(kernel->kernel);
	assert_memory_equal(kernel->build_id.bytes, "\xca\xfe\xf0\x0d", 4);
}

TEST(a_cgroup_with_those_below_it)
{
	const struct host *host = fake_host(FAKE_ZEN4);
	for (int pid = 100; pid <= 300; pid += 100)
		process_fake(pid, 1, 1);
	fake_file("/sys/fs/cgroup/web/cgroup.procs", "100");
	fake_file("/sys/fs/cgroup/web/workers/cgroup.procs", "300");
	AUTO_FREE char *folder = NULL;
	assert_fails(cgroup_find(host, "db", &folder), "there is no cgroup db");
	assert_ok(cgroup_find(host, "web", &folder));
	session_run(host, (struct record_request){.cgroup = folder});
	for (int cpu = 0; cpu < FAKE_CPUS; cpu++)
		assert_true(event_opened(0, cpu)->place.cgroup);
	assert_string_equal(sql("c2c.db", "SELECT DISTINCT pid FROM mappings"), "100\n300");
}

TEST(the_kernel_says_where_sampled_pages_are)
{
	struct rig rig;
	assert_ok(rig_start(&rig, fake_host(FAKE_SKYLAKE), (struct sampling){0}));
	CLEANUP(side_file_free) struct side_file side = {0};
	struct live_resolver resolver;
	live_resolver_start(&resolver, rig.output.host, &rig.output.header);
	rig.output.header.nodes.count = 0;
	vector_push(&rig.output.header.nodes, {.id = 0});
	assert_null(page_query_new(&resolver, &side));
	vector_push(&rig.output.header.nodes, {.id = 1});
	struct page_query *query = page_query_new(&resolver, &side);
	char *page = mmap(NULL, PAGE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	/* Absent at first, then found, then known. */
	for (size_t round = 0; round < 3; round++, *page = 1) {
		live_resolver_observe(&resolver,
		                      &(struct perf_record){.type = PERF_RECORD_SAMPLE,
		                                            .pid = getpid(),
		                                            .sample.address = (uintptr_t)page + 9});
		page_query_run(query);
		assert_int_equal(side.page_nodes.count, round > 0);
	}
	assert_int_equal(side.page_nodes.items[0].address, (uintptr_t)page);
	assert_int_equal(
		access(text("/sys/devices/system/node/node%d", side.page_nodes.items[0].node),
	               F_OK),
		0);
	live_resolver_finish(&resolver, &side.words);
	rig_finish(&rig);
	page_query_free(query);
	munmap(page, PAGE_BYTES);
}

TEST(a_fork_that_is_drained_after_its_exec_does_not_undo_it)
{
	static const struct perf_record drained[] = {
		{.type = PERF_RECORD_MMAP2,
	         .pid = 200,
	         .tid = 200,
	         .time_ns = 30,
	         .mapping = {.start = 0x1000, .size = 0x1000, .path = "/child"}},
		{.type = PERF_RECORD_COMM,
	         .misc = PERF_RECORD_MISC_COMM_EXEC,
	         .pid = 200,
	         .tid = 200,
	         .time_ns = 20,
	         .comm = "child"},
		{.type = PERF_RECORD_FORK,
	         .pid = 200,
	         .tid = 200,
	         .time_ns = 10,
	         .task = {100, 100}},
	};
	for (size_t first_round = 2; first_round <= 3; first_round++) {
		struct perf_header header = {0};
		CLEANUP(live_tasks_free) struct live_tasks live;
		live_tasks_start(&live, &header);
		for (size_t i = 0; i < ARRAY_COUNT(drained); i++) {
			live_tasks_observe(&live, &drained[i]);
			if (i + 1 >= first_round)
				live_tasks_end_round(&live);
		}
		const struct mapping *mapping = tasks_mapping(
			live.tasks, tasks_thread(live.tasks, 200, 200)->process, 0x1000);
		assert_string_equal(mapping ? mapping->announced.path : "none", "/child");
		assert_true(binaries_options(live.binaries)->offline);
	}
}

SUITE(CASE(a_fork_that_is_drained_after_its_exec_does_not_undo_it),
      CASE(pebs_samples_reach_the_database),
      CASE(spe_packets_reach_the_database_and_a_full_area_is_restarted),
      CASE(spe_is_restarted_when_it_may_have_stopped_without_a_record),
      CASE(each_arm_core_is_decoded_as_what_it_is),
      CASE(an_event_that_ran_part_of_the_time_is_named),
      CASE(samples_that_power_drops_on_purpose_are_no_losses),
      CASE(the_threads_of_a_cpu_share_the_aux_area_of_the_first),
      CASE(attaching_takes_each_thread_and_descendant_once),
      CASE(rings_shrink_to_the_locked_memory_there_is), CASE(the_whole_machine_with_its_kernel),
      CASE(a_cgroup_with_those_below_it), CASE(the_kernel_says_where_sampled_pages_are))
