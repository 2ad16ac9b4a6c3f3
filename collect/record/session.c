#include "collect/record/session.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "c2cdb/message.h"
#include "collect/perfdata/side_file.h"
#include "collect/record/command_gap.h"
#include "collect/record/duty_cycle.h"
#include "collect/record/heap_preload.h"
#include "collect/record/live_analysis.h"
#include "collect/record/output/existing.h"
#include "collect/record/raw_file.h"
#include "collect/record/run_queue.h"
#include "collect/record/sample_clock.h"
#include "collect/record/signals.h"
#include "collect/record/status_line.h"

enum {
	FEWEST_TICKS_TO_COMPARE = 200,
	LOW_COVERAGE_PERCENT = 70
};

#define PROGRESS_INTERVAL_NS (250 * MILLISECOND_NS)
#define PROGRESS_DELAY_NS (2 * SECOND_NS) /* beside a command */

struct session {
	const struct record_request *request;
	const struct plan *plan;
	const char *path;
	struct output output;
	struct side_file side;
	struct side_file_progress appended;
	struct sampler *sampler;
	struct live_analysis *live;
	struct duty_cycle duty_cycle;
	struct run_queue run_queue;
	struct map descendants;
	struct workload workload;
	struct signals signals;
	struct raw_hold hold;
	int original_niceness;
	struct status_line status_line;
	uint64_t start_ns, progress_ns;
	int64_t clock_lead_ns; /* of the samples' clock over ours */
};

static bool request_follows_command(const struct record_request *request)
{
	return !request->pids.count && !request->sampling.cpu_wide;
}

static char *target_describe(const struct record_request *request)
{
	char *text = NULL;
	if (request->cgroup)
		return string_format("cgroup %s", request->cgroup);
	if (request->sampling.cpu_wide)
		return string_copy("all processes");
	vector_for_each(pid, &request->pids)
		string_append(&text, "%s%d", text ? "," : "pid ", *pid);
	for (char **word = request->command; !request->pids.count && *word; word++)
		string_append(&text, "%s%s", text ? " " : "", *word);
	return text;
}

static bool plan_samples_kernel(const struct plan *plan)
{
	vector_for_each(event, &plan->events)
		if (!event->attr.exclude_kernel && !event->attr.exclude_callchain_kernel)
			return true;
	return false;
}

/* The side file is written now as well as at the end, in case we are killed. */
static struct error *files_start(struct session *session, const struct host *host)
{
	struct output *output = &session->output;
	TRY(output_create(output, host, session->path));
	vector_push(&output->header.command_line, string_copy("c2cdb"));
	for (char **word = session->request->invocation; word && *word; word++)
		vector_push(&output->header.command_line, string_copy(*word));
	vector_for_each(event, &session->plan->events)
		output_add_event(output, &event->attr, event->name);
	session->live = live_analysis_new(output, &session->side,
	                                  session->plan->source == SOURCE_TIMER &&
	                                          !session->request->no_watch);
	session->run_queue = (struct run_queue){host, .side = &session->side};
	vector_push(&output->observers, {run_queue_observe, &session->run_queue});
	if (request_follows_command(session->request))
		vector_push(&output->observers, {descendants_observe, &session->descendants});
	output_start(output);
	if (plan_samples_kernel(session->plan))
		existing_kernel_describe(output);
	else
		session->side.kernel_refused =
			session->request->sampling.privilege == PRIVILEGE_PERMITTED;
	session->side.unfinished = true;
	session->side.command = target_describe(session->request);
	session->side.source_reason = string_copy(session->plan->reason);
	vector_for_each(note, &session->plan->notes)
		vector_push(&session->side.notes, string_copy(*note));
	TRY(output_end_round(output));
	live_analysis_start(session->live);
	return side_file_write(session->path, &session->side);
}

static struct error *command_prepare(struct session *session)
{
	AUTO_STRINGS string_list environment = {0};
	if (!session->request->command)
		return NULL;
	if (session->request->heap)
		TRY(heap_preload_prepare(session->path, session->clock_lead_ns, &environment));
	return workload_prepare(&session->workload, session->request->command,
	                        environment.items ?: environ, &session->signals.original_mask);
}

