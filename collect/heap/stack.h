/* How far up from a stack pointer memory is known to be readable, with no system call. */
#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

void stack_start(void);

/* The top of the thread's stack. On any other, such as a coroutine's, only the end of the page. */
uintptr_t stack_readable_end(uintptr_t stack_pointer);

#pragma GCC visibility pop
