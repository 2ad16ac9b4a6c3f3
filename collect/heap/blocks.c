/*
 * A program can allocate a hundred million blocks a second, but only by reusing addresses. So each
 * address keeps its latest entry: a like block takes that entry up again, and at an address that
 * keeps changing hands, each short-lived block's entry is written over by the next.
 */
#include "collect/heap/blocks.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
	BRIEF_LIFE_NS = 10 * 1000 * 1000,
	BRIEF_LIVES_KEPT = 4,

	/* The index has a slot for each place where a block can start, in two levels. */
	ADDRESS_BITS = 48,
	LEAF_BITS = 28,
	SLOT_BITS = 3,
};

struct leaf {
	uint32_t entries[1 << (LEAF_BITS - SLOT_BITS)];
};

static struct leaf *leaves[1 << (ADDRESS_BITS - LEAF_BITS)];
static int32_t *cached_pid; /* on a page that the kernel zeroes in a child, however it is forked */
static uint64_t coarse_tick_ns;

bool blocks_start(void)
{
	struct timespec tick;
	cached_pid = pages_reserve(sizeof(*cached_pid));
	if (!cached_pid || madvise(cached_pid, sizeof(*cached_pid), MADV_WIPEONFORK) ||
	    clock_getres(CLOCK_MONOTONIC_COARSE, &tick))
		return false;
	coarse_tick_ns = (uint64_t)tick.tv_nsec;
	return true;
}

/* Up to a scheduler tick late, and several times as cheap as the exact time. */
static uint64_t clock_rounded_up(void)
{
	return clock_read(CLOCK_MONOTONIC_COARSE) + coarse_tick_ns;
}

static struct leaf **leaf_of(uintptr_t address)
{
	return &leaves[(address >> LEAF_BITS) % (1 << (ADDRESS_BITS - LEAF_BITS))];
}

static uint32_t *slot_of(struct leaf *leaf, uintptr_t address)
{
	return &leaf->entries[address % (1 << LEAF_BITS) >> SLOT_BITS];
}

/* The latest entry of the address, which in a child may be its parent's; NULL if it has none. */
static inline struct heap_entry *entry_find(const void *block)
{
	struct leaf *leaf = __atomic_load_n(leaf_of((uintptr_t)block), __ATOMIC_ACQUIRE);
	uint32_t number = leaf ? *slot_of(leaf, (uintptr_t)block) : 0;
	return number ? &heap_log->entries[number - 1] : NULL;
}

static bool entry_is_ours(const struct heap_entry *entry)
{
	return entry->pid == __atomic_load_n(cached_pid, __ATOMIC_RELAXED);
}

static struct leaf *leaf_make(uintptr_t address)
{
	struct leaf *existing = __atomic_load_n(leaf_of(address), __ATOMIC_ACQUIRE);
	if (existing)
		return existing;
	struct leaf *leaf = pages_reserve(sizeof(*leaf));
	if (!leaf) {
		heap_log->header.lost_blocks = 1;
		return NULL;
	}
	if (__atomic_compare_exchange_n(leaf_of(address), &existing, leaf, false, __ATOMIC_ACQ_REL,
	                                __ATOMIC_ACQUIRE))
		return leaf;
	munmap(leaf, sizeof(*leaf));
	return existing;
}

/* Logs a copy of WANTED, born now. */
static void entry_add(struct heap_entry wanted)
{
	struct heap_entry *entry = log_claim();
	struct leaf *leaf = entry ? leaf_make(wanted.address) : NULL;
	if (!leaf)
		return;
	if (!__atomic_load_n(cached_pid, __ATOMIC_RELAXED))
		__atomic_store_n(cached_pid, getpid(), __ATOMIC_RELAXED);
	uint8_t kind = wanted.kind;
	wanted.kind = HEAP_ENTRY_UNFINISHED;
	wanted.pid = *cached_pid;
	wanted.born_ns = clock_read(CLOCK_MONOTONIC);
	*entry = wanted;
	__atomic_store_n(&entry->kind, kind, __ATOMIC_RELEASE);
	*slot_of(leaf, wanted.address) = log_number(entry);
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
