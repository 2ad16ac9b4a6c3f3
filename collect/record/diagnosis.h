/* What a machine can sample and, for what it cannot, the cause and the remedy. */
#pragma once

#include "collect/host/host.h"

/* Fails, after printing all it found, only if nothing can be sampled. */
MUST_CHECK struct error *diagnosis_print(const struct host *host, FILE *stream);

/* One row of doctor's output; ANSWER has at most four letters. */
void diagnosis_row_print(FILE *stream, const char *topic, const char *answer, const char *text);
