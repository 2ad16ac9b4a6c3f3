/* Verdicts on hardware samples. */
#include <math.h>

#include "tests/support/scene.h"

static struct line_summary judged(struct scene *scene)
{
	return scene_judge(scene, &scene_pebs, 64);
}

static void updates_add(struct scene *scene, unsigned first_offset, unsigned second_offset)
{
	for (int round = 0; round < 20; round++) {
		scene_update(scene, 1, first_offset);
		scene_update(scene, 2, second_offset);
	}
}

static void lock_take(struct scene *scene, unsigned thread, unsigned offset)
{
	struct access *access = scene_load(scene, thread, offset, LEVEL_LOCAL_HITM);
	access->size = 4;
	access->in_lock = true;
	access->op = offset % 40 == 16 ? OP_LOAD : OP_RMW;
	scene->now_ns += MILLISECOND;
}

TEST(neighbouring_counters_are_false)
{
	AUTO_SCENE struct scene scene = {0};
	updates_add(&scene, 0, 8);
	scene_load(&scene, 1, 0, LEVEL_L1);
	struct line_summary line = judged(&scene);
	assert_verdict(line, "false");
	assert_int_equal(line.evidence, EVIDENCE_HITM);
	assert_int_equal(line.parties, 2);
	assert_true(line.cost == 40 * 200 + 5);
	assert_true(line_summary_is_finding(&line, 1));
	assert_true(line_summary_is_finding(&line, NAN));
	assert_false(line_summary_is_finding(&line, 0.9));
	vector_for_each(access, &scene.accesses)
		assert_int_equal(access->contended, access->level == LEVEL_LOCAL_HITM);
}

TEST(each_kind_of_transfer_is_counted_apart)
{
	AUTO_SCENE struct scene scene = {0};
	scene_load(&scene, 1, 0, LEVEL_REMOTE_HITM);
	scene_load(&scene, 1, 0, LEVEL_PEER);
	scene_load(&scene, 1, 0, LEVEL_PEER)->flags |= FLAG_REMOTE;
	scene_store(&scene, 2, 8)->level = LEVEL_LOCAL_HITM;
	scene_tick(&scene, 3, 0, OP_RMW)->kind = KIND_SWITCH;
	struct line_summary line = judged(&scene);
	assert_string_equal(text("%lu %lu %lu, %lu %lu %lu %lu %lu, %u", line.samples, line.loads,
	                         line.stores, line.local_hitm, line.remote_hitm, line.local_peer,
	                         line.remote_peer, line.store_hitm, line.parties),
	                    "4 3 1, 0 1 1 1 1, 2");
}

TEST(a_common_counter_is_true)
{
	AUTO_SCENE struct scene scene = {0};
	updates_add(&scene, 8, 8);
	assert_verdict(judged(&scene), "true");
}

static struct line_summary generations_judge(unsigned second_offset)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned round = 0; round < 40; round++) {
		scene_update(&scene, 1 + round / 4 * 2, 0);
		scene_update(&scene, 2 + round / 4 * 2, second_offset);
	}
	return judged(&scene);
}

TEST(threads_that_follow_each_other_in_a_slot_do_not_share_it)
{
	assert_verdict(generations_judge(8), "false");
	assert_verdict(generations_judge(0), "true");
}

TEST(overlapping_bytes_are_true_unless_sizes_are_unknown)
{
	AUTO_SCENE struct scene scene = {0};
	updates_add(&scene, 0, 4);
	assert_verdict(judged(&scene), "true");
	vector_for_each(access, &scene.accesses)
		access->size = 0;
	assert_verdict(judged(&scene), "false");
	assert_true(judged(&scene).sizes_unknown);
}

TEST(a_rare_memset_does_not_join_fields)
{
	AUTO_SCENE struct scene scene = {0};
	scene_store(&scene, 3, 0)->size = 64;
	updates_add(&scene, 0, 8);
	assert_verdict(judged(&scene), "false");
}

static struct line_summary reader_judge(unsigned read_offset)
{
	AUTO_SCENE struct scene scene = {0};
	for (int round = 0; round < 50; round++) {
		scene_update(&scene, 1, 0);
		scene_load(&scene, 2, read_offset, LEVEL_LOCAL_HITM);
		scene.now_ns += MILLISECOND;
	}
	scene_store(&scene, 1, read_offset);
	return judged(&scene);
}

TEST(reading_what_another_writes_is_true)
{
	assert_verdict(reader_judge(0), "true");
}

TEST(read_mostly_data_beside_a_counter_is_false)
{
	assert_verdict(reader_judge(32), "false");
}

