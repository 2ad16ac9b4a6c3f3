/* Writes each fuzz target's first inputs into a folder of its name. */
#include <bpf/btf.h>
#include <linux/hw_breakpoint.h>
#include <sys/stat.h>

#include "collect/heap/log_format.h"
#include "collect/perfdata/kept_file.h"
#include "tests/fuzz/sysfs_files.h"
#include "tests/support/builder_parts.h"
#include "tests/support/repack.h"

static void seed_write(const char *target, const char *name, const void *bytes, size_t size)
{
	mkdir(target, 0777);
	AUTO_FREE char *path = string_format("%s/%s", target, name);
	AUTO_FILE FILE *file = fopen(path, "w");
	if (!file || fwrite(bytes, 1, size, file) != size)
		abort();
}

static const struct sample_spec load = {
	.tid = 101,
	.cpu = 1,
	.ip = DEFAULT_IP,
	.address = 0x10008,
	.physical = 0x5008,
	.data_src = LOAD_PEER,
	.weight = 90,
	.stack = "a stack",
	.stack_size = 8,
	.ibs = {.data2 = 2, .data3 = 0x5a01100081},
	CALLCHAIN(DEFAULT_IP, 0x402000),
};

/* Two threads that fight over a line for long enough to be a finding. */
static void contention_add(struct builder *builder, uint32_t turns)
{
	for (uint32_t turn = 0; turn < turns; turn++) {
		struct sample_spec sample = load;
		sample.time_ns = 2000000000 + turn * 2000000;
		sample.ip += turn % 8 * 5;
		sample.cpu = (int32_t)(turn % 2);
		sample.tid = DEFAULT_PID + sample.cpu;
		sample.address += turn % 2 * 8;
		if (turn / 2 % 2) {
			sample.data_src = STORE_L1;
			sample.ibs.data3 = 0x1000002;
		}
		for (size_t index = 0; index < ARRAY_COUNT(sample.registers); index++)
			sample.registers[index] = index == REGISTER_IP ? 0 : sample.address;
		builder_add_sample(builder, &sample);
	}
}

/* What record --wall and its watchpoints add to a timer recording. */
static void sleep_and_watch_add(struct builder *builder)
{
	struct perf_event_attr switches = {
		PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .context_switch = 1};
	struct perf_event_attr watchpoint = {PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_W};
	uint32_t sleep = builder_event(builder, switches, "switches");
	uint32_t watch = builder_event(builder, watchpoint, "watchpoint");
	builder_sample(builder, .event = watch, .address = 0x10010);
	builder_switch(builder, DEFAULT_PID, DEFAULT_PID, 0, false);
	builder_sample(builder, .event = sleep, CALLCHAIN(DEFAULT_IP, DEFAULT_IP + 9));
	builder_switch(builder, DEFAULT_PID, DEFAULT_PID, 0, true);
	builder_switch(builder, DEFAULT_PID, DEFAULT_PID, 0, false);
}

static void recording_seed(const char *path, uint32_t turns, struct machine_spec machine)
{
	machine.cpus = machine.nodes = 2;
	struct builder *builder = builder_open(path, &machine);
	vector_push(&builder_header(builder)->binaries, {string_copy("/bin/b"), {20, {1}}, false});
	if (machine.source == SOURCE_TIMER)
		sleep_and_watch_add(builder);
	builder_exec(builder, DEFAULT_PID, "seed");
	builder_thread(builder, DEFAULT_PID, 101, NULL);
	builder_mmap(builder, .start = 0x10000, .shared = true);
	builder_mmap(builder, .start = DEFAULT_IP - 0x3000, .size = 0x8000, .path = "/bin/a",
	             .executable = true);
	builder_mmap(builder, .start = 0x500000, .path = "/bin/b", .build_id = {20, {1}});
	builder_fork(builder, DEFAULT_PID, 200);
	builder_switch(builder, DEFAULT_PID, 101, 1, false);
	builder_add_sample(builder, &load);
	builder_round(builder);
	builder_sample(builder, .time_ns = 5, .address = 0x10000, .data_src = STORE_L1);
	contention_add(builder, turns);
	builder_switch(builder, DEFAULT_PID, 101, 1, true);
	builder_lost(builder, 3);
	builder_exit(builder, DEFAULT_PID, 101);
	builder_finish(builder);
}

