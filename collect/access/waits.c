#include "collect/access/waits.h"

enum {
	LINE_BYTES = 64,
	LINE_SLOTS = 1 << 12,
	/* Two threads share a line if both were seen there within this time. */
	RECENT_NS = 100000000,
	FUTEX_ROLE_LIMIT = 1 << 16,
};

struct line_use {
	uint64_t line, seen_ns, shared_ns;
	uint32_t thread;
};

/* A thread's latest wait on a shared line. */
struct last_stall {
	struct recovered_access access;
	uint64_t function_ip;
};

void waits_memory_free(struct waits_memory *memory)
{
	free(memory->lines);
	vector_free(&memory->last_stalls);
	map_free(&memory->futex_roles);
	map_free(&memory->futex_locks);
}

static struct line_use *line_slot(struct waits_memory *memory, uint64_t line)
{
	if (!memory->lines)
		memory->lines = memory_zeroed(LINE_SLOTS, sizeof(*memory->lines));
	return &memory->lines[hash_mix(line) % LINE_SLOTS];
}

static bool is_recent(uint64_t then_ns, uint64_t now_ns)
{
	return then_ns && now_ns < then_ns + RECENT_NS;
}

void waits_note_access(struct waits_memory *memory, const struct thread *thread, uint64_t time_ns,
                       const struct recovered_access *access)
{
	if (!access->address || access->in_frame)
		return;
	uint64_t line = access->address / LINE_BYTES;
	struct line_use *use = line_slot(memory, line);
	if (use->line != line)
		*use = (struct line_use){.line = line};
	else if (use->thread != thread->id && is_recent(use->seen_ns, time_ns))
		use->shared_ns = time_ns;
	use->seen_ns = time_ns;
	use->thread = thread->id;
}

static bool is_shared(struct waits_memory *memory, const struct recovered_access *access,
                      uint64_t time_ns)
{
	const struct line_use *use = line_slot(memory, access->address / LINE_BYTES);
	return use->line == access->address / LINE_BYTES && is_recent(use->shared_ns, time_ns);
}

const struct recovered_access *waits_find_cause(struct waits_memory *memory,
                                                const struct thread *thread, uint64_t time_ns,
                                                const struct tick *tick)
{
	vector_extend(&memory->last_stalls, thread->id + 1);
	struct last_stall *last = &memory->last_stalls.items[thread->id];
	if (tick->outcome == TICK_RECOVERED && is_shared(memory, &tick->stalled, time_ns)) {
		*last = (struct last_stall){tick->stalled, tick->function_ip};
		return NULL;
	}
	/* An access of unknown address may itself have been what waited. */
	bool follows_access = tick->outcome != TICK_NO_ACCESS && !tick->stalled.in_frame;
	if (!tick->wait || (follows_access && tick->outcome != TICK_RECOVERED))
		return NULL;
	for (size_t index = 0; index < tick->awaited_count; index++)
		if (is_shared(memory, &tick->awaited[index], time_ns))
			return &tick->awaited[index];
	if (tick->awaited_count)
		return follows_access || tick->wait == WAIT_LOAD ? NULL : tick->awaited;
	/* A loop that only pauses backs off from what its function last waited for. */
	bool backs_off = tick->wait == WAIT_CHANGE && last->function_ip == tick->function_ip &&
	                 is_shared(memory, &last->access, time_ns);
	return backs_off ? &last->access : NULL;
}

/* Whoever waits for a lock later releases it. Idle threads are woken by others, which never wait.
 */
bool waits_futex_is_lock(struct waits_memory *memory, const struct thread *thread,
                         const struct futex_call *call)
{
	enum {
		WAITS = 1,
		WAKES = 2
	};
	if (memory->futex_roles.count > FUTEX_ROLE_LIMIT) {
		map_free(&memory->futex_roles);
		map_free(&memory->futex_locks);
	}
	uint64_t word = hash_mix(call->address), lock = word ^ thread->process->region;
	uint64_t *roles = &map_entry(&memory->futex_roles, word ^ thread->id)->value;
	*roles |= futex_call_waits(call) ? WAITS : WAKES;
	if (*roles == (WAITS | WAKES))
		map_entry(&memory->futex_locks, lock)->value = 1;
	return map_get(&memory->futex_locks, lock);
}
