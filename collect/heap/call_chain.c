/*
 * The chains seen so far form a tree, rooted at the allocator. Each node keeps the rule for
 * leaving its frame and the first caller that it had, so a known chain costs a few loads a frame.
 * Nodes do not change after that: threads share them without locks, and without contention.
 */
#include "collect/heap/call_chain.h"

#include <gnu/libc-version.h>
#include <link.h>

#include "collect/heap/frame_rule.h"
#include "collect/heap/log.h"

enum {
	FRAME_LIMIT = 1 << 19,
	BUCKET_BITS = 16,
};

struct frame {
	const void *return_address;
	struct frame *first_caller;
	struct frame_rule rule;
	uint32_t entry; /* in the log; 0 for a root */
	const struct frame *callee;
	struct frame *next_in_bucket;
};

struct frame_tree {
	struct frame *root;
	struct frame *buckets[1 << BUCKET_BITS];
	uint64_t frame_count;
	struct frame frames[FRAME_LIMIT];
};

static struct frame_tree *tree;
static uintptr_t libc_start, libc_size; /* of its code */

static int libc_locate(struct dl_phdr_info *object, size_t size __attribute__((unused)),
                       void *function)
{
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && (uintptr_t)function - start < segment->p_memsz) {
			libc_start = start;
			libc_size = segment->p_memsz;
		}
	}
	return libc_size != 0;
}

static bool libc_holds(const void *code)
{
	return (uintptr_t)code - libc_start < libc_size;
}

/* A chain ends where libc calls the program: main, a thread's function or a callback. */
static struct frame_rule frame_rule_choose(const struct frame *callee, const void *return_address)
{
	if (libc_holds(return_address) && callee->entry && !libc_holds(callee->return_address))
		return (struct frame_rule){.base = BASE_NONE};
	return frame_rule_find(return_address);
}

static struct frame *frame_claim(void)
{
	if (__atomic_load_n(&tree->frame_count, __ATOMIC_RELAXED) >= FRAME_LIMIT)
		return NULL;
	uint64_t index = __atomic_fetch_add(&tree->frame_count, 1, __ATOMIC_RELAXED);
	if (index < FRAME_LIMIT - 1)
		return &tree->frames[index];
	heap_log->header.lost_frames = 1;
	return NULL;
}

bool call_chain_start(void)
{
	dl_iterate_phdr(libc_locate, (void *)gnu_get_libc_version);
	tree = pages_reserve(sizeof(*tree));
	if (tree)
		tree->root = &tree->frames[tree->frame_count++];
	return tree;
}

void call_chain_forget(void)
{
	/* The last node is kept for this: a root that never gets a caller. */
	struct frame *root = frame_claim();
	__atomic_store_n(&tree->root, root ? root : &tree->frames[FRAME_LIMIT - 1],
	                 __ATOMIC_RELEASE);
}

/* Two threads may add the same frame at once, which only wastes a node. */
__attribute__((cold, noinline)) static struct frame *
frame_add(struct frame **bucket, struct frame *callee, const void *return_address)
{
	struct frame *frame = heap_log->header.full_since_ns ? NULL : frame_claim();
	struct heap_entry *entry = frame ? log_claim() : NULL;
	if (!entry)
		return NULL;
	entry->address = (uintptr_t)return_address;
	entry->frame = callee->entry;
	__atomic_store_n(&entry->kind, HEAP_ENTRY_FRAME, __ATOMIC_RELEASE);

	*frame = (struct frame){.return_address = return_address,
	                        .rule = frame_rule_choose(callee, return_address),
	                        .entry = log_number(entry),
	                        .callee = callee};
	while (!__atomic_compare_exchange_n(bucket, &frame->next_in_bucket, frame, true,
	                                    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
	if (!__atomic_load_n(&callee->first_caller, __ATOMIC_RELAXED))
		__atomic_store_n(&callee->first_caller, frame, __ATOMIC_RELEASE);
	return frame;
}

static struct frame *frame_caller(struct frame *callee, const void *return_address)
{
	struct frame *frame = __atomic_load_n(&callee->first_caller, __ATOMIC_ACQUIRE);
	if (__builtin_expect(frame && frame->return_address == return_address, true))
		return frame;
	uint64_t hash =
		((uintptr_t)return_address + ((uintptr_t)callee << 8)) * 0x9e3779b97f4a7c15U;
	struct frame **bucket = &tree->buckets[hash >> (64 - BUCKET_BITS)];
	for (frame = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); frame;
	     frame = frame->next_in_bucket)
		if (frame->return_address == return_address && frame->callee == callee)
			return frame;
	return frame_add(bucket, callee, return_address);
}

uint32_t call_chain_find(const void *return_address, const char *stack_pointer,
                         const char *frame_pointer)
{
	struct frame *frame = __atomic_load_n(&tree->root, __ATOMIC_ACQUIRE);
	for (int depth = stack_pointer ? HEAP_FRAME_DEPTH : 1;;) {
		struct frame *caller = frame_caller(frame, return_address);
		if (!caller)
			break;
		frame = caller;
		const struct frame_rule *rule = &frame->rule;
		if (!--depth || rule->base == BASE_NONE)
			break;
		stack_pointer = rule->base == BASE_STACK_POINTER ? stack_pointer : frame_pointer;
		stack_pointer += rule->size;
		return_address = *(const void *const *)(stack_pointer + rule->return_address);
		if (rule->frame_pointer)
			frame_pointer = *(const char *const *)(stack_pointer + rule->frame_pointer);
	}
	return frame->entry;
}
