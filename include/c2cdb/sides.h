/* The two accesses that stand for a shared line, so that lines can be grouped unread. No I/O. */
#pragma once

#include <stddef.h>

#include "c2cdb/access.h"

struct line_side {
	uint32_t code;
	uint16_t page_offset;
};

struct line_sides {
	struct line_side writer; /* the busiest write; without one, the busiest access */
	struct line_side
		other; /* the busiest of the rest, at other bytes if it can; or the writer */
};

/* ACCESSES are those of one line, already judged. */
struct line_sides line_sides_find(const struct access *accesses, size_t count);
