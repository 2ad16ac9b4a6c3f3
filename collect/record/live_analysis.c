#include "collect/record/live_analysis.h"

#include "collect/record/page_query.h"
#include "collect/record/trial/trial.h"
#include "collect/record/watch/thread.h"
#include "collect/record/watch/watch.h"

struct live_analysis {
	struct output *output;
	struct side_file *side;
	struct live_resolver resolver;
	struct page_query *pages; /* NULL if not needed */
	struct watcher *watcher;  /* NULL without breakpoints, and then there are no trials */
	struct trials trials;
	struct watch_timing timing;
};

static void record_observe(void *resolver, const struct perf_record *record)
{
	live_resolver_observe(resolver, record);
}

struct live_analysis *live_analysis_new(struct output *output, struct side_file *side,
                                        bool breakpoints)
{
	struct live_analysis *analysis = memory_zeroed(1, sizeof(*analysis));
	analysis->output = output;
	analysis->side = side;
	struct live_resolver *resolver = &analysis->resolver;
	struct perf_event_attr hit = watch_hit_attr(&output->header.events.items[0]->attr);
	bool watches = breakpoints && hit.sample_regs_user;
	uint32_t hit_index = watches ? output_add_event(output, &hit, "watchpoint") : 0;
	live_resolver_start(resolver, output->host, &output->header);
	vector_push(&output->observers, {record_observe, resolver});
	analysis->pages = page_query_new(resolver, side);
	if (watches) {
		analysis->watcher =
			watcher_new(resolver, output, hit_index, &analysis->timing, side);
		trials_start(&analysis->trials, output->host, resolver, hit, &analysis->timing);
	}
	return analysis;
}

uint64_t live_analysis_step(struct live_analysis *analysis)
{
	uint64_t now_ns = analysis->output->host->now_ns();
	uint64_t round_ns = live_resolver_end_round(&analysis->resolver, now_ns);
	if (analysis->pages)
		page_query_run(analysis->pages);
	if (!analysis->watcher)
		return round_ns;
	/* Hits would slow the thread that a trial measures. */
	uint64_t trial_ns = watcher_is_in_burst(analysis->watcher)
	                            ? UINT64_MAX
	                            : trials_step(&analysis->trials, analysis->side);
	round_ns = MINIMUM(round_ns, trial_ns);
	uint64_t burst_ns = watcher_step(analysis->watcher);
	return MINIMUM(round_ns, burst_ns);
}

void live_analysis_finish(struct live_analysis *analysis)
{
	if (analysis->watcher) {
		watcher_close(analysis->watcher);
		trials_finish(&analysis->trials, analysis->side);
	}
	if (analysis->pages)
		page_query_free(analysis->pages);
	analysis->output->observers.count = 0;
	live_resolver_finish(&analysis->resolver, &analysis->side->words);
	free(analysis);
}
