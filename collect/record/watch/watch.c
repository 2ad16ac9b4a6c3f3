#include "collect/record/watch/watch.h"

#include <sys/mman.h>

#include "collect/record/watch/thread.h"

enum {
	THREAD_LIMIT = 16, /* in one burst; more take turns */
	/* A pause is at least this many times what its burst cost, spread over the busy threads. */
	PAUSE_FACTOR = 200,
	REFUSAL_LIMIT = 3,
};

#define PAUSE_NS (20 * MILLISECOND_NS)
/* The first bursts may cost this much and pause only briefly, so that a short run gets a verdict.
 */
#define HEAD_START_NS (6 * MILLISECOND_NS)
#define BRIEF_PAUSE_NS (5 * MILLISECOND_NS)

struct burst {
	struct watch_target targets[WATCH_SLOTS];
	size_t target_count, thread_count;
	size_t looks; /* that have begun */
	uint64_t start_ns, cost_ns;
	int refusal; /* an errno */
};

struct watcher {
	struct output *output;
	struct side_file *side;
	struct perf_event_attr attr;
	uint32_t event_index;
	struct watch_choice choice;
	struct live_resolver *resolver;
	struct burst burst; /* under way if it has threads */
	struct watched_thread threads[THREAD_LIMIT];
	uint64_t next_ns;            /* when it ends, or the next may start */
	uint64_t spent_ns;           /* on all bursts */
	struct watch_timing *timing; /* of the latest burst */
	size_t next_thread;
	bool enabled;
	unsigned refusals; /* bursts in a row */
};

static void sample_observe(void *context, const struct live_sample *sample)
{
	struct watcher *watcher = context;
	struct watch_target target = {0};
	watcher->choice.ticks += sample->is_tick;
	if (!live_resolver_stall(watcher->resolver, sample, &target.place))
		return;
	const struct sample_access *stall = &sample->accesses->items[0];
	target.address = stall->address;
	watch_choice_add_stall(&watcher->choice, target, sample->thread->id, stall->op);
}

static void epoch_end(void *context)
{
	struct watcher *watcher = context;
	watch_choice_fade(&watcher->choice);
}

struct watcher *watcher_new(struct live_resolver *resolver, struct output *output,
                            uint32_t event_index, struct watch_timing *timing,
                            struct side_file *side)
{
	struct watcher *watcher = memory_zeroed(1, sizeof(*watcher));
	watcher->resolver = resolver;
	watcher->output = output;
	watcher->event_index = event_index;
	watcher->attr = output->header.events.items[event_index]->attr;
	watcher->timing = timing;
	watcher->side = side;
	watcher->enabled = true;
	vector_push(&resolver->observers, {sample_observe, epoch_end, watcher});
	return watcher;
}

/*
 * Where PROCESS can write TARGET; 0 if it cannot. Nothing reports an munmap, so of several mappings
 * the newest is the likeliest to be in use.
 */
static uint64_t target_address_in(struct tasks *tasks, const struct process *process,
                                  const struct watch_target *target)
{
	const struct memory_place *place = &target->place;
	if (!place->mapping || !place->mapping->shared)
		return process->region == place->region ? target->address : 0;
	const mapping_list *mappings = tasks_mappings(tasks);
	for (size_t index = mappings->count; index-- > 0;) {
		const struct mapping *mapping = mappings->items[index];
		uint64_t address =
			mapping->announced.start + place->position - mapping->announced.file_offset;
		if (mapping->object == place->region &&
		    mapping->announced.protection & PROT_WRITE &&
		    tasks_mapping(tasks, process, address) == mapping)
			return address;
	}
	return 0;
}

static void thread_watch(struct watcher *watcher, const struct thread *thread)
{
	struct burst *burst = &watcher->burst;
	struct watched_thread *watched = &watcher->threads[burst->thread_count];
	*watched = (struct watched_thread){.tid = thread->tid};
	for (size_t slot = 0; slot < burst->target_count; slot++)
		if (burst->targets[slot].spared != thread->id)
			watched->addresses[slot] =
				target_address_in(watcher->resolver->live.tasks, thread->process,
			                          &burst->targets[slot]);
	int refusal = watched_thread_open(watched, watcher->output->host, watcher->attr);
	if (refusal && refusal != ESRCH)
		burst->refusal = refusal;
	burst->thread_count += watched->event_count > 0;
}

static void look_start(struct watcher *watcher)
{
	for (size_t index = 0; index < watcher->burst.thread_count; index++)
		watched_thread_arm(&watcher->threads[index], watcher->output->host);
	uint64_t now_ns = watcher->output->host->now_ns();
	watcher->timing->armed_ns[watcher->burst.looks++] = now_ns;
	watcher->next_ns = now_ns + WATCH_LOOK_NS;
}

