/* Arm SPE packets, through dump and SQL. */
#include "tests/support/builder_parts.h"
#include "tests/support/harness.h"
#include "tests/support/repack.h"

/* Packets, byte by byte. */
#define PC "\xb0\x00\x10\x40\x00\x00\x00\x00\x80"
#define DATA_ADDRESS "\xb2\x28\x10\x00\x00\x00\x7f\x00\x00"
#define LOAD "\x49\x00"
#define SOURCE(byte) "\x43" byte
#define END "\x01"
#define TIMESTAMP(byte) "\x71\x00" byte "\x00\x00\x00\x00\x00\x00"

#define packets_add(builder, cpu, literal) packets_write(builder, cpu, literal, sizeof(literal) - 1)

static void packets_write(struct builder *builder, int32_t cpu, const char *bytes, size_t size)
{
	perf_writer_aux(
		builder_writer(builder),
		&(struct aux_chunk){.bytes = bytes, .size = size, .tid = DEFAULT_PID, .cpu = cpu});
}

static struct builder *arm(const char *cpu_id)
{
	return builder_new("perf.data", .source = SOURCE_SPE, .cpu_id = cpu_id);
}

static const char *imported(struct builder *builder, const char *columns)
{
	builder_finish(builder);
	run_ok("c2cdb import");
	return sql("c2c.db", "SELECT %s FROM samples ORDER BY time_ns, cpu", columns);
}

TEST(packets_become_a_sample)
{
	struct builder *builder = arm(CPU_ID_NEOVERSE_N1);
	builder_at(builder, 1);
	builder_thread(builder, 100, 101, "worker");
	packets_add(builder, 3,
	            "\x00\x00" PC "\x65\x65\x00\x00\x00"   /* thread 101 */
	            "\x49\x06"                             /* an atomic load */
	            "\x52\x3e\x08"                         /* L1 refill, TLB walk, misaligned */
	            "\x99\x05\x00"                         /* issue latency */
	            "\x98\x2c\x01"                         /* total latency */
	            "\x21\x98\x07\x00"                     /* counter 8 */
	            "\xb2\x28\x10\x00\x00\x00\x7f\x00\x5a" /* a tagged address */
	            "\xb3\x28\x50\x00\x00\x00\x00\x00\x80"
	            "\x53\x09\x00" TIMESTAMP("\x10"));
	assert_string_equal(
		imported(builder, "time_ns, pid, tid, comm, cpu, ip, address, physical_address, "
	                          "op, level, latency, period, locked, tlb_walk, misaligned"),
		"4096|100|101|worker|3|0x401000|0x7f0000001028|0x5028|load|peer|300|4096|1|1|1");
	assert_string_equal(
		run_ok("c2cdb dump --samples"),
		"0.000004096 SAMPLE pid=100 tid=101 cpu=3 event=0 mode=user period=4096 "
		"ip=0x401000 "
		"address=0x7f0000001028 physical=0x5028 op=load level=peer latency=300 "
		"flags=locked,l1-miss,l2-miss,tlb-miss,tlb-walk,misaligned\n"
		"    data_src 0x8492000442: op=load lvl=hit,L2 lvl_num=L2 snoopx=peer lock=locked "
		"tlb=miss,walker\n");
}

TEST(kernel_addresses_get_their_top_byte_back)
{
	struct builder *builder = arm(CPU_ID_NEOVERSE_N1);
	packets_add(builder, 0,
	            "\xb0\x00\x10\x00\x08\x00\x80\xff\xc0"
	            "\x49\x01"
	            "\xb2\x40\x00\x00\x00\x00\x00\xff\x00" END);
	assert_string_equal(imported(builder, "ip, address, op"),
	                    "0xffff800008001000|0xffff000000000040|store");
	assert_contains(run_ok("c2cdb dump"), "mode=kernel");
}

static const char *levels_of_sources(const char *cpu_id, const char *sources, size_t count)
{
	struct builder *builder = arm(cpu_id);
	for (size_t i = 0; i < count; i++) {
		static const char start[] = PC LOAD DATA_ADDRESS "\x52\x0e\x01";
		char packets[] = SOURCE("?") TIMESTAMP("?");
		packets[1] = sources[i];
		packets[4] = (char)(i + 1);
		char whole[sizeof(start) - 1 + sizeof(packets) - 1];
		memcpy(mempcpy(whole, start, sizeof(start) - 1), packets, sizeof(packets) - 1);
		perf_writer_aux(builder_writer(builder),
		                &(struct aux_chunk){.bytes = whole, .size = sizeof(whole)});
	}
	return imported(builder, "level || iif(remote, ' remote', '')");
}

