/* Seeded properties of the perf.data writer and reader. */
#include "tests/support/builder.h"
#include "tests/support/harness.h"
#include "tests/support/repack.h"

#define AUTO_READER CLEANUP(perf_reader_close_at_exit)

enum {
	RECORD_COUNT = 60,
};

static uint64_t seed;

static uint64_t below(uint64_t limit)
{
	return random_next(&seed) % limit;
}

/* Every combination of fields that the kernel accepts, given those that tell events apart. */
static struct perf_event_attr attr_invent(bool alone)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = WRITTEN_ATTR_BYTES,
		.config = random_next(&seed),
		.config1 = random_next(&seed),
		.sample_period = 1 + below(100000),
		.sample_type = below(PERF_SAMPLE_WEIGHT_STRUCT << 1) | PERF_SAMPLE_TIME |
	                       (alone ? 0 : PERF_SAMPLE_IDENTIFIER),
		.read_format = below(PERF_FORMAT_LOST << 1),
		.branch_sample_type = below(2) * PERF_SAMPLE_BRANCH_HW_INDEX,
		.sample_regs_user = random_next(&seed),
		.sample_regs_intr = random_next(&seed),
		.sample_max_stack = (uint16_t)below(1000),
		.precise_ip = below(4) & 3,
		.mmap_data = below(2) & 1,
		.sample_id_all = 1,
	};
	if (attr.sample_type & PERF_SAMPLE_WEIGHT)
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_WEIGHT_STRUCT;
	return attr;
}

static uint64_t value_if(uint64_t field)
{
	return field ? random_next(&seed) : 0;
}

static struct perf_sample sample_invent(const struct perf_event_attr *attr,
                                        const struct perf_registers *noise)
{
	uint64_t fields = attr->sample_type;
	return (struct perf_sample){
		.ip = value_if(fields & PERF_SAMPLE_IP),
		.address = value_if(fields & PERF_SAMPLE_ADDR),
		.period = fields & PERF_SAMPLE_PERIOD ? random_next(&seed) : attr->sample_period,
		.data_src = value_if(fields & PERF_SAMPLE_DATA_SRC),
		.physical_address = value_if(fields & PERF_SAMPLE_PHYS_ADDR),
		.weight = (uint32_t)value_if(fields & PERF_SAMPLE_WEIGHT_TYPE),
		.weight2 = (uint16_t)value_if(fields & PERF_SAMPLE_WEIGHT_STRUCT),
		.weight3 = (uint16_t)value_if(fields & PERF_SAMPLE_WEIGHT_STRUCT),
		.callchain = noise->values + below(32),
		.callchain_count = value_if(fields & PERF_SAMPLE_CALLCHAIN) % 32,
		.raw = (const uint8_t *)noise->values + below(100),
		.raw_size = fields & PERF_SAMPLE_RAW ? 4 + 8 * below(20) : 0,
		.stack = (const uint8_t *)noise->values + below(100),
		.stack_size = value_if(fields & PERF_SAMPLE_STACK_USER) % 300,
		.user_registers = value_if(fields & PERF_SAMPLE_REGS_USER) % 4 ? noise : NULL,
	};
}

static const char *name_invent(void)
{
	static const char names[] = "/a path/with \"any\" \xff\n length";
	return names + below(sizeof(names));
}

static struct perf_mapping mapping_invent(bool detailed, bool by_build_id)
{
	bool by_inode = detailed && !by_build_id;
	struct perf_mapping mapping = {
		.start = random_next(&seed),
		.size = random_next(&seed),
		.file_offset = random_next(&seed),
		.major = (uint32_t)value_if(by_inode),
		.minor = (uint32_t)value_if(by_inode),
		.inode = value_if(by_inode),
		.generation = value_if(by_inode),
		.protection = (uint32_t)value_if(detailed),
		.flags = (uint32_t)value_if(detailed),
		.path = name_invent(),
	};
	for (uint64_t left = by_build_id ? 1 + below(BUILD_ID_BYTES) : 0; left; left--)
		mapping.build_id.bytes[mapping.build_id.size++] = (uint8_t)below(256);
	return mapping;
}

