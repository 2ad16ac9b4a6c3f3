/* What import stores, and what it leaves alone when it fails. */
#include "tests/support/builder.h"
#include "tests/support/harness.h"
#include "tests/support/pair.h"

TEST(a_sample_comes_back_whole)
{
	struct builder *builder = builder_new("perf.data", .cpus = 4, .nodes = 2,
	                                      .node_ids = {0, 8}, .with = PERF_SAMPLE_CALLCHAIN);
	builder_exec(builder, 100, "server");
	builder_thread(builder, 100, 101, "it's \"x\"");
	builder_sample(builder, .time_ns = 5000000000, .tid = 101, .cpu = 3,
	               .address = 0x7f0000001028, .physical = 0x2028,
	               .data_src = LOAD_REMOTE_HITM | ACCESS_LOCKED, .weight = 321,
	               .period = 5000000000, CALLCHAIN(DEFAULT_IP, 0x402001, 0x403001));
	builder_sample(builder, .data_src = STORE_L1);
	builder_lost(builder, 7);
	builder_finish(builder);
	run_ok("c2cdb import");
	assert_string_equal(
		sql("c2c.db",
	            "SELECT kind, time_ns, pid, tid, comm, cpu, node, period, ip, address, "
	            "physical_address, offset, home_node, op, level, latency, data_src, locked "
	            "FROM samples WHERE line_id = 1"),
		"hardware|5000000000|100|101|it's "
		"\"x\"|3|8|5000000000|0x401000|0x7f0000001028|0x2028|40|0|"
		"load|remote_hitm|321|0x602808042|1");
	assert_string_equal(
		sql("c2c.db",
	            "SELECT address, offset, op, latency FROM samples WHERE line_id IS NULL"),
		"NULL|NULL|store|NULL");
	assert_string_equal(sql("c2c.db",
	                        "SELECT a.ip, b.ip, b.caller_id FROM samples JOIN stacks a USING "
	                        "(stack_id) JOIN stacks b ON b.stack_id = a.caller_id"),
	                    "0x402000|0x403000|NULL");
	assert_string_equal(sql("c2c.db", "SELECT source, samples, lost FROM recording"),
	                    "pebs|2|7");
}

TEST(samples_that_outgrow_memory_all_come_back)
{
	struct builder *builder = builder_new("perf.data", .cpus = 4);
	uint64_t seed = 1, weights = 0;
	for (uint32_t i = 0; i < 400000; i++) {
		uint64_t address =
			i % 3 ? 0x100000 + random_next(&seed) % (i % 2 ? 0x400000 : 128) : 0;
		builder_sample(builder, .address = address, .weight = (uint32_t)(address % 999) + 1,
		               .period = address + 1);
		weights += address % 999 + 1;
	}
	builder_finish(builder);
	run_ok("c2cdb import");
	assert_string_equal(sql("c2c.db", "PRAGMA integrity_check"), "ok");
	assert_string_equal(sql("c2c.db",
	                        "SELECT count(*), sum(latency), sum(coalesce(address, '0x0') = "
	                        "printf('0x%%x', period - 1)) FROM samples"),
	                    text("400000|%ju|400000", (uintmax_t)weights));
}

TEST(very_hot_lines_of_one_page_keep_each_sample_whole_and_in_order)
{
	struct builder *builder = builder_new("perf.data");
	for (uint32_t i = 0; i < 450000; i++) {
		uint64_t address = 0x100000 + i % 3 * 128 + i % 8 * 8;
		/* Every thousandth comes too late for the reader to put it in its place. */
		uint64_t time_ns = 5000000000 + 10 * (uint64_t)i - (i % 1000 ? 0 : 9005);
		builder_sample(builder, .time_ns = time_ns, .address = address, .period = time_ns,
		               .physical = i % 5 ? i % 5 * 0x7000 + address % 4096 : 0);
		if (i % 100 == 0)
			builder_round(builder);
	}
	builder_finish(builder);
	run_ok("c2cdb import");
	assert_string_equal(sql("c2c.db",
	                        "SELECT count(*), count(physical_address), count(DISTINCT "
	                        "physical_address), sum(period = time_ns), sum(time_ns < earlier) "
	                        "FROM (SELECT *, lag(time_ns) OVER (PARTITION BY line_id ORDER BY "
	                        "sample_id) AS earlier FROM samples)"),
	                    "450000|360000|96|450000|0");
}

