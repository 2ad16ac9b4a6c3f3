/* The level of a data_src, above all where perf c2c counts it twice or not at all. */
#include "collect/pmu/data_src.h"
#include "tests/support/builder.h"
#include "tests/support/harness.h"

static const struct vector {
	enum source source;
	uint64_t data_src;
	const char *expected; /* op, level, remote, cross_complex */
} vectors[] = {
	/* Skylake servers: a remote HITM and a remote forward, which are not DRAM as well. */
	{SOURCE_PEBS, 0x3600800042, "load|remote_hitm|1|0"},
	{SOURCE_PEBS, 0x7600000042, "load|remote_cache|1|0"},
	{SOURCE_PEBS, 0x3a00200042, "load|remote_dram|1|0"},
	/* Before Skylake: remote DRAM, with the level number of L3. */
	{SOURCE_PEBS, 0x2600202042, "load|remote_dram|1|0"},
	/* Only the level number says where: L2's miss buffer, PMEM, L3, L0, L4, memory-side, CXL.
         */
	{SOURCE_PEBS, 0xa00100042, "load|lfb|0|0"},
	{SOURCE_PEBS, 0x1c00200042, "load|cxl_pmem|0|0"},
	{SOURCE_PEBS, 0x600800022, "load|local_hitm|0|0"},
	{SOURCE_PEBS, 0xe00100042, "load|l1|0|0"},
	{SOURCE_PEBS, 0x800200042, "load|l3|0|0"},
	{SOURCE_PEBS, 0xc00100042, "load|l3|0|0"},
	{SOURCE_PEBS, 0x1200100042, "load|cxl_pmem|0|0"},
	/* Lion Cove's L3 miss with HITM; an L2 HITM; Panther Cove's remote HITM, which sets L3 too.
         */
	{SOURCE_PEBS, 0x600800882, "load|local_hitm|0|0"},
	{SOURCE_PEBS, 0x400800442, "load|local_hitm|0|0"},
	{SOURCE_PEBS, 0x2600808842, "load|remote_hitm|1|0"},
	/* Stores beyond L1. */
	{SOURCE_PEBS, 0x400100444, "store|l2|0|0"},
	{SOURCE_PEBS, 0x600800844, "store|local_hitm|0|0"},
	{SOURCE_PEBS, STORE_L1, "store|l1|0|0"},
	{SOURCE_PEBS, STORE_L1_MISS, "store|unknown|0|0"},
	{SOURCE_PEBS, 0x600800842, "load|local_hitm|0|0"},
	{SOURCE_PEBS, 0x4600000842, "load|peer|0|0"},
	{SOURCE_PEBS, LOAD_LFB, "load|lfb|0|0"},
	{SOURCE_PEBS, LOAD_LOCAL_DRAM, "load|local_dram|0|0"},
	{SOURCE_PEBS, LOAD_IO, "load|io|0|0"},
	{SOURCE_PEBS, LOAD_UNKNOWN, "load|unknown|0|0"},
	{SOURCE_IBS, LOAD_L1 | PERF_MEM_OP_STORE, "rmw|l1|0|0"},
	{SOURCE_PEBS, NO_ACCESS, "NULL|NULL|NULL|NULL"},
	/* Zen 1 and 2's local HITM; Zen 4's transfers within a node, and from another one. */
	{SOURCE_IBS, 0x81600808842, "load|local_hitm|0|0"},
	{SOURCE_IBS, 0x83600088042, "load|peer|0|1"},
	{SOURCE_IBS, 0x83600808042, "load|local_hitm|0|1"},
	{SOURCE_IBS, 0x103600810042, "load|remote_hitm|1|0"},
	/* The same two HITMs from Linux 6.1, which sets neither remote nor hops. */
	{SOURCE_IBS, 0x1e00808042, "load|local_hitm|0|1"},
	{SOURCE_IBS, 0x1e00810042, "load|remote_hitm|1|0"},
	/* POWER10: its own L2, another core's L2 clean and modified, another chip. */
	{SOURCE_POWER, 0x400200442, "load|l2|0|0"},
	{SOURCE_POWER, 0x82400200442, "load|peer|0|0"},
	{SOURCE_POWER, 0x82400800442, "load|local_hitm|0|0"},
	{SOURCE_POWER, 0x183600808042, "load|remote_hitm|1|0"},
	/* What perf makes of Arm's other core and other chip. */
	{SOURCE_PEBS, 0x8400000442, "load|peer|0|0"},
	{SOURCE_PEBS, 0xbe00000022, "load|peer|1|0"},
};

