/* From causes to findings, their advice, and the outcome. */
#pragma once

#include "analyze/findings/causes.h"

/* Fills analysis->findings with the causes that are worth acting on, and marks their lines. */
MUST_CHECK struct error *findings_make(struct analysis *analysis, const struct causes *causes);
void finding_free(struct finding *finding);

/* Sets the finding's advice, from its verdict and parts. */
MUST_CHECK struct error *advice_make(struct analysis *analysis, struct finding *finding);

/* Sets the outcome, doubts and caveats, once the findings are made. */
void outcome_decide(struct analysis *analysis, const struct causes *causes);
