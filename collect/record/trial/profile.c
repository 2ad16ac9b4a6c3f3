#include "collect/record/trial/profile.h"

#include <math.h>
#include <unistd.h>

enum {
	PERIOD_NS = 20000,
	/* With fewer solo ticks in the other work, chance moves the pace by over a third. */
	LEAST_OTHER_TICKS = 8,
};

/* What a pool keeps of its past at each solo, so that it follows a change of work. */
static const double pool_memory = 0.8;

/*
 * A few ticks of a wait land on other instructions, and pass for work. They swamp work that is less
 * of a solo than this; and since they make a saving look small, that much of the waits always
 * stays.
 */
static const double least_other_share = 0.08, least_kept_share = 0.5;

struct solo_pool {
	double ticks, other_ticks;
};

bool solo_profile_start(struct solo_profile *profile, const struct host *host, int32_t tid)
{
	struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
	                               .size = sizeof(attr),
	                               .config = PERF_COUNT_SW_CPU_CLOCK,
	                               .sample_period = PERIOD_NS,
	                               .sample_type = PERF_SAMPLE_IP,
	                               .exclude_kernel = true,
	                               .exclude_hv = true};
	profile->ips.count = 0;
	profile->event = host->event_open(&attr, (struct event_place){tid, -1, false}, -1);
	return profile->event >= 0 &&
	       ring_map(&profile->ring, host, profile->event, (size_t)getpagesize());
}

static struct error *tick_keep(void *context, struct perf_event_header *record)
{
	struct solo_profile *profile = context;
	if (record->type == PERF_RECORD_SAMPLE)
		memcpy(vector_add(&profile->ips), record + 1, sizeof(uint64_t));
	return NULL;
}

void solo_profile_stop(struct solo_profile *profile)
{
	if (profile->ring.control)
		error_free(ring_drain(&profile->ring, tick_keep, profile));
	ring_unmap(&profile->ring);
	close_at_exit(&profile->event);
}

static struct solo_pool *pool_of(struct solo_profile *profile, uint64_t site)
{
	struct map_entry *number = map_entry(&profile->pool_numbers, site);
	if (!number->value) {
		vector_add(&profile->pools);
		number->value = profile->pools.count;
	}
	return &profile->pools.items[number->value - 1];
}

double solo_profile_saving(struct solo_profile *profile, const struct stall_log *log,
                           const struct trial_thread *member)
{
	int32_t tid = member->thread->tid;
	AUTO_MAP struct map waiting = {0};
	struct stall_run span = stall_log_span(log);
	double ticks = (double)map_get(&log->ticks, (uint32_t)tid);
	double user_ticks = (double)stall_log_user_ticks(log, tid, 0), other_ticks = user_ticks;
	vector_for_each(logged, &span)
		if (logged->contended && logged->stall.thread == member->thread &&
		    !map_entry(&waiting, logged->stall.tick_ip)->value++)
			other_ticks -=
				(double)stall_log_user_ticks(log, tid, logged->stall.tick_ip);
	struct solo_pool *pool = pool_of(profile, member->site);
	pool->ticks = pool_memory * pool->ticks + (double)profile->ips.count;
	pool->other_ticks *= pool_memory;
	vector_for_each(ip, &profile->ips)
		pool->other_ticks += !map_get(&waiting, *ip);
	if (!waiting.count ||
	    pool->other_ticks < fmax(LEAST_OTHER_TICKS, least_other_share * pool->ticks))
		return NAN;
	double saved_ticks = user_ticks - other_ticks * pool->ticks / pool->other_ticks;
	return fmax(saved_ticks, least_kept_share * (user_ticks - other_ticks)) / ticks;
}

void solo_profile_free(struct solo_profile *profile)
{
	vector_free(&profile->ips);
	vector_free(&profile->pools);
	map_free(&profile->pool_numbers);
}
