/* Who is selected for a trial, and what its saving makes of the cost. */
#include <math.h>

#include "collect/record/trial/profile.h"
#include "collect/record/trial/savings.h"
#include "collect/record/trial/selection.h"
#include "tests/support/harness.h"

enum {
	TICK_NS = 1000000,
	SPAN_TICKS = 100,
	SPAN_NS = SPAN_TICKS * TICK_NS,
	THREADS = TRIAL_THREAD_LIMIT + 1,
	CODE = 0x401000,
	LINE = 0x600000,
};

static const struct mapping program = {.announced = {.start = CODE, .path = "/bin/program"}};

struct stage {
	struct stall_log log;
	struct trial_turns turns;
	struct trial_savings savings;
	struct thread threads[THREADS];
	uint64_t now_ns;
	struct trial_group group;
	bool loads_stall; /* instead of whole updates */
};

/* Thread N runs on CPU N, and its instruction is N bytes into the program. */
static void stall_add(struct stage *stage, uint16_t number, uint64_t address, int64_t step)
{
	struct thread *thread = &stage->threads[number];
	*thread = (struct thread){.id = number + 1U, .tid = 100 + number};
	stage->log.tick_ns = TICK_NS;
	stall_log_count_tick(&stage->log, thread->tid);
	uint8_t op = stage->loads_stall ? OP_LOAD : OP_RMW;
	stall_log_count_user_tick(&stage->log, thread->tid, CODE + number);
	stall_log_note_use(&stage->log, thread, (struct memory_place){.position = address}, op);
	stall_log_add(&stage->log, &(struct stall){thread,
	                                           &program,
	                                           {.position = address},
	                                           {address, step, 8},
	                                           stage->now_ns + number,
	                                           CODE + number,
	                                           number,
	                                           op,
	                                           .tick_ip = CODE + number});
}

/* For TICKS ticks each of COUNT threads updates a word, STRIDE bytes after the one before it. */
static void slots_update(struct stage *stage, int ticks, uint16_t count, uint64_t stride,
                         int64_t step)
{
	for (; ticks--; stage->now_ns += TICK_NS)
		for (uint16_t number = 0; number < count; number++)
			stall_add(stage, number, LINE + number * stride, step);
}

/* Each as "tid+instruction first-last tick percent;". */
static const char *discounts_of(struct stage *stage)
{
	CLEANUP(side_file_free) struct side_file side = {0};
	trial_savings_finish(&stage->savings, &stage->log, &side.discounts);
	stall_log_free(&stage->log);
	map_free(&stage->turns.latest);
	const char *list = "";
	vector_for_each(discount, &side.discounts)
		list = text("%s%d+%lu %lu-%lu %u%%;", list, discount->tid, discount->ip - CODE,
		            discount->start_ns / TICK_NS, discount->end_ns / TICK_NS,
		            discount->percent);
	return list;
}

static size_t group_size(uint16_t threads, uint64_t stride, int64_t step, uint64_t span_ns)
{
	struct stage stage = {0};
	slots_update(&stage, SPAN_TICKS, threads, stride, step);
	trial_group_select(&stage.turns, &stage.log, span_ns, &stage.group);
	assert_string_equal(discounts_of(&stage), "");
	return stage.group.count;
}

TEST(only_a_few_threads_that_wait_much_at_counters_or_own_words_are_selected)
{
	assert_int_equal(group_size(2, 8, 1, SPAN_NS), 2);
	assert_int_equal(group_size(TRIAL_THREAD_LIMIT, 0, 1, SPAN_NS), TRIAL_THREAD_LIMIT);
	assert_int_equal(group_size(TRIAL_THREAD_LIMIT + 1, 0, 1, SPAN_NS), 0);
	assert_int_equal(group_size(2, 64, 1, SPAN_NS), 0);
	assert_int_equal(group_size(2, 8, 0, SPAN_NS), 2);
	assert_int_equal(group_size(2, 0, 0, SPAN_NS), 0);
	assert_int_equal(group_size(2, 8, 1, 20ULL * SPAN_NS), 0);
}

