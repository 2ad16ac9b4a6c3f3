/* What the readings of a trial show. Member 0 is the measured thread. */
#include <math.h>

#include "collect/record/trial/group.h"
#include "tests/support/harness.h"

enum {
	SOLO_NS = 1000000,
	SPAN_NS = 100000000,
	HITS = 100,
};

struct trial {
	struct trial_group group;
	struct trial_readings readings;
};

/* Each thread has its own counter. An update takes 10 ns in the solo, and 25 ns in the span. */
static struct trial trial_of_slots(void)
{
	struct trial_thread member = {.counters = {{.step = 1, .size = 8}}, .counter_count = 1};
	struct member_reading span = {SPAN_NS, .values = {SPAN_NS / 25}};
	return (struct trial){
		.group = {{member, member}, 2},
		.readings.solo_end = {{{SOLO_NS, 0, {SOLO_NS / 10}}, {SOLO_NS, HITS, {HITS}}}},
		.readings.span_end = {{span, span}},
	};
}

/* The same rates, with one counter for both. */
static struct trial trial_of_one_counter(void)
{
	struct trial trial = trial_of_slots();
	trial.readings.solo_end.members[1].values[0] = SOLO_NS / 10;
	trial.readings.span_end.members[0].values[0] *= 2;
	return trial;
}

static const char *saving(const struct trial *trial)
{
	double part = trial_group_saving(&trial->group, 0, &trial->readings);
	return isnan(part) ? "unclear" : text("%.0f%%", 100 * part);
}

TEST(the_saving_follows_from_the_two_rates)
{
	struct trial trial = trial_of_slots();
	assert_string_equal(saving(&trial), "60%");
	trial = trial_of_one_counter();
	assert_string_equal(saving(&trial), "60%");
}

TEST(a_counter_may_fall_take_large_steps_and_wrap)
{
	struct trial trial = trial_of_slots();
	trial.group.members[0].counters[0] = (struct counter){.step = -3, .size = 4};
	trial.readings.solo_end.members[0].values[0] = (uint32_t)(-3 * SOLO_NS / 10);
	trial.readings.span_end.members[0].values[0] = (uint32_t)(-3 * SPAN_NS / 25);
	assert_string_equal(saving(&trial), "60%");
}

TEST(no_gain_is_the_least_that_a_solo_resolves_and_a_loss_is_unclear)
{
	struct trial trial = trial_of_slots();
	trial.readings.solo_end.members[0].values[0] = SOLO_NS / 25;
	assert_string_equal(saving(&trial), "5%");
	trial.readings.solo_end.members[0].values[0] = SOLO_NS / 50;
	assert_string_equal(saving(&trial), "unclear");
}

TEST(a_disturbed_solo_is_unclear)
{
	struct trial trial = trial_of_slots();
	struct member_reading *rival = &trial.readings.solo_end.members[1];
	*rival = (struct member_reading){SOLO_NS, .hits = 0};
	assert_string_equal(saving(&trial), "unclear");
	*rival = (struct member_reading){SOLO_NS, .hits = SOLO_NS / 500};
	assert_string_equal(saving(&trial), "unclear");
	/* One that had no CPU needed no holding. */
	*rival = (struct member_reading){0};
	assert_string_equal(saving(&trial), "60%");
	trial.readings.solo_end.members[0] = (struct member_reading){10000, .values = {1000}};
	assert_string_equal(saving(&trial), "unclear");
}

TEST(so_is_a_counter_that_was_reset_or_that_other_code_shares)
{
	struct trial trial = trial_of_slots();
	trial.readings.span_start.members[0].values[0] = SPAN_NS;
	assert_string_equal(saving(&trial), "unclear");
	trial = trial_of_one_counter();
	trial.group.members[1].site = 1;
	assert_string_equal(saving(&trial), "unclear");
}

static bool keeps_rate(bool seldom_stops, uint64_t cpu_ns, uint64_t update_ns)
{
	struct trial trial = trial_of_slots();
	trial.group.members[0].seldom_stops = seldom_stops;
	struct trial_group_reading latest = trial.readings.span_end;
	latest.members[0].cpu_ns += cpu_ns;
	latest.members[0].values[0] += cpu_ns / update_ns;
	return trial_group_keeps_rate(&trial.group, 0, &trial.readings, &latest);
}

TEST(a_change_of_rate_is_other_work_unless_it_is_brief)
{
	assert_true(keeps_rate(true, SPAN_NS, 20));
	assert_true(keeps_rate(true, SPAN_NS, 30));
	assert_false(keeps_rate(true, SPAN_NS, 15));
	assert_false(keeps_rate(true, SPAN_NS, 40));
	assert_true(keeps_rate(true, SOLO_NS, 40));
}

TEST(in_time_slices_only_a_rate_beyond_the_solo_or_a_halt_is_other_work)
{
	assert_true(keeps_rate(false, SPAN_NS, 10));
	assert_true(keeps_rate(false, SPAN_NS, 40));
	assert_false(keeps_rate(false, SPAN_NS, 7));
	assert_false(keeps_rate(false, SPAN_NS, UINT64_MAX));
}

SUITE(CASE(the_saving_follows_from_the_two_rates),
      CASE(a_counter_may_fall_take_large_steps_and_wrap),
      CASE(no_gain_is_the_least_that_a_solo_resolves_and_a_loss_is_unclear),
      CASE(a_change_of_rate_is_other_work_unless_it_is_brief),
      CASE(in_time_slices_only_a_rate_beyond_the_solo_or_a_halt_is_other_work),
      CASE(a_disturbed_solo_is_unclear),
      CASE(so_is_a_counter_that_was_reset_or_that_other_code_shares))
