#include "collect/record/live/thread_pointers.h"

enum {
	CONTROL_BLOCK_BYTES = 1024 /* at most, before its list of robust mutexes */
};

/* An exec or a new thread with the same id brings another. */
#define TRUSTED_NS (250 * MILLISECOND_NS)

/*
 * The C library tells the kernel of a list in each thread's control block. The thread pointer is
 * the start of that block, whose first and third words point to it.
 */
static uint64_t thread_pointer_read(const struct host *host, const struct perf_record *record,
                                    uint64_t likely)
{
	uint64_t list = host->robust_list(record->tid);
	if (likely && list - likely <= CONTROL_BLOCK_BYTES)
		return likely;
	for (uint64_t start = list; list && list - start <= CONTROL_BLOCK_BYTES; start -= 8) {
		uint64_t first = 0, third = 0;
		if (!host->memory_read(record->pid, start, 8, &first))
			return 0;
		if (first == start && host->memory_read(record->pid, start + 16, 8, &third) &&
		    third == start && start != list)
			return start;
	}
	return 0;
}

bool thread_pointer_find(struct thread_pointers *pointers, const struct host *host,
                         const struct perf_record *record, uint64_t *value)
{
	uint64_t *number = &map_entry(&pointers->latest, (uint32_t)record->tid)->value;
	struct steady_word *word = *number ? &pointers->words.items[*number - 1] : NULL;
	uint64_t now_ns = record->time_ns;
	if (!word || now_ns > word->last_ns) {
		uint64_t found = thread_pointer_read(host, record, word ? word->value : 0);
		if (!word || word->value != found || word->pid != record->pid) {
			word = vector_add(&pointers->words);
			*word = (struct steady_word){.pid = record->pid,
			                             .size = THREAD_POINTER_SIZE,
			                             .address = (uint32_t)record->tid,
			                             .value = found,
			                             .first_ns = now_ns};
			*number = pointers->words.count;
		}
		word->last_ns = now_ns + TRUSTED_NS;
	}
	*value = word->value;
	return word->value;
}

void thread_pointers_finish(struct thread_pointers *pointers, steady_words *words)
{
	vector_for_each(word, &pointers->words)
		if (word->value)
			vector_push(words, *word);
	vector_free(&pointers->words);
	map_free(&pointers->latest);
}