TEST(a_thread_that_stalls_only_at_its_counters_load_is_a_writer)
{
	struct stage stage = {.loads_stall = true};
	slots_update(&stage, SPAN_TICKS, 2, 8, 1);
	assert_true(trial_group_select(&stage.turns, &stage.log, SPAN_NS, &stage.group));
	assert_true(stage.group.members[0].is_candidate && stage.group.members[1].is_candidate);
	assert_string_equal(discounts_of(&stage), "");
}

TEST(groups_of_rivals_take_turns_whatever_their_size)
{
	struct stage stage = {0};
	slots_update(&stage, SPAN_TICKS, 6, 16, 1);
	for (int turn = 0; turn < 4; turn++) {
		assert_true(trial_group_select(&stage.turns, &stage.log, SPAN_NS, &stage.group));
		assert_int_equal(stage.group.count, turn % 2 ? 2 : 4);
	}
	assert_string_equal(discounts_of(&stage), "");
}

TEST(a_rival_that_does_not_count_is_held_and_a_bystander_is_not)
{
	struct stage stage = {0};
	for (; stage.now_ns < SPAN_NS; stage.now_ns += TICK_NS) {
		stall_add(&stage, 0, LINE, 4);
		stall_add(&stage, 1, LINE + 8, 0);
		stall_add(&stage, 2, LINE + 64, 1);
	}
	assert_true(trial_group_select(&stage.turns, &stage.log, SPAN_NS, &stage.group));
	const struct trial_thread *members = stage.group.members;
	assert_int_equal(stage.group.count, 2);
	assert_true(members[0].is_candidate && members[0].seldom_stops);
	assert_int_equal(members[0].counter_count, 1);
	assert_int_equal(members[0].counters[0].address, LINE);
	assert_int_equal(members[0].counters[0].step, 4);
	assert_true(members[1].by_profile && !members[0].by_profile);
	assert_int_equal(members[1].ip, CODE + 1);
	assert_string_equal(discounts_of(&stage), "");
}

/* Thread 0 waits for 100 ticks and works for 25; alone, it works for WORKING of 200. */
static double profiled_saving(int working)
{
	struct stage stage = {0};
	slots_update(&stage, SPAN_TICKS, 2, 8, 0);
	for (int tick = 0; tick < 25; tick++) {
		stall_log_count_tick(&stage.log, 100);
		stall_log_count_user_tick(&stage.log, 100, CODE + 99);
	}
	assert_true(trial_group_select(&stage.turns, &stage.log, SPAN_NS, &stage.group));
	CLEANUP(solo_profile_free) struct solo_profile profile = {0};
	for (int tick = 0; tick < 200; tick++)
		vector_push(&profile.ips, tick < working ? CODE + 99 : CODE);
	double saving = solo_profile_saving(&profile, &stage.log, stage.group.members);
	assert_string_equal(discounts_of(&stage), "");
	return saving;
}

TEST(without_a_counter_the_share_of_other_work_shows_the_pace)
{
	assert_float_equal(profiled_saving(200), 0.8, 1e-6);
	assert_float_equal(profiled_saving(100), 0.6, 1e-6);
	assert_float_equal(profiled_saving(40), 0.4, 1e-6);
	assert_true(isnan(profiled_saving(10)));
}

static void trial_pass(struct stage *stage, double saving)
{
	trial_savings_add(&stage->savings, &stage->log, &stage->group, 0, saving);
	trial_savings_end_span(&stage->savings, &stage->log);
}

/* Threads 0 and 1, in different code, and a span of theirs. */
static void pair_group(struct stage *stage, uint64_t stride)
{
	*stage = (struct stage){0};
	slots_update(stage, SPAN_TICKS, 2, stride, 1);
	assert_true(trial_group_select(&stage->turns, &stage->log, SPAN_NS, &stage->group));
}