TEST(the_database_is_private_and_the_last_one_is_kept)
{
	pair_write("it's a caf\xc3\xa9.data");
	file_write("file:x y?.db", "earlier", 7);
	run_ok("c2cdb import -o 'file:x y?.db' it*.data");
	assert_string_equal(run_ok("stat -c %%a file*.db; cat file*.old; ls | wc -l"),
	                    "600\nearlier3\n");
	assert_string_equal(run_ok("c2cdb query -i file*.db --format csv 'SELECT samples FROM "
	                           "recording' | tr -d '\\r'"),
	                    "samples\n400\n");
}

static void check_refused(const char *command, const char *cause)
{
	const char *before = run_ok("cksum *");
	struct run result = run("%s", command);
	assert_int_equal(result.status, 1);
	assert_contains(result.err, cause);
	assert_string_equal(strchr(result.err, '\n'), "\n");
	assert_string_equal(run_ok("cksum *"), before);
}

TEST(a_failure_names_its_cause_and_changes_nothing)
{
	pair_write("perf.data");
	run_ok("c2cdb import; : >empty; seq 500 >foreign; head -c 60 perf.data >cut");
	check_refused("c2cdb import missing", "No such file");
	check_refused("c2cdb import empty", "empty");
	check_refused("c2cdb import foreign", "foreign");
	check_refused("c2cdb import cut", "header");
	check_refused("c2cdb import c2c.db", "cannot read c2c.db: it is a database");
	run_ok("printf 'SQLite format 3\\0' >magic");
	check_refused("c2cdb import magic", "cannot read magic: it is a database");
	check_refused("c2cdb import -o perf.data", "would replace the recording");
	check_refused("c2cdb import -o /dev/null", "not a regular file");
	check_refused("c2cdb import -o nowhere/x.db", "nowhere/x.db: No such file");
	check_refused("c2cdb query 'SELECT * FROM'", "bad SQL");
}

TEST(a_full_disk_at_any_point_changes_nothing)
{
	pair_write("perf.data");
	run_ok("c2cdb import");
	long blocks = strtol(run_ok("stat -c %%s c2c.db"), NULL, 10) / 512;
	for (long limit = 8; limit < blocks; limit += 96)
		check_refused(text("(ulimit -f %ld; c2cdb import)", limit), "cannot write c2c.db");
}

TEST(an_interrupted_import_changes_nothing)
{
	pair_write("perf.data");
	const char *before = run_ok("c2cdb import; mkfifo ../pipe; cksum *");
	/* A pipe-format header, and then silence. */
	const char *importing = "exec 3<>../pipe; printf 'PERFILE2\\20\\0\\0\\0\\0\\0\\0\\0' >&3; "
				"c2cdb import - <../pipe & "
				"for i in $(seq 500); do [ -e c2c.db.partial-?????? ] && break; "
				"sleep 0.01; done; sleep 0.2";
	assert_int_equal(run("%s; kill -TERM $!; wait $!", importing).status, 128 + 15);
	assert_string_equal(run_ok("cksum *"), before);
	assert_int_equal(run("ulimit -c 0; %s; kill -ABRT $!; wait $!", importing).status, 128 + 6);
	assert_string_equal(run_ok("cksum *"), before);
	assert_int_equal(run("%s; kill -KILL $!; wait $!", importing).status, 128 + 9);
	assert_string_equal(run_ok("cksum c2c.db perf.data"), before);
}

TEST(a_cut_or_unfinished_file_gives_its_whole_samples)
{
	struct builder *builder = builder_new("killed.data", .cpus = 2);
	for (int i = 0; i < 50; i++)
		builder_sample(builder, .address = 0x1000);
	builder_abandon(builder);
	assert_contains(run("c2cdb import killed.data").err, "warning");
	assert_string_equal(sql("c2c.db", "SELECT count(*) FROM samples"), "50");
	assert_contains(run("truncate -s -5 killed.data; c2cdb import killed.data").err, "warning");
	assert_string_equal(sql("c2c.db", "SELECT count(*) FROM samples"), "49");
	assert_string_not_equal(sql("c2c.db", "SELECT notes FROM recording"), "NULL");
}

