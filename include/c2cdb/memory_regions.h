/* Which NUMA nodes use each large piece of memory: summed at import, judged by reports. */
#pragma once

#include "c2cdb/db.h"
#include "c2cdb/vector.h"

/* Stored in databases: add to the end only. */
enum region_kind {
	REGION_MAPPING,
	REGION_GLOBAL,
	REGION_HEAP, /* all blocks of one allocation site */
	REGION_KIND_COUNT
};

static const char *const region_kind_names[REGION_KIND_COUNT] = {"mapping", "global", "heap"};

/*
 * Samples that went to memory, and those of them that went to another node's. The timer cannot tell
 * a miss from a hit, so it counts all ticks but those on pages hot enough to stay cached.
 */
struct node_traffic {
	uint64_t samples, remote;
};

static inline void traffic_add(struct node_traffic *sum, struct node_traffic more)
{
	sum->samples += more.samples;
	sum->remote += more.remote;
}

/* The traffic of one thread while it ran on one node. */
struct region_user {
	uint32_t thread;
	uint16_t node;
	struct node_traffic traffic;
};

struct region_home {
	uint16_t node;
	uint64_t samples;
};

/* A stretch that is used mostly from another node. */
struct region_part {
	uint64_t address, size;
	uint16_t user_node, home_node; /* the main ones; NODE_UNKNOWN if unknown */
	struct node_traffic traffic;
};

struct memory_region {
	enum region_kind kind;
	char *name;             /* the variable, the site or the mapping's path; NULL if unknown */
	int32_t pid;            /* the first to use it; -1 for the kernel's memory */
	uint64_t address, size; /* of the largest, if it is several blocks or mappings */
	bool is_several;
	struct node_traffic traffic;
	uint64_t stores; /* whatever served them */
	double remote_cost;
	/* Means of its remote loads, and of the whole recording's local ones; NAN if unmeasured. */
	double remote_latency, local_latency;
	/* Of the samples that are next to each other by address, how many agree in who took them.
	 */
	uint64_t neighbours, neighbours_of_one_node, neighbours_of_one_thread;
	uint64_t pairs_on_one_page; /* which tell how many pages are in use */
	VECTOR(struct region_user) users;
	VECTOR(struct region_home) homes;
	VECTOR(struct region_part) parts; /* the busiest few, by rising address */
};

typedef VECTOR(struct memory_region) memory_regions;

static inline void memory_region_free(struct memory_region *region)
{
	free(region->name);
	vector_free(&region->users);
	vector_free(&region->homes);
	vector_free(&region->parts);
}

static inline void memory_regions_free(memory_regions *regions)
{
	vector_for_each(region, regions)
		memory_region_free(region);
	vector_free(regions);
}

MUST_CHECK struct error *memory_regions_store(sqlite3 *db, const memory_regions *regions);

/* Fills the empty REGIONS. Thread ids are as stored. */
MUST_CHECK struct error *memory_regions_load(sqlite3 *db, memory_regions *regions);
