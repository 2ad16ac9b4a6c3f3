/*
 * A program can allocate a hundred million blocks a second, but only by reusing addresses. So each
 * address keeps its latest entry: a like block takes that entry up again, and at an address that
 * keeps changing hands, each short-lived block's entry is written over by the next.
 */
#include "collect/heap/blocks.h"

#include <sys/mman.h>

#include "collect/heap/memory.h"

enum {
	BRIEF_LIFE_NS = 10 * 1000 * 1000,
	BRIEF_LIVES_KEPT = 4,

	/* The index is a radix tree, with a slot for each place where a block can start. */
	ALIGNMENT_BITS = 4,
	LEAF_BITS = 10,
	BRANCH_BITS = 12,
	BRANCH_LEVELS = 3,
};

struct leaf {
	uint32_t entries[1 << LEAF_BITS];
};

struct branch {
	void *children[1 << BRANCH_BITS];
};

/* Some allocators put their smallest blocks at odd multiples of 8. Only those use the second. */
static struct branch roots[2];
static int32_t *cached_pid; /* on a page that the kernel zeroes in a child, however it is forked */
static int32_t parent_pid;  /* a copy that a child keeps */
static uint64_t coarse_tick_ns;

/* A child of a raw clone cannot learn its pid without a system call, so it logs nothing. */
static int32_t process_identify(void)
{
	int32_t pid = __atomic_load_n(cached_pid, __ATOMIC_RELAXED);
	if (pid)
		return pid;
	pid = libc_thread_id();
	if (pid == parent_pid)
		return 0;
	__atomic_store_n(cached_pid, pid, __ATOMIC_RELAXED);
	return parent_pid = pid;
}

static void child_start(void)
{
	process_identify();
}

bool blocks_start(void)
{
	struct timespec tick;
	cached_pid = memory_map(sizeof(*cached_pid), -1, 0);
	if (!cached_pid ||
	    libc.syscall(SYS_madvise, cached_pid, sizeof(*cached_pid), (long)MADV_WIPEONFORK) ||
	    clock_getres(CLOCK_MONOTONIC_COARSE, &tick))
		return false;
	coarse_tick_ns = (uint64_t)tick.tv_nsec;
	return process_identify();
}

void blocks_follow_forks(void)
{
	libc.register_atfork(NULL, NULL, child_start, NULL);
}

/* Up to a scheduler tick late, and several times as cheap as the exact time. */
static uint64_t clock_rounded_up(void)
{
	return clock_read(CLOCK_MONOTONIC_COARSE) + coarse_tick_ns;
}

/* Of two threads that add the same node, one wastes its own. */
__attribute__((cold, noinline)) static void *node_add(void **link, size_t size)
{
	void *existing = NULL, *node = memory_take(size);
	if (!node)
		heap_log->lost_blocks = 1;
	else if (!__atomic_compare_exchange_n(link, &existing, node, false, __ATOMIC_ACQ_REL,
	                                      __ATOMIC_ACQUIRE))
		return existing;
	return node;
}

/* NULL if the address has no slot yet, and either none is WANTED or there is no memory. */
__attribute__((always_inline)) static inline uint32_t *slot_find(uintptr_t address, bool wanted)
{
	void *node = &roots[address >> (ALIGNMENT_BITS - 1) & 1];
	address >>= ALIGNMENT_BITS;
#pragma GCC unroll 3
	for (int level = BRANCH_LEVELS - 1; level >= 0; level--) {
		size_t child = (address >> (LEAF_BITS + level * BRANCH_BITS)) % (1 << BRANCH_BITS);
		void **link = &((struct branch *)node)->children[child];
		node = __atomic_load_n(link, __ATOMIC_ACQUIRE);
		if (!node && wanted)
			node = node_add(link, level ? sizeof(struct branch) : sizeof(struct leaf));
		if (!node)
			return NULL;
	}
	return &((struct leaf *)node)->entries[address % (1 << LEAF_BITS)];
}

