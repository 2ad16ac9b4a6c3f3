/* The two accesses that stand for a shared line, so that lines can be grouped unread. No I/O. */
#pragma once

#include <stddef.h>

#include "c2cdb/access.h"

struct representative_access {
	uint32_t code;
	uint16_t page_offset;
};

struct representative_accesses {
	struct representative_access
		writer; /* the busiest write; without one, the busiest access */
	struct representative_access
		other; /* the busiest of the rest, at other bytes if it can; or the writer */
};

/* ACCESSES are those of one line, already judged. */
struct representative_accesses representative_accesses_find(const struct access *accesses,
                                                            size_t count);
