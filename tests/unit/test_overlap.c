/* Contention inferred from timer ticks, and arrays whose lines have few samples each. */
#include "tests/support/scene.h"

enum {
	TICKS = 1000
};

static struct line_summary judged(struct scene *scene)
{
	return scene_judge(scene, &scene_timer, 64);
}

static double ticks_charged(struct line_summary line)
{
	return line.cost / TICK_NS;
}

static bool is_clean(struct line_summary line)
{
	double percent = 100 * ticks_charged(line) / TICKS;
	return !line_summary_is_finding(&line, percent) && !line_summary_is_suspect(&line, percent);
}

/* THREAD runs for TICKS ticks from the start, and PERCENT of them land on the line. */
static void thread_run(struct scene *scene, unsigned thread, unsigned offset, enum access_op op,
                       unsigned percent)
{
	uint64_t seed = thread;
	for (uint64_t tick = 0; tick < TICKS; tick++) {
		scene->now_ns = tick * TICK_NS + thread * MICROSECOND;
		if (random_next(&seed) % 100 < percent)
			scene_tick(scene, thread, offset, op);
	}
}

/* Every 100 ms, a burst of 20 hits that are GAP_NS apart, as its writes always are. */
static void writer_watch(struct scene *scene, unsigned thread, unsigned offset, uint64_t gap_ns)
{
	for (uint64_t hit = 0; hit < 100; hit++) {
		scene->now_ns = (20 + hit / 20 * 100) * MILLISECOND + hit % 20 * gap_ns;
		struct access *write = scene_tick(scene, thread, offset, OP_STORE);
		write->kind = KIND_WATCH;
		write->period = gap_ns;
	}
}

TEST(busy_neighbours_are_false_and_cost_their_ticks)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 1, 0, OP_RMW, 100);
	thread_run(&scene, 2, 8, OP_RMW, 100);
	scene.accesses.items[0].flags = FLAG_IN_BURST;
	struct line_summary line = judged(&scene);
	assert_verdict(line, "false");
	assert_int_equal(line.evidence, EVIDENCE_OVERLAP);
	assert_true(ticks_charged(line) == 2 * TICKS - 1);
}

/*
 * Ticks are too far apart to tell who has which word. In each of 20 looks, thread 1 stays on one
 * word while thread 2 stays on the word that lies APART from it.
 */
static struct line_summary short_stays_judge(unsigned apart, enum access_op other_op)
{
	AUTO_SCENE struct scene scene = {0};
	uint64_t seed = 1;
	for (uint64_t tick = 0; tick < 2 * TICKS; tick++) {
		scene.now_ns = tick * TICK_NS / 2;
		scene_tick(&scene, 1 + tick % 2, random_next(&seed) % 2 * 8,
		           random_next(&seed) % 2 ? OP_RMW : other_op);
	}
	for (unsigned hit = 0; hit < 200; hit++) {
		scene.now_ns = hit / 10 * 40 * MILLISECOND + (100 + hit % 10 * 4) * MICROSECOND;
		struct access *write = scene_tick(&scene, 1 + hit % 2,
		                                  (hit / 10 + hit % 2 * apart) % 2 * 8, OP_RMW);
		write->kind = KIND_WATCH;
		write->period = 20;
	}
	return judged(&scene);
}

TEST(watchpoints_show_that_short_tasks_keep_to_their_slots)
{
	assert_verdict(short_stays_judge(1, OP_RMW), "false");
	assert_verdict(short_stays_judge(0, OP_RMW), "true");
	/* Each may be reading what the other writes. */
	assert_verdict(short_stays_judge(1, OP_LOAD), "true");
}

TEST(light_contention_is_charged_nearly_in_full)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 1, 0, OP_RMW, 5);
	thread_run(&scene, 2, 0, OP_RMW, 5);
	struct line_summary line = judged(&scene);
	assert_verdict(line, "true");
	assert_true(ticks_charged(line) > 0.9 * (double)line.samples);
}

TEST(only_the_contended_stretch_costs)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 1, 0, OP_RMW, 100);
	thread_run(&scene, 2, 8, OP_RMW, 100);
	scene.accesses.count = TICKS + 100;
	assert_in_range(ticks_charged(judged(&scene)), 200, 220);
}

