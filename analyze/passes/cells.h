/* Cells, words and obstacles that several passes use. */
#pragma once

#include "analyze/passes/passes.h"

enum {
	USUAL_LINES = 10,
	USUAL_ROWS = 20
};

bool pass_is_always_default(const struct analysis *analysis);
bool wall_is_recorded(const struct analysis *analysis);

const char *obstacle_to_addresses(const struct analysis *analysis);
const char *obstacle_to_latencies(const struct analysis *analysis);
const char *obstacle_to_topology(const struct analysis *analysis);
const char *obstacle_to_numa(const struct analysis *analysis);

/* A count that only a source with memory levels measures; otherwise null. */
struct cell cell_level_count(const struct analysis *analysis, uint64_t count);
struct cell cell_cost(const struct analysis *analysis, double cost);
/* Null if WHOLE is 0. */
struct cell cell_share(uint64_t part, uint64_t whole);
struct cell cell_verdict(enum verdict verdict);
enum tone verdict_tone(enum verdict verdict);

/* file:line; null if unknown, or under --no-source. The second leaves out the file's folders. */
struct cell cell_location(const struct analysis *analysis, uint32_t code);
struct cell cell_short_location(const struct analysis *analysis, uint32_t code);

struct cell cell_ids(const id_set *ids);
struct cell cell_group_nodes(const struct access_group *group);
/* THREADS holds ids of thread_rows. */
struct cell cell_tids(const struct analysis *analysis, const id_set *threads);
struct cell cell_pids(const struct analysis *analysis, const id_set *threads);
/* "producer", "4312, 4313" or "8 threads"; null if there are none. */
struct cell cell_thread_names(const struct analysis *analysis, const id_set *threads);

/* Without the program's folder, and cut to half a line; empty if unknown. Allocated. */
char *command_shorten(const struct recording *recording);

/* Its name if that tells it from all others, or else its tid. Allocated. */
char *thread_label(const struct recording *recording, uint32_t thread);

/* The path of the member at OFFSET; null if there is none. */
struct cell cell_field(const struct layout *layout, uint32_t offset);

/* The variable or type in which the line's writes fall, or NULL. */
const struct layout_object *line_main_object(const struct analysis *analysis,
                                             const struct line *line, const struct layout *layout);

/* A variable's name, or else the type; null for NULL. */
struct cell cell_object(const struct layout_object *object);

/* Hides from people each sparse column that holds nothing but zeroes. */
void table_hide_zeroes(struct table *table);

/* Sorts by falling KEY, and keeps the USUAL number of rows or as many as --top asks for. */
void table_keep_top(struct table *table, const struct analysis *analysis, const char *key,
                    size_t usual);

/*
 * Keeps the LIMIT rows with the highest KEY, in their order, and says so in the caption. Writes
 * are cheap but cause the rest, so they get half of the places if they need them.
 */
void table_keep_busiest(struct table *table, const char *key, size_t limit);

typedef VECTOR(const struct access_group *) shown_groups;

/* The same cut, to options.line_rows, before TABLE's rows are made: a line can have very many. */
shown_groups groups_choose(const struct analysis *analysis, const access_group_list *groups,
                           struct table *table);

#define run_for_each(each, run)                                                                    \
	for (const struct access *(each) = (run)->accesses;                                        \
	     (each) < (run)->accesses + (run)->count; (each)++)

static inline bool access_is_contended_sample(const struct access *access)
{
	return access->contended && access_is_counted(access);
}
