/* Files that are given in place of a recording. */
#pragma once

#include "c2cdb/error.h"
#include "collect/perfdata/cursor.h"

/* Says what the file that begins with START is, and what to do. */
MUST_CHECK struct error *foreign_file_error(struct cursor start);