/* Only a thread that may be a steady writer gets another look. Returns whether any does. */
static bool look_end(struct watcher *watcher, bool is_last)
{
	bool reopened = false;
	for (size_t index = 0; index < watcher->burst.thread_count; index++) {
		struct watched_thread *watched = &watcher->threads[index];
		watched_thread_close(watched);
		if (!is_last && watched->hit_count >= HITS_PER_LOOK)
			watched_thread_open(watched, watcher->output->host, watcher->attr);
		reopened |= watched->event_count > 0;
	}
	return reopened;
}

static void refusal_note(struct watcher *watcher)
{
	int refusal = watcher->burst.refusal;
	if (watcher->burst.thread_count)
		watcher->refusals = 0;
	if (watcher->burst.thread_count || !refusal || ++watcher->refusals < REFUSAL_LIMIT)
		return;
	watcher->enabled = false;
	vector_push(&watcher->side->notes,
	            string_format("Hardware watchpoints were refused (%s), so a writer that "
	                          "never waits may have been missed.",
	                          refusal == ENOSPC ? "all are in use" : strerror(refusal)));
}

static void burst_start(struct watcher *watcher, uint64_t now_ns)
{
	struct burst *burst = &watcher->burst;
	*burst = (struct burst){0};
	burst->target_count = watch_choice_pick(&watcher->choice, now_ns, burst->targets);
	if (!burst->target_count)
		return;
	watch_hit_cost_ns(watcher->timing, watcher->output->host, watcher->attr);
	AUTO_VECTOR thread_list busy = {0};
	live_resolver_list_busy(watcher->resolver, &busy);
	for (size_t tried = 0; tried < busy.count && burst->thread_count < THREAD_LIMIT; tried++)
		thread_watch(watcher, busy.items[watcher->next_thread++ % busy.count]);
	refusal_note(watcher);
	burst->start_ns = watcher->output->host->now_ns();
	if (burst->thread_count)
		look_start(watcher);
	else
		watcher->next_ns = burst->start_ns + PAUSE_NS;
}

/* A hit's period, like a tick's, becomes the time that it stands for. */
static void hits_write(struct watcher *watcher, struct watched_thread *watched,
                       bool written[WATCH_SLOTS])
{
	for (struct watch_hit *hit = watched->hits; hit < watched->hits + watched->hit_count;
	     hit++) {
		for (size_t slot = 0; slot < WATCH_SLOTS; slot++)
			written[slot] |= watched->addresses[slot] == hit->address;
		hit->period = hit_interval_estimate(watcher->timing, watched->hit_times,
		                                    watched->hit_count, hit->address);
		output_record(watcher->output, watcher->event_index, &hit->header);
	}
	watcher->burst.cost_ns += watched->hit_count * watcher->timing->hit_cost_ns;
}

static void burst_end(struct watcher *watcher)
{
	struct burst *burst = &watcher->burst;
	bool written[WATCH_SLOTS] = {0};
	for (size_t index = 0; index < burst->thread_count; index++)
		hits_write(watcher, &watcher->threads[index], written);
	uint64_t now_ns = watcher->output->host->now_ns();
	vector_push(&watcher->side->bursts, (struct time_span){burst->start_ns, now_ns});
	for (size_t slot = 0; slot < burst->target_count; slot++)
		watch_choice_report(&watcher->choice, &burst->targets[slot], written[slot], now_ns);
	watcher->spent_ns += burst->cost_ns;
	uint64_t pause_ns = MAXIMUM(PAUSE_NS, PAUSE_FACTOR * burst->cost_ns / burst->thread_count);
	watcher->next_ns = now_ns + (watcher->spent_ns < HEAD_START_NS ? BRIEF_PAUSE_NS : pause_ns);
	burst->thread_count = 0;
}

static void burst_advance(struct watcher *watcher, uint64_t now_ns)
{
	uint64_t cpu_time_ns = watcher->output->host->own_cpu_ns();
	bool ends = false;
	if (!watcher->burst.thread_count)
		burst_start(watcher, now_ns);
	else if (look_end(watcher, watcher->burst.looks == WATCH_LOOKS))
		look_start(watcher);
	else
		ends = true;
	watcher->burst.cost_ns += watcher->output->host->own_cpu_ns() - cpu_time_ns;
	if (ends)
		burst_end(watcher);
}

bool watcher_is_in_burst(const struct watcher *watcher)
{
	return watcher->burst.thread_count;
}

uint64_t watcher_step(struct watcher *watcher)
{
	uint64_t now_ns = watcher->output->host->now_ns();
	if (watcher->enabled && now_ns >= watcher->next_ns)
		burst_advance(watcher, now_ns);
	now_ns = watcher->output->host->now_ns();
	if (watcher->next_ns > now_ns)
		return watcher->next_ns - now_ns;
	return watcher_is_in_burst(watcher) ? 0 : UINT64_MAX;
}

void watcher_close(struct watcher *watcher)
{
	look_end(watcher, true);
	if (watcher->burst.thread_count)
		burst_end(watcher);
	watch_choice_free(&watcher->choice);
	free(watcher);
}
