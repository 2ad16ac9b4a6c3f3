/* Addresses and fields in a miniature kernel, from each place where its code and BTF can be. */
#include "collect/binary/elf_file.h"
#include "collect/binary/symbols.h"
#include "collect/keep/kernel.h"
#include "tests/support/builder.h"
#include "tests/support/harness.h"

#define KERNEL UINT64_C(0xffffffff81000000)
#define OBJECT UINT64_C(0xffff888000100000)
#define FIELDS_USED                                                                                \
	"SELECT group_concat(field, ' ') FROM (SELECT DISTINCT field FROM samples ORDER BY "       \
	"offset)"
#define ADDRESSES "SELECT group_concat(DISTINCT address) FROM samples"

enum {
	REGISTER_AX = 0,
	REGISTER_DI = 5,
	ROUNDS = 200,
};

static uint64_t moved_by;

/* Leaves vmlinux, and the folder "saved" as doctor --save-kernel would. */
static void kernel_build(void)
{
	need_program("pahole");
	need_program("x86_64-linux-gnu-gcc");
	moved_by = 0;
	run_ok("x86_64-linux-gnu-gcc -O2 -g -mcmodel=kernel -fno-pic -fcf-protection=none -static "
	       "-fno-toplevel-reorder -nostdlib -o vmlinux $SOURCE/tests/naming/kernel.c "
	       "-Wl,--build-id,-e0,-Ttext-segment=0xffffffff80fff000,--defsym=_text=%#lx "
	       "-Wl,--defsym=_stext=_text,--unique=.data..percpu,--section-start=.data..percpu="
	       "0x2000\n"
	       "mkdir -p saved/btf && cp vmlinux saved/kcore &&\n"
	       "pahole --btf_encode_detached saved/btf/vmlinux vmlinux &&\n"
	       "x86_64-linux-gnu-objcopy -O binary -j .note.gnu.build-id vmlinux saved/notes &&\n"
	       "x86_64-linux-gnu-nm -n vmlinux | grep -v ' at_\\| after_' >saved/kallsyms",
	       KERNEL);
}

static uint64_t label(const char *name)
{
	CLEANUP(elf_end_at_exit) Elf *elf = elf_file_open("vmlinux");
	uint64_t address = elf_label_address(elf, name);
	assert_true(address);
	return address + moved_by;
}

static struct builder *recording_start(const char *path, enum source source)
{
	struct builder *builder =
		builder_new(path, .source = source,
	                    .with = PERF_SAMPLE_CALLCHAIN |
	                            (source == SOURCE_TIMER ? PERF_SAMPLE_REGS_INTR : 0));
	builder_exec(builder, DEFAULT_PID, "main");
	builder_mmap(builder, .start = DEFAULT_IP, .path = "/none/server", .executable = true);
	builder_mmap(builder, .pid = -1, .start = KERNEL + moved_by, .offset = KERNEL + moved_by,
	             .size = 1 << 20, .executable = true, .path = "[kernel.kallsyms]_text");
	vector_push(&builder_header(builder)->binaries,
	            {string_copy("[kernel.kallsyms]"), notes_build_id("saved/notes"), true});
	return builder;
}

struct use {
	const char *label;
	uint64_t address;
	uint64_t pointer, argument; /* for a tick, what rax and rdi hold */
};

/* Two CPUs make one access each, called from files_lock and from a call of their own. */
static void recording_make(const char *path, enum source source, struct use first,
                           struct use second)
{
	struct builder *builder = recording_start(path, source);
	uint64_t ips[] = {label(first.label), label(second.label)}, caller = label("after_call");
	for (int sample = 0; sample < 2 * ROUNDS; sample++) {
		int cpu = sample % 2;
		const struct use *use = cpu ? &second : &first;
		const uint64_t chain[] = {PERF_CONTEXT_KERNEL, ips[cpu], caller, PERF_CONTEXT_USER,
		                          DEFAULT_IP + 0x11 + 0x10 * (uint64_t)cpu};
		builder_at(builder, (uint64_t)(20000 + sample) * DEFAULT_TICK_NS / 2);
		builder_sample(
			builder, .tid = DEFAULT_PID + cpu, .cpu = cpu, .ip = ips[cpu],
			.address = use->address, .weight = 200,
			.data_src = source == SOURCE_TIMER ? 0 : LOAD_LOCAL_HITM | ACCESS_LOCKED,
			.registers = {[REGISTER_AX] = use->pointer, [REGISTER_DI] = use->argument},
			.callchain = chain, .callchain_count = ARRAY_COUNT(chain));
	}
	builder_finish(builder);
}

