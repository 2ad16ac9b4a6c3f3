/* Patches for real programs: they apply, build and print the same; or fix says why there is none.
 */
#include "tests/support/contest.h"

#define HEADERS "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
#define TWO "w0 data, w1 data+8"
/* Members that are smaller in another order. */
#define MIXED "w0 data, w1 data+8, w0 data+16, w1 data+24"
#define DATA_OF(type) type " data __attribute__((aligned(64)));\n"
#define SIZE_MAIN "int main(void) { fprintf(stderr, \"%zu\", sizeof data); }\n"

static const char *build_command;

static void program_record(const char *path, const char *source, const char *uses)
{
	const char *suffix = strrchr(path, '.');
	const char *compiler = !strcmp(suffix, ".c")     ? "gcc -g -Wall -Werror"
	                       : !strcmp(suffix, ".cpp") ? "g++ -std=c++17 -g -Wall -Werror"
	                       : !strcmp(suffix, ".rs")
	                               ? "rustc --edition 2021 -g -D warnings"
	                               : "go build '-ldflags=-B 0x0102030405060708'";
	need_program(text("%.*s", (int)strcspn(compiler, " "), compiler));
	build_command = text("%s -o program '%s'", compiler, path);
	contest_build(path, source, build_command, uses);
}

static void c_record(const char *source, const char *uses)
{
	program_record("a.c", text(HEADERS "%s", source), uses);
}

/* Gives the patch. The program's standard output stays; on standard error it then prints SIZE. */
static const char *patch_check(const char *options, const char *size)
{
	const char *before = run_ok("./program");
	struct run fix = run("c2cdb fix %s >fix.patch", options);
	assert_string_equal(fix.err, "");
	assert_int_equal(fix.status, 0);
	run_ok("git apply --check fix.patch && patch -sp1 --binary -F0 <fix.patch && %s",
	       build_command);
	struct run after = run("./program");
	assert_string_equal(after.out, before);
	assert_string_equal(after.err, size);
	return file_read("fix.patch");
}

static void refusal_check(const char *reason)
{
	struct run fix = run("c2cdb fix");
	assert_contains(fix.err, reason);
	assert_string_equal(fix.out, "");
	assert_int_equal(fix.status, 1);
}

static const char *advice(void)
{
	return json(report_json(""), "$.findings[0].advice");
}

TEST(the_patch_starts_with_a_commit_message)
{
	c_record("struct s { long a; long b; long c; long d; };\n" DATA_OF("struct s") SIZE_MAIN,
	         MIXED);
	const char *patch = patch_check("", "128");
	assert_contains(patch, "End false sharing in struct s\n\nIn a recording of workload");
	assert_contains(patch, "grows by 96 bytes, to 128");
	assert_contains(patch, "worker1     worker1");
	assert_contains(patch, "affects positional initializers, constructors and\nthe ABI");
	assert_string_equal(run_ok("sed '/^--- /,$d' fix.patch | awk 'length > 72'"), "");
}

TEST(inner_and_outer_structs_change_together)
{
	c_record("struct s {\n\tlong head;\n\tstruct { long idle[2], a, b; } inner;\n\tlong "
	         "tail;\n};\n" DATA_OF("struct s") SIZE_MAIN,
	         "w0 data, w1 data+24, w0 data+32, w1 data+40");
	assert_contains(advice(), "Start `b` on a line of its own with alignas(64); the struct of "
	                          "`data.inner` grows by 96 bytes, to 128.");
	patch_check("", "256");
}

TEST(a_member_that_would_get_a_new_neighbour_is_aligned_too)
{
	c_record("struct s { long a, b; char idle[48]; long c; };\n" DATA_OF("struct s") SIZE_MAIN,
	         TWO ", w0 data+64");
	assert_contains(patch_check("--keep-order", "192"), "each of `b` and `c`");
}

TEST(every_allocation_of_the_struct_and_its_holders_is_aligned)
{
	c_record("typedef struct s { long a, b; } s_t;\nstruct outer { char c; s_t s; };\n" DATA_OF(
			 "s_t") "static char *name(void) { char *p = malloc(5); return strcpy(p, "
	                        "\"name\"); }\n"
	                        "int main(int argc, char **argv)\n{\n\ts_t *p = malloc(sizeof *p), "
	                        "**all = malloc(2 * sizeof *all);\n"
	                        "\tstruct outer *o = calloc(argc + 2, sizeof(struct outer));\n"
	                        "\tall[0] = malloc(sizeof(s_t) + 3);\n"
	                        "\tprintf(\"%ld %s\", o[2].s.b, name());\n"
	                        "\tfprintf(stderr, \"%zu\", ((size_t)p | (size_t)o | "
	                        "(size_t)all[0]) % 64);\n}\n",
	         TWO);
	patch_check("", "0");
	const char *patched = file_read("a.c");
	assert_contains(patched,
	                "*p = aligned_alloc(64, sizeof *p), **all = malloc(2 * sizeof *all)");
	assert_contains(patched, "aligned_alloc(64, (sizeof(s_t) + 3 + 63) / 64 * 64)");
	assert_contains(patched, "char *p = malloc(5)");
}