static struct error *target_follow(struct session *session)
{
	const struct record_request *request = session->request;
	if (request->cgroup)
		return attach_cgroup(session->sampler, &session->output, request->cgroup);
	if (request->sampling.cpu_wide)
		return attach_machine(session->sampler, &session->output);
	if (request->pids.count)
		return attach_processes(session->sampler, &session->output, &request->pids,
		                        &session->side.notes);
	return sampler_follow(session->sampler, (struct event_place){.task = session->workload.pid},
	                      START_AT_EXEC);
}

/* Sleeping threads make no records, so --wall marks the recording's ends by reports of no loss. */
static void time_mark(struct session *session)
{
	if (session->request->sampling.wall)
		output_synthesize(&session->output,
		                  &(struct perf_record){
					  .type = PERF_RECORD_LOST_SAMPLES,
					  .time_ns = session->output.host->now_ns() +
		                                     (uint64_t)session->clock_lead_ns,
				  });
}

static struct error *session_start(struct session *session, const struct host *host)
{
	session->clock_lead_ns = sample_clock_lead(host, &session->plan->events.items[0].attr);
	TRY(signals_take(&session->signals));
	TRY(files_start(session, host));
	/* The fork comes first, so that the command keeps its priority and its limits. */
	TRY(command_prepare(session));
	raw_hold_take(&session->hold, session->path);
	/* Where that is allowed: among hundreds of busy threads we would not keep up otherwise. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	TRY(sampler_open(session->plan, &session->output, &session->sampler));
	TRY(target_follow(session));
	duty_cycle_start(&session->duty_cycle, session->plan, session->sampler, &session->output);
	session->start_ns = session->output.host->now_ns();
	time_mark(session);
	return session->workload.pid ? workload_release(&session->workload) : NULL;
}

static bool target_has_ended(struct session *session)
{
	if (session->workload.pid && workload_has_ended(&session->workload))
		return true;
	vector_for_each(pid, &session->request->pids)
		if (process_is_running(session->output.host, *pid))
			return false;
	return session->request->pids.count;
}

static void progress_update(struct session *session, uint64_t now)
{
	if (now < session->progress_ns)
		return;
	session->progress_ns = now + PROGRESS_INTERVAL_NS;
	const struct output *output = &session->output;
	AUTO_FREE char *text =
		string_format("recording: %" PRIu64 " s, %" PRIu64 " samples",
	                      (now - session->start_ns) / SECOND_NS, output->samples);
	if (output->lost)
		string_append(&text, ", %" PRIu64 " lost", output->lost);
	string_append(&text, "; Ctrl-C ends it");
	if (!session->request->command)
		progress_show("%s", text);
	else if (now >= session->start_ns + PROGRESS_DELAY_NS)
		status_line_show(&session->status_line, text);
}

/* Not during a burst, which would slow the workload until we were continued. */
static void suspension_check(struct session *session)
{
	if (!signals_want_suspension(&session->signals, &session->workload) ||
	    live_analysis_is_in_burst(session->live))
		return;
	status_line_remove(&session->status_line);
	progress_clear();
	signals_suspend(&session->signals, &session->workload);
}

/* Ticks in a burst have no cost, so a window of the duty cycle waits for its end. */
static void round_await(struct session *session, uint64_t limit_ns)
{
	bool in_burst = live_analysis_is_in_burst(session->live);
	uint64_t window_ns = in_burst ? UINT64_MAX : duty_cycle_wait_ns(&session->duty_cycle);
	sampler_wait(session->sampler, session->signals.descriptor, MINIMUM(limit_ns, window_ns));
	if (in_burst)
		return;
	bool was_in_windows = session->duty_cycle.in_windows;
	duty_cycle_step(&session->duty_cycle);
	/* Beside threads that wake each other, our high priority alone costs them throughput. */
	if (session->duty_cycle.in_windows != was_in_windows)
		setpriority(PRIO_PROCESS, 0,
		            was_in_windows ? PRIO_MIN : session->original_niceness);
}

static struct error *session_loop(struct session *session)
{
	uint64_t duration = session->request->duration_ns;
	uint64_t deadline = duration ? session->start_ns + duration : UINT64_MAX;
	uint64_t round_ns = live_analysis_step(session->live);
	for (uint64_t now = session->start_ns;
	     now < deadline && !session->signals.interruption && !target_has_ended(session);
	     now = session->output.host->now_ns()) {
		progress_update(session, now);
		round_await(session, MINIMUM(deadline - now, round_ns));
		TRY(sampler_drain(session->sampler));
		round_ns = live_analysis_step(session->live);
		run_queue_poll(&session->run_queue);
		side_file_append(session->path, &session->side, &session->appended);
		TRY(output_end_round(&session->output));
		signals_read(&session->signals, &session->workload);
		suspension_check(session);
	}
	return NULL;
}

/* Costs are shares of the ticks, which may stand for only a part of the CPU time. */
static void coverage_note(struct session *session, uint64_t counted_ns)
{
	double due = 0;
	vector_for_each(event, &session->plan->events)
		if (event->attr.config == PERF_COUNT_SW_CPU_CLOCK &&
		    !window_clock_factor(&event->attr))
			due += (double)counted_ns / (double)event->attr.sample_period;
	double percent = 100 * (double)(session->output.ticks + session->output.lost) / due;
	if (due >= FEWEST_TICKS_TO_COMPARE && percent < LOW_COVERAGE_PERCENT &&
	    session->request->sampling.privilege != PRIVILEGE_KERNEL)
		vector_push(
			&session->side.notes,
			string_format("The ticks, and so the costs, cover about %.0f%% of the CPU "
		                      "time; the rest was in the kernel or in very short threads.",
		                      percent));
}

static void gap_note(struct session *session)
{
	struct side_file *side = &session->side;
	bool escaped =
		command_escaped(&session->workload, side->windowed_cpu_ns ?: side->cpu_time_ns);
	if (escaped) {
		side->cpu_time_ns = session->workload.cpu_time_ns;
		side->windowed_cpu_ns = 0;
	}
	side->gap_reason = command_gap_explain(session->output.host, &session->workload,
	                                       &session->descendants, escaped);
}

/* Clocks that ran only in windows give an estimate, which is too high for a thread that sleeps. */
static void cpu_time_note(struct session *session, uint64_t counted_ns)
{
	struct side_file *side = &session->side;
	if (request_follows_command(session->request))
		side->cpu_time_ns = session->workload.cpu_time_ns;
	if (session->plan->source != SOURCE_TIMER || session->request->sampling.cpu_wide)
		return;
	*(session->duty_cycle.windows ? &side->windowed_cpu_ns : &side->cpu_time_ns) = counted_ns;
	coverage_note(session, counted_ns);
}

static struct error *session_stop(struct session *session)
{
	uint64_t counted = 0;
	time_mark(session);
	TRY(sampler_stop(session->sampler, &counted));
	sampler_note_gaps(session->sampler, &session->side.notes);
	live_analysis_finish(TAKE(session->live));
	cpu_time_note(session, counted);
	duty_cycle_note(&session->duty_cycle, &session->side.notes);
	session->side.unfinished = false;
	if (request_follows_command(session->request))
		gap_note(session);
	return output_finish(&session->output);
}

/* Whatever the workload has removed meanwhile. */
static struct error *files_finish(struct session *session, char **moved_to)
{
	TRY(raw_hold_restore(&session->hold, session->path, moved_to));
	return side_file_write(*moved_to ?: session->path, &session->side);
}

static void session_close(struct session *session)
{
	setpriority(PRIO_PROCESS, 0, session->original_niceness);
	if (!session->request->command)
		progress_clear();
	if (session->sampler)
		sampler_close(session->sampler);
	if (session->live)
		live_analysis_finish(session->live);
	run_queue_free(&session->run_queue);
	map_free(&session->descendants);
	duty_cycle_free(&session->duty_cycle);
	output_free(&session->output);
	side_file_free(&session->side);
	raw_hold_release(&session->hold);
	signals_release(&session->signals);
}

struct error *session_record(const struct host *host, const struct record_request *request,
                             const struct plan *plan, const char *path,
                             struct session_result *result)
{
	struct session session = {.request = request,
	                          .plan = plan,
	                          .path = path,
	                          .original_niceness = getpriority(PRIO_PROCESS, 0)};
	struct error *error = session_start(&session, host);
	result->started = !error;
	if (!error)
		error = session_loop(&session) ?: session_stop(&session) ?: files_finish(&session, &result->moved_to);
	status_line_remove(&session.status_line);
	result->samples = session.output.samples;
	bool outlasts = session.workload.pid && !session.workload.ended;
	result->status = signals_end_workload(&session.signals, &session.workload);
	/* It may have cleaned its folder on the way out. */
	if (!error && outlasts && !result->moved_to)
		error = files_finish(&session, &result->moved_to);
	session_close(&session);
	return error;
}
