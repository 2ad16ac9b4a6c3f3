/* Keeps the code around the accesses to shared lines, since reports have no binaries or sources. */
#pragma once

#include "collect/import/catalog.h"

/* WEIGHTS says for each code id, from 0, how much it matters to shared lines. */
MUST_CHECK struct error *excerpts_store(const struct catalog *catalog, const uint64_t *weights,
                                        sqlite3 *db);
