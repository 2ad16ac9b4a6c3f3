/* Files that are no recording, are damaged, or go past a limit. */
#include <zstd.h>

#include "collect/perfdata/record.h"
#include "tests/support/builder.h"
#include "tests/support/harness.h"
#include "tests/support/pair.h"
#include "tests/support/repack.h"

/* The CPU limit is far above what any of these takes; it turns a hang into a failure. */
static void check_refused(const char *path, const char *cause)
{
	static const char *const commands[] = {"import", "report -i", "dump --samples"};
	for (size_t i = 0; i < ARRAY_COUNT(commands); i++) {
		struct run result =
			run("ulimit -t 30; c2cdb %s '%s' >/dev/null", commands[i], path);
		assert_int_equal(result.status, 1);
		assert_contains(result.err, text("cannot read %s: ", path));
		assert_contains(result.err, cause);
		assert_string_equal(strchr(result.err, '\n'), "\n");
	}
	assert_lacks(run_ok("ls"), "c2c.db");
}

TEST(what_is_given_in_place_of_a_recording_is_named)
{
	pair_write("perf.data");
	run_ok("gzip -k perf.data; tar cf perf.tar perf.data; mkdir -p results/data; cp perf.data "
	       "results;"
	       "echo 'server 100 [003] 1.000004: cpu/mem-loads/P: 10008' >script.txt;"
	       "printf 'version https://git-lfs.github.com/spec/v1\\n' >pointer;"
	       "printf 'c2cdb-side-file 1\\0' >raw.c2cdb; head -c 500 /dev/zero >zeroes;"
	       "printf PERFFILE >ancient; printf '\\3757zXZ\\0' >perf.xz; : >empty");
	check_refused("perf.data.gz", "compressed with gzip; unpack it");
	check_refused("perf.xz", "'xz -dc FILE | c2cdb import -'");
	check_refused("perf.tar", "tar archive");
	check_refused("results", "name the perf.data in it");
	check_refused("script.txt", "perf script");
	check_refused("pointer", "git lfs pull");
	check_refused("raw.c2cdb", "side file");
	check_refused("/bin/sh", "it is a program");
	check_refused("ancient", "first format");
	check_refused("zeroes", "it is not a perf.data");
	check_refused("/dev/zero", "it is not a perf.data");
	check_refused("empty", "it is empty");
	check_refused("missing", "No such file");
	assert_contains(run("c2cdb import && c2cdb dump c2c.db").err, "it is a database");
	assert_contains(run("cat c2c.db | c2cdb import -").err, "standard input: it is a database");
}

/* Replaces word number INDEX of a good file. */
static void check_header_word(size_t index, uint64_t value, const char *cause)
{
	struct sink file = sink_load("good");
	memcpy(file.items + index * sizeof(value), &value, sizeof(value));
	sink_save(&file, "bad");
	vector_free(&file);
	check_refused("bad", cause);
}

TEST(the_sizes_in_a_header_are_not_trusted)
{
	pair_write("good");
	check_header_word(1, 24, "claims to be 24 bytes long");
	check_header_word(2, 0, "describes no event");
	check_header_word(3, UINT64_MAX, "cut short inside its header");
	check_header_word(4, 144 * 1000000, "1000000 events, and the limit is 16384");
	check_header_word(5, UINT64_MAX, "cut short inside its header");
	check_header_word(13 + 17, UINT64_MAX, "cut short inside its header");
	run_ok("truncate -s 1G good");
	assert_contains(
		run("printf '\\0\\0\\0\\20' | dd of=good bs=1 seek=240 conv=notrunc status=none;"
	            "c2cdb import good")
			.err,
		"bytes in one section of its header");
}

static struct sink pipe_start(void)
{
	struct sink pipe = {0};
	sink_u64(&pipe, FILE_MAGIC);
	sink_u64(&pipe, PIPE_HEADER_BYTES);
	size_t start = sink_record_begin(&pipe, RECORD_ATTR, 0);
	sink_attr(&pipe, &(struct perf_event_attr){.sample_type = PERF_SAMPLE_IP});
	sink_record_end(&pipe, start);
	return pipe;
}

static void pipe_finish(struct sink *pipe)
{
	sink_save(pipe, "pipe");
	vector_free(pipe);
}

/* WORDS, and then LIST unless it is NULL. */
static void feature_write(enum feature feature, const uint32_t *words, size_t size,
                          const char *list)
{
	struct sink pipe = pipe_start();
	size_t start = sink_record_begin(&pipe, RECORD_FEATURE, 0);
	sink_u64(&pipe, feature);
	sink_bytes(&pipe, words, size);
	if (list)
		sink_string(&pipe, list);
	sink_record_end(&pipe, start);
	pipe_finish(&pipe);
}

