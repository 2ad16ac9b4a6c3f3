/*
 * All that the rest of c2cdb needs to know of a CPU architecture. Each has a folder that fills in
 * one of these, and a row in binary/architectures.c.
 */
#pragma once

#include "collect/isa/flow_graph.h"
#include "collect/isa/tick.h"

enum {
	ARGUMENT_REGISTER_LIMIT = 8,
	/* In the kernel the thread pointer is the CPU's area. Of an offset in it, so many count. */
	CPU_AREA_BITS = 27,
};

/* One register as DWARF and as perf number it; NO_REGISTER for both if there is no such. */
struct register_numbers {
	uint8_t dwarf, perf;
};

struct architecture {
	const char *name; /* as uname gives it */
	uint16_t elf_machine;
	uint32_t relative_relocation; /* the type that adds the load address to a constant */

	uint64_t sampled_registers; /* perf's mask of those worth recording */
	struct register_numbers stack_pointer, frame_pointer, link_register;
	uint8_t perf_ip;
	uint64_t code_mask; /* clears what pointer authentication adds to a return address */

	/* By DWARF number. The integer registers are those below register_count. */
	uint8_t register_count, result_register;
	uint8_t argument_registers[ARGUMENT_REGISTER_LIMIT], argument_register_count;

	const struct decoder *decoder; /* NULL if its instructions cannot be read */
};

/* Reads a binary's read-only bytes, code included, at its own ADDRESS; NULL if they are not. */
struct constant_memory {
	const uint8_t *(*read)(const void *binary, uint64_t address, size_t size);
	const void *binary;
};

/* The bytes of one whole function. */
struct machine_code {
	const uint8_t *bytes;
	size_t size;
	uint64_t address; /* the binary's own */
	struct constant_memory constants;
};

/* What one instruction does to memory. */
struct instruction_facts {
	char text[96];
	uint8_t size; /* 0, with OP_UNKNOWN, unless it has exactly one memory operand */
	enum access_op op;
	int64_t displacement; /* the constant in that operand's address */
};

/* A decoder defines these two for itself. A site is one instruction of a function. */
struct decoded_function;
struct code_site;

/* A thread at the moment of a sample. */
struct thread_state {
	struct code_site *site; /* the instruction that it is about to run */
	uint64_t bias;          /* process addresses less the binary's own, there */
	const struct perf_registers *registers;
	/* Up to 8 bytes of the process. False if they are not known. */
	bool (*read)(void *context, enum memory_kind kind, uint64_t address, size_t size,
	             uint64_t *value);
	/* The instruction at another IP of the process; NULL if it cannot be read. */
	struct code_site *(*site_at)(void *context, uint64_t ip);
	void *context;
};

struct futex_call {
	uint64_t address, operation;
};

struct decoder {
	/* NULL if the code is empty or too long. CODE is not kept. */
	struct decoded_function *(*function_new)(const struct machine_code *code);
	void (*function_free)(struct decoded_function *function);
	/* It belongs to the function. NULL unless an instruction starts at the binary's ADDRESS. */
	struct code_site *(*site_find)(struct decoded_function *function, uint64_t address);

	/*
	 * Fills TICK. Returns true if its stalled access ends a loop's body, and holds only if the
	 * thread was not just entering the loop.
	 */
	bool (*resolve_tick)(const struct thread_state *thread, struct tick *tick);
	/* Likewise when a watchpoint has stopped the thread: the stalled access is the write. */
	void (*resolve_write)(const struct thread_state *thread, struct tick *tick);
	/* False unless the thread, with the user registers that it left, is in that system call. */
	bool (*resolve_futex)(const struct thread_state *thread, struct futex_call *call);
	/*
	 * The constant that the instruction adds to 4 or 8 bytes of memory, by itself or as the
	 * load or the store of a load, add and store. 0 if it does anything else.
	 */
	int64_t (*counter_step)(struct code_site *site);

	/* Of the first instruction of CODE; false if it is none. */
	bool (*describe)(const struct machine_code *code, struct instruction_facts *facts);
	/* Fills the zeroed GRAPH; false as for function_new. */
	bool (*read_flow)(const struct machine_code *code, struct flow_graph *graph);
	/* The slot that the procedure linkage table's stub at ADDRESS jumps through, or 0. */
	uint64_t (*stub_slot)(const struct constant_memory *constants, uint64_t address);
};
