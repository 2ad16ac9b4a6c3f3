/* Which of the stored regions are placement problems, and which remedy fits each. */
#pragma once

#include "analyze/findings/filter.h"
#include "analyze/findings/sets.h"
#include "analyze/findings/totals.h"
#include "c2cdb/memory_regions.h"

enum placement_remedy {
	PLACEMENT_FIRST_TOUCH, /* each part has one node that uses it */
	PLACEMENT_MOVE,        /* all of it has */
	PLACEMENT_PIN,         /* each part has one thread, which moves between nodes */
	PLACEMENT_COPY,        /* several nodes use all of it, and none was seen to write */
	PLACEMENT_INTERLEAVE,  /* several use all of it, and it lies on one */
	PLACEMENT_PARTITION,   /* several use all of it, and it is already spread */
	PLACEMENT_REMEDY_COUNT
};

static const char *const placement_remedy_names[PLACEMENT_REMEDY_COUNT] = {
	"first_touch", "move", "pin", "copy", "interleave", "partition"};

struct placement_problem {
	const struct memory_region *region;
	char *object; /* in words, with no address or size, so the same in another run */
	double remote_percent;
	double cost_percent;  /* of its remote accesses; NAN if unknown */
	double extra_latency; /* cycles for each remote load; NAN if not measured */
	enum placement_remedy remedy;
	id_set threads, remote_threads, nodes, home_nodes;
	uint16_t main_node, main_home; /* NODE_UNKNOWN unless one has nearly all of the samples */
};

struct placement_problems {
	memory_regions regions;               /* also those that are no problem */
	VECTOR(struct placement_problem) all; /* costliest first */
};

/*
 * Fills the empty PROBLEMS. They are those of the whole recording; FILTER only leaves out the
 * memory that none of its threads uses.
 */
MUST_CHECK struct error *placement_problems_find(sqlite3 *db, const struct filter *filter,
                                                 struct placement_problems *problems);
void placement_problems_free(struct placement_problems *problems);
#define AUTO_PLACEMENT_PROBLEMS CLEANUP(placement_problems_free)
