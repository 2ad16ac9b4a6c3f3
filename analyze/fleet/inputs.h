/* The recordings that a command's paths name. */
#pragma once

#include <stdbool.h>

#include "c2cdb/error.h"
#include "c2cdb/vector.h"

/* Whether PATH is a folder of databases, and not the folder that perf record --threads writes. */
bool input_is_folder(const char *path);

/* Fills the empty FILES: each of PATHS or, for a folder, every *.db under it. None comes twice. */
MUST_CHECK struct error *inputs_list(const string_list *paths, string_list *files);
