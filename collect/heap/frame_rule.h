/* Just enough of .eh_frame to step from a call site to its function's caller. */
#pragma once

#include <stdint.h>

enum frame_base {
	BASE_NONE, /* the outermost frame, or one that takes more than an offset to leave */
	BASE_STACK_POINTER,
	BASE_FRAME_POINTER,
};

struct frame_rule {
	enum frame_base base;
	int32_t size; /* from the base to the caller's stack pointer */
	/* Where these two are saved, from the caller's stack pointer; 0 if not saved. */
	int32_t return_address, frame_pointer;
	int32_t saved_size; /* both lie within this many bytes below the caller's stack pointer */
};

/* The rule at the call that returns to RETURN_ADDRESS, in this process. */
__attribute__((visibility("hidden"))) struct frame_rule frame_rule_find(const void *return_address);
