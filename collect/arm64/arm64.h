/* 64-bit Arm: its registers, for unwinding. There is no decoder, so ticks get no addresses. */
#pragma once

#include "collect/isa/architecture.h"

extern const struct architecture arm64_architecture;