TEST(a_saving_discounts_its_span_for_the_measured_thread_and_those_in_its_code)
{
	struct stage stage;
	pair_group(&stage, 8);
	trial_pass(&stage, 0.25);
	slots_update(&stage, SPAN_TICKS, 2, 8, 1);
	stage.group.members[1].site = stage.group.members[0].site;
	trial_pass(&stage, 0.5);
	assert_string_equal(discounts_of(&stage),
	                    "100+0 0-99 75%;100+0 100-199 50%;101+1 100-199 50%;");
}

TEST(a_long_log_settles_on_the_way)
{
	struct stage stage;
	pair_group(&stage, 8);
	for (int span = 0; span < 300; span++) {
		trial_pass(&stage, 0.25);
		slots_update(&stage, SPAN_TICKS, 2, 8, 1);
	}
	assert_true(stage.log.stalls.count < 300 * SPAN_TICKS);
	assert_contains(discounts_of(&stage), "100+0 29900-29999 75%;");
}

TEST(time_without_a_rival_does_not_thin_the_saving_out)
{
	struct stage stage;
	pair_group(&stage, 8);
	slots_update(&stage, 9 * SPAN_TICKS, 1, 8, 1);
	trial_pass(&stage, 0.0495);
	assert_string_equal(discounts_of(&stage), "100+0 0-999 50%;");
}

TEST(a_trial_never_raises_a_cost_nor_lowers_that_of_a_lock)
{
	struct stage stage;
	pair_group(&stage, 8);
	trial_pass(&stage, 2);
	assert_string_equal(discounts_of(&stage), "100+0 0-99 0%;");

	pair_group(&stage, 8);
	slots_update(&stage, SPAN_TICKS, 2, 0, 0);
	trial_pass(&stage, 0.1);
	assert_string_equal(discounts_of(&stage), "");
}

/* In a second span, thread 0 counts and thread NUMBER updates the word at OFFSET. */
static bool trial_holds_beside(uint16_t number, uint64_t offset, int64_t step)
{
	struct stage stage;
	pair_group(&stage, 8);
	trial_savings_end_span(&stage.savings, &stage.log);
	for (int tick = 0; tick < SPAN_TICKS; tick++, stage.now_ns += TICK_NS) {
		stall_add(&stage, 0, LINE, 1);
		stall_add(&stage, number, LINE + offset, step);
	}
	trial_pass(&stage, 0.5);
	return *discounts_of(&stage);
}

TEST(a_rival_that_was_not_held_or_that_garbles_the_counter_voids_a_trial)
{
	assert_true(trial_holds_beside(1, 0, 1));
	assert_true(trial_holds_beside(1, 8, 0));
	assert_false(trial_holds_beside(1, 0, 0));
	assert_false(trial_holds_beside(2, 8, 1));
}

TEST(so_does_a_measured_thread_that_hardly_ran)
{
	struct stage stage;
	pair_group(&stage, 8);
	trial_savings_end_span(&stage.savings, &stage.log);
	slots_update(&stage, 3, 2, 8, 1);
	trial_pass(&stage, 0.5);
	assert_string_equal(discounts_of(&stage), "");
}

SUITE(CASE(only_a_few_threads_that_wait_much_at_counters_or_own_words_are_selected),
      CASE(a_thread_that_stalls_only_at_its_counters_load_is_a_writer),
      CASE(groups_of_rivals_take_turns_whatever_their_size),
      CASE(a_rival_that_does_not_count_is_held_and_a_bystander_is_not),
      CASE(without_a_counter_the_share_of_other_work_shows_the_pace),
      CASE(a_saving_discounts_its_span_for_the_measured_thread_and_those_in_its_code),
      CASE(a_long_log_settles_on_the_way), CASE(time_without_a_rival_does_not_thin_the_saving_out),
      CASE(a_trial_never_raises_a_cost_nor_lowers_that_of_a_lock),
      CASE(a_rival_that_was_not_held_or_that_garbles_the_counter_voids_a_trial),
      CASE(so_does_a_measured_thread_that_hardly_ran))
