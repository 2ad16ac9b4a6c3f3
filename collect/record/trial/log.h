/*
 * The stalls of a running recording, span by span: who should be tried alone, and what part of
 * their time the trials showed to be no gain. No I/O.
 */
#pragma once

#include "c2cdb/map.h"
#include "collect/perfdata/side_file.h"
#include "collect/record/trial/group.h"

/* A tick with its address. */
struct stall {
	const struct thread *thread;
	const struct mapping *code;
	struct memory_place place;
	struct counter word; /* its step is 0 if it is no counter */
	uint64_t time_ns, ip;
	uint16_t cpu;
	uint8_t op; /* enum access_op */
};

struct logged_stall;
struct trial_result;

/* Set tick_ns, and the rest to zero. */
struct trial_log {
	uint64_t tick_ns; /* the CPU time that a tick stands for */
	VECTOR(struct logged_stall) stalls;
	size_t span_first; /* earlier stalls are kept from the first unsettled trial on */
	VECTOR(struct trial_result) unsettled;
	discount_list discounts;
	struct map ticks;      /* in this span, by tid */
	struct map last_turns; /* when each thread, by id, was last in a cast */
	uint64_t turns;
};

void trial_log_add(struct trial_log *log, const struct stall *stall);

/* Takes every tick, with or without an address. */
void trial_log_count_tick(struct trial_log *log, int32_t tid);

/* Makes a cast from the span so far, which has lasted SPAN_NS. False if no thread deserves one. */
bool trial_log_group(struct trial_log *log, uint64_t span_ns, struct trial_group *group);

/* A trial showed that SOLOIST would have saved this part of its time in the span without its
 * rivals. */
void trial_log_add_saving(struct trial_log *log, const struct trial_group *group, size_t measured,
                          double saving);

void trial_log_end_span(struct trial_log *log);

/* Frees the log, and fills the empty DISCOUNTS. */
void trial_log_finish(struct trial_log *log, discount_list *discounts);