/* The latest entry of the address, which in a child may be its parent's; NULL if it has none. */
__attribute__((always_inline)) static inline struct heap_entry *entry_find(const void *block)
{
	const uint32_t *slot = slot_find((uintptr_t)block, false);
	return slot && *slot ? log_entry(*slot) : NULL;
}

static bool entry_is_ours(const struct heap_entry *entry)
{
	return entry->pid == __atomic_load_n(cached_pid, __ATOMIC_RELAXED);
}

/* Logs a copy of WANTED, born now. */
static void entry_add(struct heap_entry wanted)
{
	wanted.pid = process_identify();
	uint32_t number = wanted.pid ? log_claim() : 0;
	uint32_t *slot = number ? slot_find(wanted.address, true) : NULL;
	if (!slot)
		return;
	struct heap_entry *entry = log_entry(number);
	uint8_t kind = wanted.kind;
	wanted.kind = HEAP_ENTRY_UNFINISHED;
	wanted.born_ns = clock_read(CLOCK_MONOTONIC);
	*entry = wanted;
	__atomic_store_n(&entry->kind, kind, __ATOMIC_RELEASE);
	*slot = number;
}

static bool entry_was_brief(const struct heap_entry *entry)
{
	return entry->died_ns < entry->born_ns + BRIEF_LIFE_NS;
}

/* LAST is the entry of the block that had the address before; it may be NULL. */
__attribute__((noinline)) static void block_add(const void *block, size_t size, uint32_t alignment,
                                                uint32_t frame, struct heap_entry *last)
{
	/* It was freed through a function of the allocator's own, such as sdallocx. */
	if (last && last->died_ns == HEAP_STILL_LIVE)
		last->died_ns = clock_read(CLOCK_MONOTONIC);
	bool after_brief = last && entry_was_brief(last);
	entry_add((struct heap_entry){.kind = HEAP_ENTRY_BLOCK,
	                              .address = (uintptr_t)block,
	                              .size = size,
	                              .alignment = alignment,
	                              .frame = frame,
	                              .died_ns = HEAP_STILL_LIVE,
	                              .brief_lives = after_brief ? last->brief_lives + 1 : 0});
}

void blocks_note_allocated(const void *block, size_t size, size_t alignment, uint32_t frame)
{
	if (!block || !size)
		return;
	struct heap_entry *last = entry_find(block);
	if (last && !entry_is_ours(last))
		last = NULL;
	if (!last || last->size != size || last->frame != frame || last->alignment != alignment) {
		if (!last || last->brief_lives < BRIEF_LIVES_KEPT || !entry_was_brief(last)) {
			block_add(block, size, (uint32_t)alignment, frame, last);
			return;
		}
		last->born_ns = last->died_ns;
		last->size = size;
		last->alignment = (uint32_t)alignment;
		last->frame = frame;
	}
	last->reused = true;
	__atomic_store_n(&last->died_ns, HEAP_STILL_LIVE, __ATOMIC_RELEASE);
}

__attribute__((cold, noinline)) static void block_disown(const void *block)
{
	entry_add((struct heap_entry){.kind = HEAP_ENTRY_DISOWNED, .address = (uintptr_t)block});
}

struct heap_entry *blocks_note_freed(const void *block)
{
	struct heap_entry *entry = entry_find(block);
	if (entry && !entry_is_ours(entry)) {
		block_disown(block);
		return NULL;
	}
	if (!entry || entry->died_ns != HEAP_STILL_LIVE)
		return NULL;
	entry->died_ns = entry->reused ? clock_rounded_up() : clock_read(CLOCK_MONOTONIC);
	return entry;
}

bool blocks_is_live(const void *block)
{
	const struct heap_entry *entry = entry_find(block);
	return entry && entry_is_ours(entry) && entry->died_ns == HEAP_STILL_LIVE;
}
