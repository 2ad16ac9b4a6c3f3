#include "analyze/contention/watch_hits.h"

#include "analyze/contention/thresholds.h"

struct writer {
	uint32_t hits, quick_hits, hits_in_a_row;
	uint32_t sampled_writes;
	uint64_t last_hit_ns;
};

/* A hit stands for the time between its party's writes to the word, when nothing watches it. */
static uint64_t hit_interval_ns(const struct access *hit)
{
	return hit->period;
}

static size_t hit_word(const struct access *hit)
{
	return hit->page_offset / sizeof(uint64_t);
}

/* Writes for each nanosecond, as far as hits can time them. */
static double hit_rate(const struct access *hit)
{
	return 1 / (double)MAXIMUM(hit_interval_ns(hit), QUICK_INTERVAL_NS);
}

static bool writer_add_hit(struct writer *writer, const struct access *hit)
{
	bool quick = hit_interval_ns(hit) <= QUICK_INTERVAL_NS;
	if (hit->time_ns - writer->last_hit_ns > RUN_GAP_NS)
		writer->hits_in_a_row = 0;
	writer->last_hit_ns = hit->time_ns;
	writer->hits++;
	writer->quick_hits += quick;
	return ++writer->hits_in_a_row >= RUN_HITS && quick;
}

/* A watched write is so slow that it draws ticks, which tell no more than its hits do. */
static bool visit_is_drawn(const struct timeline *timeline, const struct visit *visit)
{
	visit_for_each(access, timeline, visit)
		if ((*access)->flags & FLAG_IN_BURST && access_writes(*access))
			return true;
	return false;
}

/*
 * One that writes in flurries looks busy when a burst happens to start in one. One that is sampled
 * in most windows shows more exactly by its samples when it is there.
 */
static bool writer_counts_by_hits(const struct writer *writer, const struct timeline *timeline)
{
	return 100 * (uint64_t)writer->quick_hits >= BUSY_HITS_PERCENT * (uint64_t)writer->hits &&
	       writer->sampled_writes * timeline->window_ns <= timeline_span_ns(timeline);
}

/* NULL if there is none, or several. */
static const struct writer *only_writer(const struct timeline *timeline,
                                        const struct writer *writers)
{
	const struct writer *only = NULL;
	for (const struct writer *each = writers; each < writers + timeline->parties.count;
	     each++) {
		if (!each->hits && !each->sampled_writes)
			continue;
		if (only)
			return NULL;
		only = each;
	}
	return only;
}

/* Hits time each word by itself, but a write to any of them takes the line. */
static double writes_per_ns(const struct timeline *timeline)
{
	struct {
		double rates, hits;
	} words[PAGE_BYTES / sizeof(uint64_t)] = {0};
	vector_for_each(each, &timeline->order) {
		if ((*each)->kind != KIND_WATCH)
			continue;
		words[hit_word(*each)].rates += hit_rate(*each);
		words[hit_word(*each)].hits++;
	}
	double rate = 0;
	for (size_t word = 0; word < ARRAY_COUNT(words); word++)
		rate += words[word].hits > 0 ? words[word].rates / words[word].hits : 0;
	return rate;
}

static bool writer_is_slow(const struct timeline *timeline, const struct writer *writer)
{
	if (100 * (uint64_t)writer->quick_hits >=
	    SLOW_WRITER_QUICK_PERCENT * (uint64_t)writer->hits)
		return false;
	double reading_ns = 0, readers = (double)timeline->parties.count - 1;
	vector_for_each(each, &timeline->order)
		reading_ns += access_writes(*each) ? 0 : access_cost(*each);
	double writes = writes_per_ns(timeline) * (double)timeline_span_ns(timeline);
	return 100 * writes * readers * TRANSFER_NS < SLOW_WRITER_PERCENT * reading_ns;
}

/*
 * Even a slow writer waits for its line now and then, and each such tick would explain many of its
 * readers'. Only a run of them counts: a busy spell that the bursts missed.
 */
static void lone_writes_discount(struct timeline *timeline)
{
	uint64_t last_ns = 0, in_a_row = 0;
	vector_for_each(visit, &timeline->visits) {
		if (!visit->writes || visit->kind != VISIT_SAMPLE)
			continue;
		in_a_row = visit->time_ns - last_ns <= timeline->window_ns ? in_a_row + 1 : 1;
		last_ns = visit->time_ns;
		if (in_a_row < BUSY_SPELL_TICKS)
			visit->kind = VISIT_MERE_HIT;
	}
}

