/* Live recordings whose tests need the two CPUs to contend. */
#pragma once

#include "tests/support/harness.h"

/*
 * Runs a shell command that records, and must succeed. A host can put both virtual CPUs on one core
 * or take one away, so a control that does not use c2cdb runs before and after it. The command is
 * repeated only if the control could not contend, whatever was recorded.
 */
PRINTF_LIKE(1) void live_record(const char *format, ...);
