#include "collect/record/watch.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <time.h>

#include "collect/record/ring.h"
#include "collect/record/watch_scout.h"

enum {
	HITS_PER_WORD = 8, /* for each thread, in one burst */
	THREAD_LIMIT = 16, /* in one burst; more take turns */
	RING_BYTES = 8192, /* holds a thread's hits */
	HIT_COST_NS = 5000,
	/* A pause is at least this many times what its burst cost, spread over the busy threads. */
	PAUSE_FACTOR = 200,
	REFUSAL_LIMIT = 3,
};

#define BURST_NS (3 * MILLISECOND_NS)
#define PAUSE_NS (20 * MILLISECOND_NS)

struct watched_thread {
	struct ring ring;
	int events[WATCH_SLOTS];
	uint64_t addresses[WATCH_SLOTS]; /* 0 for a slot with no event */
};

struct burst {
	struct watch_target targets[WATCH_SLOTS];
	bool written[WATCH_SLOTS];
	size_t target_count, thread_count;
	struct watched_thread threads[THREAD_LIMIT];
	uint64_t start_ns, cost_ns;
	int refusal; /* an errno */
};

struct watcher {
	struct output *output;
	struct side_file *side;
	struct perf_event_attr attr;
	uint32_t event_index;
	struct watch_choice choice;
	struct watch_scout *scout;
	struct burst burst; /* under way if it has threads */
	uint64_t next_ns;   /* when it ends, or the next may start */
	size_t next_thread;
	bool enabled;
	unsigned refusals; /* bursts in a row */
};

static void record_observe(void *scout, const struct perf_record *record)
{
	watch_scout_observe(scout, record);
}

static struct perf_event_attr hit_attr(const struct perf_event_attr *clock)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT,
		.size = clock->size,
		.bp_type = HW_BREAKPOINT_W,
		.bp_len = WATCH_WORD_BYTES,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
	                       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
	                       PERF_SAMPLE_REGS_USER,
		.sample_regs_user = clock->sample_regs_user,
		.read_format = clock->read_format,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_hv = true,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = clock->clockid,
	};
}

struct watcher *watcher_new(struct output *output, struct side_file *side, bool watchpoints)
{
	const struct perf_event_attr *clock = &output->header.events.items[0]->attr;
	if (!clock->sample_regs_user)
		return NULL;
	struct watcher *watcher = memory_zeroed(1, sizeof(*watcher));
	watcher->output = output;
	watcher->side = side;
	watcher->attr = hit_attr(clock);
	watcher->enabled = watchpoints;
	if (watchpoints)
		watcher->event_index = output_add_event(output, &watcher->attr, "watchpoint");
	watcher->scout = watch_scout_new(&output->header, &watcher->choice);
	vector_push(&output->observers, {record_observe, watcher->scout});
	return watcher;
}

static uint64_t own_cpu_time_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

/* The first event of a thread has its ring, and the others write there. */
static bool event_connect(const struct host *host, struct watched_thread *watched, int event)
{
	for (size_t slot = 0; slot < WATCH_SLOTS; slot++)
		if (watched->addresses[slot])
			return !host->event_control(event, PERF_EVENT_IOC_SET_OUTPUT,
			                            (uintptr_t)watched->events[slot]);
	return ring_map(&watched->ring, host, event, MAXIMUM((size_t)getpagesize(), RING_BYTES));
}

/* Only events of a single thread, which are not inherited, let the kernel cap their hits. */
static void thread_watch(struct watcher *watcher, const struct thread *thread)
{
	const struct host *host = watcher->output->host;
	struct burst *burst = &watcher->burst;
	struct watched_thread *watched = &burst->threads[burst->thread_count];
	for (size_t slot = 0; slot < burst->target_count; slot++) {
		struct perf_event_attr attr = watcher->attr;
		attr.bp_addr = watch_scout_address_in(watcher->scout, thread->process,
		                                      &burst->targets[slot]);
		if (!attr.bp_addr)
			continue;
		int event =
			host->event_open(&attr, (struct event_place){thread->tid, -1, false}, -1);
		if (event < 0 || !event_connect(host, watched, event)) {
			burst->refusal = errno == ESRCH ? burst->refusal : errno;
			close_at_exit(&event);
			break;
		}
		watched->events[slot] = event;
		watched->addresses[slot] = attr.bp_addr;
	}
	burst->thread_count += watched->ring.control != NULL;
}

