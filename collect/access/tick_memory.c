#include "collect/access/tick_memory.h"

static int place_compare(const struct steady_word *one, const struct steady_word *other)
{
	return COMPARE(one->address, other->address)
	               ?: COMPARE(one->pid, other->pid) ?: COMPARE(one->size, other->size);
}

/* Spans of time that overlap count as equal. */
static int word_compare(const void *left, const void *right)
{
	const struct steady_word *one = left, *other = right;
	return place_compare(one, other)
	               ?: (one->first_ns > other->last_ns) - (one->last_ns < other->first_ns);
}

static bool word_read(void *context, const struct tick_question *question, uint64_t *value)
{
	const steady_words *words = context;
	struct steady_word wanted = {.pid = question->record->pid,
	                             .size = question->size,
	                             .address = question->address,
	                             .first_ns = question->record->time_ns,
	                             .last_ns = question->record->time_ns};
	const struct steady_word *word =
		bsearch(&wanted, words->items, words->count, sizeof(wanted), word_compare);
	if (word)
		*value = word->value;
	return word;
}

struct tick_memory tick_memory_from(steady_words *words)
{
	vector_sort(words, word_compare);
	return (struct tick_memory){words->count ? word_read : NULL, words};
}
