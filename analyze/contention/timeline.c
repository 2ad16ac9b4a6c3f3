#include "analyze/contention/timeline.h"

#include "analyze/contention/thresholds.h"

enum {
	KEPT_SPARE_LIMIT = 1 << 16
};

static size_t ascent_end(const access_list *list, size_t start)
{
	size_t end = MINIMUM(start + 1, list->count);
	while (end < list->count && list->items[end - 1]->time_ns <= list->items[end]->time_ns)
		end++;
	return end;
}

static void ascents_merge(struct access **from, size_t start, size_t middle, size_t end,
                          struct access **to)
{
	for (size_t left = start, right = middle, next = start; next < end; next++) {
		bool take_left = right == end ||
		                 (left < middle && from[left]->time_ns <= from[right]->time_ns);
		to[next] = from[take_left ? left++ : right++];
	}
}

/* Each recorded line is in order already, so merging beats sorting afresh. */
static void timeline_sort(struct timeline *timeline)
{
	size_t count = timeline->order.count;
	while (ascent_end(&timeline->order, 0) < count) {
		access_list from = timeline->order;
		vector_reserve(&timeline->spare, count);
		for (size_t start = 0, end; start < count; start = end) {
			size_t middle = ascent_end(&from, start);
			end = ascent_end(&from, middle);
			ascents_merge(from.items, start, middle, end, timeline->spare.items);
		}
		timeline->order = timeline->spare;
		timeline->order.count = count;
		timeline->spare = from;
	}
	if (count > KEPT_SPARE_LIMIT)
		vector_free(&timeline->spare);
}

/* The map is never cleared: an entry counts only if it is of this generation. */
static uint32_t party_number(struct timeline *timeline, uint64_t key)
{
	struct map_entry *entry = map_entry(&timeline->party_numbers, key);
	if (entry->value >> 32 != timeline->generation) {
		entry->value = (uint64_t)timeline->generation << 32 | timeline->parties.count;
		vector_add(&timeline->parties);
	}
	return (uint32_t)entry->value;
}

static struct visit *visit_start(struct timeline *timeline, const struct page *page, size_t index)
{
	const struct access *access = timeline->order.items[index];
	struct visit *visit = vector_add(&timeline->visits);
	visit->time_ns = access->time_ns;
	visit->first = (uint32_t)index;
	visit->party = party_number(timeline, access_party(access, page));
	visit->cpu = access->cpu;
	visit->kind = access->kind == KIND_WATCH ? VISIT_MERE_HIT : VISIT_SAMPLE;
	timeline->has_hits |= access->kind == KIND_WATCH;
	timeline->parties.items[visit->party].visits++;
	timeline->several_cpus |= cpus_may_differ(access->cpu, timeline->visits.items[0].cpu);
	return visit;
}

static bool accesses_are_one_sample(const struct access *one, const struct access *other)
{
	return one->time_ns == other->time_ns && one->thread == other->thread &&
	       (one->kind == KIND_SIGHTING || other->kind == KIND_SIGHTING);
}

static void timeline_find_visits(struct timeline *timeline, const struct page *page)
{
	struct visit *visit = NULL;
	uint64_t ticks = 0, ticks_ns = 0;
	for (size_t index = 0; index < timeline->order.count; index++) {
		const struct access *access = timeline->order.items[index];
		if (!visit || !accesses_are_one_sample(timeline->order.items[index - 1], access))
			visit = visit_start(timeline, page, index);
		visit->count++;
		visit->writes |= access_writes(access);
		if (access->kind == KIND_TICK) {
			ticks++;
			ticks_ns += access->period;
		}
	}
	uint64_t stretched_ns = ticks ? ticks_ns / ticks * WINDOW_TICKS : 0;
	timeline->window_ns = MAXIMUM(stretched_ns, (uint64_t)WINDOW_NS);
}

/*
 * A watchpoint sees even the one write that clears a line up. A party that is seen only under
 * watch, and only after all the others have left, met none of them.
 */
static void latecomer_drop(struct timeline *timeline)
{
	if (!timeline->has_hits || timeline->parties.count < 2)
		return;
	uint32_t last = (uint32_t)timeline->parties.count - 1;
	size_t kept = timeline->visits.count - timeline->parties.items[last].visits;
	for (size_t index = kept; index < timeline->visits.count; index++) {
		const struct visit *visit = &timeline->visits.items[index];
		const struct access *access = visit_access(timeline, visit);
		if (visit->party != last ||
		    (access->kind != KIND_WATCH && !(access->flags & FLAG_IN_BURST)))
			return;
	}
	timeline->order.count = timeline->visits.items[kept].first;
	timeline->visits.count = kept;
	timeline->parties.count = last;
}

void timeline_fill(struct timeline *timeline, const struct page *page, size_t first, size_t count)
{
	timeline->order.count = timeline->visits.count = timeline->parties.count = 0;
	timeline->several_cpus = timeline->has_hits = false;
	timeline->generation++;
	vector_reserve(&timeline->order, count);
	for (size_t index = first; index < first + count; index++)
		if (page->accesses[index].kind != KIND_SWITCH)
			timeline->order.items[timeline->order.count++] = &page->accesses[index];
	timeline_sort(timeline);
	timeline_find_visits(timeline, page);
	latecomer_drop(timeline);
}

void timeline_free(struct timeline *timeline)
{
	vector_free(&timeline->order);
	vector_free(&timeline->spare);
	vector_free(&timeline->visits);
	vector_free(&timeline->parties);
	map_free(&timeline->party_numbers);
}

uint64_t timeline_span_ns(const struct timeline *timeline)
{
	const struct visit *visits = timeline->visits.items;
	size_t count = timeline->visits.count;
	return count ? visits[count - 1].time_ns - visits[0].time_ns : 0;
}
