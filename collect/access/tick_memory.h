/* Memory that a sample does not hold, but that the recorder read before and after it, unchanged. */
#pragma once

#include "collect/perfdata/side_file.h"
#include "collect/process/tasks.h"

enum {
	/* A word of this size is the thread pointer of the thread whose id is its address. */
	THREAD_POINTER_SIZE = 0
};

/* A read that some tick's address depends on. */
struct tick_question {
	const struct perf_record *record;
	uint64_t address;
	uint8_t size;
	bool in_frame; /* of the sampled function, but out of the stack dump's reach */
};

struct tick_memory {
	bool (*read)(void *context, const struct tick_question *question, uint64_t *value);
	void *context;
};

/* Answers from WORDS, which it sorts, and which must outlive the result. */
struct tick_memory tick_memory_from(steady_words *words);
