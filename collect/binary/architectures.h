/* The CPU architectures that c2cdb knows. Each function gives NULL for any other. */
#pragma once

#include "collect/binary/binaries.h"
#include "collect/isa/architecture.h"

/* NAME is as uname gives it. */
const struct architecture *architecture_named(const char *name);

/* The one that c2cdb was built for. */
const struct architecture *architecture_native(void);

/* A guess from which registers were sampled, for the binary at their ip to confirm. */
const struct architecture *architecture_of_registers(const struct perf_registers *registers);

/* BINARY may be NULL. */
const struct architecture *binary_architecture(const struct binary *binary);
const struct decoder *binary_decoder(const struct binary *binary);

struct constant_memory binary_constant_memory(const struct binary *binary);