TEST(a_slow_timer_stretches_the_window)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned tick = 0; tick < 60; tick++, scene.now_ns += 50 * MILLISECOND)
		scene_tick(&scene, 1 + tick % 2, tick % 2 * 8, OP_RMW)->period = 100 * MILLISECOND;
	assert_false(is_clean(judged(&scene)));
}

TEST(readers_alone_are_clean_also_inside_lock_functions)
{
	AUTO_SCENE struct scene scene = {0};
	scene_tick(&scene, 3, 0, OP_STORE)->time_ns = 0;
	thread_run(&scene, 1, 0, OP_LOAD, 80);
	thread_run(&scene, 2, 0, OP_LOAD, 80);
	for (size_t index = 1; index < scene.accesses.count; index++) {
		scene.accesses.items[index].time_ns += 10 * MILLISECOND;
		scene.accesses.items[index].in_lock = true;
	}
	assert_false(judged(&scene).shared);
}

TEST(threads_on_one_cpu_are_clean)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 1, 0, OP_RMW, 50);
	thread_run(&scene, 2, 8, OP_RMW, 50);
	vector_for_each(access, &scene.accesses)
		access->cpu = 0;
	assert_false(judged(&scene).shared);
}

TEST(hand_overs_are_clean)
{
	for (unsigned turn = 4; turn < TICKS; turn *= 3) {
		AUTO_SCENE struct scene scene = {0};
		for (unsigned tick = 0; tick < TICKS; tick++, scene.now_ns += TICK_NS)
			scene_tick(&scene, 1 + tick / turn % 2, 0, OP_RMW);
		assert_true(is_clean(judged(&scene)));
	}
}

TEST(a_rare_reader_explains_few_ticks)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 1, 0, OP_RMW, 100);
	for (uint64_t look = 1; look <= 2; look++)
		scene_tick(&scene, 2, 0, OP_LOAD)->time_ns = look * 100 * MILLISECOND;
	struct line_summary line = judged(&scene);
	assert_true(is_clean(line));
	assert_in_range(ticks_charged(line), 1, 20);
}

TEST(a_sleeper_is_no_party)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 2, 0, OP_RMW, 100);
	vector_for_each(access, &scene.accesses)
		access->kind = KIND_SWITCH;
	thread_run(&scene, 1, 0, OP_RMW, 100);
	assert_false(judged(&scene).shared);
}

TEST(sightings_show_the_writer_and_cost_nothing)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 2, 8, OP_STORE, 30);
	vector_for_each(access, &scene.accesses)
		access->kind = KIND_SIGHTING;
	thread_run(&scene, 1, 0, OP_LOAD, 100);
	struct line_summary line = judged(&scene);
	assert_verdict(line, "false");
	assert_int_equal(line.samples, TICKS);
	assert_in_range(ticks_charged(line), TICKS - 10, TICKS);
}

TEST(a_glimpsed_writer_leaves_doubt_unless_watchpoints_looked)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 1, 0, OP_LOAD, 30);
	scene_tick(&scene, 2, 8, OP_STORE)->time_ns = 200 * MILLISECOND;
	struct line_summary line = judged(&scene);
	assert_int_equal(line.doubt, DOUBT_NO_WRITER);
	assert_false(is_clean(line));
	scene.accesses.items[0].flags = FLAG_IN_BURST;
	assert_true(is_clean(judged(&scene)));
}

/* A writer and a reader, and a third thread's one watched write at AT_NS. */
static bool third_write_is_contended(uint64_t at_ns)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 1, 0, OP_RMW, 100);
	thread_run(&scene, 2, 8, OP_LOAD, 100);
	scene.now_ns = at_ns;
	scene_tick(&scene, 3, 48, OP_STORE)->kind = KIND_WATCH;
	assert_verdict(judged(&scene), "false");
	bool contended = false;
	vector_for_each(access, &scene.accesses)
		contended |= access->kind == KIND_WATCH && access->contended;
	return contended;
}

