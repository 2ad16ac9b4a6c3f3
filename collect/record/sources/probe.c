#include "collect/record/sources/probe.h"

#include "collect/record/sources/refusal.h"
#include "collect/record/sources/sources.h"

struct probe {
	const struct host *host;
	struct event_place place;
	int leader;
};

/* An event that opens with no precision gives no addresses, so 1 is the last step. */
static int precise_open(const struct probe *probe, struct perf_event_attr *attr)
{
	for (struct perf_event_attr trial = *attr;; trial.precise_ip--) {
		int descriptor = probe->host->event_open(&trial, probe->place, probe->leader);
		if (descriptor >= 0)
			*attr = trial;
		if (descriptor >= 0 || trial.precise_ip <= 1 ||
		    (errno != EINVAL && errno != EOPNOTSUPP))
			return descriptor;
	}
}

static bool event_has_physical_addresses(const struct planned_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_PHYS_ADDR ||
	       event->attr.config & event->privileged_config;
}

static bool event_drop_physical_addresses(struct planned_event *event)
{
	bool had_them = event_has_physical_addresses(event);
	event->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_PHYS_ADDR;
	event->attr.config &= ~event->privileged_config;
	return had_them;
}

static void event_apply_exclusions(struct planned_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	if (attr->exclude_kernel || attr->exclude_user)
		attr->config2 |= event->filter_config2;
	if (attr->exclude_kernel && attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		attr->exclude_callchain_kernel = true;
}

static bool event_drop_kernel(struct planned_event *event)
{
	if (event->attr.exclude_kernel || event->attr.exclude_user || event->needs_kernel)
		return false;
	event->attr.exclude_kernel = true;
	return true;
}

/* Drops the newest feature that the event still asks for: of Linux 6.0, 5.12, then 4.14. */
static bool event_drop_new_feature(struct planned_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	if (attr->read_format & PERF_FORMAT_LOST) {
		attr->read_format ^= PERF_FORMAT_LOST;
		return true;
	}
	if (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT) {
		attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
		return true;
	}
	return event_drop_physical_addresses(event);
}

/* False if nothing is left to give up. */
static bool event_relax(struct planned_event *event, int cause)
{
	if (cause == EACCES || cause == EPERM)
		return event_drop_physical_addresses(event) || event_drop_kernel(event);
	return cause == EINVAL && event_drop_new_feature(event);
}

static struct error *event_probe(const struct probe *probe, struct planned_event *event,
                                 int *descriptor)
{
	for (;;) {
		event_apply_exclusions(event);
		*descriptor = precise_open(probe, &event->attr);
		if (*descriptor >= 0)
			return NULL;
		int cause = errno;
		if (event_relax(event, cause))
			continue;
		struct error *error =
			refusal_explain(probe->host, &event->attr, probe->place, cause);
		/* A refusal of permission is not about this event. */
		return cause == EACCES || cause == EPERM || cause == ENOSYS
		               ? error
		               : error_wrap(error, "%s", event->name);
	}
}

static void note_add_once(struct plan *plan, char *note)
{
	vector_for_each(earlier, &plan->notes)
		if (!strcmp(*earlier, note)) {
			free(note);
			return;
		}
	vector_push(&plan->notes, note);
}

/* Leaves the event with no CPUs if the recording goes on without it. */
static struct error *event_settle(const struct probe *probe, struct plan *plan,
                                  struct planned_event *event, int *descriptor)
{
	bool wanted_kernel = !event->attr.exclude_kernel;
	struct error *error = event_probe(probe, event, descriptor);
	if (error && event->if_missing) {
		note_add_once(plan, string_format("%s: %s.", event->if_missing, error->message));
		error_free(error);
		event->cpus.count = 0;
		return NULL;
	}
	/* A timer's report says how much time went unseen, if that matters. */
	if (!error && wanted_kernel && event->attr.exclude_kernel && plan->source != SOURCE_OTHER &&
	    plan->source != SOURCE_TIMER)
		note_add_once(plan, string_copy("Only user code is sampled, without physical "
		                                "addresses; sudo would add the kernel's."));
	return error;
}

struct error *plan_probe(const struct host *host, const struct sampling *sampling,
                         struct plan *plan)
{
	AUTO_CLOSE int previous = -1;
	vector_for_each(event, &plan->events) {
		if (!event->cpus.count)
			continue;
		struct probe probe = {
			.host = host,
			.place = {.task = sampling->cpu_wide ? -1 : 0, .cpu = event->cpus.items[0]},
			.leader = event->member ? previous : -1,
		};
		int descriptor = -1;
		TRY(event_settle(&probe, plan, event, &descriptor));
		close_at_exit(&previous);
		previous = descriptor;
	}
	kernel_ticks_plan(host, sampling, plan);
	return NULL;
}
