/* Names what lies in a cacheline: variables by address, types by instruction, heap blocks. */
#pragma once

#include "c2cdb/layout.h"
#include "collect/binary/binaries.h"
#include "collect/naming/heap_blocks.h"
#include "collect/perfdata/kept_file.h"

enum {
	TOUCH_CALLER_LIMIT = 4
};

/* All the accesses of one instruction, called in one way, to one offset of the line. */
struct line_touch {
	struct code_place code;
	/* Where known, the last byte of each call that led there, innermost first. */
	struct code_place callers[TOUCH_CALLER_LIMIT];
	uint8_t caller_count;
	uint16_t offset;
	uint8_t size; /* 0 if unknown */
	uint64_t count;
	uint64_t first_ns, last_ns;
};

struct line_question {
	const struct process *process; /* the first to use it */
	struct mapping *mapping;       /* NULL if unmapped */
	uint64_t address;              /* of its first byte, in that process */
	uint32_t size;
	const struct line_touch *touches;
	size_t touch_count;
};

struct data_namer;

/* For use once every record has been applied to TASKS. HEAP and KEPT may be NULL. */
struct data_namer *data_namer_new(struct binaries *binaries, struct tasks *tasks,
                                  struct heap_blocks *heap, const struct kept_file *kept);
void data_namer_free(struct data_namer *namer);
DEFINE_CLEANUP(struct data_namer, data_namer_free)

/* Fills the empty LAYOUT with what is certain. A page's lines are best asked about in order. */
void data_namer_describe(struct data_namer *namer, const struct line_question *line,
                         struct layout *layout);
