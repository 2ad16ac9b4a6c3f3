#include "collect/record/sampler.h"

#include <sys/ioctl.h>

#include "collect/host/ring.h"
#include "collect/record/aux_area.h"
#include "collect/record/descriptor_holder.h"
#include "collect/record/event_gaps.h"
#include "collect/record/sources/refusal.h"

enum {
	/* With its control page, the usual size is what the kernel lets each user lock per CPU. */
	USUAL_RING_BYTES = 512 << 10,
	LARGE_RING_BYTES = 2 << 20,
	SMALLEST_RING_BYTES = 16 << 10,
	HIGH_RATE_HZ = 5000,
	SPARE_DESCRIPTORS = 16
};

/* A dummy event on our own thread owns the ring, which so outlives whatever writes to it. */
struct cpu_ring {
	struct ring ring;
	int cpu, owner;
	struct aux_area trace; /* SPE's, once its first event on this CPU is open */
};

struct open_event {
	int descriptor, cpu;
	uint32_t index;
};

struct sampler {
	const struct host *host;
	const struct plan *plan;
	struct output *output;
	VECTOR(struct cpu_ring) rings;
	VECTOR(struct open_event) events;
	size_t event_room; /* how many we hold before a holder takes them */
	struct descriptor_holders holders;
	struct map indexes; /* from the kernel's id to the event's index + 1 */
	struct running_times running;
	aux_bytes aux;
	bool trace_stopped; /* the one being drained: by us, or by the kernel when it filled */
};

static struct error *locked_memory_error(void)
{
	if (errno != EPERM && errno != ENOMEM)
		return error_errno("mapping the ring for samples");
	return error_new(
		"there is too little lockable memory for samples; stop other profilers, or "
		"raise 'ulimit -l' or kernel.perf_event_mlock_kb");
}

static struct error *owners_open(struct sampler *sampler)
{
	const struct perf_event_attr *first = &sampler->plan->events.items[0].attr;
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = first->size,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
		.exclude_kernel = true,
		.use_clockid = first->use_clockid,
		.clockid = first->clockid,
	};
	AUTO_VECTOR cpu_list online = {0};
	TRY(host_online_cpus(sampler->host, &online));
	vector_for_each(cpu, &online) {
		struct event_place place = {.cpu = *cpu};
		int owner = sampler->host->event_open(&attr, place, -1);
		if (owner < 0)
			return refusal_explain(sampler->host, &attr, place, errno);
		vector_push(&sampler->rings, {.cpu = *cpu, .owner = owner});
	}
	return NULL;
}

/* All rings or none: they share one budget, which the first must not use up. */
static bool rings_map(struct sampler *sampler, size_t size)
{
	vector_for_each(ring, &sampler->rings) {
		if (ring_map(&ring->ring, sampler->host, ring->owner, size))
			continue;
		vector_for_each(mapped, &sampler->rings)
			ring_unmap(&mapped->ring);
		return false;
	}
	return true;
}

