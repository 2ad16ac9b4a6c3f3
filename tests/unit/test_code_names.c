/* Functions and source lines, wherever the binary and its debug information are. */
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "collect/binary/elf_file.h"
#include "collect/binary/symbols.h"
#include "tests/support/builder.h"
#include "tests/support/stage.h"

#define BIAS UINT64_C(0x555500000000)

/* What the recording says of ./program, and where its main was. */
struct recorded {
	struct perf_mapping mapping;
	uint64_t ip;
	const char *id; /* as in a .build-id folder: ab/cdef... */
};

static struct recorded program_record(const char *flags)
{
	setenv("PERF_BUILDID_DIR", "cache", 1);
	run_ok("echo 'int pause(void); int main(void) { return pause(); }' >a.c && gcc -g %s -o "
	       "program a.c",
	       flags);
	struct recorded recorded = {program_mapping("program", BIAS),
	                            BIAS + program_symbol("program", "main"), NULL};
	AUTO_FREE char *digits = build_id_text(&recorded.mapping.build_id);
	recorded.id = *digits ? text("%.2s/%s", digits, digits + 2) : NULL;
	return recorded;
}

static const char *stage_answer(struct stage *stage, uint64_t ip)
{
	const struct code_name *name = stage_name(stage, ip);
	return text("%s %s\n%s", name->function ? name->function : "?",
	            name->location ? name->location : "?", stage_warnings(stage));
}

/* "function location", then the warnings. */
static const char *answer(const struct recorded *recorded, const char *symfs)
{
	AUTO_STAGE struct stage stage = {.options.symfs = symfs};
	stage_map(&stage, recorded->mapping);
	return stage_answer(&stage, recorded->ip);
}

#define NAMED "main a.c:1\n"

static const char *unnamed(const struct recorded *recorded, const char *cause)
{
	return text("? ?\nno names from %s (%s); record again, or import the perf.data with "
	            "--symfs DIR\n",
	            recorded->mapping.path, cause);
}

