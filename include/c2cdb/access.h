/*
 * The words that recording, analysis and the database share. The numbers of these enums are
 * stored in databases: add to their ends only.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum source {
	SOURCE_OTHER,
	SOURCE_PEBS,
	SOURCE_IBS,
	SOURCE_SPE,
	SOURCE_POWER,
	SOURCE_TIMER,
	SOURCE_COUNT
};

static const char *const source_names[SOURCE_COUNT] = {"other", "pebs",  "ibs",
                                                       "spe",   "power", "timer"};

enum kernel_sampling {
	KERNEL_NOT_ASKED, /* as with record -u */
	KERNEL_SAMPLED,
	KERNEL_REFUSED,
	KERNEL_SAMPLING_COUNT
};

static const char *const kernel_sampling_names[KERNEL_SAMPLING_COUNT] = {"not asked", "sampled",
                                                                         "refused"};

enum access_kind {
	KIND_HARDWARE, /* also any other event whose samples carry their own address */
	KIND_TICK,
	KIND_WATCH,
	KIND_SWITCH,   /* a thread went to sleep: the period is for how long, the address a futex */
	KIND_SIGHTING, /* an access beside a tick's instruction; no sample, and no cost */
	KIND_COUNT
};

static const char *const kind_names[KIND_COUNT] = {"hardware", "tick", "watch", "switch",
                                                   "sighting"};

enum access_op {
	OP_UNKNOWN = 0,
	OP_LOAD = 1,
	OP_STORE = 2,
	OP_RMW = OP_LOAD | OP_STORE,
	OP_COUNT
};

static const char *const op_names[OP_COUNT] = {0, "load", "store", "rmw"};

enum level {
	LEVEL_NONE, /* not a memory sample, or a source without levels */
	LEVEL_L1,
	LEVEL_LFB,
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_LOCAL_HITM,
	LEVEL_REMOTE_HITM,
	LEVEL_PEER,
	LEVEL_REMOTE_CACHE,
	LEVEL_LOCAL_DRAM,
	LEVEL_REMOTE_DRAM,
	LEVEL_CXL_PMEM,
	LEVEL_IO,
	LEVEL_UNKNOWN,
	LEVEL_COUNT
};

static const char *const level_names[LEVEL_COUNT] = {0,
                                                     "l1",
                                                     "lfb",
                                                     "l2",
                                                     "l3",
                                                     "local_hitm",
                                                     "remote_hitm",
                                                     "peer",
                                                     "remote_cache",
                                                     "local_dram",
                                                     "remote_dram",
                                                     "cxl_pmem",
                                                     "io",
                                                     "unknown"};

enum access_flag {
	/* What the hardware sampled; op may say more, from the instruction. Never both. */
	FLAG_SAMPLED_LOAD = 1 << 0,
	FLAG_SAMPLED_STORE = 1 << 1,
	FLAG_LOCKED = 1 << 2,
	FLAG_REMOTE = 1 << 3,        /* served from another NUMA node */
	FLAG_CROSS_COMPLEX = 1 << 4, /* served by another core complex of the same node */
	FLAG_L1_MISS = 1 << 5,
	FLAG_L2_MISS = 1 << 6,
	FLAG_TLB_MISS = 1 << 7, /* missed the first-level TLB */
	FLAG_TLB_WALK = 1 << 8, /* missed every TLB */
	FLAG_MISALIGNED = 1 << 9,
	FLAG_UNCACHED = 1 << 10,
	FLAG_WRITE_COMBINING = 1 << 11,
	FLAG_PREFETCH = 1 << 12,
	FLAG_BLOCKED_DATA = 1 << 13,
	FLAG_BLOCKED_ADDRESS = 1 << 14,
	FLAG_PENDING_MISS = 1 << 15,    /* joined a miss already under way */
	FLAG_IN_BURST = 1 << 16,        /* a tick in a burst or a trial; it has no cost */
	FLAG_BESIDE_HARDWARE = 1 << 17, /* a tick where cost is load latency; it has none either */
	/* Bits 18 to 24 are the discount. */
	FLAG_IN_KERNEL = 1 << 25,  /* a tick in the kernel, or held back until it returned */
	FLAG_LOCK_WAIT = 1 << 26,  /* such a tick in the slow path of a kernel lock */
	FLAG_SPINNING = 1 << 27,   /* a tick in a loop that waits for the word to change */
	FLAG_UNREADABLE = 1 << 28, /* a tick in code that could not be read */
	FLAG_PARALLEL = 1 << 29,   /* another thread was sampled just before, on another CPU */
	FLAG_IN_FUTEX = 1 << 30,   /* a tick in a futex call for the word, which is a lock */
};

/* The sample was taken while ready threads did not get two CPUs. An enum has no room for it. */
#define FLAG_STARVED (UINT32_C(1) << 31)

/* The flags also hold a tick's discount: the percentage of its time that a fix would not save. */
enum {
	DISCOUNT_SHIFT = 18,
	DISCOUNT_MASK = 127,
	DISCOUNT_LIMIT = 99,
};

enum {
	CPU_UNKNOWN = UINT16_MAX,
	NODE_UNKNOWN = UINT16_MAX,
	CPU_LIMIT = 16384,
	NODE_LIMIT = 1024,
	/* Lines are stored and judged a page at a time, so this is also the largest line size. */
	PAGE_BYTES = 4096,
};

/* One sample or sighting, as the analysis sees it. Ids are those of the database's tables. */
struct access {
	uint64_t time_ns;
	uint64_t period;
	uint32_t thread;
	uint32_t code;
	uint32_t stack;   /* 0 without a call chain */
	uint32_t latency; /* cycles; 0 if not measured */
	uint32_t flags;   /* enum access_flag */
	uint16_t cpu;
	uint16_t home_node;
	uint16_t page_offset;
	uint8_t size;  /* bytes; 0 if unknown */
	uint8_t kind;  /* enum access_kind */
	uint8_t op;    /* enum access_op */
	uint8_t level; /* enum level */
	bool in_lock;  /* inside a library's lock, known by its type or by the accessing function */
	bool contended;
};

/* Whether it counts in summary.samples. */
static inline bool access_is_counted(const struct access *access)
{
	return access->kind == KIND_HARDWARE || access->kind == KIND_TICK;
}

/* Whether the hardware saw the line come from another core's cache. */
static inline bool access_is_transfer(const struct access *access)
{
	return access->level == LEVEL_LOCAL_HITM || access->level == LEVEL_REMOTE_HITM ||
	       access->level == LEVEL_PEER;
}

/* Nanoseconds of CPU time for a tick; cycles of latency, scaled by the period, for a load. */
static inline double access_cost(const struct access *access)
{
	if (access->kind == KIND_TICK)
		return access->flags & (FLAG_IN_BURST | FLAG_BESIDE_HARDWARE)
		               ? 0
		               : (double)access->period;
	if (access->kind == KIND_HARDWARE && access->flags & FLAG_SAMPLED_LOAD)
		return (double)access->period * access->latency;
	return 0;
}

/* The part of a contended access's cost that its discount leaves. */
static inline double flags_kept_share(uint32_t flags)
{
	uint32_t discount = flags >> DISCOUNT_SHIFT & DISCOUNT_MASK;
	return discount <= DISCOUNT_LIMIT ? 1 - discount / 100.0 : 1;
}

/* What a contended access adds to the cost of its line. */
static inline double access_discounted_cost(const struct access *access)
{
	return access_cost(access) * flags_kept_share(access->flags);
}
