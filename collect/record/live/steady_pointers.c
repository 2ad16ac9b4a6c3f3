#include "collect/record/live/steady_pointers.h"

enum {
	POINTER_LIMIT = 128,
	STEADY_LIMIT = 1 << 16,
	/* Equal reads in a row that make a word steady. */
	STEADY_READS = 12,
	/* How many of them must be expected to have come while a thread was using the word. */
	READS_IN_USE = 5,
	/* A word that has had this many shorter runs is never relied on, not even earlier. */
	FLICKER_LIMIT = 3,
	PERF_SP = 7,
};

struct followed_pointer {
	struct steady_word run; /* of equal reads, up to the latest */
	uint32_t reads, flickers;
	double reads_in_use;
	uint32_t asks; /* in this round, by ticks of one thread */
	int32_t asker_tid;
	uint64_t asked_ns;
	int32_t frame_tid; /* 0 unless it is a slot of that thread's frame */
	bool asked;        /* since the last expiry */
	bool disturbed;    /* since the last read */
};

static uint64_t word_key(int32_t pid, uint64_t address, uint8_t size)
{
	return hash_mix((uint64_t)pid << 8 | size) ^ address;
}

static struct followed_pointer *pointer_find(const struct pointer_log *log, uint64_t key)
{
	uint64_t number = map_get(&log->numbers, key);
	return number ? &log->pointers.items[number - 1] : NULL;
}

static struct followed_pointer *pointer_add(struct pointer_log *log,
                                            struct followed_pointer pointer)
{
	vector_push(&log->pointers, pointer);
	map_entry(&log->numbers, word_key(pointer.run.pid, pointer.run.address, pointer.run.size))
		->value = log->pointers.count;
	return &log->pointers.items[log->pointers.count - 1];
}

static bool pointer_is_steady(const struct followed_pointer *pointer)
{
	return pointer->reads >= STEADY_READS && pointer->reads_in_use >= READS_IN_USE;
}

static void pointer_ban(struct pointer_log *log, struct followed_pointer *pointer)
{
	size_t kept = 0;
	vector_for_each(word, &log->steady)
		if (word->pid != pointer->run.pid || word->address != pointer->run.address)
			log->steady.items[kept++] = *word;
	log->steady.count = kept;
	pointer->flickers = FLICKER_LIMIT;
	pointer->reads = 0;
}

static void run_end(struct pointer_log *log, struct followed_pointer *pointer)
{
	if (pointer_is_steady(pointer) && log->steady.count < STEADY_LIMIT)
		vector_push(&log->steady, pointer->run);
	else if (pointer->reads && pointer->reads < STEADY_READS &&
	         ++pointer->flickers == FLICKER_LIMIT)
		pointer_ban(log, pointer);
	pointer->reads = 0;
	pointer->reads_in_use = 0;
}

static void ask_count(struct followed_pointer *pointer, const struct perf_record *record)
{
	if (!pointer->asks)
		pointer->asker_tid = record->tid;
	if (pointer->asker_tid == record->tid && pointer->asked_ns != record->time_ns) {
		pointer->asks++;
		pointer->asked_ns = record->time_ns;
	}
	pointer->asked = true;
}

bool pointer_log_answer(void *context, const struct tick_question *question, uint64_t *value)
{
	struct pointer_log *log = context;
	const struct perf_record *record = question->record;
	if (question->size == THREAD_POINTER_SIZE)
		return thread_pointer_find(&log->threads, log->host, record, value);
	uint64_t key = word_key(record->pid, question->address, question->size);
	struct followed_pointer *pointer = pointer_find(log, key);
	if (!pointer) {
		if (!map_entry(&log->asked_once, key)->value++ ||
		    log->pointers.count == POINTER_LIMIT)
			return false;
		pointer =
			pointer_add(log, (struct followed_pointer){
						 .run = {.pid = record->pid,
		                                         .size = question->size,
		                                         .address = question->address},
						 .frame_tid = question->in_frame ? record->tid : 0,
					 });
		if (!log->host->memory_read(record->pid, question->address, question->size,
		                            &pointer->run.value))
			pointer->flickers = FLICKER_LIMIT;
	}
	ask_count(pointer, record);
	*value = pointer->run.value;
	return pointer->flickers < FLICKER_LIMIT;
}

