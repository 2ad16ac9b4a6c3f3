/* The recorded programs and libraries, opened when first needed, and names for their code. */
#pragma once

#include "c2cdb/command.h"
#include "collect/resolve/tasks.h"

struct binaries;

/* Both arguments must outlive it. */
struct binaries *binaries_new(const struct symbol_options *options,
                              const struct perf_header *header);
void binaries_free(struct binaries *binaries);
DEFINE_CLEANUP(struct binaries, binaries_free)

/* One line for each needed binary that was missing or is not the recorded one, with the remedy. */
const string_list *binaries_warnings(struct binaries *binaries);

/* An instruction's place in a process. */
struct code_place {
	const struct process *process;
	struct mapping *mapping; /* NULL if unmapped */
	uint64_t ip;
};

/* Unknown parts are NULL. */
struct code_name {
	char *function; /* demangled; the user's own, where library code was inlined into it */
	char *location; /* file:line, likewise */
	char *inlined;  /* the inlined functions from there to the instruction, joined by " > " */
	bool is_lock_function; /* part of a library's mutex, rwlock, spinlock, condition or the like
	                        */
};

void binaries_name_code(struct binaries *binaries, const struct code_place *place,
                        struct code_name *name);
void code_name_free(struct code_name *name);

/* The machine code of a whole function. */
struct function_code {
	struct binary *binary;
	const uint8_t *bytes; /* valid as long as the binaries are */
	size_t size;
	uint64_t start; /* in the process */
	uint64_t bias;  /* process addresses less the binary's own */
};

/* Finds the x86-64 function around PLACE, by symbol or unwind table; false if there is none. */
bool binaries_function_code(struct binaries *binaries, const struct code_place *place,
                            struct function_code *code);

/* The binary's bytes at its own ADDRESS if they are read-only, as jump tables are; else NULL. */
const uint8_t *binary_constant_bytes(const struct binary *binary, uint64_t address, size_t size);
