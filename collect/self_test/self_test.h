/* Records workloads with known answers through every source that the machine has. */
#pragma once

#include "collect/host/host.h"

/* Prints a row for each to STREAM, and leaves the recordings in FOLDER. Fails if any is wrong. */
MUST_CHECK struct error *self_test_run(const struct host *host, const char *folder, FILE *stream);
