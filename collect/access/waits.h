/*
 * What a tick's time is charged to, where that is not the access just before it: the stores that a
 * fence waits for, the word that a loop polls, the lock that a futex call is for.
 */
#pragma once

#include "c2cdb/map.h"
#include "collect/access/ticks.h"

struct line_use;

/* Starts as zeroes. Samples must come in time order. */
struct waits_memory {
	struct line_use *lines;                /* a cache, by the hash of an address */
	VECTOR(struct last_stall) last_stalls; /* by thread id */
	struct map futex_roles;                /* by thread and word */
	struct map futex_locks;                /* by process and word */
};

void waits_memory_free(struct waits_memory *memory);

/* Takes every access of a tick or a watchpoint hit, to know which lines threads now share. */
void waits_note_access(struct waits_memory *memory, const struct thread *thread, uint64_t time_ns,
                       const struct recovered_access *access);

/* The access that TICK was waiting for, if not its own; else NULL. It lasts until the next call. */
const struct recovered_access *waits_find_cause(struct waits_memory *memory,
                                                const struct thread *thread, uint64_t time_ns,
                                                const struct tick *tick);

/* Whether the word of the CALL has shown itself to be a lock, and not a queue of idle threads. */
bool waits_futex_is_lock(struct waits_memory *memory, const struct thread *thread,
                         const struct futex_call *call);
