/* What a machine can sample and, for what it cannot, the cause and the remedy. */
#pragma once

#include "collect/host/host.h"

/* Fails, after printing all it found, only if nothing can be sampled. */
MUST_CHECK struct error *diagnosis_print(const struct host *host, FILE *stream);
