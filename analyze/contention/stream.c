#include "analyze/contention/stream.h"

#include <math.h>

#include "analyze/contention/timeline.h"

typedef VECTOR(uint16_t) offset_list;

struct traffic {
	offset_list writes, reads; /* the reads are those of the other parties */
	unsigned write_size;       /* the least */
};

/* Hits are left out, since they come only where a watchpoint was. */
static void drawn_accesses_list(const struct page *page, const judged_lines *lines,
                                access_list *drawn)
{
	vector_for_each(line, lines)
		for (size_t i = 0; stream_may_hold(line) && i < line->count; i++)
			if (page->accesses[line->first + i].kind != KIND_WATCH)
				vector_push(drawn, &page->accesses[line->first + i]);
}

/* Returns false unless one party alone writes, and the size of its writes is known. */
static bool traffic_find(const struct page *page, const judged_lines *lines,
                         struct traffic *traffic)
{
	AUTO_VECTOR access_list drawn = {0};
	drawn_accesses_list(page, lines, &drawn);
	uint64_t writer = 0;
	bool written[PAGE_BYTES] = {0}; /* a stall can draw several ticks, which show no period */
	traffic->write_size = UINT8_MAX;
	vector_for_each(each, &drawn) {
		if (!access_writes(*each))
			continue;
		if (traffic->writes.count && access_party(*each, page) != writer)
			return false;
		writer = access_party(*each, page);
		traffic->write_size = MINIMUM(traffic->write_size, (*each)->size);
		if (!written[(*each)->page_offset])
			vector_push(&traffic->writes, (*each)->page_offset);
		written[(*each)->page_offset] = true;
	}
	vector_for_each(each, &drawn)
		if (access_party(*each, page) != writer)
			vector_push(&traffic->reads, (*each)->page_offset);
	return traffic->write_size;
}

static size_t folded_place(const struct traffic *traffic, uint16_t offset, unsigned period)
{
	return offset % period / traffic->write_size;
}

/* With the page folded at PERIOD bytes, whether the writes leave room or the reads miss them. */
static bool period_separates(const struct traffic *traffic, unsigned period)
{
	uint16_t written[STREAM_PERIOD_BYTES] = {0};
	double writes = (double)traffic->writes.count, repeats = 0, met = 0;
	vector_for_each(offset, &traffic->writes)
		repeats += written[folded_place(traffic, *offset, period)]++;
	vector_for_each(offset, &traffic->reads)
		met += written[folded_place(traffic, *offset, period)];
	if (period == 2 * traffic->write_size && (!written[0] || !written[1]))
		return true;
	/* In a buffer a write meets a read as readily as another write, so chance divides the two.
	 */
	double reads = (double)traffic->reads.count, chance = reads / (reads + (writes - 1) / 2);
	double expected = chance * (met + repeats);
	return 100 * met * (1 - chance) < STREAM_STRAY_PERCENT * repeats * chance &&
	       expected - met > STREAM_DEVIATIONS * sqrt(expected * (1 - chance));
}

bool stream_fills_page(const struct page *page, const judged_lines *lines)
{
	if (lines->count < SPARSE_LINES)
		return false;
	struct traffic traffic = {0};
	bool fills = traffic_find(page, lines, &traffic) &&
	             MINIMUM(traffic.writes.count, traffic.reads.count) >= STREAM_ACCESSES;
	for (unsigned period = 2 * traffic.write_size; fills && period <= STREAM_PERIOD_BYTES;
	     period += traffic.write_size)
		fills = !period_separates(&traffic, period);
	vector_free(&traffic.writes);
	vector_free(&traffic.reads);
	return fills;
}
