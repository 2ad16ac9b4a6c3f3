#include "collect/access/events.h"

#include "c2cdb/stored.h"
#include "c2cdb/text.h"

static double tick_rate(const struct perf_event_attr *attr)
{
	if (attr->freq || !attr->sample_period)
		return (double)attr->sample_freq;
	return 1e9 / (double)attr->sample_period;
}

void events_learn(struct recorded_events *events, const struct perf_header *header)
{
	events->traits.count = 0;
	events->tick_rate_hz = 0;
	for (uint32_t i = 0; i < header->events.count; i++) {
		struct event_traits traits = event_traits_of(header, i);
		vector_push(&events->traits, traits);
		events->samples_memory |= traits.role == ROLE_MEMORY &&
		                          traits.source != SOURCE_OTHER &&
		                          traits.source != SOURCE_TIMER;
		if (traits.role == ROLE_TICK &&
		    !window_clock_factor(&header->events.items[i]->attr))
			events->tick_rate_hz += tick_rate(&header->events.items[i]->attr);
	}
}

uint64_t events_tick_ns(const struct recorded_events *events)
{
	return events->tick_rate_hz > 0 ? (uint64_t)MINIMUM(1e9 / events->tick_rate_hz + 0.5, 1e18)
	                                : 0;
}

static uint32_t line_size_of(const struct perf_header *header)
{
	if (line_size_is_valid(header->line_size))
		return header->line_size;
	const char *architecture = header->architecture ? header->architecture : "";
	if (text_starts_with(architecture, "s390"))
		return 256;
	return text_starts_with(architecture, "ppc") ? 128 : 64;
}

struct judge_rules events_rules(const struct recorded_events *events,
                                const struct perf_header *header)
{
	struct judge_rules rules = {.recorded_line_size = line_size_of(header)};
	vector_for_each(event, &events->traits) {
		if (event->role != ROLE_MEMORY && event->role != ROLE_TICK)
			continue;
		if (event->source != SOURCE_OTHER &&
		    (rules.source == SOURCE_OTHER || rules.source == SOURCE_TIMER))
			rules.source = event->source;
		rules.reports_transfers |= event->reports_transfers;
	}
	if (rules.source == SOURCE_SPE)
		rules.reports_transfers = spe_sources_show_transfers(events->spe_sources);
	return rules;
}

void events_check(const struct perf_header *header, string_list *warnings)
{
	bool has_addresses = false, has_data_mappings = false, has_cpus = false;
	vector_for_each(event, &header->events) {
		const struct perf_event_attr *attr = &(*event)->attr;
		has_addresses |= !!(attr->sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_USER));
		has_cpus |= !!(attr->sample_type & PERF_SAMPLE_CPU);
		has_data_mappings |= attr->mmap_data;
	}
	if (has_addresses && !has_data_mappings)
		vector_push(
			warnings,
			string_copy(
				"the recording has no data mappings, so all memory is treated as "
				"private to its process; give perf record -d"));
	if (has_addresses && !has_cpus)
		vector_push(warnings,
		            string_copy("the recording does not say which CPU took each sample, so "
		                        "threads that shared a CPU can look contended; give perf "
		                        "record --sample-cpu"));
}
