/* Keeps the sampled kernel functions, and what names them and their data. */
#pragma once

#include "collect/keep/runtime.h"

/* All zeroes is an empty one. */
struct kernel_keeper {
	struct map ips;
	bool saw_addresses; /* in the kernel's memory, which its symbols and types can name */
};

/* RECORD is a sample. */
void kernel_keeper_observe(struct kernel_keeper *keeper, const struct perf_record *record);

/* Writes it all, and frees KEEPER. */
void kernel_keeper_close(struct kernel_keeper *keeper, const struct keeper_context *context);