TEST(a_recording_without_data_mappings_says_so)
{
	struct builder *builder =
		builder_new("perf.data", .source = SOURCE_TIMER, .no_data_mappings = true);
	builder_sample(builder, .cpu = 1);
	builder_finish(builder);
	assert_contains(run("c2cdb import").err, "treated as private");
	assert_string_equal(sql("c2c.db", "SELECT kind, period, level, latency FROM samples"),
	                    "tick|1000000|NULL|NULL");
}

TEST(drops_that_perf_reports_twice_count_once)
{
	struct builder *builder = builder_new("perf.data", .cpus = 2);
	builder_lost(builder, 10);
	builder_record(builder, (struct perf_record){.type = PERF_RECORD_LOST_SAMPLES, .lost = 3});
	perf_writer_record(builder_writer(builder),
	                   &(struct perf_record){.type = PERF_RECORD_LOST_SAMPLES, .lost = 12});
	builder_finish(builder);
	run_ok("c2cdb import");
	assert_string_equal(sql("c2c.db", "SELECT lost FROM recording"), "15");
}

TEST(ticks_beside_memory_samples_do_not_dilute_their_cost)
{
	struct builder *builder = builder_new("perf.data");
	struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
	                               .config = PERF_COUNT_SW_CPU_CLOCK,
	                               .sample_period = 1000000};
	uint32_t clock = builder_event(builder, attr, "cpu-clock");
	for (int32_t i = 0; i < 200; i++) {
		struct sample_spec access = {.tid = DEFAULT_PID + i % 2,
		                             .cpu = i % 2,
		                             .address = 0x10000 + 8 * (uint64_t)(i % 2),
		                             .data_src = STORE_L1};
		builder_add_sample(builder, &access);
		access.data_src = LOAD_LOCAL_HITM;
		access.weight = 200;
		builder_add_sample(builder, &access);
		builder_sample(builder, .event = clock, .data_src = NO_ACCESS);
	}
	builder_finish(builder);
	assert_string_equal(
		json(run_ok("c2cdb report --format json"), "$.findings[0].cost_percent"), "100");
}

TEST(a_thread_that_execs_joins_once_with_each_sample)
{
	struct builder *builder = builder_new("perf.data");
	for (int i = 0; i < 2; i++) {
		builder_exec(builder, DEFAULT_PID, i ? "after" : "before");
		builder_sample(builder, .address = 0x10000);
	}
	builder_finish(builder);
	run_ok("c2cdb import");
	assert_string_equal(
		sql("c2c.db",
	            "SELECT t.comm FROM samples JOIN threads t USING (thread_id) ORDER BY time_ns"),
		"before\nafter");
}

TEST(a_hit_of_the_users_watchpoint_has_the_time_since_the_last_one)
{
	struct builder *builder = builder_new("perf.data");
	struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT, .bp_addr = 0x1000};
	uint32_t event = builder_event(builder, attr, "mem:0x1000:w");
	static const uint64_t times_us[] = {0, 5, 1025};
	for (size_t i = 0; i < ARRAY_COUNT(times_us); i++)
		builder_sample(builder, .time_ns = 5000000000 + 1000 * times_us[i], .event = event,
		               .address = 0x1000, .period = 1);
	builder_finish(builder);
	run_ok("c2cdb import");
	assert_string_equal(sql("c2c.db", "SELECT period FROM samples ORDER BY time_ns"),
	                    "1\n1\n1000000");
}

SUITE(CASE(a_hit_of_the_users_watchpoint_has_the_time_since_the_last_one),
      CASE(ticks_beside_memory_samples_do_not_dilute_their_cost),
      CASE(a_thread_that_execs_joins_once_with_each_sample), CASE(a_sample_comes_back_whole),
      CASE(samples_that_outgrow_memory_all_come_back),
      CASE(very_hot_lines_of_one_page_keep_each_sample_whole_and_in_order),
      CASE(the_database_is_private_and_the_last_one_is_kept),
      CASE(a_failure_names_its_cause_and_changes_nothing),
      CASE(a_full_disk_at_any_point_changes_nothing), CASE(an_interrupted_import_changes_nothing),
      CASE(a_cut_or_unfinished_file_gives_its_whole_samples),
      CASE(a_recording_without_data_mappings_says_so),
      CASE(drops_that_perf_reports_twice_count_once))
