/* Crafted accesses to one page, and what the judge makes of them. */
#pragma once

#include "c2cdb/contention.h"
#include "tests/support/harness.h"

enum {
	MICROSECOND = 1000,
	MILLISECOND = 1000000,
	TICK_NS = 500 * MICROSECOND,
};

extern const struct judge_rules scene_pebs, scene_timer, scene_without_transfers;

/* All zeroes is an empty one. */
struct scene {
	VECTOR(struct access) accesses;
	judged_lines lines;
	uint64_t now_ns;
	bool kernel, read_only;
};

void scene_free(struct scene *scene);
#define AUTO_SCENE CLEANUP(scene_free)

/*
 * Each adds an 8-byte access at now_ns, by THREAD on the CPU of the same number, and returns it to
 * be changed before the next.
 */
struct access *scene_load(struct scene *scene, unsigned thread, unsigned offset, enum level level);
struct access *scene_store(struct scene *scene, unsigned thread, unsigned offset);
struct access *scene_tick(struct scene *scene, unsigned thread, unsigned offset, enum access_op op);

/* A sampled store and a sampled HITM, as a contended counter gives. Takes a millisecond. */
void scene_update(struct scene *scene, unsigned thread, unsigned offset);

/* Fills scene->lines, and returns their sum. */
struct line_summary scene_judge(struct scene *scene, const struct judge_rules *rules,
                                uint32_t line_size);

#define assert_verdict(summary, name) assert_string_equal(verdict_names[(summary).verdict], name)

/* The offset, role and group of each range of a scene of one line, once it has been judged. */
const char *scene_ranges(struct scene *scene, const struct judge_rules *rules);
