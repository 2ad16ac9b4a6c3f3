#include "collect/record/watch/thread.h"

#include <linux/hw_breakpoint.h>
#include <sched.h>
#include <sys/ioctl.h>

enum {
	RING_BYTES = 8192, /* holds the hits of a look */
	CALIBRATION_HITS = 8,
};

struct perf_event_attr watch_hit_attr(const struct perf_event_attr *clock)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT,
		.size = clock->size,
		.bp_type = HW_BREAKPOINT_W,
		.bp_len = WATCH_WORD_BYTES,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
	                       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
	                       PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER,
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

/* UINT64_MAX if watchpoints are refused. */
static uint64_t hit_cost_measure(const struct host *host, struct perf_event_attr attr)
{
	volatile uint64_t word = 0;
	attr.bp_addr = (uintptr_t)&word;
	AUTO_CLOSE int event = host->event_open(&attr, (struct event_place){0, -1, false}, -1);
	if (event < 0 || host->event_control(event, PERF_EVENT_IOC_REFRESH, CALIBRATION_HITS))
		return UINT64_MAX;
	uint64_t costs_ns[CALIBRATION_HITS];
	for (size_t hit = 0; hit < CALIBRATION_HITS; hit++) {
		uint64_t start_ns = host->now_ns();
		word++;
		costs_ns[hit] = host->now_ns() - start_ns;
	}
	return hit_interval_quartile(costs_ns, CALIBRATION_HITS);
}

/* UINT64_MAX if the recorder may use no other CPU. */
static uint64_t hit_cost_measure_elsewhere(const struct host *host, struct perf_event_attr attr)
{
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return UINT64_MAX;
	cpu_set_t others = allowed;
	CPU_CLR((size_t)sched_getcpu(), &others);
	if (sched_setaffinity(0, sizeof(others), &others))
		return UINT64_MAX;
	uint64_t cost_ns = hit_cost_measure(host, attr);
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return cost_ns;
}

uint64_t watch_hit_cost_ns(struct watch_timing *timing, const struct host *host,
                           struct perf_event_attr attr)
{
	uint64_t now_ns = host->now_ns();
	if (now_ns < timing->cost_due_ns)
		return timing->hit_cost_ns;
	uint64_t here_ns = hit_cost_measure(host, attr);
	if (here_ns != UINT64_MAX) {
		uint64_t elsewhere_ns = hit_cost_measure_elsewhere(host, attr);
		watch_timing_add_cost(timing, MINIMUM(here_ns, elsewhere_ns), now_ns);
	}
	return timing->hit_cost_ns;
}

/* The first event of a thread has its ring, and the others write there. */
static bool event_connect(struct watched_thread *thread, const struct host *host, int event)
{
	if (thread->event_count)
		return !host->event_control(event, PERF_EVENT_IOC_SET_OUTPUT,
		                            (uintptr_t)thread->events[0]);
	return ring_map(&thread->ring, host, event, MAXIMUM((size_t)getpagesize(), RING_BYTES));
}

/* Only events of a single thread, which are not inherited, let the kernel cap their hits. */
int watched_thread_open(struct watched_thread *thread, const struct host *host,
                        struct perf_event_attr attr)
{
	for (size_t slot = 0; slot < WATCH_SLOTS; slot++) {
		attr.bp_addr = thread->addresses[slot];
		if (!attr.bp_addr)
			continue;
		int event =
			host->event_open(&attr, (struct event_place){thread->tid, -1, false}, -1);
		if (event < 0 || !event_connect(thread, host, event)) {
			int refusal = errno;
			close_at_exit(&event);
			return refusal;
		}
		thread->events[thread->event_count++] = event;
	}
	return 0;
}

void watched_thread_arm(const struct watched_thread *thread, const struct host *host)
{
	for (size_t index = 0; index < thread->event_count; index++)
		host->event_control(thread->events[index], PERF_EVENT_IOC_REFRESH, HITS_PER_LOOK);
}

static struct error *hit_gather(void *context, struct perf_event_header *record)
{
	struct watched_thread *thread = context;
	if (record->type != PERF_RECORD_SAMPLE || record->size > sizeof(struct watch_hit) ||
	    thread->hit_count == THREAD_HIT_LIMIT)
		return NULL;
	const struct watch_hit *hit =
		memcpy(&thread->hits[thread->hit_count], record, record->size);
	thread->hit_times[thread->hit_count++] = (struct timed_hit){hit->time_ns, hit->address};
	return NULL;
}

void watched_thread_close(struct watched_thread *thread)
{
	if (!thread->event_count)
		return;
	error_free(ring_drain(&thread->ring, hit_gather, thread));
	ring_unmap(&thread->ring);
	while (thread->event_count)
		close(thread->events[--thread->event_count]);
}
