#include "collect/record/watch/live_resolver.h"

#include <sys/mman.h>

#include "collect/access/live_tasks.h"
#include "collect/host/host.h"
#include "collect/record/watch/steady_pointers.h"

enum {
	YOUNG_EPOCHS = 4
};

#define EPOCH_NS (250 * MILLISECOND_NS)

struct live_resolver {
	const struct perf_header *header;
	struct watch_choice *choice;
	struct trial_log *log;
	struct live_tasks live;
	struct pointer_log pointers;
	uint64_t epoch_start_ns;
	uint64_t epochs;
	struct map busy[2]; /* the pid by tid, in this epoch and in the one before */
	struct map ticks_by_ip;
};

static bool event_is_clock(const struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_CPU_CLOCK;
}

static uint64_t joint_period_ns(const struct perf_header *header)
{
	double rate = 0;
	vector_for_each(event, &header->events)
		if (event_is_clock(*event))
			rate += 1 / (double)(*event)->attr.sample_period;
	return (uint64_t)(1 / rate);
}

struct live_resolver *live_resolver_new(const struct perf_header *header,
                                        struct watch_choice *choice, struct trial_log *log)
{
	struct live_resolver *resolver = memory_zeroed(1, sizeof(*resolver));
	resolver->header = header;
	resolver->choice = choice;
	resolver->log = log;
	live_tasks_start(&resolver->live, header);
	resolver->pointers.read = process_memory_read;
	resolver->pointers.tick_ns = joint_period_ns(header);
	if (log)
		log->tick_ns = resolver->pointers.tick_ns;
	tick_resolver_use_memory(resolver->live.resolver,
	                         (struct tick_memory){pointer_log_answer, &resolver->pointers});
	return resolver;
}

void live_resolver_finish(struct live_resolver *resolver, steady_words *words)
{
	pointer_log_finish(&resolver->pointers, words);
	live_tasks_free(&resolver->live);
	map_free(&resolver->busy[0]);
	map_free(&resolver->busy[1]);
	map_free(&resolver->ticks_by_ip);
	free(resolver);
}

static void stall_note(struct live_resolver *resolver, const struct thread *thread,
                       const struct perf_record *record, const struct recovered_access *stalled)
{
	struct memory_place place =
		tasks_place(resolver->live.tasks, thread->process, stalled->address);
	if (place.mapping && !place.mapping->shared &&
	    !(place.mapping->announced.protection & PROT_WRITE))
		return;
	watch_choice_add_stall(resolver->choice,
	                       (struct watch_target){.place = place, .address = stalled->address},
	                       thread->id, stalled->op);
	if (!resolver->log)
		return;
	struct stall stall = {
		.thread = thread,
		.code = tasks_mapping(resolver->live.tasks, thread->process, stalled->ip),
		.place = place,
		.word = {stalled->address,
	                 tick_resolve_counter_step(resolver->live.resolver, thread, stalled->ip),
	                 stalled->size},
		.time_ns = record->time_ns,
		.ip = stalled->ip,
		.cpu = (uint16_t)record->cpu,
		.op = (uint8_t)stalled->op,
	};
	if (stall.code)
		trial_log_add(resolver->log, &stall);
}

/* Decoding takes the workload's CPU time, so it waits for two threads and an ip seen twice. */
static void observe_tick(struct live_resolver *resolver, const struct perf_record *record)
{
	resolver->choice->ticks++;
	if (resolver->log)
		trial_log_count_tick(resolver->log, record->tid);
	pointer_log_note_tick(&resolver->pointers, record);
	map_entry(&resolver->busy[0], (uint32_t)record->tid)->value = (uint32_t)record->pid;
	if (!map_entry(&resolver->ticks_by_ip, record->sample.ip)->value++ ||
	    (resolver->busy[0].count < 2 && resolver->busy[1].count < 2))
		return;
	struct thread *thread = tasks_thread(resolver->live.tasks, record->pid, record->tid);
	struct tick tick;
	tick_resolve(resolver->live.resolver, thread, record, &tick);
	pointer_log_note_accesses(&resolver->pointers, record->pid, &tick);
	if (tick.outcome == TICK_RECOVERED && !tick.stalled.in_frame)
		stall_note(resolver, thread, record, &tick.stalled);
}

void live_resolver_observe(struct live_resolver *resolver, const struct perf_record *record)
{
	live_tasks_observe(&resolver->live, record);
	if (record->type == PERF_RECORD_SAMPLE && record->pid > 0 &&
	    event_is_clock(resolver->header->events.items[record->event_index]))
		observe_tick(resolver, record);
}

static void epoch_start(struct live_resolver *resolver, uint64_t now_ns)
{
	resolver->epoch_start_ns = now_ns;
	resolver->epochs++;
	watch_choice_fade(resolver->choice);
	pointer_log_expire(&resolver->pointers);
	map_free(&resolver->ticks_by_ip);
	map_free(&resolver->busy[1]);
	resolver->busy[1] = resolver->busy[0];
	resolver->busy[0] = (struct map){0};
}

uint64_t live_resolver_end_round(struct live_resolver *resolver, uint64_t now_ns)
{
	live_tasks_end_round(&resolver->live);
	pointer_log_read(&resolver->pointers, now_ns);
	if (now_ns - resolver->epoch_start_ns >= EPOCH_NS)
		epoch_start(resolver, now_ns);
	/* A short run is over before long rounds have shown anything. */
	if (resolver->epochs == 1 ||
	    (resolver->epochs <= YOUNG_EPOCHS && resolver->pointers.settling))
		return 10 * MILLISECOND_NS;
	/* Ticks after a pointer's last read cannot rely on it. */
	return (resolver->pointers.pointers.count ? 25 : 50) * MILLISECOND_NS;
}

void live_resolver_list_busy(struct live_resolver *resolver, thread_list *threads)
{
	for (size_t age = 0; age < ARRAY_COUNT(resolver->busy); age++)
		map_for_each(entry, &resolver->busy[age])
			if (!age || !map_get(&resolver->busy[0], entry->key))
				vector_push(threads, tasks_thread(resolver->live.tasks,
				                                  (int32_t)entry->value,
				                                  (int32_t)entry->key));
}

/* Nothing reports an munmap, so of several mappings the newest is the likeliest to be in use. */
uint64_t live_resolver_address_in(struct live_resolver *resolver, const struct process *process,
                                  const struct watch_target *target)
{
	const struct memory_place *place = &target->place;
	if (!place->mapping || !place->mapping->shared)
		return process->region == place->region ? target->address : 0;
	const mapping_list *mappings = tasks_mappings(resolver->live.tasks);
	for (size_t index = mappings->count; index-- > 0;) {
		const struct mapping *mapping = mappings->items[index];
		uint64_t address =
			mapping->announced.start + place->position - mapping->announced.file_offset;
		if (mapping->object == place->region &&
		    mapping->announced.protection & PROT_WRITE &&
		    tasks_mapping(resolver->live.tasks, process, address) == mapping)
			return address;
	}
	return 0;
}