TEST(a_thread_that_clears_up_after_the_others_is_no_party)
{
	assert_true(third_write_is_contended(TICKS / 2 * (uint64_t)TICK_NS));
	assert_false(third_write_is_contended(TICKS * (uint64_t)TICK_NS));
}

TEST(a_densely_watched_writer_is_present_between_bursts)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 1, 0, OP_LOAD, 30);
	writer_watch(&scene, 2, 8, MICROSECOND);
	struct line_summary line = judged(&scene);
	assert_verdict(line, "false");
	assert_int_equal(line.evidence, EVIDENCE_WATCH);
	assert_true(ticks_charged(line) == (double)line.samples);
	assert_false(is_clean(line));
}

TEST(a_watched_writer_that_seldom_comes_is_clean)
{
	for (uint64_t gap_ns = 20 * MICROSECOND; gap_ns < 10 * MILLISECOND; gap_ns *= 6) {
		AUTO_SCENE struct scene scene = {0};
		thread_run(&scene, 1, 0, OP_LOAD, 90);
		writer_watch(&scene, 2, 8, gap_ns);
		assert_true(is_clean(judged(&scene)));
	}
}

TEST(ticks_that_a_watchpoint_draws_do_not_make_its_writer_busy)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 1, 0, OP_LOAD, 90);
	writer_watch(&scene, 2, 8, 20 * MICROSECOND);
	for (uint64_t burst = 0; burst < 5; burst++) {
		scene.now_ns = (20 + burst * 100) * MILLISECOND + 5 * MICROSECOND;
		scene_tick(&scene, 2, 8, OP_STORE)->flags = FLAG_IN_BURST;
	}
	assert_true(is_clean(judged(&scene)));
}

/* A reader, and a watched writer with COUNT ticks that are GAP_MS apart. */
static void slow_writer_run(struct scene *scene, unsigned reader_percent, uint64_t count,
                            uint64_t gap_ms)
{
	thread_run(scene, 1, 0, OP_LOAD, reader_percent);
	writer_watch(scene, 2, 8, 20 * MICROSECOND);
	for (uint64_t tick = 0; tick < count; tick++) {
		scene->now_ns = (30 + tick * gap_ms) * MILLISECOND + 2 * MICROSECOND;
		scene_tick(scene, 2, 8, OP_RMW);
	}
}

TEST(the_lone_ticks_of_a_slow_writer_do_not_make_it_busy)
{
	AUTO_SCENE struct scene scene = {0};
	slow_writer_run(&scene, 60, 10, 40);
	assert_false(judged(&scene).shared);
}

TEST(a_slow_writer_counts_in_a_busy_spell)
{
	AUTO_SCENE struct scene scene = {0};
	slow_writer_run(&scene, 60, 40, 1);
	assert_false(is_clean(judged(&scene)));
}

TEST(a_writer_counts_if_it_is_slow_only_for_each_word)
{
	AUTO_SCENE struct scene scene = {0};
	slow_writer_run(&scene, 60, 10, 40);
	for (unsigned offset = 16; offset < 64; offset += 8)
		writer_watch(&scene, 2, offset, 20 * MICROSECOND);
	assert_false(is_clean(judged(&scene)));
}

/* As on each of many lines, which add up. */
TEST(a_slow_writer_counts_if_it_can_explain_much_of_its_readers_time)
{
	AUTO_SCENE struct scene scene = {0};
	slow_writer_run(&scene, 4, 20, 20);
	assert_false(is_clean(judged(&scene)));
}

/* As on a spinlock that is held for long. */
TEST(a_slow_writer_counts_if_its_reader_writes_too)
{
	AUTO_SCENE struct scene scene = {0};
	slow_writer_run(&scene, 60, 10, 40);
	scene.accesses.items[0].op = OP_RMW;
	assert_false(is_clean(judged(&scene)));
}

TEST(a_writer_that_one_burst_in_five_finds_busy_is_clean)
{
	AUTO_SCENE struct scene scene = {0};
	writer_watch(&scene, 2, 8, MICROSECOND);
	for (size_t hit = 20; hit < scene.accesses.count; hit++)
		scene.accesses.items[hit].period = 200 * MICROSECOND;
	thread_run(&scene, 1, 0, OP_LOAD, 90);
	assert_true(is_clean(judged(&scene)));
}

