#include "collect/import/records.h"

#include "c2cdb/message.h"
#include "collect/access/accesses.h"
#include "collect/import/concurrency.h"
#include "collect/import/discounts.h"
#include "collect/import/lock_callers.h"

enum {
	RECORDS_PER_PROGRESS = 1 << 19,
	SLOWEST_TRAP_NS = 20000, /* for which a hit holds its thread up, in a virtual machine */
	MISC_LOST_BY_FILTER = 1 << 15,
};

struct reading {
	struct import_input *input;
	const char *output;
	struct spooled_recording *spooled;
	uint64_t ring_lost, ring_lost_at_exit, driver_lost;
	size_t next_burst;
	struct access_path path;
	struct map last_hits_ns; /* by event and thread */
	struct lock_callers lock_callers;
	bool sampled; /* whether a sample has been seen */
	struct concurrency concurrency;
};

/* A sample record, with what all of its accesses have in common. */
struct moment {
	const struct perf_record *record;
	const struct thread *thread;
	struct spooled_sample common;
	const uint64_t *callers;
	size_t caller_count;
	uint64_t lock_caller; /* in a library's lock, the return address in the user's code */
};

static void reading_free(struct reading *reading)
{
	map_free(&reading->last_hits_ns);
	access_path_free(&reading->path);
	lock_callers_free(&reading->lock_callers);
}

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
	sample->code = moment->lock_caller
	                       ? catalog_lock_code(catalog, process, ip, moment->lock_caller)
	                       : catalog_code(catalog, process, ip);
	const struct code *code = &catalog->codes.items[sample->code - 1];
	if (moment->caller_count && sample->address && code->op)
		sample->call_path =
			catalog_call_path(catalog, process, moment->callers, moment->caller_count);
	return code;
}

static struct error *access_spool(struct reading *reading, const struct moment *moment,
                                  const struct sample_access *access)
{
	struct spooled_sample sample = moment->common;
	sample.address = access->address;
	sample.physical_address = access->physical_address;
	sample.period = access->period;
	sample.latency = access->latency;

	struct access_class class = {
		.data_src = access->data_src,
		.flags = access->flags,
		.kind = (uint8_t)access->kind,
		.op = (uint8_t)access->op,
		.size = access->size,
		.level = (uint8_t)access->level,
	};
	const struct code *code =
		sample_locate(&reading->spooled->catalog, moment, access->ip, &sample);
	if (class.flags & FLAG_IN_KERNEL &&
	    reading->spooled->catalog.instructions.items[code->instruction].is_lock_wait)
		class.flags |= FLAG_LOCK_WAIT;
	reading->spooled->tally.samples_lacking_file +=
		(access->kind == KIND_TICK || access->kind == KIND_HARDWARE) &&
		mapping_lacks_file(code->place.mapping);
	if (access->exact_ip && class.op & code->op) {
		class.op = code->op;
		class.size = class.size ? class.size : code->size;
	}
	sample.class = catalog_class(&reading->spooled->catalog, class);
	return sample_spool(reading, moment->thread, &sample);
}

static void tick_count(struct import_tally *tally, enum tick_outcome outcome)
{
	tally->ticks_unreadable += outcome == TICK_UNREADABLE;
	tally->ticks_recovered += outcome == TICK_RECOVERED;
	tally->ticks_at_access += outcome == TICK_RECOVERED || outcome == TICK_NO_ADDRESS;
}

/* What the side file says of a tick. */
static uint32_t tick_flags(struct reading *reading, const struct perf_record *record,
                           const struct sample_access *tick)
{
	bool in_burst = time_spans_hold(&reading->input->side.bursts, &reading->next_burst,
	                                record->time_ns);
	uint32_t flags = in_burst ? FLAG_IN_BURST : 0;
	if (tick->address)
		flags |= (uint32_t)discount_at(&reading->input->side.discounts, record->tid,
		                               tick->ip, record->time_ns)
		         << DISCOUNT_SHIFT;
	return flags;
}

static void time_count(struct reading *reading, const struct spooled_sample *sample)
{
	struct import_tally *tally = &reading->spooled->tally;
	if (!sample->time_ns)
		return;
	tally->start_ns =
		tally->start_ns ? MINIMUM(tally->start_ns, sample->time_ns) : sample->time_ns;
	tally->end_ns = MAXIMUM(tally->end_ns, sample->time_ns);
}

