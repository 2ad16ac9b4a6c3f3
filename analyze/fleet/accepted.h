/* The file of findings that a team has decided to live with. */
#pragma once

#include "c2cdb/error.h"
#include "c2cdb/vector.h"

/* Adds to IDS the first word of each line that is neither empty nor a # comment. */
MUST_CHECK struct error *accepted_read(const char *path, string_list *ids);
