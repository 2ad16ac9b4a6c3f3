/* What the recording's events, taken together, can show. */
#include "c2cdb/stored.h"
#include "c2cdb/text.h"
#include "collect/import/importer.h"

static double tick_rate(const struct perf_event_attr *attr)
{
	if (attr->freq || !attr->sample_period)
		return (double)attr->sample_freq;
	return 1e9 / (double)attr->sample_period;
}

void importer_learn_events(struct importer *importer)
{
	importer->events.count = 0;
	importer->tick_rate_hz = 0;
	for (uint32_t i = 0; i < importer->header->events.count; i++) {
		struct event_traits traits = event_traits_of(importer->header, i);
		vector_push(&importer->events, traits);
		importer->samples_memory |= traits.role == ROLE_MEMORY &&
		                            traits.source != SOURCE_OTHER &&
		                            traits.source != SOURCE_TIMER;
		if (traits.role == ROLE_TICK)
			importer->tick_rate_hz +=
				tick_rate(&importer->header->events.items[i]->attr);
	}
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

struct judge_rules importer_rules(const struct importer *importer)
{
	struct judge_rules rules = {.recorded_line_size = line_size_of(importer->header)};
	vector_for_each(event, &importer->events) {
		if (event->role != ROLE_MEMORY && event->role != ROLE_TICK)
			continue;
		if (event->source != SOURCE_OTHER &&
		    (rules.source == SOURCE_OTHER || rules.source == SOURCE_TIMER))
			rules.source = event->source;
		rules.reports_transfers |= event->reports_transfers;
	}
	return rules;
}

void importer_check_events(struct importer *importer)
{
	bool has_addresses = false, has_data_mappings = false, has_cpus = false;
	vector_for_each(event, &importer->header->events) {
		const struct perf_event_attr *attr = &(*event)->attr;
		has_addresses |= !!(attr->sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_USER));
		has_cpus |= !!(attr->sample_type & PERF_SAMPLE_CPU);
		has_data_mappings |= attr->mmap_data;
	}
	if (has_addresses && !has_data_mappings)
		importer_warn(importer,
		              "the recording has no data mappings, so all memory is treated as "
		              "private to its process; give perf record -d");
	if (has_addresses && !has_cpus)
		importer_warn(importer, "the recording does not say which CPU took each sample, so "
		                        "threads that shared a CPU can look contended; give perf "
		                        "record --sample-cpu");
}
