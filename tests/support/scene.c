#include "tests/support/scene.h"

const struct judge_rules scene_pebs = {SOURCE_PEBS, 64, true};
const struct judge_rules scene_timer = {SOURCE_TIMER, 64, false};
const struct judge_rules scene_without_transfers = {SOURCE_IBS, 64, false};

void scene_free(struct scene *scene)
{
	vector_free(&scene->accesses);
	vector_free(&scene->lines);
}

static struct access *scene_add(struct scene *scene, unsigned thread, unsigned offset,
                                enum access_op op)
{
	struct access *access = vector_add(&scene->accesses);
	*access = (struct access){.time_ns = scene->now_ns,
	                          .period = 1,
	                          .thread = thread,
	                          .cpu = (uint16_t)thread,
	                          .page_offset = (uint16_t)offset,
	                          .size = 8,
	                          .op = (uint8_t)op};
	return access;
}

struct access *scene_load(struct scene *scene, unsigned thread, unsigned offset, enum level level)
{
	struct access *access = scene_add(scene, thread, offset, OP_LOAD);
	access->flags = FLAG_SAMPLED_LOAD;
	access->level = (uint8_t)level;
	access->latency = level == LEVEL_L1 ? 5 : 200;
	return access;
}

struct access *scene_store(struct scene *scene, unsigned thread, unsigned offset)
{
	struct access *access = scene_add(scene, thread, offset, OP_STORE);
	access->flags = FLAG_SAMPLED_STORE;
	access->level = LEVEL_L1;
	return access;
}

struct access *scene_tick(struct scene *scene, unsigned thread, unsigned offset, enum access_op op)
{
	struct access *access = scene_add(scene, thread, offset, op);
	access->kind = KIND_TICK;
	access->period = TICK_NS;
	return access;
}

void scene_update(struct scene *scene, unsigned thread, unsigned offset)
{
	scene_load(scene, thread, offset, LEVEL_LOCAL_HITM);
	scene_store(scene, thread, offset);
	scene->now_ns += MILLISECOND;
}

static int access_compare(const void *left, const void *right)
{
	const struct access *one = left, *other = right;
	int by_line = COMPARE(one->page_offset / 64, other->page_offset / 64);
	return by_line ? by_line : COMPARE(one->time_ns, other->time_ns);
}

struct line_summary scene_judge(struct scene *scene, const struct judge_rules *rules,
                                uint32_t line_size)
{
	vector_sort(&scene->accesses, access_compare);
	struct page page = {scene->accesses.items, scene->accesses.count, scene->kernel,
	                    scene->read_only};
	CLEANUP(judge_free_at_exit) struct judge *judge = judge_new(rules);
	judge_page(judge, &page, line_size, &scene->lines);
	struct line_summary sum = {0};
	vector_for_each(line, &scene->lines)
		line_summary_add(&sum, &line->summary);
	return sum;
}

const char *scene_ranges(struct scene *scene, const struct judge_rules *rules)
{
	static const char *const roles[] = {"read", "polled", "owned", "common"};
	struct page line = {scene->accesses.items, scene->accesses.count, scene->kernel, false};
	CLEANUP(judge_free_at_exit) struct judge *judge = judge_new(rules);
	AUTO_VECTOR byte_ranges ranges = {0};
	judge_ranges(judge, &line, 64, &ranges);
	const char *listed = "";
	vector_for_each(range, &ranges)
		listed = text("%s%s%u %s %u", listed, *listed ? ", " : "", range->offset,
		              roles[range->role], range->group);
	return listed;
}
