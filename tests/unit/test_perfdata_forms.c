/* The forms in which recordings come. */
#include "tests/support/builder.h"
#include "tests/support/harness.h"
#include "tests/support/repack.h"

#define SAMPLES                                                                                    \
	"SELECT time_ns, tid, comm, cpu, node, home_node, address, op, level, latency, "           \
	"line_id FROM samples ORDER BY time_ns"

static void recording_write(const char *path, struct machine_spec machine)
{
	machine.nodes = 2;
	struct builder *builder = builder_open(path, &machine);
	builder_exec(builder, 100, "server");
	builder_thread(builder, 100, 101, "worker");
	builder_mmap(builder, .start = 0x10000);
	for (uint32_t i = 0; i < 400; i++) {
		builder_sample(builder, .tid = 100 + i % 2, .cpu = i % 2 * 3,
		               .address = 0x10000 + i % 2 * 8,
		               .physical = NODE_MEMORY_BYTES + i % 2 * 8, .weight = 100 + i,
		               .data_src = i / 2 % 2 ? STORE_L1 : LOAD_REMOTE_HITM);
		if (i % 100 == 0)
			builder_round(builder);
	}
	builder_finish(builder);
}

static void check_imports_as(const char *command, const char *expected)
{
	struct run import = run("%s", command);
	assert_string_equal(import.err, "c2cdb: wrote c2c.db: 400 samples, 0 lost\n");
	assert_string_equal(sql("c2c.db", SAMPLES), expected);
	assert_string_equal(sql("c2c.db", "SELECT verdict FROM cachelines"), "false");
}

TEST(every_form_gives_the_same_samples)
{
	recording_write("perf.data", (struct machine_spec){0});
	recording_write("swapped", (struct machine_spec){.swapped = true});
	repack_as_pipe("perf.data", "pipe", 0);
	repack_as_pipe("perf.data", "zstd", RECORD_COMPRESSED);
	repack_as_pipe("perf.data", "zstd2", RECORD_COMPRESSED2);
	repack_as_directory("perf.data", "threads", 12);
	run_ok("c2cdb import; cp perf.data perf.data.old; gzip -k perf.data; mkfifo fifo");
	const char *expected = sql("c2c.db", SAMPLES);
	assert_contains(expected, "1000004000|100|server|0|0|1|0x10000|load|remote_hitm|100|1\n"
	                          "1000005000|101|worker|3|1|1|0x10008|load|remote_hitm|101|1\n");
	static const char *const commands[] = {
		"c2cdb import swapped",
		"c2cdb import pipe",
		"c2cdb import zstd",
		"c2cdb import zstd2",
		"c2cdb import threads",
		"c2cdb import threads/",
		"c2cdb import perf.data.old",
		"c2cdb import - <perf.data",
		"c2cdb import - <pipe",
		"cat pipe | c2cdb import -",
		"dd if=zstd bs=7 status=none | c2cdb import -",
		"cat swapped | c2cdb import /dev/stdin",
		"gzip -dc perf.data.gz | c2cdb import -",
		"cat perf.data >fifo & c2cdb import fifo",
	};
	for (size_t i = 0; i < ARRAY_COUNT(commands); i++)
		check_imports_as(commands[i], expected);
}

static void words_append(struct builder *builder, uint32_t type, const uint64_t *words, size_t size)
{
	struct perf_event_header header = {type, 0, (uint16_t)(sizeof(header) + size)};
	perf_writer_append(builder_writer(builder), &header, sizeof(header));
	perf_writer_append(builder_writer(builder), words, size);
}

