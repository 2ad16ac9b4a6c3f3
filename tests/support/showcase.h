/* A crafted recording that fills every section of a report, for tests of how it is shown. */
#pragma once

/*
 * Imports LINES falsely shared lines, each cooler than the last, on two nodes into c2c.db. Line N
 * is the global queueN with the fields head, tail and capacity. NAME, if not NULL, is also that of
 * the command, a thread, the mapped file, a function, its source file, the type and a field.
 */
void showcase_import(int lines, const char *name);