static bool event_is_heavy(const struct plan *plan, const struct perf_event_attr *attr)
{
	if (plan->source == SOURCE_OTHER || attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		return true;
	if (plan->source == SOURCE_TIMER)
		return attr->sample_regs_user && !window_clock_factor(attr) &&
		       attr->sample_period < SECOND_NS / HIGH_RATE_HZ;
	return attr->freq && attr->sample_freq > HIGH_RATE_HZ;
}

static size_t ring_size_wanted(const struct plan *plan)
{
	if (plan->source == SOURCE_SPE)
		return USUAL_RING_BYTES / 2; /* the AUX area takes the other half */
	vector_for_each(event, &plan->events)
		if (event_is_heavy(plan, &event->attr))
			return LARGE_RING_BYTES;
	return USUAL_RING_BYTES;
}

static void aux_announce(struct sampler *sampler)
{
	if (!sampler->rings.count)
		return;
	const struct perf_event_mmap_page *page = sampler->rings.items[0].ring.control;
	perf_writer_time_conversion(sampler->output->writer,
	                            &(struct time_conversion){
					    .shift = page->time_shift,
					    .multiplier = page->time_mult,
					    .zero = page->time_zero,
					    .cycles = page->time_cycles,
					    .mask = page->time_mask,
					    .has_zero = page->cap_user_time_zero,
					    .is_short = page->cap_user_time_short,
				    });
	aux_area_announce(sampler->host, sampler->plan, sampler->output->writer);
}

struct error *sampler_open(const struct plan *plan, struct output *output, struct sampler **opened)
{
	struct sampler *sampler = *opened = memory_zeroed(1, sizeof(*sampler));
	*sampler = (struct sampler){.host = output->host, .plan = plan, .output = output};
	size_t limit = descriptor_limit_raise();
	TRY(owners_open(sampler));
	/* Half of what is left stays free for watchpoints and for reading binaries. */
	sampler->event_room =
		(limit - MINIMUM(limit, sampler->rings.count + SPARE_DESCRIPTORS)) / 2;
	size_t smallest = MAXIMUM((size_t)SMALLEST_RING_BYTES, (size_t)getpagesize());
	for (size_t size = ring_size_wanted(plan); !rings_map(sampler, size); size /= 2)
		if (size <= smallest)
			return locked_memory_error();
	if (plan->source == SOURCE_SPE)
		aux_announce(sampler);
	return NULL;
}

static void events_close(struct sampler *sampler)
{
	vector_for_each(event, &sampler->events)
		close(event->descriptor);
	sampler->events.count = 0;
}

void sampler_close(struct sampler *sampler)
{
	events_close(sampler);
	descriptor_holders_release(&sampler->holders);
	vector_for_each(ring, &sampler->rings) {
		ring_unmap(&ring->ring);
		close(ring->owner);
		aux_area_close(&ring->trace);
	}
	vector_free(&sampler->rings);
	vector_free(&sampler->events);
	vector_free(&sampler->aux);
	map_free(&sampler->indexes);
	running_times_free(&sampler->running);
	free(sampler);
}

/* Sends a newly opened event's records to a ring of its CPU. */
static struct error *event_connect(struct sampler *sampler, struct cpu_ring *ring, uint32_t index,
                                   int descriptor)
{
	const struct host *host = sampler->host;
	vector_push(&sampler->events, {descriptor, ring->cpu, index});
	uint64_t id = 0;
	if (host->event_control(descriptor, PERF_EVENT_IOC_ID, (uintptr_t)&id))
		return error_errno("identifying an event");
	map_entry(&sampler->indexes, id)->value = index + 1;
	bool uses_aux = sampler->plan->events.items[index].uses_aux;
	if (uses_aux && !aux_area_is_open(&ring->trace))
		return aux_area_open(&ring->trace, host, descriptor) ? NULL : locked_memory_error();
	int owner = uses_aux ? ring->trace.owner : ring->owner;
	if (host->event_control(descriptor, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)owner))
		return error_errno("connecting an event to its ring");
	return NULL;
}

static struct error *cpu_follow(struct sampler *sampler, struct cpu_ring *ring,
                                struct event_place place, enum sampler_start start)
{
	place.cpu = ring->cpu;
	int previous = -1;
	for (uint32_t index = 0; index < sampler->plan->events.count; index++) {
		const struct planned_event *event = &sampler->plan->events.items[index];
		if (!cpu_list_has(&event->cpus, ring->cpu))
			continue;
		struct perf_event_attr attr = event->attr;
		attr.enable_on_exec =
			attr.disabled && start == START_AT_EXEC && !window_clock_factor(&attr);
		previous = sampler->host->event_open(&attr, place, event->member ? previous : -1);
		/* The thread has exited, or the CPU has gone offline. */
		if (previous < 0 && (errno == ESRCH || errno == ENODEV))
			return NULL;
		if (previous < 0)
			return refusal_explain(sampler->host, &attr, place, errno);
		TRY(event_connect(sampler, ring, index, previous));
	}
	return NULL;
}