TEST(padding_serves_where_an_allocator_cannot_align)
{
	c_record("struct s { long a, b; };\n_Alignas(64) struct s data[2];\n"
	         "void *f(struct s *p) { return realloc(p, 4 * sizeof *p); }\n" SIZE_MAIN,
	         "w0 data, w1 data+16");
	const char *patch = patch_check("", "128");
	assert_contains(patch, "+\tchar pad_at_end[48];");
	assert_contains(patch, "a.c:6:");
}

TEST(an_array_of_numbers_is_wrapped_with_all_its_uses)
{
	c_record("static volatile long data[4] __attribute__((aligned(64)));\n" SIZE_MAIN, TWO);
	refusal_check("not declared as a plain array");
	c_record("static _Alignas(64) volatile long data[4] = {0};\nint main(void)\n{\n"
	         "\tfor (size_t i = 0; i < sizeof data / sizeof data[0]; i++)\n\t\tdata[data[i] + "
	         "i] += 2;\n"
	         "\tprintf(\"%ld\", __sync_add_and_fetch(&data[2], 1));\n\tfprintf(stderr, "
	         "\"%zu\", sizeof data);\n}\n",
	         TWO ", " TWO ", " TWO ", " TWO ", " TWO ", " TWO ", r2 data, r2 data+8");
	assert_contains(advice(), "it will touch 4 lines in place of 1");
	patch_check("", "256");
	c_record("struct s { int n; long done[2][2]; };\n" DATA_OF(
			 "struct s") "int main(void) { data.done[1][1] = 4; fprintf(stderr, "
	                             "\"%zu\", sizeof data); }\n",
	         "w0 data+8, w0 data+16, w1 data+24, w1 data+32");
	patch_check("", "192");
	c_record("_Alignas(64) long data[4];\nint main(void) { long *all = &data[0]; return "
	         "(int)all[1]; }\n",
	         TWO);
	refusal_check("a.c:5: this use of `data` may need its elements side by side");
}

TEST(elements_that_are_dealt_out_are_not_padded)
{
	AUTO_FREE char *uses = string_copy("w0 data");
	for (int i = 1; i < 40; i++)
		string_append(&uses, ", w%d data+%d", i % 2, 4 * i);
	c_record("_Alignas(64) int data[1024];\n" SIZE_MAIN, uses);
	assert_contains(advice(), "Give each thread a block of consecutive elements");
	assert_contains(advice(), "(a multiple of 16 elements)");
	refusal_check("how work is divided");
}

TEST(neighbouring_globals_each_start_a_line)
{

	build_command = "gcc -g -fno-toplevel-reorder -o program a.c";
	contest_build("a.c",
	              HEADERS "_Alignas(64) long data = 1;\nstatic long limit = 2, hits = 3;\n"
	                      "int main(void) { fprintf(stderr, \"%zu\", ((size_t)&limit | "
	                      "(size_t)&hits) % 64); }\n",
	              build_command, "w0 data, r1 limit, w1 hits");
	patch_check("", "0");
}