#define record_append(builder, type, ...)                                                          \
	words_append(builder, type, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

/* It is the memory topology's, and starts with the word 1. */
static void last_section_rename(unsigned feature)
{
	struct sink file = sink_load("perf.data");
	uint64_t *features = (uint64_t *)file.items + 9;
	*features ^= UINT64_C(1) << FEATURE_MEMORY_TOPOLOGY | UINT64_C(1) << feature;
	sink_save(&file, "perf.data");
	vector_free(&file);
}

TEST(a_part_of_a_directory_finds_the_rest_or_says_what_is_missing)
{
	struct builder *builder = builder_new("perf.data", .cpus = 2);
	for (int i = 0; i < 30; i++)
		builder_sample(builder, .address = 0x1000);
	builder_finish(builder);
	last_section_rename(FEATURE_DIRECTORY);
	repack_as_directory("perf.data", "threads", 3);
	assert_string_equal(run("c2cdb import threads/data").err,
	                    "c2cdb: wrote c2c.db: 30 samples, 0 lost\n");
	assert_contains(run("cp threads/data alone; c2cdb import alone").err, "name the directory");
	const char *messages = run("rm threads/data.1; c2cdb import threads").err;
	assert_contains(messages, "some of the files from data.0 to data.2 are missing");
	assert_contains(messages, "20 samples");
}

TEST(unknown_records_and_features_are_passed_over)
{
	struct builder *builder = builder_new("perf.data", .cpus = 2);
	builder_sample(builder, .address = 0x1000);
	builder_record(builder, (struct perf_record){.type = 57, .pid = 100, .tid = 100});
	record_append(builder, 200, 1, 2, 3);
	record_append(builder, RECORD_FEATURE, 33, 62);
	record_append(builder, RECORD_FEATURE, 200, 62);
	/* Tracing data, and AUX data that is not SPE's, lie outside their records. */
	words_append(builder, RECORD_TRACING_DATA, &(uint64_t){htole64(12)}, 4);
	perf_writer_append(builder_writer(builder), (uint8_t[12]){0}, 12);
	perf_writer_aux(builder_writer(builder),
	                &(struct aux_chunk){.bytes = (uint8_t[64]){0}, .size = 64});
	builder_sample(builder, .address = 0x2000);
	builder_finish(builder);
	last_section_rename(63);
	assert_string_equal(run("c2cdb import").err, "c2cdb: wrote c2c.db: 2 samples, 0 lost\n");
	assert_contains(run_ok("c2cdb dump"), " TYPE_57 pid=100 tid=100 cpu=0 bytes=40\n");
}

TEST(a_file_with_no_cpu_field_or_no_topology_still_gives_a_verdict)
{
	recording_write("perf.data", (struct machine_spec){.without = PERF_SAMPLE_CPU});
	assert_contains(run("c2cdb import").err, "--sample-cpu");
	assert_string_equal(sql("c2c.db", "SELECT DISTINCT cpu, node, home_node FROM samples"),
	                    "NULL|NULL|1");
	assert_string_equal(json(run_ok("c2cdb report --format json"), "$.findings[0].verdict"),
	                    "false");
	recording_write("perf.data", (struct machine_spec){.no_topology = true});
	run_ok("c2cdb import; c2cdb report --section all");
	assert_string_equal(
		sql("c2c.db", "SELECT max(cpu), max(node), max(home_node) FROM samples"),
		"3|NULL|NULL");
	assert_string_equal(json(run_ok("c2cdb report --format json"), "$.findings[0].verdict"),
	                    "false");
}

TEST(a_build_id_in_a_mapping_is_kept)
{
	struct builder *builder = builder_new("perf.data", .cpus = 2);
	builder_mmap(builder, .start = DEFAULT_IP, .path = "/no/such", .executable = true,
	             .build_id = {16, {0xab, [15] = 0xcd}});
	builder_sample(builder, .address = 0x1000);
	builder_finish(builder);
	run_ok("c2cdb import");
	assert_string_equal(sql("c2c.db", "SELECT path, protection, inode, build_id FROM mappings"),
	                    "/no/such|r-x|0|ab0000000000000000000000000000cd");
}

/* Alder Lake: a group for the big cores' loads, and another PMU for the small cores. */
TEST(grouped_and_hybrid_events_are_all_memory_samples)
{
	struct builder *builder = builder_new("perf.data", .cpu_id = "GenuineIntel,6,151,2");
	vector_push(&builder_header(builder)->pmus, {10, string_copy("cpu_atom")});
	uint32_t leader = builder_event(
		builder,
		(struct perf_event_attr){PERF_TYPE_RAW, .config = 0x8203,
	                                 .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
	                                                PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
	                                                PERF_SAMPLE_CPU | PERF_SAMPLE_READ,
	                                 .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID},
		"cpu_core/mem-loads-aux/");
	uint32_t loads = builder_event(builder, (struct perf_event_attr){10, .config = 0x5d0},
	                               "cpu_atom/mem-loads/");
	uint32_t stores = builder_event(builder, (struct perf_event_attr){10, .config = 0x6d0},
	                                "cpu_atom/mem-stores/");
	builder_sample(builder, .event = leader);
	builder_sample(builder, .cpu = 1, .address = 0x1000, .data_src = LOAD_L2);
	builder_sample(builder, .cpu = 2, .event = loads, .address = 0x1008,
	               .data_src = LOAD_LOCAL_HITM);
	builder_sample(builder, .cpu = 3, .event = stores, .address = 0x1010, .data_src = STORE_L1);
	builder_finish(builder);
	run_ok("c2cdb import");
	assert_string_equal(sql("c2c.db", "SELECT cpu, op, level FROM samples ORDER BY time_ns"),
	                    "1|load|l2\n2|load|local_hitm\n3|store|l1");
	assert_string_equal(sql("c2c.db", "SELECT source, instr(events, 'aux') FROM recording"),
	                    "pebs|0");
}

static void sink_words(struct sink *sink, const uint64_t *words, size_t size)
{
	for (size_t i = 0; i < size / sizeof(*words); i++)
		sink_u64(sink, words[i]);
}

#define WORDS(sink, ...)                                                                           \
	sink_words(sink, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))
#define PAIR(first, second) ((uint64_t)(first) << 32 | (second))
#define RECORD(type, misc, size) PAIR(type, (uint32_t)(misc) << 16 | (size))

