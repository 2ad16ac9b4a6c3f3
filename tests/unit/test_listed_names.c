/* Names for JIT code and the kernel, from listings as people save them and from a vmlinux. */
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "collect/binary/elf_file.h"
#include "tests/support/stage.h"

#define LINKED UINT64_C(0xffffffff81000000)
#define LOADED UINT64_C(0xffffffff9a000000)
#define MODULE UINT64_C(0xffffffffc0100000)

/* Each is a command that saves a listing in another way. */
static const char *const savings[] = {
	"cat",
	"sed 's/$/\\r/'",
	"sed '1s/^/\\xef\\xbb\\xbf/'",
	"head -c -1",
	"sed 's/^/ /; s/$/ /; G'",
	"tac",
	"sed 's/ /\\t/; s/ /  /'",
};

static void listing_save(const char *path, const char *listing, const char *saving)
{
	file_write("clean", listing, strlen(listing));
	run_ok("%s <clean >%s", saving, path);
}

static const char *function_at(struct stage *stage, uint64_t ip)
{
	const char *function = stage_name(stage, ip)->function;
	return text("%s", function ? function : "?");
}

static const struct perf_mapping jit_code = {.start = 0x7f0000,
                                             .size = 0x10000,
                                             .path = "//anon",
                                             .protection = PROT_EXEC,
                                             .detailed = true};

TEST(a_jit_map_is_read_however_it_was_saved)
{
	run_ok("mkdir -p root/tmp");
	for (size_t i = 0; i < ARRAY_COUNT(savings); i++) {
		listing_save(text("root/tmp/perf-%d.map", STAGE_PID),
		             "7f0000 40 JS:*handle /app/server.js:10\nnot a symbol\n"
		             "0x00000000007F0100 0x0000000000000020 long Café.total(int, int)\n",
		             savings[i]);
		AUTO_STAGE struct stage stage = {.options.symfs = "root"};
		stage_map(&stage, jit_code);
		assert_string_equal(function_at(&stage, 0x7f003f), "JS:*handle /app/server.js:10");
		assert_string_equal(function_at(&stage, 0x7f0040), "?");
		assert_string_equal(function_at(&stage, 0x7f0100), "long Café.total(int, int)");
	}
}

TEST(a_jit_map_in_tmp_serves_only_a_recording_of_this_host)
{
	pid_t pid = getpid();
	const char *path = text("/tmp/perf-%d.map", pid);
	listing_save(path, "7f0000 40 interpreted\n7f0000 20 compiled\n", "cat");
	const char *found[2], *hosts[] = {NULL, "another-host"};
	for (size_t i = 0; i < ARRAY_COUNT(hosts); i++) {
		AUTO_STAGE struct stage stage = {.header.hostname = (char *)hosts[i]};
		stage_map(&stage, jit_code);
		struct code_place place = stage_place(&stage, 0x7f0010);
		place.process = tasks_thread(stage.tasks, pid, pid)->process;
		binaries_name_code(stage.binaries, &place, &stage.name);
		found[i] = text("%s", stage.name.function ? stage.name.function : "?");
	}
	unlink(path);
	assert_string_equal(found[0], "compiled");
	assert_string_equal(found[1], "?");
}

static void kernel_map(struct stage *stage, uint64_t text_address, struct build_id id)
{
	setenv("PERF_BUILDID_DIR", "cache", 1);
	stage_map(stage, (struct perf_mapping){.start = text_address,
	                                       .size = 0x4000000,
	                                       .file_offset = text_address,
	                                       .build_id = id,
	                                       .path = "[kernel.kallsyms]_text"});
}

static const char kallsyms[] = "ffffffff81000000 T _text\n"
			       "ffffffff81000100 T _raw_spin_lock\n"
			       "ffffffff81000200 t tick_sched\n"
			       "ffffffff82000000 D jiffies\n"
			       "ffffffff82000008 b watchdog\n"
			       "ffffffff82000040 B _end\n"
			       "ffffffffc0100000 t ring_poll\t[fast_net]\n"
			       "ffffffffc0100100 t ring_end\t[fast_net]\n";

TEST(kallsyms_is_read_however_it_was_saved)
{
	for (size_t i = 0; i < ARRAY_COUNT(savings); i++) {
		listing_save("kallsyms", kallsyms, savings[i]);
		AUTO_STAGE struct stage stage = {.options.kallsyms = "kallsyms"};
		kernel_map(&stage, LOADED, (struct build_id){0});
		stage_map(&stage, (struct perf_mapping){.start = MODULE,
		                                        .size = 0x1000,
		                                        .path = "/lib/modules/fast-net.ko.xz"});
		assert_string_equal(function_at(&stage, LOADED + 0x180), "_raw_spin_lock");
		assert_true(stage.name.is_lock_function);
		assert_string_equal(function_at(&stage, MODULE + 8), "ring_poll");
		assert_string_equal(stage_members(&stage, LOADED + 0x1000000, NULL, 0),
		                    "0 8 jiffies\n8 56 watchdog\n");
		assert_string_equal(stage_warnings(&stage), "");
	}
}

