#include "collect/import/records.h"

#include <linux/hw_breakpoint.h>

#include "c2cdb/message.h"
#include "collect/import/discounts.h"

enum {
	X86_LINE_BYTES = 64,
	PARALLEL_WINDOW_NS = 5000000, /* the unit of recording_row.parallel_windows */
	RECORDS_PER_PROGRESS = 1 << 19,
	MISC_LOST_BY_FILTER = 1 << 15,
};

struct reading {
	struct import_input *input;
	const char *output;
	struct spooled_recording *spooled;
	uint64_t ring_lost, ring_lost_at_exit, driver_lost;
	size_t next_burst;
	uint64_t straddling_ticks;
	bool sampled; /* whether a sample has been seen */
	/* The current window of time, and the first thread seen in it. */
	uint64_t window;
	struct spooled_sample window_opener;
	bool window_counted;
};

/* A sample record, with what all of its accesses have in common. */
struct moment {
	const struct perf_record *record;
	const struct thread *thread;
	struct spooled_sample common;
	const uint64_t *callers;
	size_t caller_count;
};

/* Fills in the sample's mapping. */
static struct error *sample_spool(struct reading *reading, const struct thread *thread,
                                  struct spooled_sample *sample)
{
	unsigned bin = SPOOL_NO_ADDRESS;
	if (sample->address) {
		struct memory_place place =
			tasks_place(reading->input->tasks, thread->process, sample->address);
		sample->mapping = place.mapping ? place.mapping->id : 0;
		bin = hash_mix(hash_mix(place.position / PAGE_BYTES) + place.region) %
		      SPOOL_PAGE_BINS;
	}
	struct error *error = spool_add(reading->spooled->spool, bin, sample);
	return error_wrap(error, "cannot write %s", reading->output);
}

static const struct code *sample_locate(struct catalog *catalog, const struct moment *moment,
                                        uint64_t ip, struct spooled_sample *sample)
{
	const struct process *process = moment->thread->process;
	sample->code = catalog_code(catalog, process, ip);
	const struct code *code = &catalog->codes.items[sample->code - 1];
	if (moment->caller_count && sample->address && code->op)
		sample->call_path =
			catalog_call_path(catalog, process, moment->callers, moment->caller_count);
	return code;
}

static struct error *hardware_sample_read(struct reading *reading, const struct moment *moment,
                                          const struct event_traits *traits)
{
	struct memory_sample decoded = {.ip = moment->record->sample.ip};
	if (traits->role == ROLE_MEMORY)
		memory_sample_decode(traits, moment->record, &decoded);
	struct spooled_sample sample = moment->common;
	sample.address = decoded.address;
	sample.physical_address = decoded.address ? decoded.physical_address : 0;
	sample.latency = decoded.latency;

	struct access_class class = {
		.data_src = decoded.data_src,
		.flags = decoded.flags,
		.kind = KIND_HARDWARE,
		.op = (uint8_t)decoded.op,
		.size = decoded.size,
		.level = (uint8_t)decoded.level,
	};
	const struct code *code =
		sample_locate(&reading->spooled->catalog, moment, decoded.ip, &sample);
	if (decoded.exact_ip && class.op & code->op) {
		class.op = code->op;
		class.size = class.size ? class.size : code->size;
	}
	sample.class = catalog_class(&reading->spooled->catalog, class);
	return sample_spool(reading, moment->thread, &sample);
}

static struct error *recovered_spool(struct reading *reading, const struct moment *moment,
                                     const struct recovered_access *access, enum access_kind kind,
                                     uint32_t flags)
{
	struct access_class class = {
		.flags = flags | (access->locked ? FLAG_LOCKED : 0),
		.kind = (uint8_t)kind,
		.op = (uint8_t)access->op,
		.size = access->size,
	};
	struct spooled_sample sample = moment->common;
	sample.address = access->address;
	if (kind == KIND_SIGHTING)
		sample.period = 0;
	sample_locate(&reading->spooled->catalog, moment,
	              access->ip ? access->ip : moment->record->sample.ip, &sample);
	sample.class = catalog_class(&reading->spooled->catalog, class);
	return sample_spool(reading, moment->thread, &sample);
}

/* Either line of an access that straddles two may have stalled it, so each gets half the ticks. */
static struct error *straddling_spool(struct reading *reading, const struct moment *moment,
                                      const struct recovered_access *access, enum access_kind kind,
                                      uint32_t flags)
{
	uint64_t room = X86_LINE_BYTES - access->address % X86_LINE_BYTES;
	if (!access->address || access->size <= room)
		return recovered_spool(reading, moment, access, kind, flags);
	struct recovered_access parts[] = {*access, *access};
	parts[0].size = (uint8_t)room;
	parts[1].size = (uint8_t)(access->size - room);
	parts[1].address += room;
	size_t chosen = kind == KIND_TICK && hash_mix(++reading->straddling_ticks) >> 63;
	TRY(recovered_spool(reading, moment, &parts[chosen], kind, flags));
	return recovered_spool(reading, moment, &parts[!chosen], KIND_SIGHTING, 0);
}