static struct perf_record record_invent(const struct perf_event_attr *attr,
                                        const struct perf_registers *noise)
{
	static const uint32_t types[] = {PERF_RECORD_MMAP, PERF_RECORD_MMAP2, PERF_RECORD_COMM,
	                                 PERF_RECORD_FORK, PERF_RECORD_EXIT,  PERF_RECORD_LOST};
	uint32_t type = below(2) ? PERF_RECORD_SAMPLE : types[below(ARRAY_COUNT(types))];
	bool has_task = attr->sample_type & PERF_SAMPLE_TID ||
	                (type != PERF_RECORD_SAMPLE && type != PERF_RECORD_LOST);
	struct perf_record record = {
		.type = type,
		.misc = (uint16_t)random_next(&seed),
		.pid = has_task ? (int32_t)below(INT32_MAX) : -1,
		.tid = has_task ? (int32_t)below(INT32_MAX) : -1,
		.cpu = attr->sample_type & PERF_SAMPLE_CPU ? (int32_t)below(CPU_LIMIT) : -1,
	};
	bool detailed = type == PERF_RECORD_MMAP2;
	if (type == PERF_RECORD_SAMPLE)
		record.sample = sample_invent(attr, noise);
	else if (type == PERF_RECORD_MMAP || detailed)
		record.mapping = mapping_invent(
			detailed, detailed && record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID);
	else if (type == PERF_RECORD_COMM)
		record.comm = name_invent();
	else
		record.lost = random_next(&seed); /* or a parent's two ids */
	return record;
}

#define assert_same(field) assert_int_equal(read->field, written->field)

static void check_sample(const struct perf_sample *read, const struct perf_sample *written,
                         uint64_t mask)
{
	assert_memory_equal(read, written, offsetof(struct perf_sample, callchain));
	assert_same(callchain_count);
	assert_same(raw_size);
	assert_same(stack_size);
	assert_memory_equal(read->callchain, written->callchain, 8 * written->callchain_count);
	assert_memory_equal(read->raw, written->raw, written->raw_size);
	assert_memory_equal(read->stack, written->stack, written->stack_size);
	assert_int_equal(!read->user_registers, !written->user_registers);
	for (; read->user_registers && written->user_registers && mask; mask &= mask - 1)
		assert_same(user_registers->values[__builtin_ctzll(mask)]);
}

static void check_record(const struct perf_record *read, const struct perf_record *written,
                         const struct perf_event_attr *attr)
{
	assert_same(type);
	assert_same(misc);
	assert_same(event_index);
	assert_same(time_ns);
	assert_same(pid);
	assert_same(tid);
	assert_same(cpu);
	if (written->type == PERF_RECORD_SAMPLE) {
		check_sample(&read->sample, &written->sample, attr->sample_regs_user);
	} else if (written->type == PERF_RECORD_MMAP || written->type == PERF_RECORD_MMAP2) {
		assert_memory_equal(&read->mapping, &written->mapping,
		                    offsetof(struct perf_mapping, build_id) +
		                            sizeof(struct build_id));
		assert_string_equal(read->mapping.path, written->mapping.path);
	} else if (written->type == PERF_RECORD_COMM) {
		assert_string_equal(read->comm, written->comm);
	} else {
		assert_same(lost);
	}
}

struct invention {
	struct perf_event_attr attrs[3];
	uint32_t event_count;
	struct perf_registers noise;
	struct perf_record records[RECORD_COUNT];
};