/* Each side writes its own index, and reads the other's once in so many ROUNDS. */
static struct line_summary indices_judge(int rounds)
{
	AUTO_SCENE struct scene scene = {0};
	for (int round = 0; round < 200; round++) {
		for (unsigned side = 0; side < 2; side++) {
			if (round % rounds == 0)
				scene_load(&scene, 1 + side, 8 - 8 * side, LEVEL_LOCAL_HITM);
			scene_update(&scene, 1 + side, 8 * side);
		}
	}
	return judged(&scene);
}

TEST(indices_are_true_if_read_for_each_item_and_false_if_seldom)
{
	assert_verdict(indices_judge(1), "true");
	assert_verdict(indices_judge(50), "false");
}

TEST(a_request_and_its_reply_are_true)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned round = 0; round < 60; round++, scene.now_ns += MILLISECOND) {
		unsigned side = round % 2;
		scene_load(&scene, 1 + side, 8 - 8 * side, LEVEL_LOCAL_HITM);
		if (round % 6 < 2)
			scene_store(&scene, 1 + side, 8 * side);
	}
	assert_verdict(judged(&scene), "true");
	assert_string_equal(scene_ranges(&scene, &scene_pebs), "0 common 1, 8 common 1");
}

TEST(a_polled_word_beside_its_owners_busy_ones_is_false)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned round = 0; round < 200; round++) {
		scene_load(&scene, 2, 0, LEVEL_LOCAL_HITM);
		scene_update(&scene, 1, 8 + round % 2 * 8);
		if (round % 100 == 0)
			scene_store(&scene, 1, 0);
	}
	assert_verdict(judged(&scene), "false");
	assert_string_equal(scene_ranges(&scene, &scene_pebs), "0 polled 0, 8 owned 2, 16 owned 2");
}

TEST(a_wait_beside_bytes_that_the_other_side_always_needs_would_only_move)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned round = 0; round < 50; round++) {
		scene_load(&scene, 2, 8, LEVEL_LOCAL_HITM);
		scene_store(&scene, 1, 8);
		scene_update(&scene, 1, 0);
	}
	assert_verdict(judged(&scene), "true");
}

TEST(the_false_share_is_one_of_cost)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned round = 0; round < 100; round++, scene.now_ns += MILLISECOND) {
		struct access *locked = scene_load(&scene, 1 + round % 2, 0, LEVEL_LOCAL_HITM);
		locked->flags |= FLAG_LOCKED;
		locked->latency = 2700;
		for (int load = 0; load < 3; load++)
			scene_load(&scene, 3, 32, LEVEL_LOCAL_HITM)->latency = 100;
	}
	assert_float_equal(judged(&scene).false_share, 0.1, 0.001);
}

TEST(a_wide_read_does_not_merge_the_slots_that_it_spans)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned round = 0; round < 200; round++) {
		unsigned side = round % 2;
		scene_load(&scene, 1 + side, side, LEVEL_LOCAL_HITM)->size = 1;
		scene_store(&scene, 1 + side, side)->size = 1;
		if (round % 50 < 2)
			scene_load(&scene, 1 + side, 0, LEVEL_LOCAL_HITM);
		scene.now_ns += MILLISECOND;
	}
	assert_verdict(judged(&scene), "false");
	assert_string_equal(scene_ranges(&scene, &scene_pebs), "0 owned 2, 1 owned 3");
}

TEST(tasks_that_change_threads_keep_their_slots_to_themselves)
{
	for (unsigned stay = 5; stay <= 125; stay *= 5) {
		AUTO_SCENE struct scene scene = {0};
		for (unsigned round = 0; round < 500; round++)
			scene_update(&scene, 1 + round % 2, (round + round / 2 / stay) % 2 * 8);
		assert_verdict(judged(&scene), "false");
		assert_string_equal(scene_ranges(&scene, &scene_pebs), "0 owned 2, 8 owned 3");
	}
}

TEST(words_that_both_threads_go_through_in_turn_are_true)
{
	for (unsigned words = 2; words <= 4; words++) {
		AUTO_SCENE struct scene scene = {0};
		for (unsigned round = 0; round < 400; round++)
			scene_update(&scene, 1 + round / words % 2, round % words * 8);
		vector_for_each(access, &scene.accesses)
			access->time_ns /= 1000;
		assert_verdict(judged(&scene), "true");
	}
}

TEST(words_that_both_threads_pick_at_random_are_true)
{
	for (uint64_t run = 0; run < 50; run++) {
		AUTO_SCENE struct scene scene = {0};
		uint64_t seed = run;
		for (unsigned round = 0; round < 400; round++)
			scene_update(&scene, 1 + round % 2, (unsigned)(random_next(&seed) % 8) * 8);
		assert_verdict(judged(&scene), "true");
	}
}

