#include "collect/record/trial/stall_log.h"

#include "c2cdb/contention.h"

enum {
	LEAST_STALLS = 4, /* fewer say nothing of where a thread waits */
	/* One that waits at anything else, such as a lock, may depend on a rival that is held. */
	COUNTING_PERCENT = 80,
	/* Or it must keep to its own words. The rest can be constants, such as a mutex's kind. */
	OWN_PERCENT = 60,
	COMMON_PERCENT_LIMIT = 5,
	/* A value of word_users is a thread's id, times 4, and these. */
	USER_WRITES = 1,
	USER_IS_NOT_ALONE = 2,
};

void stall_log_add(struct stall_log *log, const struct stall *stall)
{
	vector_push(&log->stalls, {.stall = *stall});
}

void stall_log_count_tick(struct stall_log *log, int32_t tid)
{
	map_entry(&log->ticks, (uint32_t)tid)->value++;
}

static uint64_t tick_key(int32_t tid, uint64_t ip)
{
	return hash_mix((uint32_t)tid) ^ ip;
}

void stall_log_count_user_tick(struct stall_log *log, int32_t tid, uint64_t ip)
{
	map_entry(&log->user_ticks, tick_key(tid, 0))->value++;
	map_entry(&log->user_ticks, tick_key(tid, ip))->value++;
}

uint64_t stall_log_user_ticks(const struct stall_log *log, int32_t tid, uint64_t ip)
{
	return map_get(&log->user_ticks, tick_key(tid, ip));
}

void stall_log_note_use(struct stall_log *log, const struct thread *thread,
                        struct memory_place place, enum access_op op)
{
	uint64_t *user = &map_entry(&log->word_users, memory_place_key(place, 1))->value;
	if (!*user)
		*user = 4ULL * thread->id;
	*user |= (*user / 4 == thread->id ? 0U : USER_IS_NOT_ALONE) |
	         (op & OP_STORE ? USER_WRITES : 0U);
}

uint64_t stall_key(const struct logged_stall *logged, uint64_t unit)
{
	return memory_place_key(logged->stall.place, unit);
}

static int stall_compare(const void *left, const void *right)
{
	const struct stall *one = left, *other = right;
	return COMPARE(one->place.region, other->place.region)
	       ?: COMPARE(one->place.position / STALL_LINE_BYTES, other->place.position / STALL_LINE_BYTES)
	       ?: COMPARE(one->time_ns, other->time_ns);
}

static struct access access_of(const struct stall *stall, uint64_t tick_ns)
{
	uint16_t offset = (uint16_t)(stall->place.position % PAGE_BYTES);
	return (struct access){
		.time_ns = stall->time_ns,
		.period = tick_ns,
		.thread = stall->thread->id,
		.cpu = stall->cpu,
		.page_offset = offset,
		.size = stall->word.size,
		.kind = KIND_TICK,
		/* The store that follows a counter's load may never stall. */
		.op = stall->word.step ? OP_RMW : stall->op,
	};
}

void stalls_judge(struct stall_run run, uint64_t tick_ns)
{
	if (!run.count)
		return;
	qsort(run.items, run.count, sizeof(*run.items), stall_compare);
	CLEANUP(judge_free_at_exit)
	struct judge *judge =
		judge_new(&(struct judge_rules){SOURCE_TIMER, STALL_LINE_BYTES, false});
	AUTO_VECTOR VECTOR(struct access) accesses = {0};
	AUTO_VECTOR judged_lines lines = {0};
	for (size_t first = 0, end = 0; first < run.count; first = end) {
		uint64_t page = stall_key(&run.items[first], PAGE_BYTES);
		accesses.count = 0;
		for (; end < run.count && stall_key(&run.items[end], PAGE_BYTES) == page; end++)
			vector_push(&accesses, access_of(&run.items[end].stall, tick_ns));
		judge_page(judge, &(struct page){accesses.items, .count = accesses.count},
		           STALL_LINE_BYTES, &lines);
		for (size_t index = first; index < end; index++)
			run.items[index].contended = accesses.items[index - first].contended;
	}
}

void stall_log_judge_span(struct stall_log *log)
{
	struct stall_run span = stall_log_span(log);
	stalls_judge(span, log->tick_ns);
	vector_for_each(logged, &span) {
		uint64_t user = map_get(&log->word_users, stall_key(logged, 1));
		logged->is_own = user % 4 == USER_WRITES;
		logged->is_common =
			logged->stall.awaits_rival || user % 4 == (USER_WRITES | USER_IS_NOT_ALONE);
	}
}

void stall_log_clear_counts(struct stall_log *log)
{
	map_free(&log->ticks);
	map_free(&log->user_ticks);
	map_free(&log->word_users);
}

void waits_add(struct waits *waits, const struct logged_stall *logged)
{
	waits->stalls += logged->contended;
	waits->at_counters += logged->contended && logged->stall.word.step;
	waits->at_own_words += logged->contended && logged->is_own;
	waits->at_common_words += logged->contended && logged->is_common;
}

bool waits_are_at_counters(struct waits waits)
{
	return waits.stalls >= LEAST_STALLS &&
	       100ULL * waits.at_counters >= (uint64_t)COUNTING_PERCENT * waits.stalls;
}

bool waits_allow_trial(struct waits waits)
{
	return waits_are_at_counters(waits) ||
	       (waits.stalls >= LEAST_STALLS &&
	        100ULL * waits.at_own_words >= (uint64_t)OWN_PERCENT * waits.stalls &&
	        100ULL * waits.at_common_words <= (uint64_t)COMMON_PERCENT_LIMIT * waits.stalls);
}

struct stall_run stall_log_span(const struct stall_log *log)
{
	size_t count = log->stalls.count - log->span_first;
	return (struct stall_run){count ? log->stalls.items + log->span_first : NULL, count};
}

void stall_log_free(struct stall_log *log)
{
	vector_free(&log->stalls);
	stall_log_clear_counts(log);
}
