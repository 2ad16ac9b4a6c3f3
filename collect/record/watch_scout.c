#include "collect/record/watch_scout.h"

#include <sys/mman.h>

#include "collect/record/host.h"
#include "collect/record/live_tasks.h"
#include "collect/record/watch_pointers.h"

enum {
	YOUNG_EPOCHS = 4
};

#define EPOCH_NS (250 * MILLISECOND_NS)

struct watch_scout {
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

struct watch_scout *watch_scout_new(const struct perf_header *header, struct watch_choice *choice,
                                    struct trial_log *log)
{
	struct watch_scout *scout = memory_zeroed(1, sizeof(*scout));
	scout->header = header;
	scout->choice = choice;
	scout->log = log;
	live_tasks_start(&scout->live, header);
	scout->pointers.read = process_memory_read;
	scout->pointers.tick_ns = joint_period_ns(header);
	if (log)
		log->tick_ns = scout->pointers.tick_ns;
	tick_resolver_use_memory(scout->live.resolver,
	                         (struct tick_memory){pointer_log_answer, &scout->pointers});
	return scout;
}

void watch_scout_finish(struct watch_scout *scout, steady_words *words)
{
	pointer_log_finish(&scout->pointers, words);
	live_tasks_free(&scout->live);
	map_free(&scout->busy[0]);
	map_free(&scout->busy[1]);
	map_free(&scout->ticks_by_ip);
	free(scout);
}

static void stall_note(struct watch_scout *scout, const struct thread *thread,
                       const struct perf_record *record, const struct recovered_access *stalled)
{
	struct memory_place place =
		tasks_place(scout->live.tasks, thread->process, stalled->address);
	if (place.mapping && !place.mapping->shared &&
	    !(place.mapping->announced.protection & PROT_WRITE))
		return;
	watch_choice_add_stall(scout->choice,
	                       (struct watch_target){.place = place, .address = stalled->address},
	                       thread->id, stalled->op);
	if (!scout->log)
		return;
	struct stall stall = {
		.thread = thread,
		.code = tasks_mapping(scout->live.tasks, thread->process, stalled->ip),
		.place = place,
		.word = {stalled->address,
	                 tick_resolve_counter_step(scout->live.resolver, thread, stalled->ip),
	                 stalled->size},
		.time_ns = record->time_ns,
		.ip = stalled->ip,
		.cpu = (uint16_t)record->cpu,
		.op = (uint8_t)stalled->op,
	};
	if (stall.code)
		trial_log_add(scout->log, &stall);
}

/* Decoding takes the workload's CPU time, so it waits for two threads and an ip seen twice. */
static void observe_tick(struct watch_scout *scout, const struct perf_record *record)
{
	scout->choice->ticks++;
	if (scout->log)
		trial_log_count_tick(scout->log, record->tid);
	pointer_log_note_tick(&scout->pointers, record);
	map_entry(&scout->busy[0], (uint32_t)record->tid)->value = (uint32_t)record->pid;
	if (!map_entry(&scout->ticks_by_ip, record->sample.ip)->value++ ||
	    (scout->busy[0].count < 2 && scout->busy[1].count < 2))
		return;
	struct thread *thread = tasks_thread(scout->live.tasks, record->pid, record->tid);
	struct tick tick;
	tick_resolve(scout->live.resolver, thread, record, &tick);
	pointer_log_note_accesses(&scout->pointers, record->pid, &tick);
	if (tick.outcome == TICK_RECOVERED && !tick.stalled.in_frame)
		stall_note(scout, thread, record, &tick.stalled);
}

void watch_scout_observe(struct watch_scout *scout, const struct perf_record *record)
{
	live_tasks_observe(&scout->live, record);
	if (record->type == PERF_RECORD_SAMPLE && record->pid > 0 &&
	    event_is_clock(scout->header->events.items[record->event_index]))
		observe_tick(scout, record);
}

static void epoch_start(struct watch_scout *scout, uint64_t now_ns)
{
	scout->epoch_start_ns = now_ns;
	scout->epochs++;
	watch_choice_fade(scout->choice);
	pointer_log_expire(&scout->pointers);
	map_free(&scout->ticks_by_ip);
	map_free(&scout->busy[1]);
	scout->busy[1] = scout->busy[0];
	scout->busy[0] = (struct map){0};
}

uint64_t watch_scout_end_round(struct watch_scout *scout, uint64_t now_ns)
{
	live_tasks_end_round(&scout->live);
	pointer_log_read(&scout->pointers, now_ns);
	if (now_ns - scout->epoch_start_ns >= EPOCH_NS)
		epoch_start(scout, now_ns);
	/* A short run is over before long rounds have shown anything. */
	if (scout->epochs == 1 || (scout->epochs <= YOUNG_EPOCHS && scout->pointers.settling))
		return 10 * MILLISECOND_NS;
	/* Ticks after a pointer's last read cannot rely on it. */
	return (scout->pointers.pointers.count ? 25 : 50) * MILLISECOND_NS;
}

void watch_scout_list_busy(struct watch_scout *scout, thread_list *threads)
{
	for (size_t age = 0; age < ARRAY_COUNT(scout->busy); age++)
		map_for_each(entry, &scout->busy[age])
			if (!age || !map_get(&scout->busy[0], entry->key))
				vector_push(threads,
				            tasks_thread(scout->live.tasks, (int32_t)entry->value,
				                         (int32_t)entry->key));
}

/* Nothing reports an munmap, so of several mappings the newest is the likeliest to be in use. */
uint64_t watch_scout_address_in(struct watch_scout *scout, const struct process *process,
                                const struct watch_target *target)
{
	const struct memory_place *place = &target->place;
	if (!place->mapping || !place->mapping->shared)
		return process->region == place->region ? target->address : 0;
	const mapping_list *mappings = tasks_mappings(scout->live.tasks);
	for (size_t index = mappings->count; index-- > 0;) {
		const struct mapping *mapping = mappings->items[index];
		uint64_t address =
			mapping->announced.start + place->position - mapping->announced.file_offset;
		if (mapping->object == place->region &&
		    mapping->announced.protection & PROT_WRITE &&
		    tasks_mapping(scout->live.tasks, process, address) == mapping)
			return address;
	}
	return 0;
}
