/* JIT code and Java objects that were kept beside a crafted recording. */
#include <sys/mman.h>

#include "collect/keep/keeper.h"
#include "tests/support/builder.h"
#include "tests/support/harness.h"

enum {
	CODE = 0x7000000,
	HEAP = 0x9000000,
	REGISTER_SI = 4,
	INCREMENT_BYTES = 5,
};

#define AT_MS(ms) (2 * SECOND_NS + (ms)*MILLISECOND_NS)

/* Two loops of "lock inc qword [rsi+OFFSET]", 16 bytes apart. */
#define LOOP(offset) 0xf0, 0x48, 0xff, 0x46, offset, 0xeb, 0xf9
#define LOOPS(first, second)                                                                       \
	{                                                                                          \
		LOOP(first), [7 ... 15] = 0x90, LOOP(second)                                       \
	}
static const uint8_t savings_code[] = LOOPS(16, 24), later_code[] = LOOPS(32, 40);

static struct builder *recording_start(void)
{
	struct builder *builder = builder_new("perf.data", .source = SOURCE_TIMER);
	builder_exec(builder, DEFAULT_PID, "java");
	builder_thread(builder, DEFAULT_PID, DEFAULT_PID + 1, NULL);
	builder_mmap(builder, .start = CODE, .executable = true);
	builder_mmap(builder, .start = HEAP, .size = 1 << 20);
	return builder;
}

/* Each of two threads is in its loop, with OBJECT in its register. */
static void ticks_add(struct builder *builder, uint64_t from_ms, uint64_t to_ms, uint64_t object)
{
	for (uint64_t ms = from_ms; ms < to_ms; ms++)
		for (int32_t thread = 0; thread < 2; thread++)
			builder_sample(builder, .time_ns = AT_MS(ms) + (uint64_t)thread,
			               .tid = DEFAULT_PID + thread, .cpu = thread,
			               .ip = CODE + 16 * (uint64_t)thread + INCREMENT_BYTES,
			               .registers[REGISTER_SI] = object);
}

static void code_write(struct kept_writer *writer, uint64_t ms, const uint8_t *bytes,
                       const char *name)
{
	size_t size = sizeof(savings_code);
	kept_write_code(writer, &(struct kept_code){DEFAULT_PID, AT_MS(ms), CODE, size, CODE, bytes,
	                                            bytes ? size : 0, name, LANGUAGE_JAVA});
}

static uint32_t class_write(struct kept_writer *writer, char *name, char *first, char *second)
{
	struct jvm_field fields[] = {{name, first, "long", 16, 8}, {name, second, "long", 24, 8}};
	return kept_write_class(
		writer, &(struct jvm_class){JVM_INSTANCE, name, 32, .fields = {fields, 2, 2}});
}

/* The recorder found the object that both loops were using. */
static void object_write(struct kept_writer *writer, uint64_t ms, uint64_t object, uint32_t class,
                         bool offset_is_fixed)
{
	for (uint64_t thread = 0; thread < 2; thread++)
		kept_write_access(writer,
		                  &(struct kept_access){DEFAULT_PID, AT_MS(ms), CODE + 16 * thread,
		                                        object + 16 + 8 * thread, object, 32, class,
		                                        offset_is_fixed, AT_MS(0)});
}

static void collection_write(struct kept_writer *writer, uint64_t ms)
{
	kept_write_collection(writer,
	                      &(struct kept_collection){DEFAULT_PID, AT_MS(ms), AT_MS(ms) + 10});
}

static const char *report_of(struct kept_writer *writer)
{
	assert_ok(kept_writer_close(writer));
	run_ok("c2cdb import");
	return run_ok("c2cdb report --format json");
}

/* Each line's address and fields. */
static const char *fields_in(const char *report)
{
	file_write("report.json", report, strlen(report));
	return run_ok(
		"sqlite3 :memory: \"SELECT line.value ->> 'address', access.value ->> 'field' "
		"FROM json_each(readfile('report.json'), '\\$.lines') AS line, "
		"json_each(line.value, '\\$.accesses') AS access GROUP BY 1, 2\"");
}

TEST(code_is_known_by_its_address_and_time)
{
	struct builder *builder = recording_start();
	ticks_add(builder, 0, 30, HEAP);
	builder_finish(builder);
	struct kept_writer writer = {.recording = "perf.data"};
	code_write(&writer, 20, later_code, "Later.run");
	code_write(&writer, 0, savings_code, "Savings.deposit");
	code_write(&writer, 10, NULL, NULL);
	report_of(&writer);
	assert_string_equal(
		sql("c2c.db", "SELECT address, iif(address NOT NULL, function, '-'), count(*) "
	                      "FROM samples GROUP BY 1, 2"),
		"NULL|-|20\n0x9000010|Savings.deposit|10\n0x9000018|Savings.deposit|10\n"
		"0x9000020|Later.run|10\n0x9000028|Later.run|10");
}

TEST(an_object_that_moves_is_one_finding_and_is_named_by_its_instructions)
{
	struct builder *builder = recording_start();
	ticks_add(builder, 0, 200, HEAP);
	ticks_add(builder, 201, 400, HEAP + 0x2000);
	builder_finish(builder);
	struct kept_writer writer = {.recording = "perf.data"};
	code_write(&writer, 0, savings_code, "Savings.deposit");
	object_write(&writer, 50, HEAP, class_write(&writer, "bank.Savings", "debits", "credits"),
	             true);
	collection_write(&writer, 200);
	const char *report = report_of(&writer);
	assert_string_equal(fields_in(report),
	                    "0x9000000|Savings.credits\n0x9000000|Savings.debits\n"
	                    "0x9002000|Savings.credits\n0x9002000|Savings.debits\n");
	assert_string_equal(json(report, "$.findings[0].verdict"), "false");
	assert_string_equal(json(report, "$.findings[1]"), "NULL");
}

