/* Samples that kernels label in ways that would mislead. */
#include "tests/support/builder.h"
#include "tests/support/harness.h"

static const char *imported(struct builder *builder, const char *query)
{
	builder_finish(builder);
	run_ok("c2cdb import");
	return sql("c2c.db", "%s", query);
}

static uint32_t raw_event_add(struct builder *builder, uint64_t config)
{
	return builder_event(builder,
	                     (struct perf_event_attr){.type = PERF_TYPE_RAW,
	                                              .config = config,
	                                              .sample_period = 1000,
	                                              .precise_ip = 2},
	                     "raw");
}

TEST(a_store_events_sample_is_a_store_whatever_its_label)
{
	static const uint64_t configs[] = {0x6d0, 0x2cd, 0x82d0, 0x5d0};
	struct builder *builder = builder_new("perf.data", .source = SOURCE_PEBS);
	uint32_t events[ARRAY_COUNT(configs)];
	for (size_t i = 0; i < ARRAY_COUNT(configs); i++)
		events[i] = raw_event_add(builder, configs[i]);
	for (size_t i = 0; i < ARRAY_COUNT(configs); i++)
		builder_sample(builder, .event = events[i], .address = 0x10000,
		               .data_src = LOAD_L2);
	assert_string_equal(
		imported(builder, "SELECT op, level, data_src FROM samples ORDER BY time_ns"),
		"store|l2|0x400100442\nstore|l2|0x400100442\nstore|l2|0x400100442\n"
		"load|l2|0x400100442");
}

TEST(the_leader_of_the_load_group_gives_no_samples)
{
	struct builder *builder = builder_new("perf.data", .source = SOURCE_PEBS);
	uint32_t leader = raw_event_add(builder, 0x8203);
	builder_sample(builder, .event = leader, .data_src = NO_ACCESS);
	builder_sample(builder, .address = 0x10000);
	assert_string_equal(imported(builder, "SELECT address FROM samples"), "0x10000");
}

TEST(all_ones_is_no_address)
{
	struct builder *builder = builder_new("perf.data", .source = SOURCE_POWER);
	builder_sample(builder, .address = UINT64_MAX, .data_src = LOAD_LOCAL_HITM);
	assert_string_equal(imported(builder, "SELECT address, line_id, level FROM samples"),
	                    "NULL|NULL|local_hitm");
}

TEST(what_perf_reads_at_exit_on_power_is_no_loss)
{
	struct builder *builder = builder_new("perf.data", .source = SOURCE_POWER);
	builder_sample(builder, .address = 0x10000);
	builder_lost(builder, 3);
	perf_writer_record(builder_writer(builder),
	                   &(struct perf_record){.type = PERF_RECORD_LOST_SAMPLES, .lost = 900});
	assert_string_equal(imported(builder, "SELECT lost FROM recording"), "3");
}

TEST(hardware_without_usable_samples_points_to_the_timer)
{
	for (size_t samples = 0; samples <= 200; samples += 200) {
		struct builder *builder = builder_new("perf.data", .source = SOURCE_PEBS);
		for (size_t i = 0; i < samples; i++)
			builder_sample(builder, .tid = DEFAULT_PID + (int32_t)(i % 2),
			               .cpu = i % 2);
		builder_finish(builder);
		const char *report = run_ok("c2cdb report -i perf.data --format json");
		assert_string_equal(json(report, "$.outcome"), "inconclusive");
		assert_contains(json(report, "$.notes"), "--source timer");
	}
}

SUITE(CASE(a_store_events_sample_is_a_store_whatever_its_label),
      CASE(the_leader_of_the_load_group_gives_no_samples), CASE(all_ones_is_no_address),
      CASE(what_perf_reads_at_exit_on_power_is_no_loss),
      CASE(hardware_without_usable_samples_points_to_the_timer))
