/* The vector, the map and the dictionary. */
#include "c2cdb/dictionary.h"
#include "c2cdb/text.h"
#include "tests/support/harness.h"

TEST(map_keeps_every_key_through_growth)
{
	AUTO_MAP struct map map = {0};
	for (uint64_t key = 0; key < 5000; key++)
		map_entry(&map, key << 40)->value = key + 1;
	for (uint64_t key = 0; key < 5000; key++)
		assert_int_equal(map_get(&map, key << 40), key + 1);
	assert_int_equal(map.count, 5000);
	assert_int_equal(map_get(&map, 7), 0);
}

TEST(a_loop_evaluates_its_vector_once)
{
	AUTO_VECTOR VECTOR(int) numbers = {0};
	vector_push(&numbers, 3);
	vector_push(&numbers, 4);
	int evaluations = 0, sum = 0;
	vector_for_each(number, (evaluations++, &numbers))
		sum += *number;
	assert_int_equal(sum, 7);
	assert_int_equal(evaluations, 1);
}

TEST(dictionary_numbers_keys_in_order_first_seen)
{
	AUTO_DICTIONARY struct dictionary words = {0};
	bool added = false;
	assert_int_equal(dictionary_number_text(&words, "head", &added), 0);
	assert_true(added);
	assert_int_equal(dictionary_number_text(&words, "", NULL), 1);
	assert_int_equal(dictionary_number_text(&words, "head", &added), 0);
	assert_false(added);
	assert_string_equal(dictionary_key(&words, 0), "head");
}

TEST(printable_text_keeps_accents_and_escapes_the_rest)
{
	AUTO_FREE char *printable = text_printable("caf\xc3\xa9\033[2J\n\xff");
	assert_string_equal(printable, "caf\xc3\xa9\\x1b[2J\\x0a\\xff");
}

SUITE(CASE(a_loop_evaluates_its_vector_once), CASE(map_keeps_every_key_through_growth),
      CASE(dictionary_numbers_keys_in_order_first_seen),
      CASE(printable_text_keeps_accents_and_escapes_the_rest))
