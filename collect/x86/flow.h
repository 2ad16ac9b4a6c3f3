/* Restates x86-64 code in the terms that all architectures share. See struct decoder. */
#pragma once

#include "collect/isa/architecture.h"

bool x86_flow_read(const struct machine_code *code, struct flow_graph *graph);
uint64_t x86_stub_slot(const struct constant_memory *constants, uint64_t address);
