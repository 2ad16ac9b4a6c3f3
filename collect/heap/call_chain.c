/*
 * The chains seen so far form a tree, rooted at the allocator. Each node keeps the rule for
 * leaving its frame and the first caller that it had, so a known chain costs a few loads a frame.
 * Nodes do not change after that: threads share them without locks, and without contention.
 */
#include "collect/heap/call_chain.h"

#include "collect/heap/frame_rule.h"
#include "collect/heap/log.h"
#include "collect/heap/memory.h"
#include "collect/heap/objects.h"
#include "collect/heap/stack.h"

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

static struct frame first_root, childless_root, *root = &first_root;
static struct frame *buckets[1 << BUCKET_BITS];
static uint32_t frame_count;
static struct object_code libc_code;

static bool libc_holds(const void *code)
{
	return (uintptr_t)code - libc_code.start < libc_code.size;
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
	if (__atomic_load_n(&frame_count, __ATOMIC_RELAXED) >= FRAME_LIMIT)
		return NULL;
	struct frame *frame = memory_take(sizeof(*frame));
	if (!frame || __atomic_add_fetch(&frame_count, 1, __ATOMIC_RELAXED) == FRAME_LIMIT) {
		__atomic_store_n(&frame_count, FRAME_LIMIT, __ATOMIC_RELAXED);
		heap_log->lost_frames = 1;
	}
	return frame;
}

void call_chain_start(void)
{
	objects_start();
	stack_start();
	libc_code = objects_find_code(libc.glibc_code);
}

void call_chain_forget(void)
{
	__atomic_store_n(&root, frame_claim() ?: &childless_root, __ATOMIC_RELEASE);
}

/* Two threads may add the same frame at once, which only wastes a node. */
__attribute__((cold, noinline)) static struct frame *
frame_add(struct frame **bucket, struct frame *callee, const void *return_address)
{
	struct frame *frame = heap_log->full_since_ns ? NULL : frame_claim();
	uint32_t number = frame ? log_claim() : 0;
	if (!number)
		return NULL;
	struct heap_entry *entry = log_entry(number);
	entry->address = (uintptr_t)return_address;
	entry->frame = callee->entry;
	__atomic_store_n(&entry->kind, HEAP_ENTRY_FRAME, __ATOMIC_RELEASE);

	*frame = (struct frame){.return_address = return_address,
	                        .rule = frame_rule_choose(callee, return_address),
	                        .entry = number,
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
	struct frame **bucket = &buckets[hash >> (64 - BUCKET_BITS)];
	for (frame = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); frame;
	     frame = frame->next_in_bucket)
		if (frame->return_address == return_address && frame->callee == callee)
			return frame;
	return frame_add(bucket, callee, return_address);
}

/*
 * A rule can be wrong: code that switches stacks seldom says so in its unwind table. So a frame is
 * read only if it lies between the last one and the end of what is known to be readable.
 */
uint32_t call_chain_find(const void *return_address, const char *stack_pointer,
                         const char *frame_pointer)
{
	uintptr_t end = stack_readable_end((uintptr_t)stack_pointer);
	struct frame *frame = __atomic_load_n(&root, __ATOMIC_ACQUIRE);
	for (int depth = stack_pointer ? HEAP_FRAME_DEPTH : 1;;) {
		struct frame *caller = frame_caller(frame, return_address);
		if (!caller)
			break;
		frame = caller;
		const struct frame_rule *rule = &frame->rule;
		if (!--depth || rule->base == BASE_NONE)
			break;
		const char *base = rule->base == BASE_STACK_POINTER ? stack_pointer : frame_pointer;
		uintptr_t top = (uintptr_t)base + (uintptr_t)rule->size;
		if (top > end || top < (uintptr_t)stack_pointer + (uintptr_t)rule->saved_size)
			break;
		stack_pointer = base + rule->size;
		return_address = *(const void *const *)(stack_pointer + rule->return_address);
		if (rule->frame_pointer)
			frame_pointer = *(const char *const *)(stack_pointer + rule->frame_pointer);
	}
	return frame->entry;
}