TEST(a_busy_writer_that_was_watched_once_leaves_doubt)
{
	AUTO_SCENE struct scene scene = {0};
	writer_watch(&scene, 2, 8, MICROSECOND);
	scene.accesses.count = 20;
	thread_run(&scene, 1, 0, OP_LOAD, 90);
	struct line_summary line = judged(&scene);
	assert_false(line_summary_is_finding(&line, 50));
	assert_true(line_summary_is_suspect(&line, 50));
}

/* The second thread has a CPU in every other slice of 10 ticks. */
TEST(time_slices_without_the_other_party_cost_little)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned tick = 0; tick < TICKS; tick++, scene.now_ns += TICK_NS) {
		scene_tick(&scene, 1, 0, OP_RMW);
		if (tick / 10 % 2)
			scene_tick(&scene, 2, 8, OP_RMW)->time_ns += MICROSECOND;
	}
	assert_in_range(ticks_charged(judged(&scene)), TICKS, 1.1 * TICKS);
}

TEST(a_pair_of_lines_is_contended_only_if_both_sides_spend_time_there)
{
	for (unsigned reader_percent = 1; reader_percent < 100; reader_percent *= 40) {
		AUTO_SCENE struct scene scene = {0};
		thread_run(&scene, 1, 0x54, OP_RMW, 90);
		thread_run(&scene, 2, 0x10, OP_LOAD, reader_percent);
		assert_int_equal(scene_judge(&scene, &scene_timer, 128).shared, reader_percent > 1);
	}
}

/* In each of ten looks, five hits on each word: in step, or the polled one after the busy one. */
static struct line_summary polled_word_judge(bool in_step)
{
	AUTO_SCENE struct scene scene = {0};
	thread_run(&scene, 1, 0, OP_LOAD, 50);
	for (uint64_t hit = 0; hit < 100; hit++) {
		bool polled = in_step ? hit % 2 : hit % 10 >= 5;
		scene.now_ns = (20 + hit / 10 * 50) * MILLISECOND + hit % 10 * 15 * MICROSECOND;
		struct access *write = scene_tick(&scene, 2, polled ? 0 : 8, OP_STORE);
		write->kind = KIND_WATCH;
		write->period = 1;
	}
	return judged(&scene);
}

TEST(the_order_of_hits_tells_whether_a_polled_word_is_written_each_time)
{
	assert_verdict(polled_word_judge(true), "true");
	assert_verdict(polled_word_judge(false), "false");
}

enum array_use {
	ELEMENTS_ALTERNATE,
	ELEMENTS_IN_COMMON,
	LINES_ALTERNATE,
};

/* The sum of a thousand lines that two threads update for half a second, three samples a line. */
static struct line_summary array_judge(const struct judge_rules *rules, enum array_use use)
{
	struct line_summary sum = {0};
	uint64_t seed = 1;
	for (int page = 0; page < 16; page++) {
		AUTO_SCENE struct scene scene = {0};
		for (unsigned sample = 0; sample < 3 * 64; sample++) {
			unsigned line = sample / 3, element = (unsigned)(random_next(&seed) % 8);
			unsigned owner = use == ELEMENTS_ALTERNATE ? element
			                 : use == LINES_ALTERNATE  ? line
			                                           : (unsigned)random_next(&seed);
			unsigned thread = 1 + owner % 2, offset = line * 64 + element * 8;
			scene.now_ns = random_next(&seed) % (500 * MILLISECOND);
			if (rules->source == SOURCE_TIMER)
				scene_tick(&scene, thread, offset, OP_RMW);
			else
				scene_load(&scene, thread, offset, LEVEL_LOCAL_HITM)->op = OP_RMW;
		}
		struct line_summary lines = scene_judge(&scene, rules, 64);
		line_summary_add(&sum, &lines);
	}
	return sum;
}