/* The top of the stack tells two functions, or two callers, at one depth apart. */
static uint64_t frame_signature(const struct perf_sample *sample)
{
	uint64_t top[2] = {0};
	if (sample->stack_size >= sizeof(top))
		memcpy(top, sample->stack, sizeof(top));
	return (hash_mix(hash_mix(sample->user_registers->values[PERF_SP]) + top[0]) + top[1])
	               << 1 |
	       1;
}

void pointer_log_note_tick(struct pointer_log *log, const struct perf_record *record)
{
	if (!log->pointers.count || !record->sample.user_registers)
		return;
	struct map_entry *frame = map_entry(&log->frames, (uint32_t)record->tid);
	uint64_t signature = frame_signature(&record->sample);
	if (frame->value && frame->value != signature)
		vector_for_each(pointer, &log->pointers)
			if (pointer->frame_tid == record->tid)
				run_end(log, pointer);
	frame->value = signature;
}

static void access_note(struct pointer_log *log, int32_t pid, const struct recovered_access *access,
                        const uint64_t *loaded)
{
	struct followed_pointer *pointer =
		pointer_find(log, word_key(pid, access->address, access->size));
	if (pointer && (access->op & OP_STORE || (loaded && *loaded != pointer->run.value)))
		pointer->disturbed = true;
}

void pointer_log_note_accesses(struct pointer_log *log, int32_t pid, const struct tick *tick)
{
	if (tick->outcome == TICK_RECOVERED)
		access_note(log, pid, &tick->stalled, tick->has_loaded ? &tick->loaded : NULL);
	for (size_t index = 0; index < tick->sighting_count; index++)
		access_note(log, pid, &tick->sightings[index], NULL);
}

static void pointer_read(struct pointer_log *log, struct followed_pointer *pointer, uint64_t now_ns)
{
	struct steady_word *run = &pointer->run;
	uint64_t value = 0;
	bool readable = log->host->memory_read(run->pid, run->address, run->size, &value);
	if (!readable || value != run->value)
		run_end(log, pointer);
	else if (pointer->disturbed && pointer->reads)
		pointer_ban(log, pointer); /* it changed and changed back */
	if (!readable || pointer->flickers >= FLICKER_LIMIT)
		return;
	double share_in_use =
		(double)(pointer->asks * log->tick_ns) / (double)(now_ns - log->read_ns + 1);
	if (pointer->reads++)
		pointer->reads_in_use += MINIMUM(share_in_use, 1);
	else
		run->first_ns = now_ns;
	run->last_ns = now_ns;
	run->value = value;
}

void pointer_log_read(struct pointer_log *log, uint64_t now_ns)
{
	log->settling = false;
	vector_for_each(pointer, &log->pointers) {
		if (pointer->flickers < FLICKER_LIMIT)
			pointer_read(log, pointer, now_ns);
		pointer->asks = 0;
		pointer->disturbed = false;
		log->settling |= !pointer->flickers && !pointer_is_steady(pointer);
	}
	log->read_ns = now_ns;
}

void pointer_log_expire(struct pointer_log *log)
{
	AUTO_VECTOR __typeof__(log->pointers) old = log->pointers;
	memset(&log->pointers, 0, sizeof(log->pointers));
	map_free(&log->numbers);
	map_free(&log->asked_once);
	vector_for_each(pointer, &old) {
		if (pointer->asked)
			pointer_add(log, *pointer)->asked = false;
		else
			run_end(log, pointer);
	}
}

void pointer_log_finish(struct pointer_log *log, steady_words *words)
{
	vector_for_each(pointer, &log->pointers)
		run_end(log, pointer);
	*words = log->steady;
	thread_pointers_finish(&log->threads, words);
	vector_free(&log->pointers);
	map_free(&log->numbers);
	map_free(&log->asked_once);
	map_free(&log->frames);
}