static void burst_arm(const struct watcher *watcher)
{
	for (size_t index = 0; index < watcher->burst.thread_count; index++) {
		const struct watched_thread *watched = &watcher->burst.threads[index];
		for (size_t slot = 0; slot < WATCH_SLOTS; slot++)
			if (watched->addresses[slot])
				watcher->output->host->event_control(watched->events[slot],
				                                     PERF_EVENT_IOC_REFRESH,
				                                     HITS_PER_WORD);
	}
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
	uint64_t cpu_time_ns = own_cpu_time_ns();
	AUTO_VECTOR thread_list busy = {0};
	watch_scout_list_busy(watcher->scout, &busy);
	for (size_t tried = 0; tried < busy.count && burst->thread_count < THREAD_LIMIT; tried++)
		thread_watch(watcher, busy.items[watcher->next_thread++ % busy.count]);
	refusal_note(watcher);
	burst->start_ns = clock_now_ns();
	burst_arm(watcher);
	burst->cost_ns = own_cpu_time_ns() - cpu_time_ns;
	watcher->next_ns = clock_now_ns() + (burst->thread_count ? BURST_NS : PAUSE_NS);
}

/* A sample of hit_attr. */
struct hit {
	struct perf_event_header header;
	uint64_t identifier, ip, pid_and_tid, time_ns, address;
};

struct harvest {
	struct watcher *watcher;
	const struct watched_thread *watched;
};

static struct error *hit_keep(void *context, struct perf_event_header *record)
{
	const struct harvest *harvest = context;
	struct watcher *watcher = harvest->watcher;
	if (record->type != PERF_RECORD_SAMPLE)
		return NULL;
	for (size_t slot = 0; slot < WATCH_SLOTS; slot++)
		watcher->burst.written[slot] |=
			harvest->watched->addresses[slot] == ((struct hit *)record)->address;
	watcher->burst.cost_ns += HIT_COST_NS;
	output_record(watcher->output, watcher->event_index, record);
	return NULL;
}

static void thread_release(struct watcher *watcher, struct watched_thread *watched)
{
	error_free(ring_drain(&watched->ring, hit_keep, &(struct harvest){watcher, watched}));
	ring_unmap(&watched->ring);
	for (size_t slot = 0; slot < WATCH_SLOTS; slot++)
		if (watched->addresses[slot])
			close(watched->events[slot]);
}

static void burst_end(struct watcher *watcher)
{
	struct burst *burst = &watcher->burst;
	uint64_t cpu_time_ns = own_cpu_time_ns();
	for (size_t index = 0; index < burst->thread_count; index++)
		thread_release(watcher, &burst->threads[index]);
	uint64_t now_ns = clock_now_ns();
	vector_push(&watcher->side->bursts, (struct watch_burst){burst->start_ns, now_ns});
	for (size_t slot = 0; slot < burst->target_count; slot++)
		watch_choice_report(&watcher->choice, &burst->targets[slot], burst->written[slot],
		                    now_ns);
	burst->cost_ns += own_cpu_time_ns() - cpu_time_ns;
	watcher->next_ns =
		now_ns + MAXIMUM(PAUSE_NS, PAUSE_FACTOR * burst->cost_ns / burst->thread_count);
	burst->thread_count = 0;
}

int watcher_step(struct watcher *watcher)
{
	uint64_t now_ns = clock_now_ns();
	uint64_t wait_ns = watch_scout_end_round(watcher->scout, now_ns);
	if (now_ns >= watcher->next_ns && watcher->burst.thread_count)
		burst_end(watcher);
	else if (now_ns >= watcher->next_ns && watcher->enabled)
		burst_start(watcher, now_ns);
	now_ns = clock_now_ns();
	if (watcher->next_ns > now_ns || watcher->burst.thread_count)
		wait_ns = MINIMUM(wait_ns, MAXIMUM(watcher->next_ns, now_ns) - now_ns);
	return (int)((wait_ns + MILLISECOND_NS - 1) / MILLISECOND_NS);
}

void watcher_close(struct watcher *watcher)
{

	if (watcher->burst.thread_count)
		burst_end(watcher);
	watch_scout_finish(watcher->scout, &watcher->side->words);
	watch_choice_free(&watcher->choice);
	free(watcher);
}
