/* Which trial speaks for a tick. */
#include "collect/import/discounts.h"
#include "tests/support/harness.h"

enum {
	TID = 7,
	IP = 0x401000,
};

static uint8_t percent_at(int32_t tid, uint64_t ip, uint64_t time_ns)
{
	struct discount items[] = {{TID, 70, IP, 3000, 3100},
	                           {TID + 1, 11, IP, 0, 9000},
	                           {TID, 40, IP, 1000, 1010},
	                           {TID, 12, IP - 4, 0, 9000},
	                           {TID, 90, IP, 2000, 2100}};
	discount_list discounts = {.items = items, .count = ARRAY_COUNT(items)};
	discounts_sort(&discounts);
	return discount_at(&discounts, tid, ip, time_ns);
}

TEST(a_tick_has_the_discount_of_its_own_thread_instruction_and_span)
{
	assert_int_equal(percent_at(TID, IP, 1000), 40);
	assert_int_equal(percent_at(TID, IP, 2100), 90);
	assert_int_equal(percent_at(TID + 1, IP, 2100), 11);
	assert_int_equal(percent_at(TID, IP - 4, 2100), 12);
	assert_int_equal(percent_at(TID - 1, IP, 2100), 0);
	assert_int_equal(percent_at(TID, IP + 4, 2100), 0);
	assert_int_equal(discount_at(&(discount_list){0}, TID, IP, 2100), 0);
}

TEST(between_trials_the_smaller_holds_and_far_from_them_none)
{
	assert_int_equal(percent_at(TID, IP, 1999), 40);
	assert_int_equal(percent_at(TID, IP, 2101), 70);
	assert_int_equal(percent_at(TID, IP, 920), 40);
	assert_int_equal(percent_at(TID, IP, 900), 0);
	assert_int_equal(percent_at(TID, IP, 3900), 70);
	assert_int_equal(percent_at(TID, IP, 4000), 0);
}

SUITE(CASE(a_tick_has_the_discount_of_its_own_thread_instruction_and_span),
      CASE(between_trials_the_smaller_holds_and_far_from_them_none))