static void files_record(const char *path)
{
	recording_make(path, SOURCE_PEBS, (struct use){"at_get", .address = OBJECT},
	               (struct use){"at_take", .address = OBJECT + 8});
}

static void ticks_record(struct use first, struct use second)
{
	recording_make("perf.data", SOURCE_TIMER, first, second);
}

static void files_ticks_record(void)
{
	ticks_record((struct use){"after_get", .pointer = OBJECT, .argument = OBJECT + 4096},
	             (struct use){"after_take", .pointer = OBJECT});
}

static void files_check(void)
{
	assert_string_equal(sql("c2c.db", FIELDS_USED), "struct files.count struct files.next_fd");
	assert_string_equal(sql("c2c.db", "SELECT verdict FROM cachelines WHERE shared"), "false");
}

TEST(fields_follow_from_a_prototype_and_from_the_current_task)
{
	kernel_build();
	files_record("perf.data");
	run_ok("c2cdb import --kernel saved");
	files_check();
	assert_string_equal(sql("c2c.db", "SELECT alignment FROM type_members WHERE name = 'cold'"),
	                    "64");
	const char *report = run_ok("c2cdb report --format json");
	assert_contains(json(report, "$.findings[0]"), "____cacheline_aligned_in_smp");
	assert_string_equal(json(report, "$.kernel_sharing[0].fields"), "struct files.count");
	assert_string_equal(json(report, "$.kernel_sharing[0].function"), "server+0x10");
	assert_string_equal(json(report, "$.kernel_sharing[1].function"), "server+0x20");
	assert_contains(run_ok("c2cdb report --section types"), "next_fd");
	run_ok("c2cdb import --vmlinux vmlinux");
	files_check();
}

TEST(a_lock_is_named_by_the_caller_of_its_helper)
{
	kernel_build();
	struct use lock = {"at_lock", .address = OBJECT + 4};
	recording_make("perf.data", SOURCE_PEBS, lock, lock);
	run_ok("c2cdb import --kernel saved");
	assert_string_equal(sql("c2c.db", "SELECT DISTINCT field, function, inlined FROM samples"),
	                    "struct files.lock|files_lock|_raw_spin_lock");
	assert_string_equal(sql("c2c.db", "SELECT field FROM fields WHERE is_lock"),
	                    "struct files.lock");
}

TEST(another_cpus_variable_has_its_type)
{
	kernel_build();
	recording_make("perf.data", SOURCE_PEBS, (struct use){"at_add", .address = OBJECT},
	               (struct use){"at_weigh", .address = OBJECT + 4});
	run_ok("c2cdb import --kernel saved");
	assert_string_equal(sql("c2c.db", FIELDS_USED), "run_queues.running run_queues.load");
}

TEST(perfs_folder_brings_its_code)
{
	kernel_build();
	run_ok("mkdir perf.data; cp -r saved perf.data/kcore_dir; rm perf.data/kcore_dir/notes");
	files_record("perf.data/data");
	run_ok("c2cdb import");
	files_check();
	run_ok("c2cdb import perf.data/data");
	files_check();
}

TEST(another_kernel_is_not_used)
{
	kernel_build();
	files_record("perf.data");
	run_ok("printf other | dd of=saved/notes bs=1 seek=20 conv=notrunc");
	assert_contains(run("c2cdb import --kernel saved").err, "not the kernel that was recorded");
	assert_string_equal(sql("c2c.db", "SELECT count(function) + count(field) FROM samples"),
	                    "0");
	assert_contains(run("c2cdb import --kernel .").err, "--save-kernel");
}

