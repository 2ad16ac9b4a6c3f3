/* Crafted heap logs: which block an address belongs to, and what a damaged log does. */
#include <sys/stat.h>

#include "collect/naming/heap_blocks.h"
#include "collect/process/heap_log.h"
#include "tests/support/harness.h"

enum {
	PID = 7,
	CRAFTED_LIMIT = 200
};

struct crafted {
	struct heap_log_header header;
	struct heap_entry entries[CRAFTED_LIMIT];
};

#define CRAFTED(name) struct crafted name = {.header.magic = HEAP_LOG_MAGIC}
#define AUTO_LOG CLEANUP(heap_log_free)

static struct heap_entry *block_add(struct crafted *crafted, uint64_t address, uint64_t size,
                                    uint64_t born_ns, uint64_t died_ns)
{
	struct heap_entry *entry = &crafted->entries[crafted->header.claimed++];
	*entry = (struct heap_entry){address, size,       born_ns,
	                             died_ns, .pid = PID, .kind = HEAP_ENTRY_BLOCK};
	return entry;
}

static uint32_t frame_add(struct crafted *crafted, uint64_t address, uint32_t callee)
{
	crafted->entries[crafted->header.claimed++] =
		(struct heap_entry){address, .frame = callee, .kind = HEAP_ENTRY_FRAME};
	return (uint32_t)crafted->header.claimed;
}

static struct heap_log parsed(const struct crafted *crafted)
{
	struct heap_log log;
	assert_ok(heap_log_parse(crafted, sizeof(*crafted), &log));
	return log;
}

/* 0 if there is no such block. */
static uint64_t size_at(const struct heap_log *log, uint64_t address, uint64_t time_ns)
{
	const struct heap_entry *block = NULL;
	enum heap_answer answer =
		heap_log_find(log, (struct heap_owner){PID, 0}, address, time_ns, &block);
	return answer == HEAP_FOUND ? block->size : 0;
}

TEST(lookups_agree_with_a_plain_search)
{
	CRAFTED(crafted);
	uint64_t seed = 1;
	for (uint64_t born_ns = 0; born_ns < CRAFTED_LIMIT; born_ns++)
		block_add(&crafted, random_next(&seed) % 4096,
		          1 + random_next(&seed) % (1U << born_ns % 12), born_ns,
		          born_ns + random_next(&seed) % 50);
	AUTO_LOG struct heap_log log = parsed(&crafted);
	for (int i = 0; i < 20000; i++) {
		uint64_t address = random_next(&seed) % 6000, time_ns = random_next(&seed) % 260,
			 size = 0;
		for (const struct heap_entry *block = crafted.entries;
		     block < crafted.entries + CRAFTED_LIMIT; block++)
			if (address >= block->address && address < block->address + block->size &&
			    time_ns >= block->born_ns && time_ns <= block->died_ns)
				size = block->size;
		assert_int_equal(size_at(&log, address, time_ns), size);
	}
}

TEST(series_that_overlap_give_no_name)
{
	CRAFTED(crafted);
	block_add(&crafted, 0x1000, 64, 10, 90)->reused = true;
	block_add(&crafted, 0x1010, 32, 20, 40)->reused = true;
	block_add(&crafted, 0x1010, 16, 50, 60);
	AUTO_LOG struct heap_log log = parsed(&crafted);
	assert_int_equal(size_at(&log, 0x1010, 15), 64);
	assert_int_equal(size_at(&log, 0x1010, 30), 0);
	assert_int_equal(size_at(&log, 0x1010, 55), 16);
}

