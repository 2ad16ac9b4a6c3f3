/* How the Linux kernel's code differs from a program's. */
#pragma once

#include "collect/x86/function.h"

/*
 * The kernel has absolute addresses, which it changes when it is loaded at a random place. This
 * makes them count from X86_BIAS, so a vmlinux or another boot's code gives the recorded ones.
 */
void x86_kernel_relocate(struct x86_instruction *instruction);

/* Makes a NOP of the tracer's call at a function's start, which keeps all registers. */
void x86_kernel_skip_tracer(struct x86_function *function);

/* Whether a tick before the instruction may have been held back while interrupts were off. */
bool x86_kernel_tick_may_be_late(const struct x86_function *function, size_t index);
