/* The source lines and instructions around an access: kept at import, and read back by reports. */
#pragma once

#include "c2cdb/db.h"
#include "c2cdb/vector.h"

/* On each side of an access: enough for a small loop, and for how an address was made. */
enum {
	EXCERPT_SOURCE_LINES = 3,
	EXCERPT_INSTRUCTIONS = 4,
};

/* What import found of a source file. Stored in databases: add to the end only. */
enum source_state {
	SOURCE_STATE_MISSING,
	SOURCE_STATE_READ,
	SOURCE_STATE_CHANGED, /* after the binary was built */
	SOURCE_STATE_REFUSED, /* it is not the binary's owner's, so the binary may not name it */
	SOURCE_STATE_COUNT
};

struct source_line {
	uint32_t number;
	char *text; /* as in the file, without its ending */
};

struct listed_instruction {
	uint64_t address; /* the binary's own, as objdump shows it */
	uint32_t size;
	char *text;
	char *location; /* file:line; may be NULL */
};

typedef VECTOR(struct listed_instruction) instruction_list;

struct excerpt {
	bool is_kept;
	uint64_t address;              /* of the access, as in instructions */
	instruction_list instructions; /* by rising address; empty if the code could not be read */
	uint32_t file, line;           /* of the access; 0 without debug information */
	char *path;                    /* of that file; NULL likewise */
	enum source_state state;
	VECTOR(struct source_line) source; /* by rising number */
};

static inline void instruction_list_free(instruction_list *instructions)
{
	vector_for_each(instruction, instructions) {
		free(instruction->text);
		free(instruction->location);
	}
	vector_free(instructions);
}

void excerpt_free(struct excerpt *excerpt);

/* Fills the zeroed EXCERPT for the access at the code with that id. Free it also after an error. */
MUST_CHECK struct error *stored_excerpt_load(sqlite3 *db, uint32_t code, struct excerpt *excerpt);
