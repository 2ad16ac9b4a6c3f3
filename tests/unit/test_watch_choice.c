/* What the recorder watches, what it makes of the hits, and which pointers it relies on. */
#include "collect/host/host.h"
#include "collect/record/live/steady_pointers.h"
#include "collect/record/watch/choice.h"
#include "collect/record/watch/hit_interval.h"
#include "tests/support/harness.h"

enum {
	LINE = 0x1000,
	HIT_COST_NS = 15000,
	PID = 7,
};

static void stalls_add(struct watch_choice *choice, uint64_t address, uint32_t thread,
                       enum access_op op)
{
	struct watch_target target = {.place = {.region = 1, .position = address},
	                              .address = address};
	for (int stall = 0; stall < 10; stall++, choice->ticks++)
		watch_choice_add_stall(choice, target, thread, op);
}

/* The offsets from LINE that a burst at MILLISECONDS watches. It sees writes at WRITTEN. */
static const char *burst_run(struct watch_choice *choice, uint64_t milliseconds, uint64_t written)
{
	struct watch_target targets[WATCH_SLOTS];
	uint64_t now_ns = milliseconds * MILLISECOND_NS;
	size_t count = watch_choice_pick(choice, now_ns, targets);
	const char *offsets = "";
	for (size_t slot = 0; slot < count; slot++) {
		uint64_t offset = targets[slot].address - LINE;
		offsets = text("%s%s%d", offsets, slot ? " " : "", (int)offset);
		watch_choice_report(choice, &targets[slot], offset == written, now_ns);
	}
	return offsets;
}

TEST(bursts_rotate_over_a_line_and_return_to_the_written_word)
{
	CLEANUP(watch_choice_free) struct watch_choice choice = {0};
	stalls_add(&choice, LINE + 12, 1, OP_LOAD);
	assert_string_equal(burst_run(&choice, 10, 40), "0 8 16 24");
	assert_string_equal(burst_run(&choice, 20, 40), "32 40 48 56");
	assert_string_equal(burst_run(&choice, 30, 40), "40");
	assert_string_equal(burst_run(&choice, 115, 40), "40 0 8 16");
}

TEST(lines_that_went_quiet_are_not_watched)
{
	CLEANUP(watch_choice_free) struct watch_choice choice = {0};
	stalls_add(&choice, LINE, 1, OP_LOAD);
	for (int epoch = 0; epoch < 3; epoch++)
		watch_choice_fade(&choice);
	assert_string_equal(burst_run(&choice, 20, 0), "");
}

TEST(a_line_with_no_known_writer_comes_first)
{
	CLEANUP(watch_choice_free) struct watch_choice choice = {0};
	stalls_add(&choice, LINE, 1, OP_RMW);
	stalls_add(&choice, LINE + 8, 2, OP_RMW);
	stalls_add(&choice, LINE + 64, 1, OP_LOAD);
	assert_string_equal(burst_run(&choice, 10, 0), "64 72 80 88");
}

TEST(the_written_words_of_a_line_are_watched_together)
{
	CLEANUP(watch_choice_free) struct watch_choice choice = {0};
	stalls_add(&choice, LINE, 1, OP_LOAD);
	assert_string_equal(burst_run(&choice, 10, 8), "0 8 16 24");
	assert_string_equal(burst_run(&choice, 11, 40), "32 40 48 56");
	choice.lines.items[0].words[1].due_ns = UINT64_MAX;
	assert_string_equal(burst_run(&choice, 12, 40), "40 8");
}

TEST(a_thread_that_stalls_alone_is_not_watched)
{
	CLEANUP(watch_choice_free) struct watch_choice choice = {0};
	struct watch_target targets[WATCH_SLOTS];
	stalls_add(&choice, LINE, 5, OP_RMW);
	watch_choice_pick(&choice, 0, targets);
	assert_int_equal(targets[0].spared, 5);
	stalls_add(&choice, LINE, 6, OP_LOAD);
	watch_choice_pick(&choice, 0, targets);
	assert_int_equal(targets[0].spared, 0);
}

