/* The stalls of a running recording, span by span, and which of them were contended. No I/O. */
#pragma once

#include "c2cdb/map.h"
#include "collect/record/trial/group.h"

enum {
	STALL_LINE_BYTES = 64
};

/* A tick with its address. */
struct stall {
	const struct thread *thread;
	const struct mapping *code;
	struct memory_place place;
	struct counter word; /* its step is 0 if it is no counter */
	uint64_t time_ns, ip;
	uint16_t cpu;
	uint8_t op;        /* enum access_op */
	bool awaits_rival; /* it spins, or is in a futex call */
	uint64_t tick_ip;  /* where the tick landed */
};

/* A thread's part in a trial. */
enum trial_role {
	TRIAL_OUTSIDER,
	TRIAL_RIVAL,
	TRIAL_PEER, /* a rival that runs the measured thread's code, and so shares its discount */
	TRIAL_MEASURED,
};

struct logged_stall {
	struct stall stall;
	uint32_t trial; /* from 1, if its span had one */
	uint8_t role;   /* enum trial_role */
	bool contended;
	bool is_own;    /* its thread writes the word, and no other uses it */
	bool is_common; /* another uses it, or is waited for */
};

struct stall_run {
	struct logged_stall *items;
	size_t count;
};

/* Set tick_ns, and the rest to zero. */
struct stall_log {
	uint64_t tick_ns; /* the CPU time that a tick stands for */
	VECTOR(struct logged_stall) stalls;
	size_t span_first;
	struct map ticks;      /* in this span, by tid */
	struct map user_ticks; /* likewise, by tid and ip */
	struct map word_users; /* likewise, by place */
};

void stall_log_add(struct stall_log *log, const struct stall *stall);

/* Takes every tick, with or without an address. */
void stall_log_count_tick(struct stall_log *log, int32_t tid);

/* Takes every tick in user code, and every access that one shows. */
void stall_log_count_user_tick(struct stall_log *log, int32_t tid, uint64_t ip);
void stall_log_note_use(struct stall_log *log, const struct thread *thread,
                        struct memory_place place, enum access_op op);

/* The thread's in this span at IP, or anywhere if that is 0. */
uint64_t stall_log_user_ticks(const struct stall_log *log, int32_t tid, uint64_t ip);

/* Sets all the marks of the span's stalls, which it sorts. */
void stall_log_judge_span(struct stall_log *log);

/* Forgets the span's counts. */
void stall_log_clear_counts(struct stall_log *log);

struct stall_run stall_log_span(const struct stall_log *log);
void stall_log_free(struct stall_log *log);

/* A map's key for the aligned UNIT bytes around the stall's address. */
uint64_t stall_key(const struct logged_stall *logged, uint64_t unit);

/* Sorts RUN and marks it as the import will. That also has sightings and hits, so it may mark more.
 */
void stalls_judge(struct stall_run run, uint64_t tick_ns);

/* A count of contended stalls. */
struct waits {
	uint32_t stalls, at_counters, at_own_words, at_common_words;
};

void waits_add(struct waits *waits, const struct logged_stall *logged);
bool waits_are_at_counters(struct waits waits);

/* Whether their thread goes on alone as it does among its rivals, and its pace can be seen. */
bool waits_allow_trial(struct waits waits);
