/* Numbers the instructions, classes and call chains that samples refer to, naming each once. */
#pragma once

#include "c2cdb/db.h"
#include "c2cdb/dictionary.h"
#include "collect/access/ticks.h"

/* An instruction of one file, wherever processes map it. */
struct instruction {
	struct code_name name;
	char *text;
	uint8_t size, op;
	bool is_lock_wait; /* in the slow path of a kernel lock */
};

struct code {
	struct code_place place; /* where it was first seen */
	uint32_t instruction;    /* index into instructions */
	uint32_t caller;         /* the id of the code that it is named after; 0 for itself */
	bool kernel;
	/* What the instruction says of its access. */
	bool in_lock;
	uint8_t size, op;
	bool knows_owner, is_library;
	bool knows_lock_name, has_lock_name; /* unlike in_lock, not for a lock inlined in it */
};

/* What a sample says of its access, apart from the place and the latency. Few are distinct. */
struct access_class {
	uint64_t data_src;
	uint32_t flags;
	uint8_t kind, op, size, level;
};

/* Set the first three members; the rest start as zeroes. Ids are indexes plus one. */
struct catalog {
	struct tasks *tasks;
	struct binaries *binaries;
	struct tick_resolver *resolver;
	VECTOR(struct instruction) instructions;
	VECTOR(struct code) codes;
	VECTOR(struct access_class) classes;
	struct dictionary instruction_keys, code_keys, class_keys;
	struct dictionary call_paths; /* each is TOUCH_CALLER_LIMIT code places */
	struct map stacks;            /* caller << 32 | code -> id */
	struct map recent_stacks;     /* hash of a whole chain -> id */
};

void catalog_release(struct catalog *catalog);

uint32_t catalog_code(struct catalog *catalog, const struct process *process, uint64_t ip);

/* The code at IP in a library's lock, named as if it were inlined at the call before
 * RETURN_ADDRESS. */
uint32_t catalog_lock_code(struct catalog *catalog, const struct process *process, uint64_t ip,
                           uint64_t return_address);

uint32_t catalog_class(struct catalog *catalog, struct access_class class);

/* CALLERS are return addresses, innermost first. 0 if there are none. */
uint32_t catalog_stack(struct catalog *catalog, const struct process *process,
                       const uint64_t *callers, size_t count);

/*
 * The index of the innermost of CALLERS that is in the user's own code, and neither in the kernel
 * nor in a library; COUNT if there is none.
 */
size_t catalog_own_caller(struct catalog *catalog, const struct process *process,
                          const uint64_t *callers, size_t count);

/* As catalog_stack, for the innermost few, which only help to name the data and are not stored. */
uint32_t catalog_call_path(struct catalog *catalog, const struct process *process,
                           const uint64_t *callers, size_t count);

MUST_CHECK struct error *catalog_store(const struct catalog *catalog, sqlite3 *db);
