/* The advice for crafted fights over a real struct, against what a compiler makes of following it.
 */
#include <inttypes.h>

#include "tests/support/report_fixture.h"
#include "tests/support/stage.h"

#define BIAS UINT64_C(0x555500000000)

/*
 * MEMBERS are those of struct s, with ADVISED before each that is to be aligned. FIRST and SECOND
 * are the offsets that two threads write, and end with -1. The struct starts at START in a line.
 */
struct shape {
	const char *members;
	int first[4], second[4];
	const char *named;
	int start;
};

static uint64_t shape_build(const struct shape *shape, const char *advised)
{
	const char *source =
		text("#include <stdio.h>\n#define ADVISED %s\nstruct s { %s };\n"
	             "_Alignas(64) char before[%d] = {1}; _Alignas(%s) struct s data = {0};\n"
	             "int main(void) { printf(\"%%zu\", sizeof(data)); }\n",
	             advised, shape->members, 64 + shape->start, shape->start ? "struct s" : "64");
	file_write("a.c", source, strlen(source));
	return strtoull(run_ok("gcc -g -fno-toplevel-reorder -fno-zero-initialized-in-bss %s -o "
	                       "program a.c && ./program",
	                       shape->start ? "-malign-data=abi" : ""),
	                NULL, 10);
}

static const char *shape_advice(const struct shape *shape)
{
	struct perf_mapping code = program_mapping("program", BIAS);
	uint64_t data = BIAS + program_symbol("program", "data");
	assert_int_equal(data % 64, shape->start);
	struct builder *builder = fixture_new();
	builder_mmap(builder, .start = code.start, .size = code.size, .offset = code.file_offset,
	             .path = code.path, .executable = true, .build_id = code.build_id);
	builder_mmap(builder, .start = data & ~4095UL, .size = 1 << 16);
	for (int round = 0; round < 60; round++) {
		for (int thread = 0; thread < 2; thread++) {
			for (const int *offset = thread ? shape->second : shape->first;
			     *offset >= 0; offset++) {
				uint64_t address = data + (uint64_t)*offset;
				builder_sample(builder, .tid = FIRST_TID + thread, .cpu = thread,
				               .address = address, .data_src = LOAD_LOCAL_HITM,
				               .weight = 100);
				builder_sample(builder, .tid = FIRST_TID + thread, .cpu = thread,
				               .address = address, .data_src = STORE_L1);
			}
		}
	}
	fixture_import(builder);
	return json(report_json(""), "$.findings[0].advice");
}

static void shape_check(struct shape shape, const char *hedge)
{
	need_program("gcc");
	uint64_t advised = shape_build(&shape, "_Alignas(64)"), original = shape_build(&shape, "");
	const char *advice = shape_advice(&shape);
	assert_contains(advice, text("Start %s on a line", shape.named));
	assert_contains(advice, text("grows by %s%" PRIu64 " bytes", hedge, advised - original));
}

TEST(members_in_one_line)
{
	shape_check((struct shape){"long a; ADVISED long b;", {0, -1}, {8, -1}, "`b`", 0}, "");
	shape_check((struct shape){"long a; ADVISED long b; ADVISED long c; long d;",
	                           {0, 16, -1},
	                           {8, -1},
	                           "each of `b` and `c`",
	                           0},
	            "");
	shape_check((struct shape){"char a; ADVISED char b; long c;", {0, -1}, {1, -1}, "`b`", 0},
	            "");
}

TEST(a_member_is_aligned_at_its_start_and_not_where_it_is_used)
{
	shape_check((struct shape){"long a; ADVISED struct { long idle[6], b, more[2]; } inner;",
	                           {0, -1},
	                           {56, -1},
	                           "`inner`",
	                           0},
	            "");
}

TEST(padding_at_the_end_is_used_up)
{
	shape_check(
		(struct shape){"_Alignas(64) long a; ADVISED long b;", {0, -1}, {8, -1}, "`b`", 0},
		"");
}

TEST(an_inner_struct_takes_whole_lines)
{
	shape_check(
		(struct shape){"long head; struct { long a; ADVISED long b; } inner; long tail;",
	                       {8, -1},
	                       {16, -1},
	                       "`inner.b`",
	                       0},
		"");
}

TEST(members_beyond_the_line)
{
	shape_check(
		(struct shape){
			"long a; ADVISED long b; long rest[100];", {0, -1}, {8, -1}, "`b`", 0},
		"");
	shape_check(
		(struct shape){
			"long a; ADVISED long b; _Alignas(64) long c;", {0, -1}, {8, -1}, "`b`", 0},
		"up to ");
}

TEST(a_struct_that_straddles_two_lines_is_split_once_and_for_all)
{
#ifndef __x86_64__
	skip_because("the struct is placed with an x86 option");
#endif
	shape_check((struct shape){"long a; ADVISED long b; ADVISED long c; ADVISED long d;",
	                           {0, 16, -1},
	                           {8, 24, -1},
	                           "each of `b`, `c` and `d`",
	                           56},
	            "");
}

SUITE(CASE(members_in_one_line), CASE(a_member_is_aligned_at_its_start_and_not_where_it_is_used),
      CASE(padding_at_the_end_is_used_up), CASE(an_inner_struct_takes_whole_lines),
      CASE(members_beyond_the_line),
      CASE(a_struct_that_straddles_two_lines_is_split_once_and_for_all))
