#include "collect/import/concurrency.h"

enum {
	PARALLEL_WINDOW_NS = 5000000, /* the unit of recording_row.parallel_windows */
	/* A running thread has a tick within this many of its mean periods. */
	PARALLEL_TICKS = 2,
};

static bool samples_are_apart(const struct presence *one, const struct presence *other)
{
	return one->thread != other->thread && (one->cpu != other->cpu || one->cpu == CPU_UNKNOWN);
}

static void window_count(struct concurrency *concurrency, const struct presence *sample)
{
	if (sample->time_ns / PARALLEL_WINDOW_NS + 1 > concurrency->window) {
		concurrency->window = sample->time_ns / PARALLEL_WINDOW_NS + 1;
		concurrency->window_opener = *sample;
		concurrency->window_counted = false;
	} else if (!concurrency->window_counted &&
	           samples_are_apart(sample, &concurrency->window_opener)) {
		concurrency->window_counted = true;
		concurrency->parallel_windows++;
	}
}

uint32_t concurrency_add(struct concurrency *concurrency, const struct side_file *side,
                         const struct spooled_sample *spooled, double tick_rate_hz)
{
	const struct presence *sample =
		&(struct presence){spooled->time_ns, spooled->thread, spooled->cpu};
	if (!sample->time_ns)
		return 0;
	window_count(concurrency, sample);
	if (samples_are_apart(sample, &concurrency->last))
		concurrency->last_elsewhere = concurrency->last;
	concurrency->last = *sample;
	const struct presence *other = &concurrency->last_elsewhere;
	double reach_ns =
		tick_rate_hz > 0 ? PARALLEL_TICKS * 1e9 / tick_rate_hz : PARALLEL_WINDOW_NS;
	bool parallel = other->time_ns && samples_are_apart(sample, other) &&
	                (double)sample->time_ns - (double)other->time_ns <= reach_ns;
	bool starved = time_spans_hold(&side->starved, &concurrency->next_starved, sample->time_ns);
	return (parallel ? FLAG_PARALLEL : 0) | (starved ? FLAG_STARVED : 0);
}
