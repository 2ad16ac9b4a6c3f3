#include "collect/process/heap_log.h"

enum {
	/* A block's size class is the width of its size in bits, so disowned blocks have class 0.
	 */
	SIZE_CLASS_LIMIT = 48,
};

static uint64_t group_of(int32_t pid, unsigned size_class)
{
	return (uint64_t)(uint32_t)pid << 8 | size_class;
}

static int key_compare(const void *left, const void *right)
{
	const struct heap_key *a = left, *b = right;
	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return COMPARE(a->born_ns, b->born_ns);
}

static void entry_index(struct heap_log *log, uint32_t number)
{
	const struct heap_entry *entry = &log->entries[number - 1];
	unsigned size_class = 0;
	if (entry->kind == HEAP_ENTRY_BLOCK && entry->size && !(entry->size >> SIZE_CLASS_LIMIT))
		size_class = 64 - (unsigned)__builtin_clzll(entry->size);
	else if (entry->kind != HEAP_ENTRY_DISOWNED)
		return;
	vector_push(&log->keys,
	            {group_of(entry->pid, size_class), entry->address, entry->born_ns, number});
}

struct error *heap_log_parse(const void *bytes, size_t size, struct heap_log *log)
{
	*log = (struct heap_log){0};
	if (size < sizeof(log->header) ||
	    memcmp(bytes, HEAP_LOG_MAGIC, sizeof(log->header.magic)) != 0)
		return error_new("not a heap log of this version of c2cdb");
	memcpy(&log->header, bytes, sizeof(log->header));
	size_t written = MINIMUM(log->header.claimed, HEAP_ENTRY_LIMIT);
	size_t present = (size - sizeof(log->header)) / sizeof(*log->entries);
	log->entries = (const void *)((const char *)bytes + sizeof(log->header));
	log->count = MINIMUM(written, present);
	log->cut = present < written;
	for (uint32_t number = 1; number <= log->count; number++)
		entry_index(log, number);
	vector_sort(&log->keys, key_compare);
	return NULL;
}

void heap_log_free(struct heap_log *log)
{
	vector_free(&log->keys);
}

/* The index of the first key that is not before WANTED. */
static size_t key_search(const struct heap_log *log, struct heap_key wanted)
{
	return vector_bisect(key, &log->keys, key_compare(key, &wanted) < 0);
}

static bool block_holds(const struct heap_entry *block, struct heap_owner owner, uint64_t address,
                        uint64_t time_ns)
{
	return address - block->address < block->size && block->born_ns >= owner.start_ns &&
	       block->born_ns <= time_ns && time_ns <= block->died_ns;
}

/*
 * Entries overlap where one stands for a series of blocks with gaps between them, or where a free
 * was not seen. The latest is then right, unless it may have been in a gap itself.
 */
enum heap_answer heap_log_find(const struct heap_log *log, struct heap_owner owner,
                               uint64_t address, uint64_t time_ns, const struct heap_entry **block)
{
	size_t candidates = 0;
	*block = NULL;
	for (unsigned size_class = 1; size_class <= SIZE_CLASS_LIMIT; size_class++) {
		uint64_t group = group_of(owner.pid, size_class);
		uint64_t lowest = address - MINIMUM(address, UINT64_C(1) << size_class);
		for (size_t i = key_search(log, (struct heap_key){group, lowest, 0, 0});
		     i < log->keys.count; i++) {
			const struct heap_key *key = &log->keys.items[i];
			if (key->group != group || key->address > address)
				break;
			const struct heap_entry *entry = &log->entries[key->number - 1];
			if (!block_holds(entry, owner, address, time_ns))
				continue;
			if (!candidates++ || entry->born_ns > (*block)->born_ns)
				*block = entry;
		}
	}
	if (!*block)
		return HEAP_NO_BLOCK;
	return candidates > 1 && (*block)->reused ? HEAP_AMBIGUOUS : HEAP_FOUND;
}

bool heap_log_disowned(const struct heap_log *log, struct heap_owner owner, uint64_t address,
                       uint64_t time_ns)
{
	if (log->cut || (log->header.full_since_ns && log->header.full_since_ns <= time_ns))
		return true;
	struct heap_key first = {group_of(owner.pid, 0), address, owner.start_ns, 0};
	size_t index = key_search(log, first);
	first.born_ns = time_ns;
	return index < log->keys.count && key_compare(&log->keys.items[index], &first) <= 0;
}

struct heap_chain heap_log_chain(const struct heap_log *log, const struct heap_entry *block)
{
	uint64_t inward[HEAP_FRAME_DEPTH];
	struct heap_chain chain = {0};
	size_t count = 0;
	for (uint32_t number = block->frame; number; number = log->entries[number - 1].frame) {
		if (number > log->count || count == HEAP_FRAME_DEPTH ||
		    log->entries[number - 1].kind != HEAP_ENTRY_FRAME)
			return chain;
		inward[count++] = log->entries[number - 1].address;
	}
	while (count)
		chain.addresses[chain.count++] = inward[--count];
	return chain;
}
