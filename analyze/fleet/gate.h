/* report --fail-over, for one recording or many. */
#pragma once

#include "analyze/fleet/fleet.h"

struct gate {
	double limit_percent;
	const struct fleet *baseline; /* NULL if every finding counts in full */
	const string_list *accepted;  /* ids */
};

struct gate_result {
	enum exit_status status;
	string_list reasons; /* for standard error */
};

struct gate_result gate_decide(const struct gate *gate, const struct fleet *fleet);