TEST(damaged_btf_is_reported)
{
	kernel_build();
	files_record("perf.data");
	run_ok("truncate -s 100 saved/btf/vmlinux");
	assert_contains(run("c2cdb import --kernel saved").err, "BTF is damaged");
	assert_string_equal(sql("c2c.db", "SELECT count(function), count(field) FROM samples"),
	                    "400|0");
}

/* Keeps what a recorder would on a machine that has the saved files, and then removes those. */
static void kernel_keep(void)
{
	run_ok("mkdir -p root/proc root/sys/kernel; mv saved/btf root/sys/kernel; mv saved/* "
	       "root/proc");
	struct kept_writer writer = {.recording = "perf.data"};
	struct kernel_keeper keeper = {0};
	kernel_keeper_observe(&keeper, &(struct perf_record){.sample.ip = label("after_get")});
	kernel_keeper_observe(&keeper, &(struct perf_record){.sample.ip = label("after_take")});
	kernel_keeper_close(&keeper, &(struct keeper_context){&(struct host){.root = "root"},
	                                                      .writer = &writer});
	assert_ok(kept_writer_close(&writer));
	run_ok("rm -r root");
}

TEST(what_was_kept_gives_ticks_addresses_anywhere)
{
	kernel_build();
	files_ticks_record();
	kernel_keep();
	run_ok("c2cdb import");
	files_check();
	assert_string_equal(json(run_ok("c2cdb report --format json"), "$.outcome"), "contended");
}

TEST(without_code_only_the_sampled_functions_names_are_kept)
{
	kernel_build();
	files_ticks_record();
	run_ok("rm saved/kcore");
	kernel_keep();
	assert_int_equal(run("grep -q queue_add perf.data.kept").status, 1);
	run_ok("c2cdb import");
	assert_string_equal(
		sql("c2c.db", "SELECT DISTINCT function, address FROM samples ORDER BY 1"),
		"fd_take|NULL\nfiles_get|NULL");
	assert_string_equal(json(run_ok("c2cdb report --format json"), "$.outcome"),
	                    "inconclusive");
}

TEST(absolute_addresses_move_with_the_kernel)
{
	kernel_build();
	moved_by = 0x3e00000;
	ticks_record((struct use){"after_table", .argument = 1},
	             (struct use){"after_table", .argument = 2});
	const char *wanted = text("%#lx,%#lx", label("table") + 4, label("table") + 8);
	run_ok("c2cdb import --vmlinux vmlinux");
	assert_string_equal(sql("c2c.db", ADDRESSES), wanted);
	run_ok("c2cdb import --kernel saved");
	assert_string_equal(sql("c2c.db", ADDRESSES), wanted);
	assert_string_equal(sql("c2c.db", FIELDS_USED), "table");
}

TEST(each_cpu_has_its_own_variable)
{
	kernel_build();
	moved_by = 0x3e00000;
	ticks_record((struct use){.label = "after_event"}, (struct use){.label = "after_event"});
	run_ok("c2cdb import --kernel saved");
	assert_string_equal(sql("c2c.db", "SELECT count(*), sum(shared) FROM cachelines"), "2|0");
	assert_string_equal(json(run_ok("c2cdb report --format json"), "$.outcome"), "clean");
}

TEST(a_tick_that_waited_for_interrupts_is_charged_to_no_line)
{
	kernel_build();
	struct use use = {"after_enable", .argument = OBJECT};
	ticks_record(use, use);
	run_ok("c2cdb import --kernel saved");
	assert_string_equal(sql("c2c.db", ADDRESSES), "NULL");
	assert_string_equal(json(run_ok("c2cdb report --format json"), "$.outcome"),
	                    "inconclusive");
}

SUITE(CASE(fields_follow_from_a_prototype_and_from_the_current_task),
      CASE(a_lock_is_named_by_the_caller_of_its_helper), CASE(another_cpus_variable_has_its_type),
      CASE(perfs_folder_brings_its_code), CASE(another_kernel_is_not_used),
      CASE(damaged_btf_is_reported), CASE(what_was_kept_gives_ticks_addresses_anywhere),
      CASE(without_code_only_the_sampled_functions_names_are_kept),
      CASE(absolute_addresses_move_with_the_kernel), CASE(each_cpu_has_its_own_variable),
      CASE(a_tick_that_waited_for_interrupts_is_charged_to_no_line))
