/* Code that was copied from a running process or kernel, as a binary of one function. */
#pragma once

#include "collect/binary/binary.h"

/* Copies CODE with its bytes and name. The binary's own addresses are the process's. */
struct binary *kept_binary_new(const struct kept_code *code,
                               const struct architecture *architecture);

/* NULL unless MAPPING, which may be NULL, is one of kept code. */
const struct kept_code *mapping_kept_code(const struct mapping *mapping);
