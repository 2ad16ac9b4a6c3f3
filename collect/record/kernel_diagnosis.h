/* What doctor says of the kernel: whether its time, its code and its types can be seen. */
#pragma once

#include <stdio.h>

#include "collect/host/host.h"

void kernel_diagnosis_print(const struct host *host, FILE *stream);