static bool time_is_in_burst(struct reading *reading, uint64_t time_ns)
{
	const struct side_file *side = &reading->input->side;
	while (reading->next_burst < side->bursts.count &&
	       side->bursts.items[reading->next_burst].end_ns < time_ns)
		reading->next_burst++;
	return reading->next_burst < side->bursts.count &&
	       side->bursts.items[reading->next_burst].start_ns <= time_ns;
}

static struct error *tick_read(struct reading *reading, const struct moment *moment)
{
	const struct perf_record *record = moment->record;
	/* In the kernel, the user registers are those of the system call, which did not stall. */
	bool in_user_code = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	bool is_idle = !record->pid;
	struct tick tick = {.outcome = is_idle ? TICK_NO_ACCESS : TICK_UNREADABLE};
	if (in_user_code)
		tick_resolve(reading->input->resolver, moment->thread, record, &tick);
	reading->spooled->tally.ticks_unreadable += tick.outcome == TICK_UNREADABLE;
	reading->spooled->tally.ticks_recovered += tick.outcome == TICK_RECOVERED;
	reading->spooled->tally.ticks_at_access +=
		tick.outcome == TICK_RECOVERED || tick.outcome == TICK_NO_ADDRESS;
	if (tick.outcome == TICK_NO_ADDRESS)
		tick.stalled.address = 0;
	else if (tick.outcome != TICK_RECOVERED)
		tick.stalled = (struct recovered_access){0};

	uint32_t flags = time_is_in_burst(reading, record->time_ns) ? FLAG_IN_BURST : 0;
	flags |= reading->input->events.samples_memory ? FLAG_BESIDE_HARDWARE : 0;
	if (tick.stalled.address)
		flags |= (uint32_t)discount_at(&reading->input->side.discounts, record->tid,
		                               tick.stalled.ip, record->time_ns)
		         << DISCOUNT_SHIFT;
	TRY(straddling_spool(reading, moment, &tick.stalled, KIND_TICK, flags));
	for (size_t i = 0; i < tick.sighting_count; i++)
		TRY(straddling_spool(reading, moment, &tick.sightings[i], KIND_SIGHTING, 0));
	return NULL;
}

static struct error *watch_hit_read(struct reading *reading, const struct moment *moment)
{
	const struct perf_sample *sample = &moment->record->sample;
	const struct perf_event_attr *attr =
		&reading->input->header->events.items[moment->record->event_index]->attr;
	struct recovered_access hit = {0};
	if (!tick_resolve_hit(reading->input->resolver, moment->thread, sample, &hit))
		hit = (struct recovered_access){
			.address = sample->address,
			.op = attr->bp_type == HW_BREAKPOINT_W ? OP_STORE : OP_UNKNOWN,
		};
	return recovered_spool(reading, moment, &hit, KIND_WATCH, 0);
}

static void time_count(struct reading *reading, const struct spooled_sample *sample)
{
	struct import_tally *tally = &reading->spooled->tally;
	if (!sample->time_ns)
		return;
	tally->start_ns =
		tally->start_ns ? MINIMUM(tally->start_ns, sample->time_ns) : sample->time_ns;
	tally->end_ns = MAXIMUM(tally->end_ns, sample->time_ns);
	const struct spooled_sample *opener = &reading->window_opener;
	if (sample->time_ns / PARALLEL_WINDOW_NS + 1 > reading->window) {
		reading->window = sample->time_ns / PARALLEL_WINDOW_NS + 1;
		reading->window_opener = *sample;
		reading->window_counted = false;
	} else if (!reading->window_counted && sample->thread != opener->thread &&
	           (sample->cpu != opener->cpu || sample->cpu == CPU_UNKNOWN)) {
		reading->window_counted = true;
		tally->parallel_windows++;
	}
}

static struct moment moment_of(struct reading *reading, const struct perf_record *record)
{
	const struct thread *thread = tasks_thread(reading->input->tasks, record->pid, record->tid);
	struct moment moment = {
		.record = record,
		.thread = thread,
		.common.time_ns = record->time_ns,
		.common.period = record->sample.period,
		.common.thread = thread->id,
		.common.cpu =
			(uint32_t)record->cpu < CPU_LIMIT ? (uint16_t)record->cpu : CPU_UNKNOWN,
	};
	if (record->sample.callchain_count || record->sample.stack_size)
		moment.caller_count = unwinder_callers(reading->input->unwinder, thread,
		                                       &record->sample, &moment.callers);
	if (record->sample.callchain_count)
		moment.common.stack = catalog_stack(&reading->spooled->catalog, thread->process,
		                                    moment.callers, moment.caller_count);
	return moment;
}

