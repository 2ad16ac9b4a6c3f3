/* Finds the callers of an allocation, and logs each distinct chain of them once. */
#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

void call_chain_start(void);

/* The log entry of the chain's outermost frame; 0 if there is no room for one. */
uint32_t call_chain_find(const void *return_address, const char *stack_pointer,
                         const char *frame_pointer);

/* For when code is unloaded, as other code may come to have its addresses. */
void call_chain_forget(void);

#pragma GCC visibility pop

/* Elsewhere the compiler does not tell the caller's stack pointer, and chains have one frame. */
#if defined(__x86_64__) || (defined(__AARCH64EL__) && !defined(__clang__))
#define CALLER_STACK_POINTER() __builtin_dwarf_cfa()
#define CALLER_FRAME_POINTER() (*(const char **)__builtin_frame_address(0))
#else
#define CALLER_STACK_POINTER() NULL
#define CALLER_FRAME_POINTER() NULL
#endif

/* The chain that called the function in which this stands. */
#define CALL_CHAIN()                                                                               \
	call_chain_find(__builtin_return_address(0), CALLER_STACK_POINTER(), CALLER_FRAME_POINTER())