void watch_hits_classify(struct timeline *timeline)
{
	if (!timeline->has_hits)
		return;
	AUTO_FREE struct writer *writers = memory_zeroed(timeline->parties.count, sizeof(*writers));
	vector_for_each(visit, &timeline->visits) {
		struct writer *writer = &writers[visit->party];
		if (visit->kind == VISIT_SAMPLE)
			writer->sampled_writes += visit->writes;
		else if (writer_add_hit(writer, visit_access(timeline, visit)))
			visit->kind = VISIT_BUSY_HIT;
	}
	vector_for_each(visit, &timeline->visits) {
		const struct writer *writer = &writers[visit->party];
		if (visit->kind == VISIT_BUSY_HIT ? !writer_counts_by_hits(writer, timeline)
		                                  : writer->hits && visit_is_drawn(timeline, visit))
			visit->kind = VISIT_MERE_HIT;
	}
	const struct writer *only = only_writer(timeline, writers);
	if (only && writer_is_slow(timeline, only))
		lone_writes_discount(timeline);
}

/* One party's hits on one word. */
struct watched_word {
	uint32_t hits[sizeof(uint64_t)]; /* by the byte where they start */
	uint32_t most_hits;
	uint32_t run; /* how many have come close together */
	uint64_t run_start_ns, last_ns;
	bool lags;
};

/*
 * A hit takes longer than many writes, so only their order tells which word is written more often:
 * one lags if another got a whole run of hits before its own first.
 */
static void word_add_hit(struct watched_word *word, uint64_t *whole_run_ns,
                         const struct weighted_access *hit)
{
	uint64_t time_ns = hit->time_ns;
	bool goes_on = word->most_hits && time_ns - word->last_ns <= RUN_GAP_NS;
	bool outrun = *whole_run_ns > word->last_ns && time_ns - *whole_run_ns <= LAG_REACH_NS;
	word->lags = outrun || (word->lags && time_ns - *whole_run_ns <= LAG_REACH_NS);
	word->run = goes_on ? word->run + 1 : 1;
	word->run_start_ns = goes_on ? word->run_start_ns : time_ns;
	word->last_ns = time_ns;
	uint32_t hits = ++word->hits[hit->offset % sizeof(uint64_t)];
	word->most_hits = MAXIMUM(word->most_hits, hits);
	if (word->run == RUN_HITS && !word->lags)
		*whole_run_ns = word->run_start_ns;
}

static uint64_t word_key(const struct weighted_access *hit)
{
	return (uint64_t)hit->party * PAGE_BYTES + hit->offset / sizeof(uint64_t);
}

void watch_hits_weigh(const struct subject *subject, weighted_accesses *accesses)
{
	const struct timeline *timeline = subject->timeline;
	if (!timeline->has_hits)
		return;
	AUTO_FREE uint64_t *whole_runs_ns =
		memory_zeroed(timeline->parties.count, sizeof(uint64_t));
	AUTO_MAP struct map words = {0}; /* by word_key */
	size_t first = accesses->count;
	vector_for_each(visit, &timeline->visits) {
		const struct access *hit = visit_access(timeline, visit);
		if (hit->kind != KIND_WATCH)
			continue;
		struct weighted_access weighted = weighted_access_of(subject, visit, hit);
		struct map_entry *entry = map_entry(&words, word_key(&weighted));
		entry->pointer = entry->pointer ?: memory_zeroed(1, sizeof(struct watched_word));
		struct watched_word *word = entry->pointer;
		word_add_hit(word, &whole_runs_ns[visit->party], &weighted);
		weighted.pace = word->lags ? 0 : (float)hit_rate(hit);
		vector_push(accesses, weighted);
	}
	/* How often a word was watched says nothing of how often it is written. */
	for (size_t index = first; index < accesses->count; index++) {
		struct weighted_access *hit = &accesses->items[index];
		const struct watched_word *word = map_entry(&words, word_key(hit))->pointer;
		hit->pace /= (float)word->most_hits;
	}
	map_for_each(entry, &words)
		free(entry->pointer);
}
