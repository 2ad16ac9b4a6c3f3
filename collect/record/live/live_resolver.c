#include "collect/record/live/live_resolver.h"

#include <sys/mman.h>

enum {
	YOUNG_EPOCHS = 4,
	/* Of more ticks a round than this, resolves_all takes only a share. */
	TICKS_A_ROUND = 1000,
};

#define EPOCH_NS (250 * MILLISECOND_NS)

void live_resolver_start(struct live_resolver *resolver, const struct host *host,
                         const struct perf_header *header)
{
	*resolver = (struct live_resolver){.tick_stride = 1};
	live_tasks_start(&resolver->live, header);
	events_learn(&resolver->events, header);
	resolver->path =
		(struct access_path){.header = header, &resolver->events, resolver->live.resolver};
	resolver->pointers.host = host;
	resolver->pointers.tick_ns = events_tick_ns(&resolver->events);
	tick_resolver_use_memory(resolver->live.resolver,
	                         (struct tick_memory){pointer_log_answer, &resolver->pointers});
}

void live_resolver_finish(struct live_resolver *resolver, steady_words *words)
{
	pointer_log_finish(&resolver->pointers, words);
	access_path_free(&resolver->path);
	live_tasks_free(&resolver->live);
	vector_free(&resolver->events.traits);
	vector_free(&resolver->observers);
	map_free(&resolver->busy[0]);
	map_free(&resolver->busy[1]);
	map_free(&resolver->ticks_by_ip);
}

/* Decoding takes the workload's CPU time, so it waits for two threads and an ip seen twice. */
static bool tick_may_show_sharing(struct live_resolver *resolver, const struct perf_record *record)
{
	return map_entry(&resolver->ticks_by_ip, record->sample.ip)->value++ &&
	       (resolver->busy[0].count > 1 || resolver->busy[1].count > 1);
}

static bool sample_is_worth_resolving(struct live_resolver *resolver,
                                      const struct live_sample *sample)
{
	if (sample->is_tick && tick_may_show_sharing(resolver, sample->record))
		return true;
	return resolver->resolves_all && (!sample->record->sample.user_registers ||
	                                  resolver->round_ticks++ % resolver->tick_stride == 0);
}

static void sample_observe(struct live_resolver *resolver, const struct perf_record *record)
{
	struct live_sample sample = {
		.record = record,
		.thread = tasks_thread(resolver->live.tasks, record->pid, record->tid),
		.is_tick = resolver->events.traits.items[record->event_index].role == ROLE_TICK,
	};
	if (sample.is_tick) {
		pointer_log_note_tick(&resolver->pointers, record);
		map_entry(&resolver->busy[0], (uint32_t)record->tid)->value = (uint32_t)record->pid;
	}
	struct sample_accesses accesses;
	if (sample_is_worth_resolving(resolver, &sample)) {
		sample_accesses_find(&resolver->path, sample.thread, record, &accesses);
		sample.accesses = &accesses;
		if (sample.is_tick)
			pointer_log_note_accesses(&resolver->pointers, record->pid, &accesses.tick);
	}
	vector_for_each(observer, &resolver->observers)
		observer->observe(observer->context, &sample);
}

void live_resolver_observe(struct live_resolver *resolver, const struct perf_record *record)
{
	if (record->type != PERF_RECORD_SAMPLE)
		live_tasks_observe(&resolver->live, record);
	else if (record->pid > 0)
		sample_observe(resolver, record);
}

static void epoch_start(struct live_resolver *resolver, uint64_t now_ns)
{
	resolver->epoch_start_ns = now_ns;
	resolver->epochs++;
	vector_for_each(observer, &resolver->observers)
		if (observer->end_epoch)
			observer->end_epoch(observer->context);
	pointer_log_expire(&resolver->pointers);
	map_free(&resolver->ticks_by_ip);
	map_free(&resolver->busy[1]);
	resolver->busy[1] = resolver->busy[0];
	resolver->busy[0] = (struct map){0};
}

uint64_t live_resolver_end_round(struct live_resolver *resolver, uint64_t now_ns)
{
	live_tasks_end_round(&resolver->live);
	resolver->tick_stride = resolver->round_ticks / TICKS_A_ROUND + 1;
	resolver->round_ticks = 0;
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

bool live_resolver_stall(const struct live_resolver *resolver, const struct live_sample *sample,
                         struct memory_place *place)
{
	const struct sample_accesses *accesses = sample->accesses;
	if (!sample->is_tick || !accesses || (int64_t)accesses->items[0].address <= 0 ||
	    accesses->tick.stalled.in_frame)
		return false;
	*place = tasks_place(resolver->live.tasks, sample->thread->process,
	                     accesses->items[0].address);
	return !place->mapping || place->mapping->shared ||
	       place->mapping->announced.protection & PROT_WRITE;
}
