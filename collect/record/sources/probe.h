/* Opens each planned event once, and settles for less where the kernel refuses more. */
#pragma once

#include "collect/record/sources/plan.h"

/* Lowers what events ask for. One that is refused and not essential is left with no CPUs. */
MUST_CHECK struct error *plan_probe(const struct host *host, const struct sampling *sampling,
                                    struct plan *plan);
