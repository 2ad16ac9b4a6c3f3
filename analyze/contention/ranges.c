#include "analyze/contention/ranges.h"

#include "analyze/contention/thresholds.h"

/* The accesses that start at one offset. */
struct start {
	uint32_t accesses;
	uint16_t range; /* that holds this byte, or else the last one before it */
	uint8_t size;   /* the least that is known */
	bool in_lock;
};

/* A lock's users go through all its words, but a few samples make each look like one party's. */
static bool lock_takes(const struct range *range, const struct start *starts, uint32_t offset)
{
	return range->is_lock && starts[offset].in_lock && offset - range->offset < LOCK_BYTES &&
	       MINIMUM(starts[range->offset].accesses, starts[offset].accesses) <
	               LOCK_WORD_ACCESSES;
}

static void ranges_cut(struct start *starts, uint32_t line_size, range_list *ranges)
{
	struct range *last = NULL;
	for (uint32_t offset = 0; offset < line_size; offset++) {
		struct start *start = &starts[offset];
		if (start->accesses && !(last && lock_takes(last, starts, offset))) {
			if (last)
				last->size = (uint16_t)MINIMUM(last->size, offset - last->offset);
			last = vector_add(ranges);
			*last = (struct range){.offset = (uint16_t)offset,
			                       .is_lock = start->in_lock};
		}
		if (start->accesses)
			last->size =
				(uint16_t)(MINIMUM(offset + MAXIMUM(start->size, 1U), line_size) -
			                   last->offset);
		start->range = (uint16_t)(ranges->count - 1);
	}
}

void ranges_form(weighted_accesses *accesses, uint32_t line_size, range_list *ranges)
{
	struct start starts[PAGE_BYTES];
	memset(starts, 0, line_size * sizeof(*starts));
	vector_for_each(access, accesses) {
		struct start *start = &starts[access->offset];
		start->accesses++;
		start->in_lock |= access->in_lock;
		if (access->size && (!start->size || access->size < start->size))
			start->size = access->size;
	}
	ranges->count = 0;
	ranges_cut(starts, line_size, ranges);
	vector_for_each(access, accesses) {
		uint32_t end = MINIMUM(access->offset + MAXIMUM(access->size, 1U), line_size);
		access->first_range = starts[access->offset].range;
		access->end_range = (uint16_t)(starts[end - 1].range + 1);
	}
}