/* Word by word, since our writer would share a mistake with our reader. */
TEST(a_file_from_a_32_bit_big_endian_machine)
{
	struct sink file = {.swapped = __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__};
	const uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
	                        PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_WEIGHT |
	                        PERF_SAMPLE_DATA_SRC;
	/* Bitfields fill a word from the top: freq, precise_ip = 2, mmap_data and sample_id_all. */
	const uint64_t flags = UINT64_C(1) << 53 | UINT64_C(2) << 47 | UINT64_C(3) << 45;
	WORDS(&file, FILE_MAGIC, 104, 80, 104, 80, 184, 3 * 64 + 72, 0, 0);
	WORDS(&file, PAIR(1 << FEATURE_HOSTNAME | 1 << FEATURE_ARCHITECTURE, 0), 0, 0, 0);
	WORDS(&file, PAIR(PERF_TYPE_RAW, 64), 0x35340401e0, 4000, fields, 0, flags, 0, 0, 0, 0);
	WORDS(&file, RECORD(PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, 72), PAIR(UINT32_MAX, 0),
	      0xc0000000, 0x1000000, 0);
	sink_bytes(&file, "[kmod]\0", 8);
	WORDS(&file, 0, 0, 0);
	WORDS(&file, RECORD(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 64), 0x10000400, PAIR(7, 8),
	      5000, 0xbffff0c8, PAIR(1, 0), 77, 0x82400800442);
	for (uint32_t pid = 7; pid <= 9; pid += 2)
		WORDS(&file, RECORD(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 64), 0xc0001000,
		      PAIR(pid, pid), 6000 + pid, 0xc0800010, PAIR(pid, 0), 9, LOAD_L1);
	WORDS(&file, 480, 8, 488, 8, PAIR(4, 'b' << 24), PAIR(4, 0x70706300));
	sink_save(&file, "perf.data");
	vector_free(&file);

	assert_contains(
		run_ok("c2cdb dump"),
		"# host: b\n# architecture: ppc\n"
		"# event 0: source=power type=4 config=0x35340401e0 config1=0x0 frequency=4000 "
		"precise=2 "
		"sample_type=0xc08f\n"
		"0.000000000 MMAP cpu=0 0xc0000000-0xc1000000 offset=0x0 path=[kmod]\n"
		"0.000005000 SAMPLE pid=7 tid=8 cpu=1 event=0 mode=user period=1 ip=0x10000400 "
		"address=0xbffff0c8 op=load level=local_hitm latency=77 ");
	run_ok("c2cdb import");
	assert_string_equal(
		sql("c2c.db",
	            "SELECT pid, tid, cpu, s.address, offset, level, latency, kernel, c.samples "
	            "FROM samples s JOIN cachelines c USING (line_id) ORDER BY time_ns"),
		"7|8|1|0xbffff0c8|72|local_hitm|77|0|1\n"
		"7|7|7|0xc0800010|16|l1|9|1|2\n9|9|9|0xc0800010|16|l1|9|1|2");
}

TEST(perf_reads_the_same_from_our_files_of_either_byte_order)
{
	need_program("perf");
	recording_write("native", (struct machine_spec){0});
	recording_write("swapped", (struct machine_spec){.swapped = true});
	const char *script = "perf script -F comm,tid,cpu,time,addr,data_src,weight --ns -i";
	const char *native = run_ok("%s native", script);
	assert_string_equal(run_ok("%s native | grep -c 'worker.* 101 .003.* 10008 '", script),
	                    "200\n");
	assert_string_equal(run_ok("%s swapped", script), native);
}

static void check_public_recording(const char *path)
{
	struct run dump = run("c2cdb dump '%s' >direct", path);
	assert_int_equal(dump.status, 0);
	assert_string_equal(dump.err, "");
	run_ok("cat '%s' | c2cdb dump - | cmp - direct", path);
	run_ok("grep '^[0-9.]* SAMPLE' direct | cut -d' ' -f1 | LC_ALL=C sort -cn");
}

TEST(public_recordings_are_read_in_order_and_without_complaint)
{
	AUTO_FREE char *list = string_copy(run_ok("ls '%s'/*/*.data", need_recordings()));
	for (char *rest = list, *path; (path = strsep(&rest, "\n")) && *path;)
		check_public_recording(path);
}

SUITE(CASE(every_form_gives_the_same_samples),
      CASE(a_part_of_a_directory_finds_the_rest_or_says_what_is_missing),
      CASE(unknown_records_and_features_are_passed_over),
      CASE(a_file_with_no_cpu_field_or_no_topology_still_gives_a_verdict),
      CASE(a_build_id_in_a_mapping_is_kept), CASE(grouped_and_hybrid_events_are_all_memory_samples),
      CASE(a_file_from_a_32_bit_big_endian_machine),
      CASE(perf_reads_the_same_from_our_files_of_either_byte_order),
      CASE(public_recordings_are_read_in_order_and_without_complaint))