#define FEATURE(feature, list, ...)                                                                \
	feature_write(feature, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}), list)

TEST(a_machine_past_the_limits_is_refused)
{
	FEATURE(FEATURE_CPU_COUNT, NULL, 1000000, 1000000);
	check_refused("pipe", "it claims 1000000 CPUs, and the limit is 16384");
	FEATURE(FEATURE_CPU_TOPOLOGY, "0-999999", 1);
	check_refused("pipe", "1000000 CPUs");
	FEATURE(FEATURE_NUMA_TOPOLOGY, "0-99999999999999999999999", 1, 0, 0, 0, 0, 0);
	check_refused("pipe", "CPUs, and the limit");
	FEATURE(FEATURE_NUMA_TOPOLOGY, NULL, UINT32_MAX);
	check_refused("pipe", "NUMA nodes, and the limit is 1024");
	FEATURE(FEATURE_NUMA_TOPOLOGY, "0", 1, 1024, 0, 0, 0, 0);
	check_refused("pipe", "1024 as the id of a NUMA node");
	FEATURE(FEATURE_PMU_MAPPINGS, NULL, UINT32_MAX);
	check_refused("pipe", "PMUs, and the limit is 4096");
	FEATURE(FEATURE_COMMAND_LINE, NULL, UINT32_MAX);
	check_refused("pipe", "words in its command line");
}

TEST(a_machine_at_the_limits_is_read)
{
	FEATURE(FEATURE_NUMA_TOPOLOGY, "0-16383", 1, 1023, 0, 0, 0, 0);
	run_ok("c2cdb import pipe");
	assert_string_equal(sql("c2c.db", "SELECT node, cpus FROM nodes"), "1023|16384");
}

/* Forty gigabytes of well-formed samples, in under a megabyte. */
TEST(a_decompression_bomb_is_refused)
{
	struct sink samples = {0}, pipe = pipe_start();
	while (samples.count < 16 << 20) {
		size_t start = sink_record_begin(&samples, PERF_RECORD_SAMPLE, 0);
		sink_zeroes(&samples, 65520);
		sink_record_end(&samples, start);
	}
	uint8_t frame[4096];
	size_t size = ZSTD_compress(frame, sizeof(frame), samples.items, samples.count, 3);
	assert_false(ZSTD_isError(size));
	for (int i = 0; i < 2500; i++) {
		size_t start = sink_record_begin(&pipe, RECORD_COMPRESSED2, 0);
		sink_u64(&pipe, size);
		sink_bytes(&pipe, frame, size);
		sink_record_end(&pipe, start);
	}
	vector_free(&samples);
	pipe_finish(&pipe);
	check_refused("pipe", "a decompression bomb");
}

/* A sample, then BYTES, then another sample. */
static void check_damage(const void *bytes, size_t size, const char *warning, const char *samples)
{
	struct builder *builder = builder_new("perf.data", .cpus = 2);
	builder_sample(builder, .address = 0x1000);
	perf_writer_append(builder_writer(builder), bytes, size);
	builder_sample(builder, .address = 0x1000);
	builder_finish(builder);
	struct run import = run("c2cdb import");
	assert_int_equal(import.status, 0);
	assert_contains(import.err, warning);
	assert_contains(sql("c2c.db", "SELECT notes FROM recording"), warning);
	assert_string_equal(sql("c2c.db", "SELECT count(*) FROM samples"), samples);
}

TEST(damage_among_the_records_costs_no_more_than_it_must)
{
	struct {
		struct perf_event_header header;
		uint64_t word;
	} record = {{PERF_RECORD_SAMPLE, 0, 16}, 1000};
	check_damage(&record, 16, "left out 1 record too short", "2");
	record.word = 77;
	check_damage(&record, 16, "left out 1 record from an event that the header does not list",
	             "2");
	record.header.size = 0;
	check_damage(&record, 16, "a record has an impossible size", "1");
	record.header = (struct perf_event_header){RECORD_COMPRESSED, 0, 16};
	check_damage(&record, 16, "damaged near byte", "1");
	FEATURE(FEATURE_HOSTNAME, NULL, 1000, 0);
	assert_contains(run("c2cdb import pipe").err,
	                "warning: the recording's host name section is damaged");
}

SUITE(CASE(what_is_given_in_place_of_a_recording_is_named),
      CASE(the_sizes_in_a_header_are_not_trusted), CASE(a_machine_past_the_limits_is_refused),
      CASE(a_machine_at_the_limits_is_read), CASE(a_decompression_bomb_is_refused),
      CASE(damage_among_the_records_costs_no_more_than_it_must))