static void recording_invent(struct invention *made, bool swapped)
{
	CLEANUP(perf_writer_close_at_exit) struct perf_writer *writer = NULL;
	assert_ok(perf_writer_open("file", &writer));
	if (swapped)
		perf_writer_swap_bytes(writer);
	made->noise.abi = PERF_SAMPLE_REGS_ABI_64;
	for (size_t i = 0; i < ARRAY_COUNT(made->noise.values); i++)
		made->noise.values[i] = random_next(&seed);
	made->event_count = 1 + (uint32_t)below(ARRAY_COUNT(made->attrs));
	for (uint32_t i = 0; i < made->event_count; i++) {
		made->attrs[i] = attr_invent(made->event_count == 1);
		perf_writer_add_event(writer, &made->attrs[i], NULL);
		perf_writer_add_id(writer, i, random_next(&seed));
	}
	perf_writer_start(writer, &(struct perf_header){0});
	for (uint64_t i = 0; i < RECORD_COUNT; i++) {
		uint32_t event = (uint32_t)below(made->event_count);
		made->records[i] = record_invent(&made->attrs[event], &made->noise);
		made->records[i].event_index = event;
		made->records[i].time_ns = (i + 1) << 40 | below(1000);
	}
	/* 7 has no factor in common with the count, so this is each record once, out of order. */
	for (size_t i = 0; i < RECORD_COUNT; i++)
		perf_writer_record(writer, &made->records[i * 7 % RECORD_COUNT]);
	assert_ok(perf_writer_finish(writer, &(struct perf_header){0}));
}

static const struct perf_record *record_next(struct perf_reader *reader)
{
	const struct perf_record *record = NULL;
	assert_ok(perf_reader_next(reader, &record));
	return record;
}

static void check_recording(const char *path, const struct invention *made)
{
	AUTO_READER struct perf_reader *reader = NULL;
	assert_ok(perf_reader_open(path, &reader));
	const struct perf_header *header = perf_reader_header(reader);
	assert_int_equal(header->events.count, made->event_count);
	for (size_t i = 0; i < header->events.count; i++)
		assert_memory_equal(&header->events.items[i]->attr, &made->attrs[i],
		                    sizeof(made->attrs[i]));
	size_t count = 0;
	for (const struct perf_record *read; count < RECORD_COUNT && (read = record_next(reader));
	     count++)
		check_record(read, &made->records[count], &made->attrs[read->event_index]);
	assert_int_equal(count, RECORD_COUNT);
	assert_null(record_next(reader));
	assert_int_equal(perf_reader_warnings(reader)->count, 0);
}

TEST(what_is_written_is_read_back_in_time_order_from_every_form)
{
	static const enum user_record compressions[] = {0, RECORD_COMPRESSED, RECORD_COMPRESSED2};
	for (uint64_t round = 0; round < 300; round++) {
		struct invention made = {0};
		bool swapped = round % 2;
		seed = round;
		recording_invent(&made, swapped);
		check_recording("file", &made);
		if (swapped)
			continue;
		repack_as_pipe("file", "pipe", compressions[round / 2 % 3]);
		check_recording("pipe", &made);
		repack_as_directory("file", "directory", 3);
		check_recording("directory", &made);
	}
}

/* The samples' addresses count up from 1. Returns how many there are; -1 if the file is refused. */
static int64_t samples_count(const char *path, bool *warned)
{
	AUTO_READER struct perf_reader *reader = NULL;
	struct error *error = perf_reader_open(path, &reader);
	if (error) {
		assert_fails(error,
		             strstr(error->message, "empty") ? "it is empty" : "inside its header");
		return -1;
	}
	int64_t count = 0;
	for (const struct perf_record *record; (record = record_next(reader));)
		if (record->type == PERF_RECORD_SAMPLE)
			assert_int_equal(record->sample.address, ++count);
	*warned = perf_reader_warnings(reader)->count;
	return count;
}

/* As a recorder drains rings: while it reads one, the next goes on filling. */
static void rings_write(uint64_t samples, uint64_t samples_per_round, bool marks_rounds)
{
	enum {
		CPUS = 8
	};
	struct builder *builder = builder_new("file", .cpus = CPUS);
	uint64_t next[CPUS] = {1, 2, 3, 4, 5, 6, 7, 8};
	for (uint64_t now = 0, start = 0; start < samples;) {
		start = now;
		for (int32_t cpu = 0; cpu < CPUS; cpu++) {
			now += below(2 * samples_per_round / CPUS);
			for (; next[cpu] <= MINIMUM(now, samples); next[cpu] += CPUS)
				builder_sample(builder, .time_ns = next[cpu], .address = next[cpu],
				               .cpu = cpu);
		}
		if (marks_rounds)
			builder_round(builder);
	}
	builder_finish(builder);
}

