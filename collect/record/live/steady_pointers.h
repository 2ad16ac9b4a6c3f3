/*
 * Reads, round after round, the pointers and indexes that the addresses of hot ticks depend on.
 * Those that keep their values are what the import may rely on.
 */
#pragma once

#include "c2cdb/map.h"
#include "collect/access/ticks.h"
#include "collect/record/live/thread_pointers.h"

struct followed_pointer;

/* Set host and tick_ns, and the rest to zero. */
struct pointer_log {
	const struct host *host;
	uint64_t tick_ns; /* the CPU time that a tick stands for */
	uint64_t read_ns; /* when the words were last read */
	VECTOR(struct followed_pointer) pointers;
	struct map numbers;
	struct map asked_once; /* since the last expiry */
	struct map frames;     /* by tid: what identifies the frame of its latest tick */
	steady_words steady;
	struct thread_pointers threads;
	bool settling; /* some pointer is too new to be relied on yet */
};

/* For tick_memory: the latest value read. A word that is asked for twice is followed. */
bool pointer_log_answer(void *log, const struct tick_question *question, uint64_t *value);

/* Takes every tick: a frame slot is steady only while its thread is seen in that frame alone. */
void pointer_log_note_tick(struct pointer_log *log, const struct perf_record *record);

/* A store to a word, or a load of another value, shows a change that the reads may miss. */
void pointer_log_note_accesses(struct pointer_log *log, int32_t pid, const struct tick *tick);

/* Reads every followed word again. */
void pointer_log_read(struct pointer_log *log, uint64_t now_ns);

/* Stops following the words that nothing has asked for since the last expiry. */
void pointer_log_expire(struct pointer_log *log);

/* Frees the log, and moves what was steady to the empty WORDS. */
void pointer_log_finish(struct pointer_log *log, steady_words *words);
