/* Numbers the instructions, sites and call chains that samples refer to, naming each once. */
#pragma once

#include "c2cdb/db.h"
#include "c2cdb/dictionary.h"
#include "collect/resolve/ticks.h"

/* An instruction of one file, wherever processes map it. */
struct instruction {
	struct code_name name;
	char *text;
	uint8_t size;
	enum access_op op;
};

struct code {
	struct code_place place; /* where it was first seen */
	uint32_t instruction;    /* index into instructions */
	bool kernel;
};

/* What a sample says of its access, apart from the address and the latency. */
struct site {
	uint64_t data_src;
	uint32_t code, flags;
	uint8_t kind, op, size, level;
	bool ask_instruction; /* the ip is exact, so the instruction may know the size and the op */
	bool in_lock;
};

/* Set the first three members; the rest start as zeroes. Ids are indexes plus one. */
struct catalog {
	struct tasks *tasks;
	struct binaries *binaries;
	struct tick_resolver *resolver;
	VECTOR(struct instruction) instructions;
	VECTOR(struct code) codes;
	VECTOR(struct site) sites;
	struct dictionary instruction_keys, code_keys, site_kinds;
	struct map site_ids; /* number in site_kinds << 32 | code -> id */
	struct map stacks;   /* caller << 32 | code -> id */
};

void catalog_release(struct catalog *catalog);

uint32_t catalog_code(struct catalog *catalog, const struct process *process, uint64_t ip);
uint32_t catalog_site(struct catalog *catalog, const struct site *site);

/* CALLERS are return addresses, innermost first. 0 if there are none. */
uint32_t catalog_stack(struct catalog *catalog, const struct process *process,
                       const uint64_t *callers, size_t count);

MUST_CHECK struct error *catalog_store(const struct catalog *catalog, sqlite3 *db);