static struct error *sample_read(struct reading *reading, const struct perf_record *record)
{
	if (!reading->sampled || record->event_index >= reading->input->events.traits.count)
		events_learn(&reading->input->events, reading->input->header);
	reading->sampled = true;
	const struct event_traits *traits =
		&reading->input->events.traits.items[record->event_index];
	if (traits->role == ROLE_SWITCH)
		return NULL;
	struct moment moment = moment_of(reading, record);
	time_count(reading, &moment.common);
	if (traits->role == ROLE_WATCH)
		return watch_hit_read(reading, &moment);
	reading->spooled->tally.samples++;
	/* Several clocks sample one CPU time, so each tick stands for their joint period. */
	if (traits->role == ROLE_TICK && reading->input->events.tick_rate_hz > 0)
		moment.common.period =
			(uint64_t)MINIMUM(1e9 / reading->input->events.tick_rate_hz + 0.5, 1e18);
	if (traits->role == ROLE_TICK ||
	    (traits->role == ROLE_TRIGGER && record->sample.user_registers))
		return tick_read(reading, &moment);
	return hardware_sample_read(reading, &moment, traits);
}

static void loss_count(struct reading *reading, const struct perf_record *record)
{
	if (record->type == PERF_RECORD_THROTTLE)
		reading->spooled->tally.throttled++;
	else if (record->type == PERF_RECORD_LOST)
		reading->ring_lost += record->lost;
	else if (record->type == PERF_RECORD_LOST_SAMPLES && !(record->misc & MISC_LOST_BY_FILTER))
		*(record->time_ns ? &reading->driver_lost : &reading->ring_lost_at_exit) +=
			record->lost;
}

static struct error *ended_sleeps_spool(struct reading *reading)
{
	struct sleeps *sleeps = &reading->spooled->sleeps;
	vector_for_each(sleep, &sleeps->ended)
		TRY(sample_spool(reading,
		                 tasks_threads(reading->input->tasks)->items[sleep->thread - 1],
		                 sleep));
	sleeps->ended.count = 0;
	return NULL;
}

static void progress_update(const struct reading *reading)
{
	double share = perf_reader_progress(reading->input->reader);
	if (share >= 0)
		progress_show("reading: %.0f%%, %" PRIu64 " samples", 100 * share,
		              reading->spooled->tally.samples);
	else
		progress_show("reading: %" PRIu64 " samples", reading->spooled->tally.samples);
}

static struct error *reading_finish(struct reading *reading)
{
	struct spooled_recording *spooled = reading->spooled;
	struct import_tally *tally = &spooled->tally;
	events_learn(&reading->input->events, reading->input->header);
	sleeps_finish(&spooled->sleeps);
	TRY(ended_sleeps_spool(reading));
	if (spooled->sleeps.start_ns) {
		tally->start_ns = spooled->sleeps.start_ns;
		tally->end_ns = MAXIMUM(tally->end_ns, spooled->sleeps.end_ns);
	}
	/* What perf reads from the kernel at exit counts the same drops as the LOST records. */
	tally->lost =
		MAXIMUM(reading->ring_lost, reading->ring_lost_at_exit) + reading->driver_lost;
	return error_wrap(spool_seal(spooled->spool), "cannot write %s", reading->output);
}

struct error *records_read(struct import_input *input, const char *output,
                           struct spooled_recording *spooled)
{
	spooled->catalog = (struct catalog){
		.tasks = input->tasks, .binaries = input->binaries, .resolver = input->resolver};
	spooled->sleeps = (struct sleeps){.input = input, .catalog = &spooled->catalog};
	TRY(error_wrap(spool_open(output, &spooled->spool), "cannot write %s", output));
	struct reading reading = {.input = input, .output = output, .spooled = spooled};
	for (uint64_t count = 1;; count++) {
		const struct perf_record *record = NULL;
		TRY(perf_reader_next(input->reader, &record));
		if (!record)
			return reading_finish(&reading);
		if (record->type == PERF_RECORD_SAMPLE) {
			TRY(sample_read(&reading, record));
		} else {
			tasks_apply(input->tasks, record);
			loss_count(&reading, record);
		}
		sleeps_apply(&spooled->sleeps, record);
		TRY(ended_sleeps_spool(&reading));
		if (count % RECORDS_PER_PROGRESS == 0)
			progress_update(&reading);
	}
}

void spooled_recording_free(struct spooled_recording *spooled)
{
	if (spooled->spool)
		spool_close(spooled->spool);
	sleeps_free(&spooled->sleeps);
	catalog_release(&spooled->catalog);
}
