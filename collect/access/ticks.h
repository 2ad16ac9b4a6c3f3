/* From a sample's ip and registers to the memory that the thread was waiting for. */
#pragma once

#include "collect/access/tick_memory.h"
#include "collect/binary/binaries.h"
#include "collect/x86/function.h"

struct recovered_access {
	uint64_t ip; /* of the accessing instruction */
	uint64_t address;
	uint8_t size;
	enum access_op op;
	bool locked;
	bool in_frame; /* addressed from the stack or frame pointer */
};

enum tick_outcome {
	TICK_NO_ACCESS,  /* it does not follow a memory access */
	TICK_RECOVERED,  /* stalled is complete */
	TICK_NO_ADDRESS, /* stalled has all but the address, as far as it is known */
	TICK_UNREADABLE, /* no registers, or no x86-64 code to decode */
};

enum {
	SIGHTING_LIMIT = 8
};

struct tick {
	enum tick_outcome outcome;
	struct recovered_access stalled;
	uint64_t loaded; /* what stalled read, if has_loaded */
	bool has_loaded;
	struct recovered_access sightings[SIGHTING_LIMIT];
	size_t sighting_count;
};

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

/* The address that a thread going to sleep waits on; false unless it is in a futex call. */
bool tick_resolve_futex(struct tick_resolver *resolver, const struct thread *thread,
                        const struct perf_sample *sample, uint64_t *address);

/* As x86_counter_step, for the instruction at IP; 0 if it cannot be read. */
int64_t tick_resolve_counter_step(struct tick_resolver *resolver, const struct thread *thread,
                                  uint64_t ip);

/* What one instruction does to memory. */
struct instruction_facts {
	char text[96];
	uint8_t size; /* 0, with OP_UNKNOWN, unless it has exactly one memory operand */
	enum access_op op;
};

/* False if the code cannot be read. */
bool tick_resolver_describe(struct tick_resolver *resolver, const struct code_place *place,
                            struct instruction_facts *facts);
