/* What a tick's time is charged to, from which lines threads have just been seen to share. */
#include "collect/access/waits.h"

#include <linux/futex.h>

#include "tests/support/harness.h"

enum {
	SHARED = 0x1000,
	PRIVATE = 0x2000,
	FUNCTION = 0x400000,
	NOW_NS = 1000000000,
};

static struct process process;
static const struct thread first = {.id = 1, .process = &process},
			   second = {.id = 2, .process = &process};

static void lines_use(struct waits_memory *memory)
{
	waits_note_access(memory, &first, NOW_NS, &(struct recovered_access){.address = PRIVATE});
	waits_note_access(memory, &first, NOW_NS, &(struct recovered_access){.address = SHARED});
	waits_note_access(memory, &second, NOW_NS,
	                  &(struct recovered_access){.address = SHARED + 8});
}

static uint64_t cause_of(struct waits_memory *memory, struct tick tick)
{
	const struct recovered_access *cause = waits_find_cause(memory, &first, NOW_NS, &tick);
	return cause ? cause->address : 0;
}

static struct tick locked_after_store(uint64_t locked, uint64_t stored)
{
	return (struct tick){.outcome = locked ? TICK_RECOVERED : TICK_NO_ADDRESS,
	                     .stalled.address = locked,
	                     .wait = WAIT_STORES,
	                     .awaited = {{.address = stored}},
	                     .awaited_count = 1};
}

TEST(a_fence_is_charged_to_a_shared_store_before_a_nearer_one)
{
	CLEANUP(waits_memory_free) struct waits_memory memory = {0};
	struct tick fence = {.wait = WAIT_STORES,
	                     .awaited = {{.address = PRIVATE}, {.address = SHARED}},
	                     .awaited_count = 2};
	assert_int_equal(cause_of(&memory, fence), PRIVATE);
	lines_use(&memory);
	assert_int_equal(cause_of(&memory, fence), SHARED);
}

TEST(a_locked_instruction_keeps_its_tick_unless_only_the_store_is_shared)
{
	CLEANUP(waits_memory_free) struct waits_memory memory = {0};
	lines_use(&memory);
	assert_int_equal(cause_of(&memory, locked_after_store(PRIVATE, SHARED)), SHARED);
	assert_int_equal(cause_of(&memory, locked_after_store(SHARED + 16, SHARED)), 0);
	assert_int_equal(cause_of(&memory, locked_after_store(PRIVATE, PRIVATE + 64)), 0);
	assert_int_equal(cause_of(&memory, locked_after_store(0, SHARED)), 0);
}

TEST(a_pause_backs_off_from_what_its_function_last_waited_for)
{
	CLEANUP(waits_memory_free) struct waits_memory memory = {0};
	lines_use(&memory);
	cause_of(&memory,
	         (struct tick){TICK_RECOVERED, .stalled.address = SHARED, .function_ip = FUNCTION});
	assert_int_equal(
		cause_of(&memory, (struct tick){.wait = WAIT_CHANGE, .function_ip = FUNCTION}),
		SHARED);
	assert_int_equal(
		cause_of(&memory, (struct tick){.wait = WAIT_CHANGE, .function_ip = FUNCTION + 64}),
		0);
}

TEST(a_futex_is_a_lock_once_a_thread_has_both_waited_and_woken)
{
	CLEANUP(waits_memory_free) struct waits_memory memory = {0};
	struct futex_call wait = {SHARED, FUTEX_WAIT_PRIVATE}, wake = {SHARED, FUTEX_WAKE_PRIVATE};
	assert_false(waits_futex_is_lock(&memory, &first, &wait));
	assert_false(waits_futex_is_lock(&memory, &second, &wake));
	assert_true(waits_futex_is_lock(&memory, &first, &wake));
	assert_true(waits_futex_is_lock(&memory, &second, &wake));
	wake.address = PRIVATE;
	assert_false(waits_futex_is_lock(&memory, &first, &wake));
}

SUITE(CASE(a_fence_is_charged_to_a_shared_store_before_a_nearer_one),
      CASE(a_locked_instruction_keeps_its_tick_unless_only_the_store_is_shared),
      CASE(a_pause_backs_off_from_what_its_function_last_waited_for),
      CASE(a_futex_is_a_lock_once_a_thread_has_both_waited_and_woken))