TEST(blocks_do_not_survive_exec_or_cross_to_another_process)
{
	CRAFTED(crafted);
	block_add(&crafted, 0x1000, 64, 10, HEAP_STILL_LIVE);
	AUTO_LOG struct heap_log log = parsed(&crafted);
	const struct heap_entry *block = NULL;
	assert_int_equal(heap_log_find(&log, (struct heap_owner){PID, 5}, 0x1000, 30, &block),
	                 HEAP_FOUND);
	assert_int_equal(heap_log_find(&log, (struct heap_owner){PID, 20}, 0x1000, 30, &block),
	                 HEAP_NO_BLOCK);
	assert_int_equal(heap_log_find(&log, (struct heap_owner){PID + 1, 5}, 0x1000, 30, &block),
	                 HEAP_NO_BLOCK);
}

TEST(a_full_log_cannot_vouch_for_inherited_blocks)
{
	CRAFTED(crafted);
	crafted.header.full_since_ns = 50;
	AUTO_LOG struct heap_log log = parsed(&crafted);
	assert_false(heap_log_disowned(&log, (struct heap_owner){PID, 0}, 0x1000, 49));
	assert_true(heap_log_disowned(&log, (struct heap_owner){PID, 0}, 0x1000, 51));
}

TEST(a_chain_runs_outward_and_a_broken_one_is_empty)
{
	CRAFTED(crafted);
	uint32_t outer = frame_add(&crafted, 0xb, frame_add(&crafted, 0xa, 0));
	uint32_t cyclic = frame_add(&crafted, 0xc, outer + 1);
	AUTO_LOG struct heap_log log = parsed(&crafted);
	struct heap_chain chain = heap_log_chain(&log, &(struct heap_entry){.frame = outer});
	assert_int_equal(chain.count, 2);
	assert_int_equal(chain.addresses[0], 0xa);
	assert_int_equal(chain.addresses[1], 0xb);
	assert_int_equal(heap_log_chain(&log, &(struct heap_entry){.frame = cyclic}).count, 0);
	assert_int_equal(heap_log_chain(&log, &(struct heap_entry){.frame = UINT32_MAX}).count, 0);
}

TEST(a_log_cut_at_any_byte_keeps_its_whole_entries)
{
	CRAFTED(crafted);
	for (uint64_t i = 1; i <= 3; i++)
		block_add(&crafted, i << 12, 8, 0, HEAP_STILL_LIVE);
	for (size_t size = 0; size <= 4 * sizeof(struct heap_entry); size++) {
		AUTO_FREE void *bytes = memcpy(memory_zeroed(size, 1), &crafted, size);
		AUTO_LOG struct heap_log log;
		if (size < sizeof(crafted.header)) {
			assert_fails(heap_log_parse(bytes, size, &log), "not a heap log");
			continue;
		}
		assert_ok(heap_log_parse(bytes, size, &log));
		size_t whole = size / sizeof(struct heap_entry) - 1;
		assert_int_equal(log.cut, whole < 3);
		for (uint64_t i = 1; i <= 3; i++)
			assert_int_equal(size_at(&log, i << 12, 1), i <= whole ? 8 : 0);
	}
}

TEST(a_missing_log_is_no_error_and_a_foreign_one_is_named)
{
	struct heap_blocks *heap = NULL;
	assert_ok(heap_blocks_open("perf.data", NULL, NULL, &heap));
	assert_null(heap);
	file_write("empty.heap", "", 0);
	assert_fails(heap_blocks_open("empty", NULL, NULL, &heap), "empty.heap: not a heap log");
	assert_int_equal(mkfifo("pipe.heap", 0600), 0);
	assert_fails(heap_blocks_open("pipe", NULL, NULL, &heap), "pipe.heap: not a readable file");
}

SUITE(CASE(lookups_agree_with_a_plain_search), CASE(series_that_overlap_give_no_name),
      CASE(blocks_do_not_survive_exec_or_cross_to_another_process),
      CASE(a_full_log_cannot_vouch_for_inherited_blocks),
      CASE(a_chain_runs_outward_and_a_broken_one_is_empty),
      CASE(a_log_cut_at_any_byte_keeps_its_whole_entries),
      CASE(a_missing_log_is_no_error_and_a_foreign_one_is_named))
