/* report's --fail-over, --baseline and --accept. */
#pragma once

#include "analyze/fleet/gate.h"

struct gate_request {
	double limit_percent;       /* NAN without the gate */
	string_list baseline_paths; /* not owned */
	const char *accepted_path;
	struct fleet baseline;
	string_list accepted;
};

void gate_request_free(struct gate_request *request);

/* Reads the baseline and the accepted ids, so that a mistake in them shows before the report. */
MUST_CHECK struct error *gate_request_load(struct gate_request *request,
                                           const struct fleet_reader *reader);

/* Gives the reasons on standard error. */
enum exit_status gate_request_decide(const struct gate_request *request, const struct fleet *fleet);
