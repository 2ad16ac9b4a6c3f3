/* AMD IBS registers, through dump and SQL. */
#include "tests/support/builder.h"
#include "tests/support/harness.h"

#define WIDTH(exponent) ((uint64_t)((exponent) + 1) << 22)
#define LATENCY(cycles) ((uint64_t)(cycles) << 32)
#define RIP_INVALID (UINT64_C(1) << 38)

enum {
	LOAD = 1 << 0,
	STORE = 1 << 1,
	L1_TLB_MISS = 1 << 2,
	L2_TLB_MISS = 1 << 3,
	L1_MISS = 1 << 7,
	MISALIGNED = 1 << 8,
	WRITE_COMBINING = 1 << 13,
	UNCACHED = 1 << 14,
	LOCKED = 1 << 15,
	PENDING = 1 << 16,
	L2_MISS = 1 << 20,
	PREFETCH = 1 << 21,
	FAR_LOAD = LOAD | L1_MISS | L2_MISS,
	/* Of DATA2. */
	OTHER_NODE = 1 << 4,
	OWNED = 1 << 5,
	SOURCE_8 = 1 << 6,
};

/* As a kernel from before 6.1 records it: registers, and nothing made of them. */
static struct builder *raw_only(const char *cpu_id)
{
	return builder_new("perf.data", .source = SOURCE_IBS, .cpu_id = cpu_id,
	                   .with = PERF_SAMPLE_RAW,
	                   .without = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
	                              PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_WEIGHT_STRUCT);
}

static const char *imported(struct builder *builder, const char *columns)
{
	builder_finish(builder);
	run_ok("c2cdb import");
	return sql("c2c.db", "SELECT %s FROM samples ORDER BY time_ns", columns);
}

TEST(the_registers_alone_give_the_whole_sample)
{
	struct builder *builder = raw_only(CPU_ID_ZEN4);
	builder_sample(builder, .cpu = 2, .ip = 0x401040, .address = 0x7f0000001028,
	               .physical = 0x5028,
	               .ibs = {.rip = 0x401007,
	                       .data = 300 << 16 | 12,
	                       .data2 = 2,
	                       .data3 = FAR_LOAD | LOCKED | WIDTH(3) | LATENCY(254)});
	assert_string_equal(imported(builder, "ip, address, physical_address, op, level, latency, "
	                                      "size, locked, cross_complex"),
	                    "0x401007|0x7f0000001028|0x5028|load|local_hitm|254|8|1|1");
	assert_string_equal(run_ok("c2cdb dump --samples"),
	                    "1.000000000 SAMPLE pid=100 tid=100 cpu=2 event=0 mode=user "
	                    "period=1000 ip=0x401007 "
	                    "address=0x7f0000001028 physical=0x5028 op=load level=local_hitm "
	                    "size=8 latency=254 "
	                    "flags=locked,cross-complex,l1-miss,l2-miss\n"
	                    "    data_src 0x8362a808042: op=load lvl=hit,remote-cache-1 "
	                    "lvl_num=any-cache remote=yes "
	                    "hops=core snoop=HITM lock=locked tlb=hit,L1\n"
	                    "    ibs: op=load width=8 l1-miss l2-miss locked source=near-cache "
	                    "miss-latency=254 "
	                    "tag-to-retire=300 completion-to-retire=12\n");
}

static void check_level(const char *cpu_id, uint64_t data3, uint64_t data2, const char *level)
{
	struct builder *builder = raw_only(cpu_id);
	builder_sample(builder, .address = 0x1000, .ibs = {.data2 = data2, .data3 = data3});
	builder_finish(builder);
	assert_contains(run_ok("c2cdb dump --samples | head -1 | tr '\\n' ' '"),
	                text(" level=%s ", level));
}

TEST(each_generation_has_its_own_sources)
{
	check_level(CPU_ID_ZEN4, LOAD, 0, "l1");
	check_level(CPU_ID_ZEN4, LOAD | L1_MISS, 0, "l2");
	check_level(CPU_ID_ZEN4, FAR_LOAD | PENDING, 0, "lfb");
	check_level(CPU_ID_ZEN4, FAR_LOAD, 0, "unknown");
	check_level(CPU_ID_ZEN4, FAR_LOAD, 1, "local_hitm");
	check_level(CPU_ID_ZEN4, FAR_LOAD, 1 | OWNED, "l3");
	check_level(CPU_ID_ZEN4, FAR_LOAD, 2 | OWNED, "peer");
	check_level(CPU_ID_ZEN4, FAR_LOAD, 3, "local_dram");
	check_level(CPU_ID_ZEN4, FAR_LOAD, 3 | OTHER_NODE, "remote_dram");
	check_level(CPU_ID_ZEN4, FAR_LOAD, 5 | OTHER_NODE, "remote_hitm");
	check_level(CPU_ID_ZEN4, FAR_LOAD, 5 | OTHER_NODE | OWNED, "remote_cache");
	check_level(CPU_ID_ZEN4, FAR_LOAD, 6, "cxl_pmem");
	check_level(CPU_ID_ZEN4, FAR_LOAD, SOURCE_8, "cxl_pmem");
	check_level(CPU_ID_ZEN4, FAR_LOAD | UNCACHED, 7, "io");
	check_level(CPU_ID_ZEN4, STORE | L1_MISS | L2_MISS, 1, "unknown");
	check_level(CPU_ID_ZEN2, FAR_LOAD, 2, "local_hitm");
	check_level(CPU_ID_ZEN2, FAR_LOAD, 2 | OWNED, "l3");
	check_level(CPU_ID_ZEN2, FAR_LOAD, 4, "remote_cache");
	check_level(CPU_ID_ZEN2, FAR_LOAD, 3 | SOURCE_8, "local_dram");
	check_level(CPU_ID_ZEN3, FAR_LOAD, 2, "l3");
	/* Milan's erratum 1293. */
	check_level("AuthenticAMD,25,1,1", FAR_LOAD | PENDING, 3, "lfb");
	check_level(CPU_ID_ZEN3, FAR_LOAD | PENDING, 3, "local_dram");
}

