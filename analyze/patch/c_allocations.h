/* Makes the allocations of C and C++ source start on a line. */
#pragma once

#include "analyze/patch/c_uses.h"

struct allocation_need {
	uint32_t line_size;
	bool was_on_heap;   /* so the source must show an allocation */
	bool started_pages; /* it was mapped memory, whatever function gave that */
};

/* Edits each allocation of the struct or of a holder; else says why one would stay unaligned. */
MUST_CHECK struct error *c_allocations_align(const struct c_uses *uses,
                                             struct allocation_need need);

/* Says where a fixed number of bytes is allocated that the struct would outgrow. */
MUST_CHECK struct error *c_allocations_check_sizes(const struct c_uses *uses, uint64_t old_size,
                                                   uint64_t size);

/* Gives whole lines to the blocks that are allocated at LINE. */
MUST_CHECK struct error *c_allocation_isolate(struct source_text *source, uint32_t line,
                                              uint32_t line_size);