/* Thread 1 writes the first WRITTEN bytes of each element; thread 2 reads the rest, or all. */
static struct line_summary one_writer_judge(unsigned element, unsigned written, uint64_t seed)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned tick = 0; tick < 80; tick++) {
		unsigned offset = (unsigned)(random_next(&seed) % (PAGE_BYTES / element)) * element;
		bool writes = tick % 2;
		if (writes || written == element)
			offset += (unsigned)(random_next(&seed) % written);
		else
			offset += written + (unsigned)(random_next(&seed) % (element - written));
		scene.now_ns = tick * TICK_NS;
		scene_tick(&scene, 2 - writes, offset, writes ? OP_STORE : OP_LOAD)->size = 1;
	}
	return judged(&scene);
}

TEST(a_buffer_that_one_thread_fills_for_another_is_true)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		assert_verdict(one_writer_judge(1, 1, seed), "true");
		assert_verdict(one_writer_judge(2, 1, seed), "false");
		assert_verdict(one_writer_judge(7, 3, seed), "false");
		assert_verdict(one_writer_judge(24, 8, seed), "false");
	}
}

TEST(the_thin_lines_of_an_array_add_up)
{
	const struct judge_rules *sources[] = {&scene_pebs, &scene_timer};
	for (size_t source = 0; source < ARRAY_COUNT(sources); source++) {
		struct line_summary slots = array_judge(sources[source], ELEMENTS_ALTERNATE);
		assert_verdict(slots, "false");
		assert_true(line_summary_is_finding(&slots, 50));
		assert_in_range(slots.group.lines, 700, 1024);
		assert_verdict(array_judge(sources[source], ELEMENTS_IN_COMMON), "true");
		assert_true(is_clean(array_judge(sources[source], LINES_ALTERNATE)));
	}
}

TEST(a_line_may_have_many_samples_and_parties)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned tick = 0; tick < 300000; tick++, scene.now_ns += MICROSECOND)
		scene_tick(&scene, 1 + tick % 512, tick % 512 * 8, OP_RMW);
	struct line_summary line = scene_judge(&scene, &scene_timer, PAGE_BYTES);
	assert_verdict(line, "false");
	assert_int_equal(line.parties, 512);
}

SUITE(CASE(busy_neighbours_are_false_and_cost_their_ticks),
      CASE(light_contention_is_charged_nearly_in_full), CASE(only_the_contended_stretch_costs),
      CASE(a_slow_timer_stretches_the_window),
      CASE(readers_alone_are_clean_also_inside_lock_functions), CASE(threads_on_one_cpu_are_clean),
      CASE(hand_overs_are_clean), CASE(a_buffer_that_one_thread_fills_for_another_is_true),
      CASE(watchpoints_show_that_short_tasks_keep_to_their_slots),
      CASE(a_rare_reader_explains_few_ticks), CASE(a_sleeper_is_no_party),
      CASE(sightings_show_the_writer_and_cost_nothing),
      CASE(a_glimpsed_writer_leaves_doubt_unless_watchpoints_looked),
      CASE(a_thread_that_clears_up_after_the_others_is_no_party),
      CASE(a_densely_watched_writer_is_present_between_bursts),
      CASE(a_watched_writer_that_seldom_comes_is_clean),
      CASE(ticks_that_a_watchpoint_draws_do_not_make_its_writer_busy),
      CASE(the_lone_ticks_of_a_slow_writer_do_not_make_it_busy),
      CASE(a_slow_writer_counts_in_a_busy_spell),
      CASE(a_writer_counts_if_it_is_slow_only_for_each_word),
      CASE(a_slow_writer_counts_if_it_can_explain_much_of_its_readers_time),
      CASE(a_slow_writer_counts_if_its_reader_writes_too),
      CASE(a_writer_that_one_burst_in_five_finds_busy_is_clean),
      CASE(a_busy_writer_that_was_watched_once_leaves_doubt),
      CASE(time_slices_without_the_other_party_cost_little),
      CASE(a_pair_of_lines_is_contended_only_if_both_sides_spend_time_there),
      CASE(the_order_of_hits_tells_whether_a_polled_word_is_written_each_time),
      CASE(the_thin_lines_of_an_array_add_up), CASE(a_line_may_have_many_samples_and_parties))
