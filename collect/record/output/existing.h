/* Records, made from /proc, for what was there before the recording began. */
#pragma once

#include "collect/record/output/output.h"

/* The names of the process's threads, and its mappings. A process that is gone gives nothing. */
void existing_process_describe(struct output *output, int32_t pid);

/* The kernel's and its modules' mappings, as far as we may see them, and its build id. */
void existing_kernel_describe(struct output *output);