TEST(each_flag_can_be_filtered_in_sql)
{
	static const struct {
		uint64_t bits;
		const char *column;
	} flags[] = {
		{L1_TLB_MISS, "tlb_miss AND NOT tlb_walk"},
		{L1_TLB_MISS | L2_TLB_MISS, "tlb_walk"},
		{MISALIGNED, "misaligned"},
		{WRITE_COMBINING, "write_combining"},
		{UNCACHED, "uncached"},
		{LOCKED, "locked"},
		{PREFETCH, "prefetch"},
		{PENDING, "pending_miss"},
		{L1_MISS, "l1_miss AND NOT l2_miss"},
		{L1_MISS | L2_MISS, "l2_miss AND NOT uncached"},
	};
	struct builder *builder = raw_only(CPU_ID_ZEN4);
	for (uint32_t i = 0; i < ARRAY_COUNT(flags); i++)
		builder_sample(builder, .address = 0x1000 + i, .ibs.data3 = LOAD | flags[i].bits);
	imported(builder, "1");
	for (uint32_t i = 0; i < ARRAY_COUNT(flags); i++)
		assert_string_equal(
			sql("c2c.db", "SELECT offset FROM samples WHERE %s", flags[i].column),
			text("%u", i));
}

TEST(only_what_is_valid_is_taken)
{
	struct builder *builder = raw_only(CPU_ID_ZEN4);
	builder_sample(builder, .address = 0x1000,
	               .ibs = {.rip = 1, .data = RIP_INVALID, .data3 = LOAD});
	builder_sample(builder, .address = 0x1000,
	               .ibs.data3 = STORE | L1_MISS | LATENCY(9) | WIDTH(5));
	builder_sample(builder, .address = 0x1000, .ibs.data3 = LOAD | STORE | LATENCY(9));
	builder_sample(builder, .ibs.data3 = LOAD);
	builder_sample(builder, .address = 0x1000, .ibs.data3 = L1_MISS | WIDTH(3));
	assert_string_equal(imported(builder, "ip, op, address, latency, size"),
	                    "0x401000|load|0x1000|NULL|NULL\n0x401000|store|0x1000|NULL|32\n"
	                    "0x401000|rmw|0x1000|NULL|NULL\n0x401000|load|NULL|NULL|NULL\n"
	                    "0x401000|NULL|NULL|NULL|NULL");
}

TEST(an_op_that_touches_no_memory_is_counted_and_no_error)
{
	struct builder *builder = raw_only(CPU_ID_ZEN4);
	for (int i = 0; i < 10; i++)
		builder_sample(builder, .address = i < 3 ? 0x1000 : 0,
		               .ibs.data3 = i < 3 ? LOAD : 0);
	builder_finish(builder);
	struct run report = run("c2cdb report --format json");
	assert_string_equal(report.err, "");
	assert_string_equal(json(report.out, "$.summary.samples"), "10");
	assert_string_equal(json(report.out, "$.summary.loads"), "3");
	assert_string_equal(run_ok("c2cdb dump | grep -c 'ibs: op=no-memory'"), "7\n");
}

static void check_evidence(const char *cpu_id, uint64_t origin, const char *evidence)
{
	struct builder *builder = raw_only(cpu_id);
	builder_mmap(builder, .start = 0x10000);
	for (uint32_t i = 0; i < 800; i++)
		builder_sample(
			builder, .time_ns = 2000000000 + i * 100000, .tid = 100 + i % 2,
			.cpu = i % 2, .address = 0x10000 + i % 2 * 8,
			.ibs = {.data2 = origin,
		                .data3 = WIDTH(3) | (i / 2 % 2 ? STORE : FAR_LOAD | LATENCY(90))});
	builder_finish(builder);
	const char *report = run_ok("c2cdb report --format json");
	assert_string_equal(json(report, "$.source"), "ibs");
	assert_string_equal(json(report, "$.findings[0].verdict"), "false");
	assert_string_equal(json(report, "$.lines[0].evidence"), evidence);
}

TEST(contention_is_inferred_where_the_cpu_reports_no_transfer)
{
	check_evidence(CPU_ID_ZEN4, 1, "hitm");
	check_evidence(CPU_ID_ZEN3, 2, "overlap");
}

SUITE(CASE(the_registers_alone_give_the_whole_sample), CASE(each_generation_has_its_own_sources),
      CASE(each_flag_can_be_filtered_in_sql), CASE(only_what_is_valid_is_taken),
      CASE(an_op_that_touches_no_memory_is_counted_and_no_error),
      CASE(contention_is_inferred_where_the_cpu_reports_no_transfer))
