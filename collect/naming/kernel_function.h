/* Makes the most of a kernel function of which only prototypes are known. */
#pragma once

#include "collect/naming/traced_function.h"

void kernel_function_complete(struct traced_function *function);
