/* x86-64, as the other folders see it. They include no other header of this one. */
#pragma once

#include "collect/isa/architecture.h"

extern const struct architecture x86_architecture;
