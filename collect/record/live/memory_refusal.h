/* Says once if a process that we may sample has memory that we may not read. */
#pragma once

#include "collect/record/live/live_resolver.h"

struct memory_refusal {
	const struct host *host;
	string_list *notes;
	struct map tried; /* pids */
	bool noted;
};

/* Observes the samples of RESOLVER, so REFUSAL must not move. */
void memory_refusal_start(struct memory_refusal *refusal, const struct host *host,
                          struct live_resolver *resolver, string_list *notes);
void memory_refusal_free(struct memory_refusal *refusal);
