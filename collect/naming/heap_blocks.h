/* The allocations that record --heap logged beside a recording. */
#pragma once

#include "collect/binary/binaries.h"

struct heap_block {
	uint64_t address, size;
	uint32_t alignment;       /* what was asked for; 0 for plain malloc */
	const char *allocated_at; /* file:line past wrappers, or a function's name; may be NULL */
};

struct heap_blocks;

/* RECORDING is the path of the perf.data. *heap is NULL if it has no heap log of its own. */
MUST_CHECK struct error *heap_blocks_open(const char *recording, struct tasks *tasks,
                                          struct binaries *binaries, struct heap_blocks **heap);
void heap_blocks_close(struct heap_blocks *heap);
DEFINE_CLEANUP(struct heap_blocks, heap_blocks_close)

/* The block that held ADDRESS at that time; false if none is known to have. */
bool heap_blocks_find(struct heap_blocks *heap, const struct process *process, uint64_t address,
                      uint64_t time_ns, struct heap_block *block);

/* What the log dropped, and the like. */
const string_list *heap_blocks_warnings(const struct heap_blocks *heap);
