/* What a function is called in a report. */
#pragma once

#include <elfutils/libdw.h>

/* Both are allocated. A C++ lambda is "Server::start::{lambda}", from every compiler. */
char *function_entry_name(Dwarf_Die *function);
char *function_symbol_name(const char *symbol);
