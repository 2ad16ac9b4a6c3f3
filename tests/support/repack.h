/* Turns a file from the builder, in our byte order, into the other forms that perf writes. */
#pragma once

#include "collect/perfdata/encode.h"

/* COMPRESSION is 0, RECORD_COMPRESSED or RECORD_COMPRESSED2; payloads end inside records. */
void repack_as_pipe(const char *source, const char *destination, enum user_record compression);

/* As perf record --threads: the records are dealt out to FILE_COUNT files, with no rounds. */
void repack_as_directory(const char *source, const char *folder, unsigned file_count);

/* These abort on failure. */
struct sink sink_load(const char *path);
void sink_save(const struct sink *sink, const char *path);
