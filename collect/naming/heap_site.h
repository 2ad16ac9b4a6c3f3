/* Which call in an allocation's chain the user would think of as allocating the block. */
#pragma once

#include "collect/binary/binaries.h"

/* CALLS are innermost first. Gives file:line, else a function, else binary+offset, else NULL. */
char *heap_site_name(struct binaries *binaries, const struct code_place *calls, size_t count);
