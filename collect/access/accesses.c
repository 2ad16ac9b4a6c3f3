#include "collect/access/accesses.h"

#include <linux/hw_breakpoint.h>

enum {
	TICK_LINE_BYTES = 64 /* of every CPU whose ticks can be decoded */
};

void access_path_free(struct access_path *path)
{
	waits_memory_free(&path->waits);
}

static struct sample_access hardware_access(const struct event_traits *traits,
                                            const struct perf_record *record)
{
	struct memory_sample decoded = {.ip = record->sample.ip};
	if (traits->role == ROLE_MEMORY)
		memory_sample_decode(traits, record, &decoded);
	return (struct sample_access){
		.ip = decoded.ip,
		.address = decoded.address,
		.physical_address = decoded.address ? decoded.physical_address : 0,
		.period = record->sample.period,
		.data_src = decoded.data_src,
		.latency = decoded.latency,
		.flags = decoded.flags,
		.kind = KIND_HARDWARE,
		.op = decoded.op,
		.level = decoded.level,
		.size = decoded.size,
		.exact_ip = decoded.exact_ip,
	};
}

static struct sample_access recovered_access(const struct recovered_access *recovered,
                                             enum access_kind kind,
                                             const struct perf_record *record)
{
	return (struct sample_access){
		.ip = recovered->ip ?: record->sample.ip,
		.address = recovered->address,
		.flags = recovered->locked ? FLAG_LOCKED : 0,
		.kind = kind,
		.op = recovered->op,
		.size = recovered->size,
	};
}

static struct sample_access watch_access(struct access_path *path, const struct thread *thread,
                                         const struct perf_record *record)
{
	const struct perf_event_attr *attr = &path->header->events.items[record->event_index]->attr;
	struct recovered_access hit = {0};
	if (!tick_resolve_hit(path->resolver, thread, &record->sample, &hit))
		hit = (struct recovered_access){
			.address = record->sample.address,
			.op = attr->bp_type == HW_BREAKPOINT_W ? OP_STORE : OP_UNKNOWN,
		};
	waits_note_access(&path->waits, thread, record->time_ns, &hit);
	struct sample_access access = recovered_access(&hit, KIND_WATCH, record);
	access.period = record->sample.period;
	return access;
}

/* Either line of an access that straddles two may have stalled it, so each gets half the ticks. */
static void access_add_by_line(struct access_path *path, struct sample_accesses *accesses,
                               struct sample_access access)
{
	uint64_t room = TICK_LINE_BYTES - access.address % TICK_LINE_BYTES;
	if (!access.address || access.size <= room) {
		accesses->items[accesses->count++] = access;
		return;
	}
	struct sample_access halves[] = {access, access};
	halves[0].size = (uint8_t)room;
	halves[1].size = (uint8_t)(access.size - room);
	halves[1].address += room;
	size_t chosen = access.kind == KIND_TICK && hash_mix(++path->straddling_ticks) >> 63;
	halves[!chosen].kind = KIND_SIGHTING;
	halves[!chosen].period = 0;
	accesses->items[accesses->count++] = halves[chosen];
	accesses->items[accesses->count++] = halves[!chosen];
}

/* What the tick followed is then only a sighting. */
static void tick_charge(struct tick *tick, struct recovered_access cause)
{
	size_t kept = 0;
	for (size_t i = 0; i < tick->sighting_count; i++)
		if (tick->sightings[i].ip != cause.ip)
			tick->sightings[kept++] = tick->sightings[i];
	if (tick->stalled.address && !tick->stalled.in_frame && tick->stalled.ip != cause.ip &&
	    kept < SIGHTING_LIMIT)
		tick->sightings[kept++] = tick->stalled;
	tick->sighting_count = kept;
	tick->outcome = TICK_RECOVERED;
	tick->stalled = cause;
	tick->has_loaded = false;
}