static void event_switch(const struct sampler *sampler, const struct open_event *event, bool on)
{
	sampler->host->event_control(event->descriptor,
	                             on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static uint64_t window_factor_of(const struct sampler *sampler, const struct open_event *event)
{
	return window_clock_factor(&sampler->plan->events.items[event->index].attr);
}

struct error *sampler_follow(struct sampler *sampler, struct event_place place,
                             enum sampler_start start)
{
	vector_for_each(ring, &sampler->rings) {
		if (sampler->events.count > sampler->event_room) {
			TRY(descriptor_holders_add(&sampler->holders));
			events_close(sampler);
		}
		size_t first = sampler->events.count;
		TRY(cpu_follow(sampler, ring, place, start));
		for (size_t i = first; start == START_NOW && i < sampler->events.count; i++)
			if (!window_factor_of(sampler, &sampler->events.items[i]))
				event_switch(sampler, &sampler->events.items[i], true);
	}
	return NULL;
}

bool sampler_holds_all_events(const struct sampler *sampler)
{
	return !sampler->holders.pids.count;
}

void sampler_switch(const struct sampler *sampler, uint32_t index, bool on)
{
	vector_for_each(event, &sampler->events)
		if (event->index == index)
			event_switch(sampler, event, on);
}

void sampler_wait(struct sampler *sampler, int descriptor, uint64_t timeout_ns)
{
	AUTO_VECTOR VECTOR(struct pollfd) waits = {0};
	vector_push(&waits, {.fd = descriptor, .events = POLLIN});
	vector_for_each(ring, &sampler->rings) {
		vector_push(&waits, {.fd = ring->owner, .events = POLLIN});
		if (aux_area_can_wake(&ring->trace))
			vector_push(&waits, {.fd = ring->trace.owner, .events = POLLIN});
	}
	sampler->host->wait(waits.items, waits.count, timeout_ns);
}

static struct error *record_forward(void *context, struct perf_event_header *record)
{
	struct sampler *sampler = context;
	const uint64_t *words = (const uint64_t *)record;
	size_t last = record->size / sizeof(*words) - 1;
	uint64_t number =
		map_get(&sampler->indexes, words[record->type == PERF_RECORD_SAMPLE ? 1 : last]);
	/* The words after the header are the offset, the size and the flags. */
	if (record->type == PERF_RECORD_AUX && words[3] & PERF_AUX_FLAG_TRUNCATED)
		sampler->trace_stopped = true;
	output_record(sampler->output, number ? (uint32_t)number - 1 : 0, record);
	return NULL;
}

static void trace_switch(const struct sampler *sampler, int cpu, bool on)
{
	vector_for_each(event, &sampler->events)
		if (event->cpu == cpu && sampler->plan->events.items[event->index].uses_aux)
			event_switch(sampler, event, on);
}

/*
 * Packets are published when their event stops, as a thread's does at each switch. A CPU's is
 * stopped here, or they would reach the file long after the switches that tell whose they are.
 */
static struct error *trace_drain(struct sampler *sampler, struct cpu_ring *ring)
{
	bool follows_cpu = !sampler->plan->events.items[0].attr.inherit;
	if (follows_cpu)
		trace_switch(sampler, ring->cpu, false);
	sampler->trace_stopped = follows_cpu || aux_area_may_have_filled(&ring->trace);
	TRY(ring_drain(&ring->trace.ring, record_forward, sampler));
	uint64_t offset = ring_drain_aux(&ring->trace.ring, &sampler->aux);
	if (sampler->trace_stopped)
		trace_switch(sampler, ring->cpu, true);
	if (sampler->aux.count)
		perf_writer_aux(sampler->output->writer,
		                &(struct aux_chunk){
					.bytes = sampler->aux.items,
					.size = sampler->aux.count,
					.offset = offset,
					.ring_index = (uint32_t)(ring - sampler->rings.items),
					.tid = -1,
					.cpu = ring->cpu,
				});
	return NULL;
}

struct error *sampler_drain(struct sampler *sampler)
{
	vector_for_each(ring, &sampler->rings) {
		TRY(ring_drain(&ring->ring, record_forward, sampler));
		if (aux_area_is_open(&ring->trace))
			TRY(trace_drain(sampler, ring));
	}
	return NULL;
}

struct error *sampler_stop(struct sampler *sampler, uint64_t *counted)
{
	uint64_t count = 0, lost = 0;
	vector_for_each(event, &sampler->events) {
		uint64_t values[3] = {0}; /* the count, then what read_format asks for */
		uint64_t format = sampler->plan->events.items[event->index].attr.read_format;
		bool timed = format & PERF_FORMAT_TOTAL_TIME_RUNNING;
		event_switch(sampler, event, false);
		if (sampler->host->event_read(event->descriptor, values, sizeof(values)) <= 0)
			continue;
		count += values[0] * (event->index ? window_factor_of(sampler, event) : 1);
		if (timed)
			running_times_add(&sampler->running, event->index, event->cpu, values[1]);
		/*
		 * POWER's driver also counts the samples that it drops for being no access, and a
		 * fast clock has losses here that are not for want of room in the ring.
		 */
		if (sampler->plan->source != SOURCE_POWER && !window_factor_of(sampler, event))
			lost += values[1 + timed];
	}
	*counted = sampler_holds_all_events(sampler) ? count : 0;
	events_close(sampler);
	descriptor_holders_release(&sampler->holders);
	TRY(sampler_drain(sampler));
	/* The kernel reports a loss only when a later record fits, so never the last one. */
	if (lost > sampler->output->lost)
		output_synthesize(sampler->output,
		                  &(struct perf_record){.type = PERF_RECORD_LOST,
		                                        .lost = lost - sampler->output->lost});
	return NULL;
}

void sampler_note_gaps(const struct sampler *sampler, string_list *notes)
{
	AUTO_VECTOR cpu_list sampled = {0};
	vector_for_each(ring, &sampler->rings)
		vector_push(&sampled, ring->cpu);
	gaps_note_shared_counters(sampler->plan, &sampler->running, notes);
	gaps_note_new_cpus(sampler->host, &sampled, notes);
}
