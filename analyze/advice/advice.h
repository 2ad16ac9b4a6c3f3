/* What to change about a finding. */
#pragma once

#include "analyze/findings/analysis.h"

/* Sets *ADVICE to a few sentences. Allocated. */
MUST_CHECK struct error *advice_make(struct analysis *analysis, const struct finding *finding,
                                     char **advice);
