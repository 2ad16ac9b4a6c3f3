/* A sample's callers: by unwind tables through its stack dump, and by frame pointers beyond. */
#pragma once

#include "collect/binary/binaries.h"

struct unwinder;

struct unwinder *unwinder_new(struct binaries *binaries, struct tasks *tasks);
void unwinder_free(struct unwinder *unwinder);
DEFINE_CLEANUP(struct unwinder, unwinder_free)

/*
 * Points *callers at the return addresses, innermost first, until the next call; the sampled ip is
 * not among them. The call itself, which is what has the caller's source line, ends a byte before.
 */
size_t unwinder_callers(struct unwinder *unwinder, const struct thread *thread,
                        const struct perf_sample *sample, const uint64_t **callers);