TEST(names_are_demangled)
{
	static const char *const names[][2] = {
		{"_ZN4shop4Till4sellEv", "shop::Till::sell"},
		{"_ZN12_GLOBAL__N_14workEi.constprop.0", "work"},
		{"_ZNSt6vectorIiSaIiEE9push_backERKi",
	         "std::vector<int, std::allocator<int> >::push_back"},
		{"_ZN5stats6upload17h0123456789abcdefE", "stats::upload"},
		{"_ZN5stats6upload17h0123456789abcdefE.llvm.123", "stats::upload"},
		{"_RNvCs1234_5stats6upload", "stats::upload"},
		{"memcpy@@GLIBC_2.14", "memcpy"},
		{"flush.cold", "flush"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		AUTO_FREE char *readable = symbol_readable_name(names[i][0]);
		assert_string_equal(readable, names[i][1]);
	}
}

TEST(inlined_library_code_has_the_users_line)
{
	static const char source[] = "#include <atomic>\n"
				     "std::atomic<long> hits;\n"
				     "static inline void count() {\n"
				     "	hits.fetch_add(1);\n"
				     "}\n"
				     "int main() { count(); }\n";
	file_write("a.cpp", source, strlen(source));
	static const char *const compilers[] = {"g++", "clang++"};
	for (size_t i = 0; i < ARRAY_COUNT(compilers); i++) {
		need_program(compilers[i]);
		run_ok("%s -O2 -g -o program a.cpp", compilers[i]);
		const char *atomic = run_ok("objdump -d --disassemble=main program | grep 'lock '");
		AUTO_STAGE struct stage stage = {0};
		stage_map(&stage, program_mapping("program", BIAS));
		const struct code_name *name =
			stage_name(&stage, BIAS + strtoull(atomic, NULL, 16));
		assert_string_equal(name->function, "count");
		assert_string_equal(name->location, "a.cpp:4");
		assert_contains(name->inlined, "fetch_add");
	}
}

TEST(a_debug_link_is_followed_to_the_right_file_only)
{
	static const char *const flags[] = {"-Wl,--build-id", "-Wl,--build-id=none"};
	for (size_t i = 0; i < ARRAY_COUNT(flags); i++) {
		struct recorded recorded = program_record(flags[i]);
		run_ok("objcopy --only-keep-debug program program.debug &&"
		       " objcopy --strip-all --add-gnu-debuglink=program.debug program");
		assert_string_equal(answer(&recorded, NULL), NAMED);
		run_ok("mkdir .debug && mv program.debug .debug");
		assert_string_equal(answer(&recorded, NULL), NAMED);
		run_ok("rm -r .debug && gcc -g -O1 %s -o program.debug a.c", flags[i]);
		assert_string_equal(answer(&recorded, NULL), "? ?\n");
	}
}

TEST(a_debug_file_is_found_by_build_id)
{
	struct recorded recorded = program_record("");
	run_ok("install -D program root/usr/lib/debug/.build-id/%s.debug && strip program",
	       recorded.id);
	assert_string_equal(answer(&recorded, NULL), "? ?\n");
	assert_string_equal(answer(&recorded, "root"), NAMED);
}

TEST(debuginfod_is_asked_only_when_a_server_is_named)
{
	need_library("libdebuginfod.so.1");
	struct recorded recorded = program_record("");
	run_ok("cd=server/buildid/$(echo %s | tr -d /) && install -D program $cd/debuginfo &&"
	       " strip -o $cd/executable program && rm program",
	       recorded.id);
	AUTO_FREE char *here = get_current_dir_name();
	setenv("DEBUGINFOD_CACHE_PATH", text("%s/fetched", here), 1);
	setenv("DEBUGINFOD_URLS", text("file://%s/server", here), 1);
	const char *with_server = answer(&recorded, NULL);
	AUTO_STAGE struct stage stage = {.options.offline = true};
	stage_map(&stage, recorded.mapping);
	const char *offline = stage_answer(&stage, recorded.ip);
	unsetenv("DEBUGINFOD_URLS");
	assert_string_equal(offline, unnamed(&recorded, "not found"));
	assert_string_equal(with_server, NAMED);
	assert_string_equal(answer(&recorded, NULL), unnamed(&recorded, "not found"));
}

TEST(a_rebuilt_binary_gives_no_names_but_perfs_cached_copy_does)
{
	need_program("perf");
	struct recorded recorded = program_record("");
	run_ok("perf --buildid-dir \"$PWD/kept\" buildid-cache --add program && gcc -g -O1 -o "
	       "program a.c");
	assert_string_equal(answer(&recorded, NULL),
	                    unnamed(&recorded, "not the build that was recorded"));
	setenv("PERF_BUILDID_DIR", "kept", 1);
	assert_string_equal(answer(&recorded, NULL), NAMED);
}

TEST(without_a_build_id_the_inode_tells_of_a_rebuild)
{
	struct recorded recorded = program_record("-Wl,--build-id=none");
	struct stat status;
	assert_int_equal(stat("program", &status), 0);
	recorded.mapping.inode = status.st_ino;
	assert_string_equal(answer(&recorded, NULL), NAMED);
	run_ok("mv program old && gcc -g -Wl,--build-id=none -o program a.c");
	assert_string_equal(answer(&recorded, NULL),
	                    unnamed(&recorded, "not the build that was recorded"));
}

TEST(symfs_is_a_copy_of_the_root_or_a_folder_of_binaries)
{
	struct recorded recorded = program_record("");
	recorded.mapping.path = "/opt/elsewhere/server";
	run_ok("install -D program root/opt/elsewhere/server && install -D program flat/server");
	assert_string_equal(answer(&recorded, NULL), unnamed(&recorded, "not found"));
	assert_string_equal(answer(&recorded, "root"), NAMED);
	assert_string_equal(answer(&recorded, "flat"), NAMED);
	recorded.mapping.build_id.size = 0;
	assert_contains(answer(&recorded, "root"),
	                NAMED "took /opt/elsewhere/server from --symfs unchecked");
}

TEST(options_that_name_nothing_usable_are_errors)
{
	run_ok("echo text >file");
	assert_fails(symbol_options_check(&(struct symbol_options){.symfs = "gone"}),
	             "--symfs gone: No such");
	assert_fails(symbol_options_check(&(struct symbol_options){.symfs = "file"}),
	             "not a directory");
	assert_fails(symbol_options_check(&(struct symbol_options){.kallsyms = "gone"}),
	             "--kallsyms gone");
	assert_fails(symbol_options_check(&(struct symbol_options){.vmlinux = "file"}),
	             "not an ELF file");
	assert_ok(symbol_options_check(&(struct symbol_options){.symfs = ".", .kallsyms = "file"}));
}

/* Imports one sample of the recorded main by the process PID. */
static struct run sample_import(const struct recorded *recorded, pid_t pid)
{
	struct builder *builder = builder_new("perf.data");
	free(TAKE(builder_header(builder)->hostname));
	builder_exec(builder, pid, "program");
	builder_mmap(builder, .pid = pid, .start = recorded->mapping.start,
	             .size = recorded->mapping.size, .offset = recorded->mapping.file_offset,
	             .path = recorded->mapping.path, .executable = true,
	             .build_id = recorded->mapping.build_id);
	builder_sample(builder, .pid = pid, .ip = recorded->ip, .address = 0x1008);
	builder_finish(builder);
	return run("timeout 60 c2cdb import");
}

TEST(a_hardware_sample_learns_its_size_and_field_from_the_instruction)
{
#ifndef __x86_64__
	skip_because("only x86-64 instructions are followed");
#endif
	run_ok("echo 'struct queue { long head; _Atomic int tail; }; void push(struct queue *q) { "
	       "q->tail++; }"
	       " int main(void) {}' >a.c && gcc -O2 -g -o program a.c");
	struct recorded recorded = {program_mapping("program", BIAS), BIAS, NULL};
	recorded.ip +=
		strtoull(run_ok("objdump -d --disassemble=push program | grep 'lock '"), NULL, 16);
	sample_import(&recorded, STAGE_PID);
	assert_string_equal(
		sql("c2c.db", "SELECT op, size, field, instruction LIKE 'lock %%' FROM samples"),
		"rmw|4|struct queue.tail|1");
}

/* Runs COMMAND, which ends by becoming a program, and imports a sample of it while it runs. */
static const char *function_while_running(const struct recorded *recorded, const char *command,
                                          const char *meanwhile)
{
	pid_t child = fork();
	if (!child) {
		execlp("sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	run("timeout 20 sh -c 'until grep -q program /proc/%d/comm; do sleep 0.02; done'; %s",
	    child, meanwhile);
	sample_import(recorded, child);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return sql("c2c.db", "SELECT function FROM samples");
}

TEST(a_binary_is_found_in_the_mount_namespace_of_its_process)
{
	if (run("unshare -rm true").status)
		skip_because("mount namespaces are refused here");
	struct recorded recorded = program_record("");
	run_ok("mkdir inside && echo 'mount -t tmpfs none inside && mv program inside &&"
	       " objcopy --only-keep-debug inside/program inside/program.debug && cd inside &&"
	       " objcopy --strip-all --add-gnu-debuglink=program.debug program && exec ./program' "
	       ">enter");
	AUTO_FREE char *here = get_current_dir_name();
	recorded.mapping.path = text("%s/inside/program", here);
	assert_string_equal(function_while_running(&recorded, "exec unshare -rm sh enter", "true"),
	                    "main");
	assert_string_equal(run_ok("ls inside"), "");
}

TEST(a_program_that_was_replaced_is_found_while_it_runs)
{
	struct recorded recorded = program_record("");
	assert_string_equal(function_while_running(&recorded, "exec ./program", "rm program"),
	                    "main");
}

TEST(a_fifo_or_a_device_is_not_opened_as_a_binary)
{
	struct recorded recorded = program_record("");
	run_ok("rm program && mkfifo program");
	const char *paths[] = {recorded.mapping.path, "/dev/full", "/"};
	for (size_t i = 0; i < ARRAY_COUNT(paths); i++) {
		recorded.mapping.path = paths[i];
		struct run import = sample_import(&recorded, STAGE_PID);
		assert_int_equal(import.status, 0);
		assert_contains(import.err, text("no names from %s (not found)", paths[i]));
	}
}

TEST(all_unusable_binaries_share_one_warning)
{
	struct recorded recorded = program_record("");
	run_ok("gcc -O1 -o program a.c");
	AUTO_STAGE struct stage stage = {0};
	stage_map(&stage, recorded.mapping);
	stage_name(&stage, recorded.ip);
	for (uint64_t i = 1; i <= 6; i++) {
		stage_map(&stage,
		          (struct perf_mapping){.start = i << 20,
		                                .size = 4096,
		                                .path = text("/gone/lib%" PRIu64 ".so", i)});
		for (uint64_t uses = 1; uses < i; uses++)
			stage_name(&stage, i << 20);
	}
	assert_string_equal(stage_warnings(&stage),
	                    text("no names from lib6.so, lib5.so, lib4.so and 2 more (not found) "
	                         "or %s (not the "
	                         "build that was recorded); record again, or import the "
	                         "perf.data with --symfs DIR\n",
	                         recorded.mapping.path));
}

TEST(of_two_builds_listed_for_a_path_the_inode_decides)
{
	struct recorded recorded = program_record("");
	const struct build_id ids[] = {recorded.mapping.build_id, {.size = 1, .bytes = {7}}};
	struct stat status;
	assert_int_equal(stat("program", &status), 0);
	recorded.mapping.build_id.size = 0;
	for (uint64_t other = 0; other <= 1; other++) {
		AUTO_STAGE struct stage stage = {0};
		for (size_t i = 0; i < ARRAY_COUNT(ids); i++)
			vector_push(&stage.header.binaries,
			            {string_copy(recorded.mapping.path), ids[i], false});
		recorded.mapping.inode = status.st_ino + other;
		stage_map(&stage, recorded.mapping);
		assert_string_equal(stage_answer(&stage, recorded.ip),
		                    other ? unnamed(&recorded, "not the build that was recorded")
		                          : NAMED);
		perf_header_free(&stage.header);
	}
}

TEST(a_reused_inode_is_another_file)
{
	AUTO_STAGE struct stage stage = {0};
	for (uint64_t i = 1; i <= 2; i++)
		stage_map(&stage, (struct perf_mapping){.start = i << 20,
		                                        .size = 4096,
		                                        .inode = 5,
		                                        .generation = i,
		                                        .path = "/program"});
	assert_int_not_equal(stage_place(&stage, 1 << 20).mapping->file,
	                     stage_place(&stage, 2 << 20).mapping->file);
}

SUITE(CASE(a_reused_inode_is_another_file), CASE(of_two_builds_listed_for_a_path_the_inode_decides),
      CASE(a_hardware_sample_learns_its_size_and_field_from_the_instruction),
      CASE(names_are_demangled), CASE(inlined_library_code_has_the_users_line),
      CASE(a_debug_link_is_followed_to_the_right_file_only),
      CASE(a_debug_file_is_found_by_build_id),
      CASE(debuginfod_is_asked_only_when_a_server_is_named),
      CASE(a_rebuilt_binary_gives_no_names_but_perfs_cached_copy_does),
      CASE(without_a_build_id_the_inode_tells_of_a_rebuild),
      CASE(symfs_is_a_copy_of_the_root_or_a_folder_of_binaries),
      CASE(options_that_name_nothing_usable_are_errors),
      CASE(a_binary_is_found_in_the_mount_namespace_of_its_process),
      CASE(a_program_that_was_replaced_is_found_while_it_runs),
      CASE(a_fifo_or_a_device_is_not_opened_as_a_binary),
      CASE(all_unusable_binaries_share_one_warning))
