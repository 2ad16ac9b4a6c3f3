#include "analyze/commands/report_gate.h"

#include "analyze/fleet/accepted.h"
#include "c2cdb/message.h"

void gate_request_free(struct gate_request *request)
{
	vector_free(&request->baseline_paths);
	fleet_free(&request->baseline);
	string_list_free(&request->accepted);
}

struct error *gate_request_load(struct gate_request *request, const struct fleet_reader *reader)
{
	bool has_baseline = request->baseline_paths.count;
	if (isnan(request->limit_percent) && (has_baseline || request->accepted_path))
		return error_usage("%s only says what --fail-over counts; give that too",
		                   has_baseline ? "--baseline" : "--accept");
	if (request->accepted_path)
		TRY(accepted_read(request->accepted_path, &request->accepted));
	/* The symbol options are for the build under test. */
	struct fleet_reader plain = {reader->invocation, NULL, reader->options};
	return has_baseline ? fleet_load(&plain, &request->baseline_paths, &request->baseline)
	                    : NULL;
}

enum exit_status gate_request_decide(const struct gate_request *request, const struct fleet *fleet)
{
	if (isnan(request->limit_percent))
		return STATUS_DONE;
	struct gate gate = {request->limit_percent,
	                    request->baseline_paths.count ? &request->baseline : NULL,
	                    &request->accepted};
	struct gate_result result = gate_decide(&gate, fleet);
	vector_for_each(reason, &result.reasons)
		message_info("%s", *reason);
	string_list_free(&result.reasons);
	return result.status;
}
