/* Crafted recordings of threads that contend for the variables of a real, compiled program. */
#pragma once

#include "tests/support/report_fixture.h"

/*
 * Imports a recording of ./program as c2c.db. USES is a list such as "w0 data, w1 data+8, r1
 * limit": thread 0 or 1, or any up to 3, writes or only reads at that symbol and offset.
 */
void contest_import(const char *uses);

/* Writes the file at PATH, runs the shell command BUILD, and does the above. */
void contest_build(const char *path, const char *source, const char *build, const char *uses);
