/* What a sample's ip and registers tell of the memory that the thread was using. */
#pragma once

#include "c2cdb/access.h"
#include "collect/perfdata/reader.h"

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
	TICK_UNREADABLE, /* no registers, or no code that can be decoded */
};

enum {
	SIGHTING_LIMIT = 8,
	AWAITED_LIMIT = 4,
};

/* What a thread may be waiting for, other than the access that it has just made. */
enum tick_wait {
	WAIT_NONE,
	WAIT_STORES, /* at a fence or a locked instruction: for the stores before it */
	WAIT_CHANGE, /* in a loop that only polls or pauses: for another thread's store */
	WAIT_LOAD,   /* a quick instruction or two after a load: for that load */
};

struct tick {
	enum tick_outcome outcome;
	enum tick_wait wait;
	struct recovered_access awaited[AWAITED_LIMIT]; /* those stores or polls, nearest first */
	size_t awaited_count;
	uint64_t function_ip; /* the start of the sampled function */
	struct recovered_access stalled;
	/* With TICK_NO_ADDRESS: stalled's, if that is locked and no other way here has an access.
	 */
	uint64_t likely_address;
	uint64_t loaded; /* what stalled read, if has_loaded */
	bool has_loaded;
	bool follows_system_call; /* so it came due in the kernel, while interrupts were off */
	struct recovered_access sightings[SIGHTING_LIMIT];
	size_t sighting_count;
};

/* The memory that an address can depend on. */
enum memory_kind {
	MEMORY_AT_SAMPLE,      /* any, as it is at the sample */
	MEMORY_IN_FRAME,       /* the same, in the function's stack frame */
	MEMORY_STEADY,         /* any, if it is known not to change */
	MEMORY_THREAD_POINTER, /* no memory, but the base of the thread's own variables */
};