static void check_vectors_of(enum source source)
{
	struct builder *builder = builder_new("perf.data", .source = source);
	for (size_t i = 0; i < ARRAY_COUNT(vectors); i++)
		if (vectors[i].source == source)
			builder_sample(builder, .address = 0x1000, .data_src = vectors[i].data_src);
	builder_finish(builder);
	run_ok("c2cdb import");
	for (size_t i = 0; i < ARRAY_COUNT(vectors); i++) {
		const char *hex = text("0x%jx", (uintmax_t)vectors[i].data_src);
		if (vectors[i].source == source)
			assert_string_equal(
				sql("c2c.db",
			            "SELECT data_src, op, level, remote, cross_complex FROM "
			            "samples WHERE data_src = '%s'",
			            hex),
				text("%s|%s", hex, vectors[i].expected));
	}
}

TEST(each_vector_has_its_one_level)
{
	check_vectors_of(SOURCE_PEBS);
	check_vectors_of(SOURCE_IBS);
	check_vectors_of(SOURCE_POWER);
}

TEST(the_summary_counts_each_sample_once)
{
	static const uint64_t values[] = {0x3600800042, 0x7600000042, 0x2600202042, 0x81600808842,
	                                  0x600800882,  0x400800442,  0x400100444,  0x600800844};
	struct builder *builder = builder_new("perf.data", .nodes = 2);
	for (size_t i = 0; i < ARRAY_COUNT(values); i++)
		builder_sample(builder, .address = 0x1000, .data_src = values[i]);
	builder_finish(builder);
	const char *report = run_ok("c2cdb report --format json");
	static const char *const counts[][2] = {
		{"samples", "8"},     {"loads", "6"}, {"stores", "2"},     {"local_hitm", "3"},
		{"remote_hitm", "1"}, {"peer", "0"},  {"local_dram", "0"}, {"remote_dram", "1"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(counts); i++)
		assert_string_equal(json(report, text("$.summary.%s", counts[i][0])), counts[i][1]);
}

TEST(any_load_or_store_has_a_level_that_agrees_with_its_flags)
{
	uint64_t seed = 1;
	for (int i = 0; i < 200000; i++) {
		uint64_t sparse = random_next(&seed), data_src = sparse & random_next(&seed);
		struct memory_sample sample = {0};
		data_src_classify(data_src, (enum source)(i % SOURCE_COUNT), &sample);
		bool load = sample.flags & FLAG_SAMPLED_LOAD,
		     store = sample.flags & FLAG_SAMPLED_STORE;
		bool access = data_src & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE);
		assert_int_equal(load + store, access);
		assert_in_range(sample.level, access, access ? LEVEL_UNKNOWN : LEVEL_NONE);
		assert_int_equal(sample.level == LEVEL_LOCAL_HITM ||
		                         sample.level == LEVEL_REMOTE_HITM,
		                 access && data_src & PERF_MEM_S(SNOOP, HITM));
		if (sample.level == LEVEL_REMOTE_HITM || sample.level == LEVEL_REMOTE_CACHE ||
		    sample.level == LEVEL_REMOTE_DRAM)
			assert_true(sample.flags & FLAG_REMOTE);
		if (sample.level == LEVEL_LOCAL_HITM || sample.level == LEVEL_LOCAL_DRAM)
			assert_false(sample.flags & FLAG_REMOTE);
	}
}

static void check_words(uint64_t data_src, const char *expected)
{
	AUTO_FREE char *words = data_src_describe(data_src);
	assert_string_equal(words, expected);
}

TEST(every_field_has_words)
{
	check_words(0, "nothing known");
	check_words(NO_ACCESS, "nothing known");
	check_words(0x83629808042, "op=load lvl=hit,remote-cache-1 lvl_num=any-cache remote=yes "
	                           "hops=core snoop=HITM tlb=hit,L1");
	check_words(STORE_L1_MISS | ACCESS_LOCKED | PERF_MEM_S(SNOOPX, FWD) |
	                    PERF_MEM_S(BLK, DATA) | UINT64_C(9) << 46,
	            "op=store lvl=miss,L1 lvl_num=L1 snoopx=forward lock=locked blocked=data "
	            "region=memory-1");
}

SUITE(CASE(each_vector_has_its_one_level), CASE(the_summary_counts_each_sample_once),
      CASE(any_load_or_store_has_a_level_that_agrees_with_its_flags), CASE(every_field_has_words))