static void recordings_seed(const char *target, uint32_t turns)
{
	const uint64_t rare = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK |
	                      PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_ID;
	mkdir(target, 0777);
	if (chdir(target))
		abort();
	recording_seed("pebs", turns, (struct machine_spec){0});
	recording_seed("power", turns, (struct machine_spec){SOURCE_POWER, .swapped = true});
	recording_seed("ibs", turns, (struct machine_spec){SOURCE_IBS, .with = PERF_SAMPLE_RAW});
	recording_seed("spe", turns, (struct machine_spec){SOURCE_SPE, .no_context = !turns});
	recording_seed("timer", turns, (struct machine_spec){SOURCE_TIMER, .with = rare});
	recording_seed("long", 9 * turns, (struct machine_spec){.with = PERF_SAMPLE_CALLCHAIN});
	repack_as_pipe("pebs", "pipe", 0);
	repack_as_pipe("spe", "spe-pipe", 0);
	repack_as_pipe("pebs", "zstd", RECORD_COMPRESSED);
	repack_as_pipe("timer", "zstd2", RECORD_COMPRESSED2);
	if (chdir(".."))
		abort();
}

static void hardware_seed(void)
{
	struct sink packets = {0}, registers = {0};
	sink_zeroes(&packets, 1);
	sink_spe(&packets, &(struct machine_spec){.cpu_id = CPU_ID_NEOVERSE_N1}, &load);
	seed_write("spe", "load", packets.items, packets.count);
	sink_bytes(&registers, (uint8_t[10]){0x19, 0x11}, 10);
	sink_ibs(&registers, &(struct machine_spec){.cpu_id = CPU_ID_ZEN4}, &load);
	seed_write("ibs", "load", registers.items, registers.count);
	vector_free(&packets);
	vector_free(&registers);
}

static void heap_log_seed(void)
{
	const struct {
		struct heap_log_header header;
		struct heap_entry entries[4];
	} log = {
		{.magic = HEAP_LOG_MAGIC, .claimed = 4},
		{
			{DEFAULT_IP, .kind = HEAP_ENTRY_FRAME},
			{0x10000, 24, 10, 20, .frame = 1, .pid = 100, .kind = HEAP_ENTRY_BLOCK},
			{0x10000, 96, 30, HEAP_STILL_LIVE, .pid = 100, .kind = HEAP_ENTRY_BLOCK},
			{0x10000, .born_ns = 40, .pid = 101, .kind = HEAP_ENTRY_DISOWNED},
		},
	};
	seed_write("heap_log", "blocks", &log, sizeof(log));
}

static void kept_file_seed(void)
{
	static const uint8_t bytes[] = {0xf0, 0x48, 0xff, 0x46, 0x10};
	struct jvm_field field = {"Base", "count", "long", 16, 8};
	struct kept_writer writer = {.recording = "seed"};
	kept_write_binary(&writer, &(struct kept_binary){"/bin/a", .bytes = bytes, .size = 4});
	kept_write_code(&writer, &(struct kept_code){100, 1, 4096, 5, 4096, bytes, 5, "A.run",
	                                             LANGUAGE_JAVA});
	kept_write_class(&writer, &(struct jvm_class){JVM_INSTANCE, "a.A", 24, 0, {&field, 1, 1}});
	kept_write_class(&writer, &(struct jvm_class){JVM_ARRAY, "int[]", 16, .element_size = 4});
	kept_write_access(&writer, &(struct kept_access){100, 2, 4096, 80, 64, 24, 0, true, 1});
	kept_write_collection(&writer, &(struct kept_collection){100, 3, 4});
	kept_write_access(&writer, &(struct kept_access){100, 5, 4096, 80, 56, 96, 1, false, 1});
	struct kept_file kept = {0};
	if (kept_writer_close(&writer) || kept_file_read("seed", &kept))
		abort();
	/* The target takes what follows the file's head. */
	seed_write("kept_file", "entries", (char *)kept.mapped + 16, kept.mapped_size - 16);
	kept_file_free(&kept);
	unlink("seed.kept");
}

/* The target's own JVM unharmed, in each of its forms. */
static void hotspot_seed(void)
{
	seed_write("hotspot", "new", (uint8_t[1282]){0}, 1282);
	seed_write("hotspot", "old", (uint8_t[1282]){0, 1}, 1282);
	seed_write("hotspot", "tables", (uint8_t[1282]){0, 2}, 1282);
}