/* Charges a wait at a fence, in a spin loop or in a futex call to its cause. Returns its flags. */
static uint32_t tick_charge_wait(struct access_path *path, const struct thread *thread,
                                 const struct perf_record *record, struct tick *tick)
{
	struct futex_call call;
	uint64_t user_ip = 0;
	if ((tick->outcome == TICK_NO_ACCESS || record->sample.ip >> 63) &&
	    tick_resolve_futex_call(path->resolver, thread, &record->sample, &call, &user_ip) &&
	    waits_futex_is_lock(&path->waits, thread, &call)) {
		tick_charge(tick, (struct recovered_access){user_ip, call.address, sizeof(uint32_t),
		                                            .op = OP_RMW});
		return FLAG_IN_FUTEX;
	}
	waits_note_access(&path->waits, thread, record->time_ns, &tick->stalled);
	for (size_t i = 0; i < tick->sighting_count; i++)
		waits_note_access(&path->waits, thread, record->time_ns, &tick->sightings[i]);
	const struct recovered_access *cause =
		waits_find_cause(&path->waits, thread, record->time_ns, tick);
	if (cause)
		tick_charge(tick, *cause);
	return tick->wait == WAIT_CHANGE && tick->stalled.address ? FLAG_SPINNING : 0;
}

static void tick_accesses_find(struct access_path *path, const struct thread *thread,
                               const struct perf_record *record, uint64_t period,
                               struct sample_accesses *accesses)
{
	struct tick *tick = &accesses->tick;
	bool is_idle = !record->pid;
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL && !is_idle;
	*tick = (struct tick){.outcome = is_idle || in_kernel ? TICK_NO_ACCESS : TICK_UNREADABLE};
	/* In the kernel, the user registers are those of the system call, which did not stall. */
	bool resolves_kernel = in_kernel && record->sample.interrupted_registers;
	if (mode == PERF_RECORD_MISC_USER || resolves_kernel)
		tick_resolve(path->resolver, thread, record, tick);
	bool is_examined = resolves_kernel && tick->outcome != TICK_UNREADABLE;
	if (in_kernel && !is_examined)
		tick->outcome = TICK_NO_ACCESS;
	if (tick->outcome == TICK_NO_ADDRESS)
		tick->stalled.address = 0;
	else if (tick->outcome != TICK_RECOVERED)
		tick->stalled = (struct recovered_access){0};

	uint32_t wait_flags = tick_charge_wait(path, thread, record, tick);
	struct sample_access own = recovered_access(&tick->stalled, KIND_TICK, record);
	own.period = period;
	own.flags |= wait_flags | (in_kernel ? FLAG_IN_KERNEL : 0) |
	             (in_kernel && !is_examined ? FLAG_UNREADABLE : 0);
	if (tick->follows_system_call && tick->outcome == TICK_NO_ACCESS)
		own.flags |= FLAG_IN_KERNEL | FLAG_UNREADABLE;
	access_add_by_line(path, accesses, own);
	accesses->items[0].flags |= path->events->samples_memory ? FLAG_BESIDE_HARDWARE : 0;
	for (size_t i = 0; i < tick->sighting_count; i++)
		access_add_by_line(path, accesses,
		                   recovered_access(&tick->sightings[i], KIND_SIGHTING, record));
}

void sample_accesses_find(struct access_path *path, const struct thread *thread,
                          const struct perf_record *record, struct sample_accesses *accesses)
{
	const struct event_traits *traits = &path->events->traits.items[record->event_index];
	uint64_t period = record->sample.period;
	accesses->count = 0;
	if (traits->role == ROLE_WATCH)
		accesses->items[accesses->count++] = watch_access(path, thread, record);
	else if (traits->role == ROLE_TICK)
		tick_accesses_find(path, thread, record, events_tick_ns(path->events) ?: period,
		                   accesses);
	else if (traits->role == ROLE_TRIGGER && record->sample.user_registers)
		tick_accesses_find(path, thread, record, period, accesses);
	else if (traits->role != ROLE_SWITCH)
		accesses->items[accesses->count++] = hardware_access(traits, record);
}
