/* What Rust's debug information leaves out of its library's containers, or spells its own way. */
#pragma once

#include "collect/naming/dwarf/type_reader.h"

/* Corrects the type of a MEMBER that is about to be added to the library's struct at ENTRY. */
void rust_member_retype(struct dwarf_types *types, Dwarf_Die *entry, struct type_member *member);

/* Shows what a finished Mutex or RwLock guards. Any other TYPE is left as it is. */
void rust_lock_open(struct type *type);