TEST(kallsyms_may_come_through_a_pipe)
{
	int ends[2];
	assert_int_equal(pipe(ends), 0);
	AUTO_CLOSE int reading = ends[0];
	assert_int_equal(write(ends[1], kallsyms, strlen(kallsyms)), strlen(kallsyms));
	close(ends[1]);
	AUTO_STAGE struct stage stage = {.options.kallsyms = text("/dev/fd/%d", reading)};
	kernel_map(&stage, LOADED, (struct build_id){0});
	assert_string_equal(function_at(&stage, LOADED + 0x200), "tick_sched");
}

TEST(kallsyms_without_addresses_says_why)
{
	static const char *const useless[] = {"sed 's/^[^ ]*/0000000000000000/'", "iconv -t UTF-16",
	                                      "true"};
	for (size_t i = 0; i < ARRAY_COUNT(useless); i++) {
		listing_save("kallsyms", kallsyms, useless[i]);
		AUTO_STAGE struct stage stage = {.options.kallsyms = "kallsyms"};
		kernel_map(&stage, LOADED, (struct build_id){0});
		assert_string_equal(function_at(&stage, LOADED + 0x180), "?");
		assert_contains(stage_warnings(&stage),
		                "kallsyms lists no addresses in plain text");
	}
}

TEST(a_vmlinux_gives_lines_and_fields_if_it_is_the_recorded_one)
{
	static const char source[] = "_Alignas(64) struct { long running, switches; } queue;\n"
				     "void _text(void) {}\n"
				     "void schedule(void) {}\n";
	file_write("core.c", source, strlen(source));
	run_ok("gcc -g -nostdlib -static -Wl,--build-id,-e,_text,-Ttext-segment=%#" PRIx64
	       " -o vmlinux core.c",
	       LINKED);
	uint64_t bias = LOADED - program_symbol("vmlinux", "_text");
	uint64_t ip = bias + program_symbol("vmlinux", "schedule");
	struct build_id id = program_mapping("vmlinux", 0).build_id;

	AUTO_STAGE struct stage same = {.options.vmlinux = "vmlinux"};
	kernel_map(&same, LOADED, id);
	assert_string_equal(function_at(&same, ip), "schedule");
	assert_string_equal(same.name.location, "core.c:3");
	assert_contains(stage_members(&same, bias + program_symbol("vmlinux", "queue"), NULL, 0),
	                "8 8 queue.switches\n");

	id.bytes[0] ^= 1;
	AUTO_STAGE struct stage other = {.options.vmlinux = "vmlinux"};
	kernel_map(&other, LOADED, id);
	assert_string_equal(function_at(&other, ip), "?");
	assert_contains(stage_warnings(&other), "vmlinux (not the kernel that was recorded)");
}

/* Where the kernel hides its addresses, neither recording gets a name. */
TEST(the_running_kernel_names_only_its_own_recordings)
{
	uint64_t start = strtoull(run("grep -m1 ' _text$' /proc/kallsyms").out, NULL, 16);
	uint64_t ip = strtoull(run("grep -m1 ' schedule$' /proc/kallsyms").out, NULL, 16);
	struct utsname host;
	assert_int_equal(uname(&host), 0);
	char *releases[] = {host.release, "0.1-another"};
	for (size_t i = 0; i < ARRAY_COUNT(releases); i++) {
		AUTO_STAGE struct stage stage = {.header.os_release = releases[i]};
		kernel_map(&stage, start ? start : LOADED, (struct build_id){0});
		bool named = start && !i;
		assert_string_equal(function_at(&stage, start ? ip : LOADED),
		                    named ? "schedule" : "?");
		assert_int_equal(!strstr(stage_warnings(&stage), "no kernel names"), named);
	}
}

SUITE(CASE(a_jit_map_is_read_however_it_was_saved),
      CASE(a_jit_map_in_tmp_serves_only_a_recording_of_this_host),
      CASE(kallsyms_is_read_however_it_was_saved), CASE(kallsyms_may_come_through_a_pipe),
      CASE(kallsyms_without_addresses_says_why),
      CASE(a_vmlinux_gives_lines_and_fields_if_it_is_the_recorded_one),
      CASE(the_running_kernel_names_only_its_own_recordings))
