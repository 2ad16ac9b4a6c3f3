/* Finds the source files that a binary's debug information names. */
#pragma once

#include "c2cdb/excerpt.h"
#include "collect/binary/binaries.h"

/* FILE is a code_name's for PLACE. Gives it from the compiler's folder, if that is known. */
char *source_file_path(struct binaries *binaries, const struct code_place *place, const char *file);

/*
 * Opens PATH, which source_file_path gave, under the root where the binary was found. *FILE is NULL
 * if it is missing or refused.
 */
enum source_state source_file_open(struct binaries *binaries, const struct code_place *place,
                                   const char *path, FILE **file);
