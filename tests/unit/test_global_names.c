/* Names by address, for the variables of programs that are built but never run. */
#include <inttypes.h>

#include "collect/binary/binary.h"
#include "collect/binary/units.h"
#include "tests/support/stage.h"

#define BIAS UINT64_C(0x555500000000)
#define LIBRARY_BIAS UINT64_C(0x7f0000000000)

static void source_write(const char *path, const char *source)
{
	file_write(path, source, strlen(source));
}

static const char *members_of(struct stage *stage, const char *symbol, uint64_t skipped)
{
	return stage_members(stage, BIAS + program_symbol("program", symbol) + skipped, NULL, 0);
}

static void shapes_check(const char *compiler, const char *flags)
{
	run_ok("%s %s -o program \"$SOURCE/tests/naming/globals.cpp\"", compiler, flags);
	AUTO_STAGE struct stage stage = {0};
	stage_map(&stage, program_mapping("program", BIAS));
	assert_string_equal(
		members_of(&stage, "pool", 0),
		"0 24 pool.name\n24 4 pool.workers[0].id\n32 8 pool.workers[0].completed\n"
		"40 4 pool.workers[1].id\n48 8 pool.workers[1].completed\n"
		"56 4 pool.workers[2].id\n");
	struct line_touch cell = {.offset = 32, .size = 2, .count = 1};
	const char *rest =
		stage_members(&stage, BIAS + program_symbol("program", "pool") + 64, &cell, 1);
	assert_contains(rest, "16 8 pool.workers[3].completed\n24 6 pool.grid[0]\n");
	assert_contains(rest, "32 2 pool.grid[1][1]\n");

	assert_contains(members_of(&stage, "flags", 0),
	                "0 1 flags.ready|done\n4 1 flags.level\n5 2 flags.depth\n"
	                "8 8 flags.number|text\n16 4 flags.value.whole|real\n");
	struct line_touch letter = {.offset = 11, .size = 1, .count = 1};
	assert_contains(
		stage_members(&stage, BIAS + program_symbol("program", "flags"), &letter, 1),
		"11 1 flags.text[3]\n");

	assert_contains(members_of(&stage, "_ZN4shop4tillE", 0),
	                "0 8 shop::till.name\n8 4 shop::till.references\n12 1 shop::till.tag\n"
	                "16 16 shop::till.drawers\n");
	assert_contains(members_of(&stage, "_ZN4Till6openedE", 0), "0 8 Till::opened\n");
	assert_contains(members_of(&stage, "_ZZ13calls_countedvE5calls", 0),
	                "8 8 calls_counted()::calls.completed\n");
	assert_contains(members_of(&stage, "packed", 0), "0 1 packed.kind\n1 8 packed.length\n");
	assert_contains(members_of(&stage, "guarded", 0),
	                "0 40 guarded.lock\n40 8 guarded.balance\n");
	assert_true(stage.layout.members.items[0].is_lock);
	assert_string_equal(stage.layout.objects.items[0].type, "struct Guarded");
	assert_contains(stage.layout.objects.items[0].declared_at, "globals.cpp:");
	assert_string_equal(stage_warnings(&stage), "");
}

TEST(members_by_gcc)
{
	need_program("g++");
	shapes_check("g++", "-O2 -gdwarf-5");
	shapes_check("g++", "-gdwarf-4 -gz -fdebug-types-section");
}

TEST(members_by_clang)
{
	need_program("clang++");
	shapes_check("clang++", "-gdwarf-5");
	shapes_check("clang++", "-gdwarf-4 -gsplit-dwarf");
}

static const char neighbours[] =
	"struct pair { int first, second; };\n"
	"_Alignas(64) long hot = 1;\n"
	"struct pair cold = {2, 3};\n"
	"static short hidden = 4;\n"
	"int main(void) { static int calls = 5; return calls++ + hidden++; }\n";

TEST(every_variable_on_the_line_is_listed)
{
	source_write("a.c", neighbours);
	run_ok("gcc -g -fno-toplevel-reorder -o program a.c");
	AUTO_STAGE struct stage stage = {0};
	stage_map(&stage, program_mapping("program", BIAS));
	assert_contains(members_of(&stage, "hot", 0),
	                "0 8 hot\n8 4 cold.first\n12 4 cold.second\n16 2 hidden\n20 4 calls\n");
}

TEST(without_dwarf_the_symbols_stand_alone)
{
	source_write("a.c", neighbours);
	run_ok("gcc -fno-toplevel-reorder -o program a.c");
	AUTO_STAGE struct stage stage = {0};
	stage_map(&stage, program_mapping("program", BIAS));
	assert_contains(members_of(&stage, "hot", 0), "0 8 hot\n8 8 cold\n16 2 hidden\n");
	assert_null(stage.layout.objects.items[1].type);
}