TEST(a_common_counter_beside_private_ones_is_mixed)
{
	AUTO_SCENE struct scene scene = {0};
	updates_add(&scene, 0, 0);
	updates_add(&scene, 8, 16);
	struct line_summary line = judged(&scene);
	assert_verdict(line, "mixed");
	assert_float_equal(line.false_share, 0.5, 0.01);
}

TEST(a_thinly_sampled_mutex_is_never_split)
{
	AUTO_SCENE struct scene scene = {0};
	lock_take(&scene, 1, 0);
	lock_take(&scene, 2, 8);
	lock_take(&scene, 1, 12);
	lock_take(&scene, 2, 16);
	lock_take(&scene, 1, 0);
	assert_verdict(judged(&scene), "true");
}

TEST(a_mutex_with_its_data_is_true_though_each_side_writes_its_own_field)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned round = 0; round < 40; round++) {
		lock_take(&scene, 1 + round % 2, 0);
		lock_take(&scene, 1 + round % 2, 16);
		scene_update(&scene, 1 + round % 2, 40 + round % 2 * 8);
	}
	assert_verdict(judged(&scene), "true");
}

TEST(the_own_locks_of_two_threads_are_false)
{
	for (unsigned distance = 4; distance <= 40; distance += 36) {
		AUTO_SCENE struct scene scene = {0};
		for (unsigned round = 0; round < 20; round++)
			lock_take(&scene, 1 + round % 2, round % 2 * distance);
		assert_verdict(judged(&scene), "false");
	}
}

TEST(sparse_samples_of_many_common_writers_are_true)
{
	for (uint64_t run = 0; run < 50; run++) {
		AUTO_SCENE struct scene scene = {0};
		uint64_t seed = run;
		for (int sample = 0; sample < 100; sample++) {
			unsigned thread = 1 + (unsigned)(random_next(&seed) % 200);
			scene_update(&scene, thread, (unsigned)(random_next(&seed) % 3) * 8);
			scene.accesses.count--;
			scene.accesses.items[scene.accesses.count - 1].op = OP_RMW;
		}
		assert_verdict(judged(&scene), "true");
	}
}

TEST(transfers_with_no_writer_are_suspect)
{
	AUTO_SCENE struct scene scene = {0};
	for (int sample = 0; sample < 10; sample++)
		scene_load(&scene, 1, 0, LEVEL_LOCAL_HITM);
	struct line_summary line = judged(&scene);
	assert_int_equal(line.doubt, DOUBT_NO_WRITER);
	assert_false(line_summary_is_finding(&line, 50));
	assert_true(line_summary_is_suspect(&line, 50));
	assert_false(line_summary_is_suspect(&line, 2));
}

TEST(a_read_only_mapping_has_no_verdict)
{
	AUTO_SCENE struct scene scene = {.read_only = true};
	updates_add(&scene, 0, 8);
	struct line_summary line = judged(&scene);
	assert_verdict(line, "unknown");
	assert_int_equal(line.doubt, DOUBT_READ_ONLY);
	assert_false(line_summary_is_suspect(&line, 100));
}

TEST(phases_are_not_contention)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned sample = 0; sample < 80; sample++)
		scene_update(&scene, 1 + sample / 20 % 2, sample / 20 % 2 * 8);
	struct line_summary line = judged(&scene);
	assert_int_equal(line.doubt, DOUBT_PHASES);
	assert_false(line_summary_is_finding(&line, 100) || line_summary_is_suspect(&line, 100));
}

TEST(cpus_and_times_may_be_missing)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned sample = 0; sample < 40; sample++)
		scene_update(&scene, 1 + sample / 20, sample / 20 * 8);
	vector_for_each(access, &scene.accesses) {
		access->cpu = CPU_UNKNOWN;
		access->time_ns = 0;
	}
	assert_verdict(judged(&scene), "false");
}

TEST(the_parties_of_kernel_lines_are_cpus)
{
	AUTO_SCENE struct scene scene = {0};
	updates_add(&scene, 0, 8);
	vector_for_each(access, &scene.accesses)
		access->thread = 1;
	assert_int_equal(judged(&scene).doubt, DOUBT_ONE_PARTY);
	scene.kernel = true;
	assert_verdict(judged(&scene), "false");
}

static void pair_check(struct scene *scene)
{
	struct line_summary apart = judged(scene);
	assert_int_equal(scene->lines.count, 2);
	assert_false(line_summary_is_finding(&apart, 100) || line_summary_is_suspect(&apart, 100));
	struct line_summary pair = scene_judge(scene, &scene_pebs, 128);
	assert_int_equal(scene->lines.count, 1);
	assert_verdict(pair, "false");
	assert_true(line_summary_is_finding(&pair, 100));
}

