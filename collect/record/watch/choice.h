/* Which words to watch next, from where threads stall and what earlier bursts found. No I/O. */
#pragma once

#include "c2cdb/map.h"
#include "collect/process/tasks.h"

enum {
	WATCH_SLOTS = 4,
	WATCH_WORD_BYTES = 8,
	WATCH_LINE_WORDS = 8,
	WATCH_LINE_BYTES = WATCH_LINE_WORDS * WATCH_WORD_BYTES,
};

/* A word of memory, and the address that one process has for it. */
struct watch_target {
	struct memory_place place;
	uint64_t address;
	uint32_t spared; /* if only one thread stalls there, it: the writer sought is another */
};

struct watched_word {
	uint64_t due_ns;
	uint32_t streak; /* bursts in a row with the same result */
	bool written, ever_written;
};

struct stalled_line {
	struct watch_target first_word;
	double stalls;   /* fades with time */
	uint32_t writer; /* the first thread that stalled in a write */
	bool several_writers;
	struct watched_word words[WATCH_LINE_WORDS];
};

/* All zeroes is a choice with nothing to watch. */
struct watch_choice {
	VECTOR(struct stalled_line) lines;
	struct map line_numbers;
	double ticks; /* all of them, fading as stalls do */
};

void watch_choice_add_stall(struct watch_choice *choice, struct watch_target target,
                            uint32_t thread, enum access_op op);

/* Halves the counts, and forgets lines that have gone quiet. */
void watch_choice_fade(struct watch_choice *choice);

/* Fills TARGETS with the due words of the costliest lines, and returns how many. */
size_t watch_choice_pick(struct watch_choice *choice, uint64_t now_ns,
                         struct watch_target targets[WATCH_SLOTS]);

/* Takes note of whether a burst saw a write to a word that was picked. */
void watch_choice_report(struct watch_choice *choice, const struct watch_target *target,
                         bool written, uint64_t now_ns);

void watch_choice_free(struct watch_choice *choice);
