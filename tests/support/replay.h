/* Our own recordings of real runs, kept in tests/replay with their programs. */
#pragma once

/* Imports NAME.tar.gz as c2c.db, which makes the last one c2c.db.old. */
void replay_import(const char *name);
