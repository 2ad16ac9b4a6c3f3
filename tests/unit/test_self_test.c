/* The self-test's checks, on crafted recordings of sources that are right and of ones that are not.
 */
#include "collect/self_test/answers.h"
#include "tests/support/builder.h"
#include "tests/support/harness.h"

#define MEMORY UINT64_C(0x7f0000000000)

enum {
	ARRAY_BYTES = 256 << 20
};

/* What a source says of the first and of the second thread. */
struct claim {
	uint64_t offsets[2], loads[2];
	bool scattered;
};

#define checked(kind, ...) claim_check(kind, (struct claim){__VA_ARGS__})

static const char *claim_check(enum subject_kind kind, struct claim claim)
{
	struct builder *builder = builder_new("perf.data", .cpus = 2, .nodes = 2);
	builder_thread(builder, DEFAULT_PID, 101, NULL);
	builder_mmap(builder, .start = MEMORY, .size = ARRAY_BYTES);
	uint64_t seed = 1;
	for (uint32_t i = 0; claim.loads[0] && i < 2000; i++)
		builder_sample(
			builder, .time_ns = 1000000000 + i * 100000, .tid = 100 + i % 2,
			.cpu = i % 2, .weight = 100,
			.address = MEMORY + (claim.scattered ? random_next(&seed) % ARRAY_BYTES
		                                             : claim.offsets[i % 2]),
			.data_src = i / 2 % 2 && !claim.scattered ? STORE_L1 : claim.loads[i % 2]);
	builder_finish(builder);
	run_ok("c2cdb import");
	AUTO_DB sqlite3 *db = NULL;
	assert_ok(db_open("c2c.db", &db));
	AUTO_FREE char *evidence = NULL;
	struct error *error = answer_check(
		db, &(struct subject){kind, {0, 1}, {0, 1}, ARRAY_BYTES, .address = MEMORY},
		&evidence);
	const char *result = error ? text("FAIL %s", error->message) : text("pass %s", evidence);
	error_free(error);
	return result;
}

#define TRANSFERS .loads = {LOAD_LOCAL_HITM, LOAD_LOCAL_HITM}
#define HITS .loads = {LOAD_L1, LOAD_L1}

TEST(right_answers_pass)
{
	assert_contains(checked(SUBJECT_FALSE, {0, 8}, TRANSFERS), "pass 2000 samples");
	assert_contains(checked(SUBJECT_TRUE, {0, 0}, TRANSFERS), "pass 2000 samples");
	assert_contains(checked(SUBJECT_PADDED, {0, 512}, HITS), "pass no contention");
	assert_contains(checked(SUBJECT_REMOTE, .loads = {LOAD_LOCAL_DRAM, LOAD_REMOTE_DRAM},
	                        .scattered = true),
	                "pass 100% remote from node 1, and 0% from node 0");
}

TEST(wrong_answers_fail)
{
	assert_contains(checked(SUBJECT_FALSE, .scattered = false),
	                "FAIL the source gave no samples");
	assert_contains(checked(SUBJECT_FALSE, {0, 0}, TRANSFERS),
	                "FAIL it called the sharing true");
	assert_contains(checked(SUBJECT_TRUE, {0, 8}, TRANSFERS),
	                "FAIL it called the sharing false");
	assert_contains(checked(SUBJECT_FALSE, {0, 8}, HITS), "FAIL it missed the contended line");
	assert_contains(checked(SUBJECT_FALSE, {4096, 4104}, TRANSFERS), "where there is none");
	assert_contains(checked(SUBJECT_PADDED, {0, 8}, TRANSFERS), "where there is none");
	assert_contains(checked(SUBJECT_REMOTE, .loads = {LOAD_LOCAL_DRAM, LOAD_LOCAL_DRAM},
	                        .scattered = true),
	                "FAIL it saw hardly any access to the other node");
	assert_contains(checked(SUBJECT_REMOTE, .loads = {LOAD_REMOTE_DRAM, LOAD_REMOTE_DRAM},
	                        .scattered = true),
	                "FAIL it called the array 100% remote from node 1, and 100%");
}

SUITE(CASE(right_answers_pass), CASE(wrong_answers_fail))
