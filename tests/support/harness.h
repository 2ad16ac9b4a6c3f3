/* What every suite needs: cmocka, a scratch directory, and ways to run the program. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "c2cdb/db.h"
#include "c2cdb/vector.h"

/*
 * Defines main. Each test starts in a new, empty directory, and text that the functions below
 * return is freed after it. An argument runs only the tests whose names match that pattern.
 */
#define SUITE(...)                                                                                 \
	int main(int argc, char **argv)                                                            \
	{                                                                                          \
		const struct CMUnitTest tests[] = {__VA_ARGS__};                                   \
		harness_start(argc, argv);                                                         \
		return cmocka_run_group_tests(tests, NULL, NULL) != 0;                             \
	}
#define CASE(test) cmocka_unit_test_setup_teardown(test, harness_setup, harness_teardown)
#define TEST(name) static void name(void **state __attribute__((unused)))

void harness_start(int argc, char **argv);
int harness_setup(void **state);
int harness_teardown(void **state);

/* Text that lasts until the test ends. */
PRINTF_LIKE(1) const char *text(const char *format, ...);

struct run {
	int status; /* 128 + N after a signal */
	const char *out, *err;
};

/* Runs a shell command. c2cdb is on PATH; $BUILD and $SOURCE are the build and source trees. */
PRINTF_LIKE(1) struct run run(const char *format, ...);

/* The standard output of a command that must succeed. */
PRINTF_LIKE(1) const char *run_ok(const char *format, ...);

/* The rows of a query as the sqlite3 shell lists them, "a|b\nc|d", with NULL as "NULL". */
PRINTF_LIKE(2) const char *sql(const char *database, const char *format, ...);

/* The value at a path such as "$.lines[0].verdict", as sql gives it. JSON must be valid. */
const char *json(const char *document, const char *path);

const char *file_read(const char *path);
void file_write(const char *path, const void *bytes, size_t size);

/* Skips the test, with the reason, unless the kernel lets us sample on two x86-64 CPUs. */
void need_live_sampling(void);

/* Skips the test unless PROGRAM is on PATH. */
void need_program(const char *program);
/* Likewise, unless the loader finds the library. */
void need_library(const char *name);

/* The folder of public recordings that $RECORDINGS names; skips the test without it. */
const char *need_recordings(void);

_Noreturn void skip_because(const char *reason);

void check_contains(const char *haystack, const char *needle, bool wanted, const char *file,
                    int line);
void check_error(struct error *error, const char *needle, const char *file, int line);

#define assert_contains(haystack, needle) check_contains(haystack, needle, true, __FILE__, __LINE__)
#define assert_lacks(haystack, needle) check_contains(haystack, needle, false, __FILE__, __LINE__)
#define assert_ok(call) check_error(call, NULL, __FILE__, __LINE__)
#define assert_fails(call, needle) check_error(call, needle, __FILE__, __LINE__)

/* A seeded generator, so that a failure can be repeated. */
static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t value = *seed += 0x9e3779b97f4a7c15U;
	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
	value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
	return value ^ (value >> 31);
}