/* In each look, writes start after a delay and come INTERVAL_NS apart, besides the hits' cost. */
static uint64_t interval_of(size_t count, uint64_t first_delay_ns, uint64_t second_delay_ns,
                            uint64_t interval_ns)
{
	const struct watch_timing timing = {.armed_ns = {SECOND_NS, SECOND_NS + WATCH_LOOK_NS},
	                                    .hit_cost_ns = HIT_COST_NS};
	const uint64_t delays_ns[WATCH_LOOKS] = {first_delay_ns, second_delay_ns};
	struct timed_hit hits[HITS_PER_WORD];
	for (size_t hit = 0; hit < count; hit++) {
		size_t look = hit / HITS_PER_LOOK;
		hits[hit] = (struct timed_hit){timing.armed_ns[look] + delays_ns[look] +
		                                       hit % HITS_PER_LOOK *
		                                               (interval_ns + HIT_COST_NS),
		                               LINE};
	}
	return hit_interval_estimate(&timing, hits, count, LINE);
}

TEST(the_write_interval_leaves_out_what_its_hits_cost)
{
	assert_int_equal(interval_of(HITS_PER_WORD, 50000, 50000, 0), 1);
	assert_int_equal(interval_of(HITS_PER_WORD, 50000, 50000, 20000), 20000);
}

TEST(a_flurry_of_writes_is_a_long_interval)
{
	assert_int_equal(interval_of(HITS_PER_WORD, 0, 700000, 0), 50000);
	assert_int_equal(interval_of(HITS_PER_LOOK, 0, 0, 0), 400000);
}

TEST(the_cost_of_a_hit_is_the_least_of_ever_rarer_measurements)
{
	struct watch_timing timing = {0};
	const uint64_t measured_ns[] = {25000, 10000, 30000};
	const char *steps = "";
	for (size_t index = 0; index < ARRAY_COUNT(measured_ns); index++) {
		watch_timing_add_cost(&timing, measured_ns[index], timing.cost_due_ns);
		steps = text("%s%lu until %lu ms; ", steps, timing.hit_cost_ns,
		             timing.cost_due_ns / MILLISECOND_NS);
	}
	assert_string_equal(steps, "43750 until 15 ms; 17500 until 75 ms; 17500 until 315 ms; ");
}

static uint64_t pointer_value;

static bool pointer_peek(int32_t pid, uint64_t address, size_t size, uint64_t *value)
{
	*value = pointer_value;
	return pid == PID && address == LINE && size == sizeof(*value);
}

/* What a tick at MILLISECONDS learns of a pointer that is read every 10 ms for a second. */
static const char *pointer_at(uint64_t milliseconds, uint64_t change_every_ms)
{
	struct pointer_log log = {.host = &(struct host){.memory_read = pointer_peek},
	                          .tick_ns = MILLISECOND_NS};
	struct perf_record record = {.pid = PID, .tid = PID};
	struct tick_question question = {&record, LINE, sizeof(pointer_value), false};
	uint64_t value = 0;
	for (uint64_t now_ms = 1; now_ms <= 1000; now_ms++) {
		pointer_value = now_ms / change_every_ms;
		record.time_ns = now_ms * MILLISECOND_NS;
		pointer_log_answer(&log, &question, &value);
		if (now_ms % 10 == 0)
			pointer_log_read(&log, record.time_ns);
	}
	AUTO_VECTOR steady_words words = {0};
	pointer_log_finish(&log, &words);
	struct tick_memory memory = tick_memory_from(&words);
	record.time_ns = milliseconds * MILLISECOND_NS;
	bool known = memory.read && memory.read(memory.context, &question, &value);
	return known ? text("%d", (int)value) : "unknown";
}

TEST(a_pointer_is_known_only_between_equal_reads)
{
	assert_string_equal(pointer_at(200, 400), "0");
	assert_string_equal(pointer_at(395, 400), "unknown");
	assert_string_equal(pointer_at(600, 400), "1");
	assert_string_equal(pointer_at(620, 50), "unknown");
}

SUITE(CASE(bursts_rotate_over_a_line_and_return_to_the_written_word),
      CASE(lines_that_went_quiet_are_not_watched), CASE(a_line_with_no_known_writer_comes_first),
      CASE(the_written_words_of_a_line_are_watched_together),
      CASE(a_thread_that_stalls_alone_is_not_watched),
      CASE(the_write_interval_leaves_out_what_its_hits_cost),
      CASE(a_flurry_of_writes_is_a_long_interval),
      CASE(the_cost_of_a_hit_is_the_least_of_ever_rarer_measurements),
      CASE(a_pointer_is_known_only_between_equal_reads))
