/* The recorded programs and libraries, opened when first needed, and names for their code. */
#pragma once

#include "c2cdb/command.h"
#include "collect/perfdata/kept_file.h"
#include "collect/process/tasks.h"

struct binaries;

/* Fails if a file or folder that the user named cannot be used. */
MUST_CHECK struct error *symbol_options_check(const struct symbol_options *options);

/* Both arguments must outlive it. */
struct binaries *binaries_new(const struct symbol_options *options,
                              const struct perf_header *header);
void binaries_free(struct binaries *binaries);
DEFINE_CLEANUP(struct binaries, binaries_free)

/* Call before any binary is needed. KEPT and the RECORDING's path must outlive them. */
void binaries_use_kept(struct binaries *binaries, const struct kept_file *kept,
                       const char *recording);

/*
 * From now on CODE, which is copied, is what its addresses hold in TASKS. Without a name of its
 * own it has that of what is mapped there. Returns its mapping.
 */
const struct mapping *binaries_map_code(struct binaries *binaries, struct tasks *tasks,
                                        const struct kept_code *code);

const struct symbol_options *binaries_options(const struct binaries *binaries);

/* Which of the needed binaries were missing or not the recorded ones, with the remedy. */
const string_list *binaries_warnings(struct binaries *binaries, bool can_import_again);

/* Whether the file of MAPPING, which may be NULL, was looked for in vain. */
bool mapping_lacks_file(const struct mapping *mapping);

/* Whether a user mapping could hold a binary, and is not anonymous memory. */
bool mapping_is_file(const struct mapping *mapping);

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
	/* Part of a library's mutex, rwlock, spinlock, condition or the like. */
	bool is_lock_function;
	const char *file; /* the path of location's file; it lives as long as the binaries */
};

void binaries_name_code(struct binaries *binaries, const struct code_place *place,
                        struct code_name *name);
void code_name_free(struct code_name *name);

/*
 * The binary whose code is at PLACE, and what to subtract from the process's addresses to get its
 * own; NULL if there is none. binary.h has its ELF, DWARF and unwind tables.
 */
struct binary *binaries_at(struct binaries *binaries, const struct code_place *place,
                           uint64_t *bias);

/* Likewise, but a binary that is missing is not worth a warning. */
struct binary *binaries_peek_at(struct binaries *binaries, const struct code_place *place,
                                uint64_t *bias);

/* One function of those inlined into each other at an instruction. Unknown text is NULL. */
struct code_frame {
	char *function, *location;
	bool is_library;  /* of the language's runtime, a system header or a Rust dependency */
	const char *file; /* as in code_name */
};

typedef VECTOR(struct code_frame) code_frames;

/* Fills the empty FRAMES, innermost first; with one frame at least. */
void binaries_frames(struct binaries *binaries, const struct code_place *place,
                     code_frames *frames);
void code_frames_free(code_frames *frames);

/* The machine code of a whole function. */
struct function_code {
	struct binary *binary;
	const uint8_t *bytes; /* valid as long as the binaries are */
	size_t size;
	uint64_t start; /* in the process */
	uint64_t bias;  /* process addresses less the binary's own */
};

/* Finds the function around PLACE, by symbol or unwind table; false unless it can be decoded. */
bool binaries_function_code(struct binaries *binaries, const struct code_place *place,
                            struct function_code *code);

/* The binary's bytes at its own ADDRESS if they are read-only, as jump tables are; else NULL. */
const uint8_t *binary_constant_bytes(const struct binary *binary, uint64_t address, size_t size);