static void check_in_order(int64_t samples)
{
	bool warned = false;
	repack_as_pipe("file", "zstd", RECORD_COMPRESSED2);
	assert_int_equal(samples_count("file", &warned), samples);
	assert_false(warned);
	assert_int_equal(samples_count("zstd", &warned), samples);
	assert_false(warned);
}

TEST(rings_are_merged_with_and_without_rounds)
{
	seed = 1;
	rings_write(20000, 100, true);
	check_in_order(20000);
	/* More than waits in memory. */
	rings_write(300000, 5000, false);
	check_in_order(300000);
}

/* As perf record --overwrite leaves a ring. */
static void backwards_write(uint64_t samples)
{
	struct builder *builder = builder_new("file", .cpus = 1);
	for (uint64_t number = samples; number; number--)
		builder_sample(builder, .time_ns = number, .address = number);
	builder_finish(builder);
}

TEST(a_file_written_backwards_is_sorted_or_else_kept_whole_with_a_warning)
{
	backwards_write(5000);
	check_in_order(5000);
	backwards_write(280000);
	const char *messages = run("c2cdb import file").err;
	assert_contains(messages, "too disordered");
	assert_contains(messages, "280000 samples");
}

enum {
	CUT_SAMPLES = 24
};

/* Returns at how many lengths a sample is lost. */
static int check_every_cut(const char *path, bool always_warns)
{
	struct sink whole = sink_load(path);
	int64_t before = CUT_SAMPLES;
	int losses = 0;
	bool warned = false;
	assert_int_equal(samples_count(path, &warned), CUT_SAMPLES);
	for (size_t length = whole.count; length--;) {
		assert_int_equal(truncate(path, (off_t)length), 0);
		int64_t count = samples_count(path, &warned);
		assert_true(count <= before);
		bool lost = count >= 0 && count < before;
		losses += lost;
		assert_true(warned || count < 0 || !(lost || always_warns));
		before = count;
	}
	assert_int_equal(before, -1);
	vector_free(&whole);
	return losses;
}

static void short_recording_write(struct machine_spec machine)
{
	struct builder *builder = builder_open("file", &machine);
	for (uint64_t address = 1; address <= CUT_SAMPLES; address++) {
		builder_sample(builder, .address = address, CALLCHAIN(DEFAULT_IP, address));
		if (address % 6 == 0)
			builder_round(builder);
	}
	builder_finish(builder);
}

TEST(a_file_cut_at_any_byte_gives_every_whole_sample_or_the_cause)
{
	short_recording_write((struct machine_spec){.with = PERF_SAMPLE_CALLCHAIN});
	repack_as_pipe("file", "pipe", 0);
	repack_as_pipe("file", "zstd", RECORD_COMPRESSED);
	repack_as_pipe("file", "zstd2", RECORD_COMPRESSED2);
	assert_int_equal(check_every_cut("file", true), CUT_SAMPLES);
	assert_int_equal(check_every_cut("pipe", false), CUT_SAMPLES);
	assert_int_equal(check_every_cut("zstd", false), CUT_SAMPLES / 6);
	assert_int_equal(check_every_cut("zstd2", false), CUT_SAMPLES / 6);
	short_recording_write((struct machine_spec){.source = SOURCE_POWER, .swapped = true});
	assert_int_equal(check_every_cut("file", true), CUT_SAMPLES);
	short_recording_write((struct machine_spec){.source = SOURCE_SPE});
	assert_int_equal(check_every_cut("file", true), CUT_SAMPLES);
}

SUITE(CASE(what_is_written_is_read_back_in_time_order_from_every_form),
      CASE(rings_are_merged_with_and_without_rounds),
      CASE(a_file_written_backwards_is_sorted_or_else_kept_whole_with_a_warning),
      CASE(a_file_cut_at_any_byte_gives_every_whole_sample_or_the_cause))
