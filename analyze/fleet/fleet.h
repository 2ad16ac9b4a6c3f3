/* The findings of many recordings, merged by id. One recording is open at a time. */
#pragma once

#include "analyze/findings/analysis.h"
#include "c2cdb/command.h"
#include "c2cdb/dictionary.h"

/* Costs of different bases are never added. */
enum cost_basis {
	BASIS_CPU_TIME,
	BASIS_LOAD_LATENCY,
	BASIS_COUNT
};

static const char *const basis_names[BASIS_COUNT] = {"cpu_time", "load_latency"};
static const char *const basis_words[BASIS_COUNT] = {"CPU time", "sampled load latency"};

struct fleet_recording {
	char *path, *host, *command;
	char *doubt;             /* why it could hide contention; NULL if it could not */
	double unplaced_percent; /* as lower_bound_margin gives it */
	enum source source;
	enum cost_basis basis;
	enum outcome outcome;
	int64_t cpu_time_ns; /* negative if unknown */
	uint64_t samples;
	double weight; /* what its costs are shares of; 0 if it has no costs */
};

/* A finding in one recording. Percentages are NAN where the recording has no costs. */
struct occurrence {
	size_t recording;
	double cost_percent,
		false_percent; /* all of its cost, and the part that is false sharing */
	double access_percent;
	uint64_t cost_samples;
	enum verdict verdict;
};

struct fleet_finding {
	char *id;
	enum cost_basis basis;
	char *title, *advice; /* from the recording where it costs most */
	double greatest_cost;
	string_list fields, sites, functions;
	VECTOR(struct occurrence) occurrences; /* by rising recording */
};

/* All zeroes is an empty one. */
struct fleet {
	VECTOR(struct fleet_recording) recordings;
	VECTOR(struct fleet_finding) findings;
	string_list skipped; /* a sentence for each file that could not be read */
	double weights[BASIS_COUNT];
	size_t counts[BASIS_COUNT];
	struct dictionary numbers; /* of findings, by basis and id */
};

/* How each recording is opened and judged. */
struct fleet_reader {
	const struct invocation *invocation;
	const struct symbol_options *symbols;
	const struct analysis_options *options;
};

typedef struct error *recording_visitor(void *context, const char *path, struct analysis *analysis);

/*
 * Visits each recording that PATHS name. One that cannot be read is named on standard error and in
 * SKIPPED; only if none can is that an error.
 */
MUST_CHECK struct error *recordings_visit(const struct fleet_reader *reader,
                                          const string_list *paths, recording_visitor *visit,
                                          void *context, string_list *skipped);

MUST_CHECK struct error *fleet_load(const struct fleet_reader *reader, const string_list *paths,
                                    struct fleet *fleet);
MUST_CHECK struct error *fleet_add(struct fleet *fleet, const char *path,
                                   struct analysis *analysis);
void fleet_free(struct fleet *fleet);
#define AUTO_FLEET CLEANUP(fleet_free)

/* Nanoseconds of CPU time, or cycles of sampled load latency; 0 if there are no costs. */
double analysis_weight(const struct analysis *analysis);

/* NULL if it has none such. */
const struct fleet_finding *fleet_find(const struct fleet *fleet, const char *id,
                                       enum cost_basis basis);

/* Shares of all the recordings of the finding's basis, also those that do not show it. */
double fleet_cost_percent(const struct fleet *fleet, const struct fleet_finding *finding);
double fleet_false_percent(const struct fleet *fleet, const struct fleet_finding *finding);
enum verdict fleet_verdict(const struct fleet *fleet, const struct fleet_finding *finding);

enum outcome fleet_outcome(const struct fleet *fleet);
