/* What to say of the binaries that could not be used. */
#pragma once

#include "collect/binary/binary.h"

typedef VECTOR(struct binary *) binary_list;

/* Adds one line for all that give no names, and one for each lesser problem. */
void binary_warnings_add(const binary_list *binaries, bool can_import_again, string_list *warnings);
