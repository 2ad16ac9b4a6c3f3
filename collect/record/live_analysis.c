#include "collect/record/live_analysis.h"

#include "collect/keep/keeper.h"
#include "collect/record/live/memory_refusal.h"
#include "collect/record/page_query.h"
#include "collect/record/trial/trial.h"
#include "collect/record/watch/thread.h"
#include "collect/record/watch/watch.h"

struct live_analysis {
	struct output *output;
	struct side_file *side;
	struct live_resolver resolver;
	struct keeper *keeper;
	struct page_query *pages; /* NULL if not needed */
	struct watcher *watcher;  /* NULL without breakpoints, and then there are no trials */
	struct trials trials;
	struct memory_refusal memory_refusal;
	struct watch_timing timing;
};

static void record_observe(void *context, const struct perf_record *record)
{
	struct live_analysis *analysis = context;
	keeper_observe(analysis->keeper, record);
	live_resolver_observe(&analysis->resolver, record);
}

static void accesses_keep(void *keeper, const struct live_sample *sample)
{
	if (sample->accesses)
		vector_for_each(access, sample->accesses)
			if (access->address)
				keeper_note_access(keeper, sample->record, access->ip,
				                   access->address);
}

static void keeper_start(struct live_analysis *analysis)
{
	struct live_resolver *resolver = &analysis->resolver;
	struct keeper_context context = {analysis->output->host, resolver->live.tasks,
	                                 resolver->live.binaries, .notes = &analysis->side->notes};
	analysis->keeper = keeper_new(&context, analysis->output->path);
	vector_push(&resolver->observers, {accesses_keep, .context = analysis->keeper});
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
	keeper_start(analysis);
	vector_push(&output->observers, {record_observe, analysis});
	memory_refusal_start(&analysis->memory_refusal, output->host, resolver, &side->notes);
	analysis->pages = page_query_new(resolver, side);
	if (watches) {
		analysis->watcher =
			watcher_new(resolver, output, hit_index, &analysis->timing, side);
		trials_start(&analysis->trials, output->host, resolver, hit, &analysis->timing);
	}
	return analysis;
}

void live_analysis_start(struct live_analysis *analysis)
{
	keeper_identify_recording(analysis->keeper);
}

uint64_t live_analysis_step(struct live_analysis *analysis)
{
	uint64_t now_ns = analysis->output->host->now_ns();
	uint64_t round_ns = live_resolver_end_round(&analysis->resolver, now_ns);
	uint64_t keeper_ns = keeper_end_round(analysis->keeper);
	round_ns = MINIMUM(round_ns, keeper_ns);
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

bool live_analysis_is_in_burst(const struct live_analysis *analysis)
{
	return analysis->watcher && watcher_is_in_burst(analysis->watcher);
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
	/* The last samples came after the last step. */
	live_tasks_end_round(&analysis->resolver.live);
	keeper_end_round(analysis->keeper);
	keeper_close(analysis->keeper);
	live_resolver_finish(&analysis->resolver, &analysis->side->words);
	memory_refusal_free(&analysis->memory_refusal);
	free(analysis);
}
