/* A heap log, checked and indexed. It works on plain bytes and trusts none of them. */
#pragma once

#include <stdbool.h>

#include "c2cdb/error.h"
#include "c2cdb/vector.h"
#include "collect/heap/log_format.h"

/* Blocks of one process and about one size lie together, by rising address and birth. */
struct heap_key {
	uint64_t group, address, born_ns;
	uint32_t number;
};

struct heap_log {
	struct heap_log_header header;
	const struct heap_entry *entries;
	size_t count;
	bool cut; /* it has fewer entries than were written */
	VECTOR(struct heap_key) keys;
};

/* BYTES are aligned as malloc's are, and must outlive LOG. */
MUST_CHECK struct error *heap_log_parse(const void *bytes, size_t size, struct heap_log *log);
void heap_log_free(struct heap_log *log);

/* A process, as far as the log can tell it from others with its pid. */
struct heap_owner {
	int32_t pid;
	uint64_t start_ns;
};

enum heap_answer {
	HEAP_NO_BLOCK,
	HEAP_FOUND,
	HEAP_AMBIGUOUS,
};

/* Looks for the block that OWNER allocated and that held ADDRESS at that time. */
enum heap_answer heap_log_find(const struct heap_log *log, struct heap_owner owner,
                               uint64_t address, uint64_t time_ns, const struct heap_entry **block);

/* Whether by that time the child OWNER may have freed its copy of the block at ADDRESS. */
bool heap_log_disowned(const struct heap_log *log, struct heap_owner owner, uint64_t address,
                       uint64_t time_ns);

/* The return addresses that led to a block, innermost first. */
struct heap_chain {
	uint64_t addresses[HEAP_FRAME_DEPTH];
	size_t count;
};

struct heap_chain heap_log_chain(const struct heap_log *log, const struct heap_entry *block);
