/* What each source of evidence reads, and what it hands to the verdict. */
#pragma once

#include "analyze/contention/timeline.h"

/* The line being judged. */
struct subject {
	const struct judge_rules *rules;
	const struct page *page;
	uint32_t line_size;
	bool joined;  /* its accesses span recorded lines */
	bool written; /* some access writes */
	struct timeline *timeline;
	struct line_summary *summary;
};

/* One access, weighted for what a verdict weighs. */
struct weighted_access {
	uint64_t time_ns;
	uint32_t party;  /* counted from 0 */
	uint32_t visit;  /* the same for the accesses of one sample, and rising with time */
	float wait;      /* its part in the line's cost */
	float store_use; /* of a store that is sampled apart from loads: how many of them it is
	                    worth */
	float pace;      /* of a hit: its part in how often its party writes these bytes */
	uint16_t offset;
	uint16_t first_range, end_range; /* set by ranges_form */
	uint8_t size;                    /* 0 if unknown */
	bool sampled : 1;                /* drawn by chance, so that such accesses can be counted */
	bool writes : 1, in_lock : 1;
};

/* The wait of a contended access that has no cost, which decides only where nothing has one. */
#define TIE_WAIT 1e-3F

/* The sampled ones come first, in order of time. */
typedef VECTOR(struct weighted_access) weighted_accesses;

/* The accesses of one sample. */
struct sample {
	const struct weighted_access *first, *end;
};

static inline struct sample sample_at(const weighted_accesses *accesses, size_t index)
{
	struct sample sample = {accesses->items + index, accesses->items + index};
	while (sample.end < accesses->items + accesses->count &&
	       sample.end->visit == sample.first->visit)
		sample.end++;
	return sample;
}

static inline struct weighted_access weighted_access_of(const struct subject *subject,
                                                        const struct visit *visit,
                                                        const struct access *access)
{
	return (struct weighted_access){
		.time_ns = visit->time_ns,
		.party = visit->party,
		.visit = visit->first,
		.offset = (uint16_t)(access->page_offset & (subject->line_size - 1)),
		.size = access->size,
		.writes = access_writes(access),
		.in_lock = access->in_lock,
	};
}