TEST(bytes_that_two_objects_held_in_turn_get_no_name)
{
	struct builder *builder = recording_start();
	ticks_add(builder, 0, 400, HEAP);
	builder_finish(builder);
	struct kept_writer writer = {.recording = "perf.data"};
	code_write(&writer, 0, savings_code, "Bank.run");
	object_write(&writer, 50, HEAP, class_write(&writer, "Savings", "debits", "credits"),
	             false);
	collection_write(&writer, 200);
	object_write(&writer, 250, HEAP, class_write(&writer, "Loan", "due", "paid"), false);
	assert_string_equal(fields_in(report_of(&writer)), "0x9000000|\n");
}

TEST(an_object_that_had_left_does_not_name_its_old_address)
{
	struct builder *builder = recording_start();
	ticks_add(builder, 201, 400, HEAP);
	builder_finish(builder);
	struct kept_writer writer = {.recording = "perf.data"};
	code_write(&writer, 0, savings_code, "Bank.run");
	object_write(&writer, 50, HEAP, class_write(&writer, "Savings", "debits", "credits"),
	             false);
	collection_write(&writer, 200);
	assert_string_equal(fields_in(report_of(&writer)), "0x9000000|\n");
}

TEST(a_cut_file_gives_what_it_has_and_a_foreign_one_is_refused)
{
	builder_finish(recording_start());
	struct kept_writer writer = {.recording = "perf.data"};
	code_write(&writer, 0, savings_code, "first");
	code_write(&writer, 1, later_code, "second");
	assert_ok(kept_writer_close(&writer));
	assert_string_equal(run_ok("truncate -s -3 perf.data.kept; stat -c %%a perf.data.kept"),
	                    "600\n");
	CLEANUP(kept_file_free) struct kept_file kept = {0};
	assert_ok(kept_file_read("perf.data", &kept));
	assert_int_equal(kept.code.count, 1);
	assert_string_equal(kept.code.items[0].name, "first");
	run_ok("seq 100 >perf.data.kept");
	assert_contains(run("c2cdb import").err, "perf.data.kept: not written by c2cdb record");
}

static uint8_t jit_memory[PAGE_BYTES];

static bool jit_memory_copy(int32_t pid, uint64_t address, void *bytes, size_t size)
{
	errno = EFAULT;
	return pid == DEFAULT_PID && address >= CODE && address + size <= CODE + PAGE_BYTES &&
	       memcpy(bytes, jit_memory + address - CODE, size);
}

static void round_run(struct keeper *keeper, uint64_t ms)
{
	keeper_observe(keeper, &(struct perf_record){.type = PERF_RECORD_SAMPLE,
	                                             .time_ns = AT_MS(ms),
	                                             .pid = DEFAULT_PID,
	                                             .tid = DEFAULT_PID,
	                                             .sample.ip = CODE + INCREMENT_BYTES});
	keeper_end_round(keeper);
}

TEST(the_recorder_copies_code_once_and_again_when_it_is_replaced)
{
	builder_finish(recording_start());
	run_ok("mkdir -p root/proc/100/root/tmp && cd root/proc/100 && "
	       "printf 'Name:\\tnode\\nNSpid:\\t100\\t7\\n' >status && "
	       "echo '7000000 17 JS:*tally /srv/app.js:12:15' >root/tmp/perf-7.map");
	CLEANUP(tasks_free_at_exit) struct tasks *tasks = tasks_new();
	struct perf_header header = {0};
	CLEANUP(binaries_free_at_exit) struct binaries *binaries = binaries_new(NULL, &header);
	tasks_apply(tasks, &(struct perf_record){.type = PERF_RECORD_MMAP2,
	                                         .pid = DEFAULT_PID,
	                                         .mapping = {CODE, PAGE_BYTES, .path = "//anon",
	                                                     .protection = PROT_EXEC}});
	CLEANUP(string_list_free) string_list notes = {0};
	struct host host = {.root = "root", .memory_copy = jit_memory_copy};
	struct keeper *keeper = keeper_new(
		&(struct keeper_context){&host, tasks, binaries, .notes = &notes}, "perf.data");
	memcpy(jit_memory, savings_code, sizeof(savings_code));
	round_run(keeper, 50);
	round_run(keeper, 100);
	memcpy(jit_memory, later_code, sizeof(later_code));
	run_ok("echo '7000000 17 JS:^other /srv/app.js:30:1' >>root/proc/100/root/tmp/perf-7.map");
	round_run(keeper, 150);
	keeper_close(keeper);

	CLEANUP(kept_file_free) struct kept_file kept = {0};
	assert_ok(kept_file_read("perf.data", &kept));
	const struct kept_code *code = kept.code.items;
	assert_int_equal(kept.code.count, 3);
	assert_string_equal(code[0].name, "tally (app.js:12)");
	assert_memory_equal(code[0].bytes, savings_code, sizeof(savings_code));
	/* The last tick may have been in either. */
	assert_int_equal(code[1].time_ns, AT_MS(150));
	assert_int_equal(code[1].byte_count, 0);
	assert_string_equal(code[2].name, "other (app.js:30)");
	assert_memory_equal(code[2].bytes, later_code, sizeof(later_code));
}

SUITE(CASE(code_is_known_by_its_address_and_time),
      CASE(an_object_that_moves_is_one_finding_and_is_named_by_its_instructions),
      CASE(bytes_that_two_objects_held_in_turn_get_no_name),
      CASE(an_object_that_had_left_does_not_name_its_old_address),
      CASE(a_cut_file_gives_what_it_has_and_a_foreign_one_is_refused),
      CASE(the_recorder_copies_code_once_and_again_when_it_is_replaced))
