/* A C++ lambda is named by the function that it is written in. */
#include "collect/binary/function_names.h"
#include "tests/support/stage.h"

TEST(a_lambdas_symbol_has_one_spelling)
{
	static const char *const names[][2] = {
		{"_ZZN3app6Server5startEiENKUlvE_clEv", "app::Server::start::{lambda}"},
		{"_ZZ4mainENK3$_0clEv", "main::{lambda}"},
		{"_ZZZ4mainENKUlvE_clEvENKUliE_clEi", "main::{lambda}::{lambda}"},
		{"_ZNK6WorkerclEv", "Worker::operator()"},
		{"_Z3runIZ4mainEUlvE_EvT_", "run<main::{lambda()#1}>"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		AUTO_FREE char *name = function_symbol_name(names[i][0]);
		assert_string_equal(name, names[i][1]);
	}
}

TEST(an_inlined_lambda_has_its_functions_name)
{
	static const char source[] =
		"#define HIT(N) __atomic_fetch_add(&hits, N, __ATOMIC_RELAXED)\n"
		"long hits;\n"
		"namespace app { struct Server { void start(int); }; }\n"
		"namespace { struct Worker { void operator()() { HIT(5); } }; }\n"
		"void app::Server::start(int) {\n"
		"	[] { HIT(2); [] { HIT(3); }(); }();\n"
		"	[](auto) { HIT(4); }(0);\n"
		"	Worker()();\n"
		"}\n"
		"int main() { [] { HIT(6); }(); }\n";
	static const char *const expected[] = {
		"app::Server::start::{lambda}", "app::Server::start::{lambda}::{lambda}",
		"app::Server::start::{lambda}", "Worker::operator()", "main::{lambda}"};
	static const char *const compilers[] = {"g++", "clang++"};
#ifndef __x86_64__
	skip_because("the accesses are found by their x86-64 instructions");
#endif
	file_write("a.cpp", source, strlen(source));
	for (size_t i = 0; i < ARRAY_COUNT(compilers); i++) {
		need_program(compilers[i]);
		run_ok("%s -std=c++17 -O2 -g -no-pie -o program a.cpp", compilers[i]);
		AUTO_STAGE struct stage stage = {0};
		stage_map(&stage, program_mapping("program", 0));
		for (size_t hit = 0; hit < ARRAY_COUNT(expected); hit++) {
			const char *access =
				run_ok("objdump -d program | grep 'lock add.*0x%zu,'", hit + 2);
			assert_string_equal(
				stage_name(&stage, strtoull(access, NULL, 16))->function,
				expected[hit]);
		}
	}
}

SUITE(CASE(a_lambdas_symbol_has_one_spelling), CASE(an_inlined_lambda_has_its_functions_name))