TEST(unsafe_edits_are_refused)
{
	static const char *const cases[][2] = {
		{"#define F(n) long n;\nstruct s { long a; F(b) long c, d; };",
	         "a macro declares `b`"},
		{"struct s {\nlong a;\nlong b;\n#ifdef X\nlong x;\n#endif\nlong c;\nlong d;\n};",
	         "an #if"},
		{"struct s { long a; long b : 40; long c : 40; long d : 40; };",
	         "`b` is a bitfield"},
		{"struct __attribute__((packed)) s { long a, b, c, d; };", "is packed"},
		{"struct s { long a, b, c, d; };\n_Static_assert(sizeof(struct s) == 32, \"\");",
	         "asserts the layout"},
		{"struct s { long a, b, c, d; };\nvoid *f(void) { struct s *p = malloc(32); return "
	         "p; }",
	         "would not grow"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		c_record(text("%s\n" DATA_OF("struct s") "%s", cases[i][0], SIZE_MAIN), MIXED);
		refusal_check(cases[i][1]);
	}
}

TEST(an_initializer_by_position_keeps_the_order)
{
	static const char *const uses[] = {
		"struct t { int n; struct s s; } t = {.s = {1, 2}};",
		"void f(struct s *p) { *p = (struct s){1, 2}; }",
		"typedef struct s T; T all[] = {{.a = 1}, {3, 4}};",
	};
	for (size_t i = 0; i < ARRAY_COUNT(uses); i++) {
		c_record(text("struct s { long a, b, c, d; };\n%s\n" DATA_OF("struct s") "%s",
		              uses[i], SIZE_MAIN),
		         MIXED);
		assert_contains(patch_check("", "256"), "a.c:5:");
	}
}

TEST(a_changed_or_missing_source_is_refused)
{
	c_record("struct s { long a, b; };\n" DATA_OF("struct s") SIZE_MAIN, TWO);
	run_ok("mkdir elsewhere && mv a.c elsewhere");
	assert_contains(run_ok("c2cdb fix"), "--- a/elsewhere/a.c");
	assert_contains(run_ok("c2cdb fix --source-dir elsewhere"), "--- a/a.c");
	run_ok("echo '/**/' >>elsewhere/a.c");
	refusal_check("name its folder with --source-dir");
	run_ok("mv elsewhere/a.c .");
	refusal_check("a.c has changed since the program was built");
	assert_contains(run("c2cdb fix").err, "Start `b` on a line of its own");
	run_ok("touch -d tomorrow a.c");
	contest_import(TWO);
	refusal_check("a.c was changed after the program was built");
}

TEST(a_file_keeps_its_line_ends_and_may_have_any_name)
{
	program_record("my file.c",
	               "\xef\xbb\xbf#include <stdio.h>\r\nstruct s {\r\n\tlong a; // "
	               "first\r\n\tlong b; /* second */\r\n\tlong c;\r\n\tlong d;\r\n};\r\n"
	               "struct s data __attribute__((aligned(64))); int main(void) { "
	               "fprintf(stderr, \"%zu\", sizeof data); }",
	               MIXED);
	patch_check("", "128");
	assert_contains(file_read("my file.c"),
	                "\tlong a; // first\r\n\tlong c;\r\n\r\n\t_Alignas(64) long b; /* second "
	                "*/\r\n\tlong d;\r\n};\r\n");
}

TEST(a_header_is_patched_with_the_files_that_include_it)
{
	run_ok("mkdir include && echo 'struct s { long a; long b; };' >include/s.h && "
	       "echo 'struct s { int other; } *p; void f(void) { p = malloc(sizeof *p); }' "
	       ">unrelated.c");
	c_record("#include \"include/s.h\"\n" DATA_OF(
			 "struct s") "void *f(void) { return malloc(sizeof(struct s)); "
	                             "}\n" SIZE_MAIN,
	         TWO);
	const char *patch = patch_check("", "128");
	assert_contains(patch, "long a; __attribute__((aligned(64))) long b;");
	assert_contains(patch, "aligned_alloc(64, sizeof(struct s))");
	assert_lacks(patch, "unrelated.c");
}

TEST(a_class_is_reordered_only_where_construction_allows)
{
	static const char start[] =
		"#include <stdio.h>\nstruct Base { virtual ~Base() {} };\ntemplate <class T, class "
		"U> struct Two { T t; };\n"
		"class S : Base {\npublic:\n\tlong get() const { return a + b + c + d; }\n";
	static const char end[] = "};\nalignas(64) S data;\nint main() { printf(\"%ld\", "
				  "data.get()); fprintf(stderr, \"%zu\", sizeof data); }\n";
	const char *uses = "w0 data+8, w1 data+16, w0 data+24, w1 data+32";
	program_record("a.cpp",
	               text("%sprivate:\n\tlong a{1};\n\tlong b = 2, c = 3;\n\tlong "
	                    "d{4};\n\tTwo<int, long> two;\n%s",
	                    start, end),
	               uses);
	patch_check("", "128");
	program_record("a.cpp", text("%s\tlong a = 1, b = 2, c = b, d = 4;\n%s", start, end), uses);
	assert_contains(patch_check("", "256"), "a.cpp:7: `b`");
	program_record(
		"a.cpp",
		text("%s\tS() : a(1), b{2}, c(3), d(4) {}\n\tlong a, b, c, d;\n%s", start, end),
		uses);
	assert_contains(patch_check("", "256"), "a.cpp:7: this");
}

TEST(a_librarys_type_is_said_to_be_that)
{
	c_record("#include <sys/time.h>\n" DATA_OF("struct timeval") SIZE_MAIN, TWO);
	refusal_check("struct timeval is a library's type");
	assert_contains(run_ok("c2cdb report --section types"), "this type is a library's");
}

TEST(true_sharing_and_a_clean_recording_leave_nothing_to_fix)
{
	c_record("struct s { long a, b; };\n" DATA_OF("struct s") SIZE_MAIN, "w0 data, w1 data");
	struct run fix = run("c2cdb fix");
	assert_int_equal(fix.status, 0);
	assert_string_equal(fix.out, "");
	assert_contains(fix.err, "true sharing");
	assert_int_equal(run("c2cdb fix --finding 2").status, 2);
	contest_import("r0 data, r1 data");
	assert_contains(run("c2cdb fix").err, "nothing to fix");
}

TEST(a_go_struct_is_padded)
{
	static const char source[] =
		"package main\n\nimport \"unsafe\"\n\ntype S struct {\n\ta, b int64 // both\n\t// "
		"third\n\tc int64 `json:\"c\"`\n\td int64\n}\n\n"
		"func main() {\n\tdata.d++\n\tprint(unsafe.Sizeof(data))\n}\n\nvar data = S";
	const char *uses = "w0 main.data, w1 main.data+8, w0 main.data+16, w1 main.data+24";
	program_record("a.go", text("%s{1, 2, 3, 4}\n", source), uses);
	refusal_check("by position");
	assert_contains(advice(), "cpu.CacheLinePad");
	assert_lacks(advice(), "align");
	program_record("a.go", text("%s{b: 2}\n", source), uses);
	patch_check("", "88");
	assert_contains(file_read("a.go"), "\ta int64\n\t// third\n\tc int64 `json:\"c\"`\n\t_ "
	                                   "[56]byte\n\n\tb int64 // both\n");
}

TEST(a_rust_field_is_wrapped_and_an_element_aligned)
{
	program_record(
		"a.rs",
		"use std::sync::atomic::{AtomicU64, "
		"Ordering::Relaxed};\n#[derive(Debug)]\n#[repr(align(16))]\nstruct S { hits: "
		"AtomicU64, pub misses: AtomicU64 }\n"
		"impl S {\n    const fn new(misses: AtomicU64) -> Self { Self { hits: "
		"AtomicU64::new(1), misses } }\n}\n"
		"struct Slot(AtomicU64);\n#[no_mangle]\nstatic DATA: S = "
		"S::new(AtomicU64::new(2));\n"
		"#[no_mangle]\nstatic SLOTS: [Slot; 4] = [Slot(AtomicU64::new(0)), "
		"Slot(AtomicU64::new(0)), Slot(AtomicU64::new(0)), Slot(AtomicU64::new(0))];\n"
		"fn main() {\n    DATA.misses.fetch_add(DATA.hits.load(Relaxed), Relaxed);\n    "
		"SLOTS[1].0.load(Relaxed);\n    println!(\"{:?}\", DATA);\n"
		"    eprint!(\"{} {}\", std::mem::size_of::<S>(), "
		"std::mem::size_of::<Slot>());\n}\n",
		"w0 DATA, w1 DATA+8, w0 SLOTS, w1 SLOTS+8, w0 SLOTS+16, w1 SLOTS+24");
	assert_contains(patch_check("", "128 64"), "CachePadded(misses)");
}

SUITE(CASE(the_patch_starts_with_a_commit_message), CASE(inner_and_outer_structs_change_together),
      CASE(a_member_that_would_get_a_new_neighbour_is_aligned_too),
      CASE(every_allocation_of_the_struct_and_its_holders_is_aligned),
      CASE(padding_serves_where_an_allocator_cannot_align),
      CASE(an_array_of_numbers_is_wrapped_with_all_its_uses),
      CASE(elements_that_are_dealt_out_are_not_padded),
      CASE(neighbouring_globals_each_start_a_line), CASE(unsafe_edits_are_refused),
      CASE(an_initializer_by_position_keeps_the_order),
      CASE(a_changed_or_missing_source_is_refused),
      CASE(a_file_keeps_its_line_ends_and_may_have_any_name),
      CASE(a_header_is_patched_with_the_files_that_include_it),
      CASE(a_class_is_reordered_only_where_construction_allows),
      CASE(a_librarys_type_is_said_to_be_that),
      CASE(true_sharing_and_a_clean_recording_leave_nothing_to_fix), CASE(a_go_struct_is_padded),
      CASE(a_rust_field_is_wrapped_and_an_element_aligned))
