/* From a sample's ip and registers to the memory that the thread was waiting for. */
#pragma once

#include "collect/access/tick_memory.h"
#include "collect/binary/binaries.h"
#include "collect/isa/architecture.h"

struct tick_resolver;

struct tick_resolver *tick_resolver_new(struct binaries *binaries, struct tasks *tasks);
void tick_resolver_free(struct tick_resolver *resolver);
DEFINE_CLEANUP(struct tick_resolver, tick_resolver_free)

/* Lets ticks rely on memory beyond their own stack dumps and the binaries' constants. */
void tick_resolver_use_memory(struct tick_resolver *resolver, struct tick_memory memory);

/* RECORD is a sample. They must come in time order. */
void tick_resolve(struct tick_resolver *resolver, const struct thread *thread,
                  const struct perf_record *record, struct tick *tick);

/*
 * The write that set off a watchpoint. Its address is the watched one where the registers do not
 * give it. False if the code cannot be read or the instruction before the ip writes nothing.
 */
bool tick_resolve_hit(struct tick_resolver *resolver, const struct thread *thread,
                      const struct perf_sample *sample, struct recovered_access *write);

/* False unless the sample's thread is in a futex call, or just back from one. */
bool tick_resolve_futex_call(struct tick_resolver *resolver, const struct thread *thread,
                             const struct perf_sample *sample, struct futex_call *call,
                             uint64_t *user_ip);
bool futex_call_waits(const struct futex_call *call);

/* The address that a thread going to sleep waits on; false unless it is in a futex call. */
bool tick_resolve_futex(struct tick_resolver *resolver, const struct thread *thread,
                        const struct perf_sample *sample, uint64_t *address);

/* As the decoder's counter_step, for the instruction at IP; 0 if it cannot be read. */
int64_t tick_resolve_counter_step(struct tick_resolver *resolver, const struct thread *thread,
                                  uint64_t ip);

/* False if the code cannot be read. */
bool tick_resolver_describe(struct tick_resolver *resolver, const struct code_place *place,
                            struct instruction_facts *facts);