TEST(each_core_has_its_own_source_numbers)
{
	assert_string_equal(levels_of_sources(CPU_ID_NEOVERSE_N1, "\x0\x8\x9\xa\xb\xc\xd\xe", 8),
	                    "l1\nl2\npeer\npeer\nl3\npeer\npeer remote\nlocal_dram");
	assert_string_equal(levels_of_sources(CPU_ID_AMPERE_ONE, "\x8\x9\x0\x3\x5\x7", 6),
	                    "l1\nl2\npeer\nl3\npeer remote\nlocal_dram");
	assert_string_equal(levels_of_sources("0x00000000480fd060", "\x12\x0\x1\x7\x9", 5),
	                    "l1\npeer\nlocal_hitm\nremote_hitm remote\nremote_dram remote");
	assert_string_equal(levels_of_sources("0x00000000410fd851", "\x9", 1), "peer");
	/* An unlisted core has only the events, which here say that the last level had it. */
	assert_string_equal(levels_of_sources(CPU_ID_UNLISTED_ARM, "\x0\x9", 2), "l3\nl3");
}

TEST(a_missing_source_is_not_source_zero)
{
	struct builder *builder = arm(CPU_ID_AMPERE_ONE);
	packets_add(builder, 0, PC LOAD DATA_ADDRESS "\x42\x06" END);
	packets_add(builder, 1,
	            PC LOAD DATA_ADDRESS "\x62\x0e\x00\xa0\x00" END); /* snooped, modified */
	packets_add(builder, 2, PC "\x4a\x01" END);                   /* a branch */
	assert_string_equal(imported(builder, "op, level"), "load|l1\nload|local_hitm\nNULL|NULL");
}

TEST(a_newer_perf_names_the_core_of_each_cpu)
{
	const uint64_t mark = 0x1010101010101010;
	const uint64_t words[] = {AUXTRACE_KIND_SPE,
	                          2,
	                          4,
	                          SPE_PMU_TYPE,
	                          2,
	                          mark,
	                          0,
	                          3,
	                          0x410fd490,
	                          SPE_PMU_TYPE,
	                          1024,
	                          mark,
	                          1,
	                          3,
	                          0xc00fac40,
	                          SPE_PMU_TYPE,
	                          1024};
	/* A PEBS builder writes no description of the old form. */
	struct builder *builder = builder_new("perf.data", .cpu_id = CPU_ID_UNLISTED_ARM);
	builder_event(builder, (struct perf_event_attr){.type = SPE_PMU_TYPE}, "arm_spe_0//");
	struct perf_event_header header = {RECORD_AUXTRACE_INFO, 0, sizeof(header) + sizeof(words)};
	perf_writer_append(builder_writer(builder), &header, sizeof(header));
	perf_writer_append(builder_writer(builder), words, sizeof(words));
	for (int32_t cpu = 0; cpu < 2; cpu++)
		packets_add(builder, cpu, PC LOAD DATA_ADDRESS SOURCE("\x08") END);
	assert_string_equal(imported(builder, "cpu, level"), "0|l2\n1|l1");
}

TEST(ticks_become_time_and_switches_name_the_thread)
{
	struct builder *builder = arm(CPU_ID_NEOVERSE_N1);
	perf_writer_time_conversion(
		builder_writer(builder),
		&(struct time_conversion){
			.shift = 4, .multiplier = 40, .zero = 1000000000, .has_zero = true});
	packets_add(builder, 1, PC LOAD TIMESTAMP("\x01") PC LOAD TIMESTAMP("\x02"));
	builder_round(builder);
	builder_round(builder);
	packets_add(builder, 2, PC LOAD TIMESTAMP("\x03"));
	builder_switch(builder, 100, 101, 1, false);
	builder_switch(builder, 200, 202, 1, false);
	assert_string_equal(imported(builder, "time_ns, pid, tid"),
	                    "1000000640|100|101\n1000001280|200|202\n1000001920|100|100");
}

#define CONTEXT(low, high) "\x65" low high "\x00\x00"