static struct moment moment_of(struct reading *reading, const struct perf_record *record)
{
	const struct thread *thread = tasks_thread(reading->input->tasks, record->pid, record->tid);
	struct moment moment = {
		.record = record,
		.thread = thread,
		.common.time_ns = record->time_ns,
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

/* Without -g too, a tick in the kernel gets its callers up to the first in the user's own code. */
static void kernel_entry_note(struct catalog *catalog, struct moment *moment)
{
	const struct process *process = moment->thread->process;
	size_t own = catalog_own_caller(catalog, process, moment->callers, moment->caller_count);
	size_t count = moment->common.stack ? moment->caller_count
	                                    : MINIMUM(own + 1, moment->caller_count);
	AUTO_FREE uint64_t *callers = memory_zeroed(count + 1, sizeof(*callers));
	for (size_t i = 0; i < count; i++)
		callers[i] = moment->callers[i];
	/* Where a fault or an interrupt came is no return address, but the instruction itself. */
	if (own < count && (!own || callers[own - 1] >> 63))
		callers[own]++;
	moment->common.stack = catalog_stack(catalog, process, callers, count);
}

/* An access inside a library's lock goes by the name of the user's call. */
static void lock_caller_note(struct reading *reading, struct moment *moment,
                             const struct sample_access *access)
{
	struct catalog *catalog = &reading->spooled->catalog;
	const struct process *process = moment->thread->process;
	struct call_chain chain = {moment->callers, moment->caller_count};
	uint32_t code = catalog_code(catalog, process, access->ip);
	if (!catalog->codes.items[code - 1].in_lock &&
	    !(access->flags & (FLAG_LOCKED | FLAG_IN_FUTEX)))
		return;
	/* For a futex call, the chain starts with the kernel's part and the access's own ip. */
	while (chain.count && access->flags & FLAG_IN_FUTEX &&
	       (*chain.items >> 63 || *chain.items == access->ip))
		chain = (struct call_chain){chain.items + 1, chain.count - 1};
	size_t own = lock_caller_find(&reading->lock_callers, catalog, process, access->ip, &chain);
	moment->callers = chain.items;
	moment->caller_count = chain.count;
	moment->lock_caller = own < chain.count ? chain.items[own] : 0;
	size_t named = own < chain.count ? own + 1 : 0;
	if (moment->common.stack)
		moment->common.stack =
			catalog_stack(catalog, process, chain.items + named, chain.count - named);
}

/*
 * The period of a hit is the time between its thread's writes. The recorder's own watchpoints,
 * which have no address in the header, give that. One of --event counts writes, and sees all of
 * them.
 */
static void hit_interval_find(struct reading *reading, const struct perf_record *record,
                              struct sample_access *hit)
{
	const struct perf_event_attr *attr =
		&reading->input->header->events.items[record->event_index]->attr;
	if (!attr->bp_addr)
		return;
	struct map_entry *last_ns =
		map_entry(&reading->last_hits_ns,
	                  (uint64_t)record->event_index << 32 | (uint32_t)record->tid);
	uint64_t since_ns = (last_ns->value ?: reading->spooled->tally.start_ns) + SLOWEST_TRAP_NS;
	uint64_t gap_ns = record->time_ns - MINIMUM(record->time_ns, since_ns);
	hit->period = MAXIMUM(gap_ns / MAXIMUM(hit->period, 1), 1);
	last_ns->value = record->time_ns;
}

static struct error *sample_read(struct reading *reading, const struct perf_record *record)
{
	if (!reading->sampled || record->event_index >= reading->input->events.traits.count)
		events_learn(&reading->input->events, reading->input->header);
	reading->sampled = true;
	const struct event_traits *traits =
		&reading->input->events.traits.items[record->event_index];
	if (traits->role == ROLE_SWITCH || traits->role == ROLE_IGNORED)
		return NULL;
	if (record->sample.spe)
		spe_sources_observe(&reading->input->events.spe_sources, record->sample.spe);
	struct moment moment = moment_of(reading, record);
	time_count(reading, &moment.common);
	struct sample_accesses accesses;
	sample_accesses_find(&reading->path, moment.thread, record, &accesses);
	struct sample_access *own = &accesses.items[0];
	reading->spooled->tally.samples += own->kind != KIND_WATCH;
	own->flags |= concurrency_add(&reading->concurrency, &reading->input->side, &moment.common,
	                              reading->input->events.tick_rate_hz);
	if (own->kind == KIND_WATCH)
		hit_interval_find(reading, record, own);
	if (own->kind == KIND_TICK) {
		tick_count(&reading->spooled->tally, accesses.tick.outcome);
		own->flags |= tick_flags(reading, record, own);
		own->flags |= accesses.tick.outcome == TICK_UNREADABLE ? FLAG_UNREADABLE : 0;
	}
	if ((own->address || accesses.count > 1) && moment.caller_count)
		lock_caller_note(reading, &moment, own);
	if (own->flags & FLAG_IN_KERNEL && !own->address && !accesses.tick.follows_system_call)
		kernel_entry_note(&reading->spooled->catalog, &moment);
	vector_for_each(access, &accesses)
		TRY(access_spool(reading, &moment, access));
	return NULL;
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
	tally->parallel_windows = reading->concurrency.parallel_windows;
	sleeps_finish(&spooled->sleeps);
	TRY(ended_sleeps_spool(reading));
	if (spooled->sleeps.start_ns) {
		tally->start_ns = spooled->sleeps.start_ns;
		tally->end_ns = MAXIMUM(tally->end_ns, spooled->sleeps.end_ns);
	}
	/*
	 * What perf reads from the kernel at exit counts the same drops as the LOST records. On
	 * POWER it also counts the samples that the driver drops for being no access.
	 */
	if (events_rules(&reading->input->events, reading->input->header).source == SOURCE_POWER)
		reading->ring_lost_at_exit = 0;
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
	CLEANUP(reading_free)
	struct reading reading = {
		.input = input,
		.output = output,
		.spooled = spooled,
		.path = {.header = input->header, &input->events, input->resolver},
	};
	for (uint64_t count = 1;; count++) {
		const struct perf_record *record = NULL;
		TRY(perf_reader_next(input->reader, &record));
		if (!record)
			return reading_finish(&reading);
		import_input_advance(input, record->time_ns);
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