TEST(a_library_has_variables_in_anonymous_memory)
{
	source_write("a.c", "_Alignas(64) struct { long hits, misses; } table[4096];\n");
	run_ok("gcc -g -shared -fPIC -o named.so a.c && strip -o stripped.so named.so");
	uint64_t line = program_symbol("named.so", "table") + 16 * 4000;
	static const char *const expected[][2] = {{"named.so", "8 8 table[4000].misses\n"},
	                                          {"stripped.so", "-64000 65536 table\n"}};
	for (size_t i = 0; i < ARRAY_COUNT(expected); i++) {
		AUTO_STAGE struct stage stage = {0};
		stage_map(&stage, program_mapping(expected[i][0], LIBRARY_BIAS));
		stage_map(&stage, (struct perf_mapping){.start = LIBRARY_BIAS + (line & ~4095UL),
		                                        .size = 1 << 20,
		                                        .path = "//anon",
		                                        .detailed = true});
		assert_contains(stage_members(&stage, LIBRARY_BIAS + line, NULL, 0),
		                expected[i][1]);
		assert_string_equal(stage_members(&stage, LIBRARY_BIAS + line + 65536, NULL, 0),
		                    "");
	}
}

TEST(a_type_that_contains_itself_is_refused)
{
#ifndef __x86_64__
	skip_because("the program is in x86-64 assembly");
#endif
	run_ok("cc -o program \"$SOURCE/tests/naming/cyclic.s\"");
	AUTO_STAGE struct stage stage = {0};
	stage_map(&stage, program_mapping("program", BIAS));
	assert_contains(members_of(&stage, "knot", 0), "0 16 knot\n");
	assert_contains(stage_warnings(&stage), "/program that contains itself");
}

TEST(a_type_that_nests_too_deep_is_refused)
{
	run_ok("(echo 'struct s0 { long m; };'; for i in $(seq 2000); do"
	       " echo \"struct s$i { struct s$((i - 1)) m; };\"; done;"
	       " echo '_Alignas(64) struct s2000 deep; int main(void) {}') >a.c && gcc -g -o "
	       "program a.c");
	AUTO_STAGE struct stage stage = {0};
	stage_map(&stage, program_mapping("program", BIAS));
	assert_contains(members_of(&stage, "deep", 0), "0 8 deep");
	assert_contains(stage_warnings(&stage), "nests too deep");
}

TEST(only_units_with_sampled_code_are_read)
{
	source_write("unit.c", "__attribute__((used)) static int twice(int n) { return 2 * n; }\n");
	source_write("data.c", "_Alignas(64) struct { long hits; } stats;\n");
	source_write("bare.c", "_Alignas(64) long undescribed;\n");
	source_write("main.c", "int main(void) {}\n");
	run_ok("gcc -g -c unit.c data.c main.c && gcc -c bare.c &&"
	       " gcc -o program $(yes unit.o | head -300) data.o bare.o main.o");
	AUTO_STAGE struct stage stage = {0};
	stage_map(&stage, program_mapping("program", BIAS));
	uint64_t ip = BIAS + program_symbol("program", "main"), bias = 0;
	assert_string_equal(stage_name(&stage, ip)->location, "main.c:1");
	assert_contains(members_of(&stage, "stats", 0), "0 8 stats.hits\n");
	assert_contains(members_of(&stage, "undescribed", 0), "0 8 undescribed\n");
	struct code_place place = stage_place(&stage, ip);
	assert_int_equal(units_read_count(binary_units(binaries_at(stage.binaries, &place, &bias))),
	                 1);
}

/* As when free looks at a block that threads fought over. */
TEST(a_stray_access_of_a_larger_type_hides_no_busy_one)
{
#ifndef __x86_64__
	skip_because("pointers are followed in x86-64 code");
#endif
	source_write("program.c", "struct slot { int hits, misses; };\n"
	                          "struct chunk { long size, previous, next; };\n"
	                          "int use(struct slot *slot) { return slot->hits; }\n"
	                          "long release(struct chunk *chunk) { return chunk->size; }\n"
	                          "int main(void) { return 0; }\n");
	run_ok("cc -O2 -g -fcf-protection=none -o program program.c");
	AUTO_STAGE struct stage stage = {0};
	stage_map(&stage, program_mapping("program", BIAS));
	struct line_touch touches[] = {
		{.code = stage_place(&stage, BIAS + program_symbol("program", "use")),
	         .offset = 8,
	         .size = 4,
	         .count = 500},
		{.code = stage_place(&stage, BIAS + program_symbol("program", "release")),
	         .size = 8,
	         .count = 1},
	};
	assert_contains(stage_members(&stage, LIBRARY_BIAS, touches, 2), "8 4 struct slot.hits\n");
	touches[1].count = 500;
	assert_string_equal(stage_members(&stage, LIBRARY_BIAS + PAGE_BYTES, touches, 2), "");
}

SUITE(CASE(a_stray_access_of_a_larger_type_hides_no_busy_one), CASE(members_by_gcc),
      CASE(members_by_clang), CASE(every_variable_on_the_line_is_listed),
      CASE(without_dwarf_the_symbols_stand_alone),
      CASE(a_library_has_variables_in_anonymous_memory),
      CASE(a_type_that_contains_itself_is_refused), CASE(a_type_that_nests_too_deep_is_refused),
      CASE(only_units_with_sampled_code_are_read))