TEST(switches_name_the_thread_where_contexts_are_of_another_pid_namespace)
{
	struct builder *builder = arm(CPU_ID_NEOVERSE_N1);
	builder_at(builder, 1);
	builder_switch(builder, 100, 101, 1, false);
	packets_add(builder, 1, PC CONTEXT("\xb5", "\xc3") LOAD TIMESTAMP("\x10"));
	/* This global id happens to be one of the namespace's too. */
	packets_add(builder, 1, PC CONTEXT("\x64", "\x00") LOAD TIMESTAMP("\x20"));
	assert_string_equal(imported(builder, "pid, tid"), "100|101\n100|101");
}

TEST(contexts_outlast_a_lost_switch_once_they_have_agreed_with_one)
{
	struct builder *builder = arm(CPU_ID_NEOVERSE_N1);
	builder_at(builder, 1);
	builder_thread(builder, 100, 102, NULL);
	builder_switch(builder, 100, 101, 1, false);
	packets_add(builder, 1, PC CONTEXT("\x65", "\x00") LOAD TIMESTAMP("\x10"));
	packets_add(builder, 1, PC CONTEXT("\x66", "\x00") LOAD TIMESTAMP("\x20"));
	assert_string_equal(imported(builder, "pid, tid"), "100|101\n100|102");
}

TEST(damage_and_overflow_are_reported_and_the_rest_is_kept)
{
	struct builder *builder = arm(CPU_ID_NEOVERSE_N1);
	packets_add(builder, 0, PC LOAD END PC "\x02" PC LOAD END PC LOAD END);
	builder_record(builder,
	               (struct perf_record){PERF_RECORD_AUX, .aux_flags = PERF_AUX_FLAG_TRUNCATED});
	assert_string_equal(imported(builder, "count(*)"), "2");
	assert_contains(sql("c2c.db", "SELECT notes FROM recording"), "unknown packets");
	assert_contains(sql("c2c.db", "SELECT notes FROM recording"), "overflowed 1 time,");
}

/* Its AUX records are larger than any buffer on the way. */
static void check_evidence(const char *cpu_id, uint64_t load, const char *evidence)
{
	struct builder *builder = arm(cpu_id);
	builder_thread(builder, 100, 101, NULL);
	builder_mmap(builder, .start = 0x10000);
	for (uint32_t i = 0; i < 16000; i++)
		builder_sample(builder, .time_ns = 2000000000 + i * 5000, .tid = 100 + i % 2,
		               .cpu = i % 2, .address = 0x10000 + i % 2 * 8, .weight = 90,
		               .data_src = i / 2 % 2 ? STORE_L1_MISS : load);
	builder_finish(builder);
	repack_as_pipe("perf.data", "pipe", 0);
	const char *report = run_ok("cat pipe | c2cdb report --format json -i -");
	assert_string_equal(json(report, "$.source"), "spe");
	assert_string_equal(json(report, "$.summary.samples"), "16000");
	assert_string_equal(json(report, "$.findings[0].verdict"), "false");
	assert_string_equal(json(report, "$.lines[0].evidence"), evidence);
}

TEST(contention_is_inferred_on_an_unlisted_core)
{
	check_evidence(CPU_ID_NEOVERSE_N1, LOAD_PEER, "peer");
	check_evidence(CPU_ID_AMPERE_ONE, LOAD_PEER, "peer");
	check_evidence(CPU_ID_UNLISTED_ARM, LOAD_PEER, "overlap");
}

TEST(contention_is_inferred_where_the_interconnect_names_no_peer)
{
	check_evidence(CPU_ID_NEOVERSE_N1, LOAD_L3, "overlap");
	check_evidence(CPU_ID_NEOVERSE_N1, LOAD_UNKNOWN, "overlap");
}

SUITE(CASE(packets_become_a_sample), CASE(kernel_addresses_get_their_top_byte_back),
      CASE(each_core_has_its_own_source_numbers), CASE(a_missing_source_is_not_source_zero),
      CASE(a_newer_perf_names_the_core_of_each_cpu),
      CASE(ticks_become_time_and_switches_name_the_thread),
      CASE(switches_name_the_thread_where_contexts_are_of_another_pid_namespace),
      CASE(contexts_outlast_a_lost_switch_once_they_have_agreed_with_one),
      CASE(contention_is_inferred_where_the_interconnect_names_no_peer),
      CASE(damage_and_overflow_are_reported_and_the_rest_is_kept),
      CASE(contention_is_inferred_on_an_unlisted_core))
