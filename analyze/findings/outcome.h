/* Whether a recording shows contention, and whether it could have. */
#pragma once

#include "analyze/findings/coverage.h"
#include "analyze/findings/findings.h"

enum outcome {
	OUTCOME_CLEAN,
	OUTCOME_CONTENDED,
	OUTCOME_INCONCLUSIVE,
	OUTCOME_COUNT
};

static const char *const outcome_names[OUTCOME_COUNT] = {"clean", "contended", "inconclusive"};

struct conclusion {
	enum outcome outcome;
	string_list
		doubts; /* why it could hide contention; none if clean, maybe some if contended */
	string_list caveats; /* the other notes */
};

/* The caller frees its lists. */
struct conclusion outcome_decide(struct scanner *scanner, const struct totals *totals,
                                 const struct coverage *coverage, const struct causes *causes,
                                 const finding_list *findings);
