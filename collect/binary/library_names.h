/* Tells, by their names, what belongs to a language's runtime or the system and not to the user. */
#pragma once

#include <stdbool.h>

#include "c2cdb/language.h"

/* Each takes NULL for unknown, which is not a library's. Functions are demangled. */
bool is_library_binary(const char *path);
bool is_library_source(const char *path);
bool is_library_function(const char *function);
bool is_library_namespace(const char *name);
bool is_lock_function(const char *function, bool kernel);

/* TYPE is a name with only its outermost namespace, such as std::Mutex<u64>. */
bool is_lock_type(const char *type);
bool is_atomic_type(const char *type);

/* The language that the binary at PATH runs, if it is a JVM or a JavaScript engine. */
enum language runtime_language(const char *path);