TEST(adjacent_lines_are_shared_only_as_a_pair)
{
	AUTO_SCENE struct scene scene = {0};
	updates_add(&scene, 0x10, 0x54);
	pair_check(&scene);
	vector_for_each(access, &scene.accesses)
		access->level = access->op == OP_LOAD ? LEVEL_L3 : LEVEL_L1;
	pair_check(&scene);
	vector_for_each(access, &scene.accesses)
		access->level = LEVEL_L1;
	assert_false(scene_judge(&scene, &scene_pebs, 128).shared);
}

TEST(transfers_beside_a_written_line_point_to_it)
{
	for (unsigned written = 0x54; written < 0x100; written += 0x40) {
		AUTO_SCENE struct scene scene = {0};
		for (int round = 0; round < 10; round++) {
			scene_load(&scene, 1, 0x10, LEVEL_LOCAL_HITM);
			scene_store(&scene, 2, written);
		}
		struct line_summary line = judged(&scene);
		assert_int_equal(line.doubt,
		                 written < 0x80 ? DOUBT_PAIRED_WRITER : DOUBT_NO_WRITER);
		assert_true(line_summary_is_suspect(&line, 50));
	}
}

TEST(hardware_without_transfers_needs_misses)
{
	AUTO_SCENE struct scene scene = {0};
	updates_add(&scene, 0, 8);
	vector_for_each(access, &scene.accesses)
		access->level = access->op == OP_LOAD ? LEVEL_L3 : LEVEL_L1;
	assert_false(judged(&scene).shared);
	struct line_summary line = scene_judge(&scene, &scene_without_transfers, 64);
	assert_verdict(line, "false");
	assert_int_equal(line.evidence, EVIDENCE_OVERLAP);
	assert_true(line_summary_is_finding(&line, 100));
	vector_for_each(access, &scene.accesses)
		access->level = LEVEL_L1;
	assert_false(scene_judge(&scene, &scene_without_transfers, 64).shared);
}

TEST(strays_on_many_lines_add_up_to_nothing)
{
	AUTO_SCENE struct scene scene = {0};
	for (unsigned line = 0; line < 16; line++)
		scene_load(&scene, 1 + line % 2, line * 64, LEVEL_LOCAL_HITM);
	struct line_summary strays = judged(&scene);
	assert_false(line_summary_is_suspect(&strays, 50));
	scene_store(&scene, 2, 8);
	strays = judged(&scene);
	assert_verdict(strays, "false");
	assert_false(line_summary_is_finding(&strays, 50));
}

SUITE(CASE(neighbouring_counters_are_false), CASE(each_kind_of_transfer_is_counted_apart),
      CASE(a_common_counter_is_true),
      CASE(threads_that_follow_each_other_in_a_slot_do_not_share_it),
      CASE(overlapping_bytes_are_true_unless_sizes_are_unknown),
      CASE(a_rare_memset_does_not_join_fields), CASE(reading_what_another_writes_is_true),
      CASE(read_mostly_data_beside_a_counter_is_false),
      CASE(indices_are_true_if_read_for_each_item_and_false_if_seldom),
      CASE(a_request_and_its_reply_are_true),
      CASE(a_polled_word_beside_its_owners_busy_ones_is_false),
      CASE(a_wait_beside_bytes_that_the_other_side_always_needs_would_only_move),
      CASE(the_false_share_is_one_of_cost),
      CASE(a_wide_read_does_not_merge_the_slots_that_it_spans),
      CASE(tasks_that_change_threads_keep_their_slots_to_themselves),
      CASE(words_that_both_threads_go_through_in_turn_are_true),
      CASE(words_that_both_threads_pick_at_random_are_true),
      CASE(transfers_beside_a_written_line_point_to_it),
      CASE(a_common_counter_beside_private_ones_is_mixed),
      CASE(a_thinly_sampled_mutex_is_never_split),
      CASE(a_mutex_with_its_data_is_true_though_each_side_writes_its_own_field),
      CASE(the_own_locks_of_two_threads_are_false),
      CASE(sparse_samples_of_many_common_writers_are_true),
      CASE(transfers_with_no_writer_are_suspect), CASE(a_read_only_mapping_has_no_verdict),
      CASE(phases_are_not_contention), CASE(cpus_and_times_may_be_missing),
      CASE(the_parties_of_kernel_lines_are_cpus), CASE(adjacent_lines_are_shared_only_as_a_pair),
      CASE(hardware_without_transfers_needs_misses), CASE(strays_on_many_lines_add_up_to_nothing))
