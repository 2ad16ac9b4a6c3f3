/* Threads, processes and their address spaces, as a recording's records change them. */
#pragma once

#include "c2cdb/map.h"
#include "collect/perfdata/reader.h"
#include "collect/process/address_space.h"

struct binary;

/* One mapping as it was announced. It lives as long as the tasks do; only its binary is set later.
 */
struct mapping {
	uint32_t id; /* from 1 */
	int32_t pid;
	uint64_t time_ns;
	struct perf_mapping announced;
	bool kernel, shared, binary_known;
	uint32_t file;   /* the same for every mapping of one file; memory with none gets its own */
	uint32_t object; /* the shared object's region; 0 if private */
	/* For the one who opens binaries, so that a lookup is made once. */
	struct binary *binary;
	struct mapping *beneath; /* of kept code: what the process has mapped there; may be NULL */
};

/* A process between two execs. It lives as long as the tasks do. */
struct process {
	int32_t pid;
	uint32_t region;        /* identifies its private memory */
	uint64_t start_ns;      /* of the fork or exec; 0 if it was already running */
	struct process *parent; /* whose memory it started with a copy of; NULL after exec */
	struct address_space space;
	struct address_space kept_code; /* what was copied of the code in it; a fork gets none */
	uint64_t code_version;          /* its region, and how often it has mapped code since */
};

struct thread {
	uint32_t id; /* from 1 */
	int32_t tid;
	struct process *process;
	char *comm; /* the latest; may be NULL */
};

enum {
	REGION_KERNEL = 1
};

/* Two addresses are the same memory if their region and position are equal. */
struct memory_place {
	uint32_t region;
	uint64_t position;
	struct mapping *mapping; /* NULL if unmapped */
};

typedef VECTOR(struct thread *) thread_list;
typedef VECTOR(struct mapping *) mapping_list;

struct tasks;

struct tasks *tasks_new(void);
void tasks_free(struct tasks *tasks);
DEFINE_CLEANUP(struct tasks, tasks_free)

/* Applies an MMAP, MMAP2, COMM, FORK or EXIT; other records change nothing. */
void tasks_apply(struct tasks *tasks, const struct perf_record *record);

/*
 * Lays a mapping of kept code, with a file number of its own, over what PID or the kernel has at
 * START. Unless that is a file, its path is JIT_PATH, which must outlive it.
 */
struct mapping *tasks_map_kept_code(struct tasks *tasks, int32_t pid, uint64_t time_ns,
                                    uint64_t start, uint64_t size, const char *jit_path);

/* The thread that now has this tid; made up if no record announced it. */
struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid);

/* Looks in the process's mappings, or the kernel's for a kernel address. NULL if unmapped. */
struct mapping *tasks_mapping(struct tasks *tasks, const struct process *process, uint64_t address);

struct memory_place tasks_place(struct tasks *tasks, const struct process *process,
                                uint64_t address);

/* The same, for an address that was earlier found in MAPPING, or in none. */
struct memory_place memory_place_in(const struct process *process, struct mapping *mapping,
                                    uint64_t address);

/* All that there have been, by id. */
const thread_list *tasks_threads(const struct tasks *tasks);
const mapping_list *tasks_mappings(const struct tasks *tasks);

/* A map's key for the aligned UNIT bytes around PLACE. */
static inline uint64_t memory_place_key(struct memory_place place, uint64_t unit)
{
	return hash_mix(place.region) ^ place.position / unit;
}

static inline uint64_t mapping_file_offset(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->announced.start + mapping->announced.file_offset;
}