/* One function, f, whose 16 bytes are all of line 1 of the file f. */
static void go_table_seed(void)
{
	const struct {
		uint64_t header[9];
		uint32_t index[3], function[9], unit;
		char name[2], values[8];
	} table = {{0x08010000fffffff1, 1, 1, 4096, 124, 120, 124, 126, 72},
	           {0, 12, 16},
	           {[5] = 1, [6] = 4},
	           0,
	           "f",
	           {0, 2, 16, 0, 4, 16}};
	seed_write("go_table", "function", &table, sizeof(table));
}

/* int f(struct s *), where s has an array and a bitfield. */
static void btf_seed(void)
{
	struct btf *btf = btf__new_empty();
	int number = btf__add_int(btf, "int", 4, 0), array = btf__add_array(btf, number, number, 2);
	int record = btf__add_struct(btf, "s", 64);
	btf__add_field(btf, "a", array, 0, 0);
	btf__add_field(btf, "b", number, 256, 3);
	int pointer = btf__add_ptr(btf, btf__add_typedef(btf, "spinlock_t", record));
	int prototype = btf__add_func_proto(btf, number);
	btf__add_func_param(btf, "p", pointer);
	btf__add_func(btf, "f", BTF_FUNC_GLOBAL, prototype);
	uint32_t size = 0;
	const void *bytes = btf__raw_data(btf, &size);
	seed_write("btf", "function", bytes, size);
	struct btf_header header = *(const struct btf_header *)bytes;
	header.hdr_len++;
	AUTO_FREE uint8_t *shifted = memory_zeroed(size + 1, 1);
	memcpy(shifted, &header, sizeof(header));
	memcpy(shifted + header.hdr_len, (const uint8_t *)bytes + sizeof(header),
	       size - sizeof(header));
	seed_write("btf", "odd_header", shifted, size + 1);
	btf__free(btf);
}

static void texts_seed(void)
{
	static const char map[] = "7f001000 40 Main.run\n7f001040 0x20 stub\n";
	static const char kallsyms[] = "ffffffff81000000 T _text\nffffffff81000040 t lock\t[ext4]\n"
				       "ffffffff82000000 d jiffies\nffffffff82000008 B _end\n";
	static const char side[] =
		"c2cdb-side-file 1\0recording 0\0command ./a\0label b\0"
		"source-reason c\0note d\0cpu-time 5\0burst 1 2\0home 100 0 4096\0"
		"word 100 8 4096 7 1 2\0discount 100 40 4096 1 2";
	seed_write("symbol_listing", "map", map, strlen(map));
	seed_write("symbol_listing", "kallsyms", kallsyms, strlen(kallsyms));
	seed_write("side_file", "entries", side, sizeof(side));
	struct sink sysfs = {0};
	for (size_t index = 0; index < ARRAY_COUNT(sysfs_files); index++)
		sink_text(&sysfs, sysfs_files[index].seed, 1);
	seed_write("sysfs", "machine", sysfs.items, sysfs.count);
	vector_free(&sysfs);
}

static void sources_seed(void)
{
	static const char *const sources[][2] = {
		{"c",
	         "#include <a.h>\ntypedef struct S { long a[2], b; /* b */ long c; } T;\n#if X\nT "
	         "t = {.a = {0}};\n#endif\n"
	         "void f(void) { T *p = (T *)calloc(2, sizeof *p); p = malloc(sizeof(T) + 1); }\n"},
		{"cpp", "class S : B {\nlong a[4]{}; long b = 1; long c; S() : b(1) {} };\nlong "
	                "f(S *s) { long *p = &s->a[1]; new S; return *p + R\"(x)\"[0]; }\n"},
		{"go", "package a\ntype S struct { a, b int64 // b\nc []int `c` }\nvar v = []S{{a: "
	               "1}}\n"},
		{"rs",
	         "#[derive(Debug)]\npub struct S<'a> { a: u8, pub b: Vec<u8>, c: &'a str }\nimpl S "
	         "{ fn f(b: u8) -> Self { x.b; Self { a: 1, b, c: r#\"c\"# } } }\n"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(sources); i++)
		seed_write("source", sources[i][0], sources[i][1], strlen(sources[i][1]));
}

int main(int argc, char **argv)
{
	if (argc != 2 || (mkdir(argv[1], 0777) && errno != EEXIST) || chdir(argv[1])) {
		fputs("usage: seed FOLDER\n", stderr);
		return STATUS_USAGE;
	}
	recordings_seed("perfdata", 0);
	recordings_seed("import", 24);
	hardware_seed();
	heap_log_seed();
	kept_file_seed();
	hotspot_seed();
	go_table_seed();
	btf_seed();
	texts_seed();
	sources_seed();
	return STATUS_DONE;
}
