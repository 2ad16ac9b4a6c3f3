/* Holds on to the binaries that processes map, and copies those that an import might not find. */
#pragma once

#include "c2cdb/dictionary.h"
#include "collect/perfdata/kept_file.h"
#include "collect/process/tasks.h"

struct held_file;

/* Set the first two members; the rest start as zeroes. */
struct file_keeper {
	const char *root; /* goes before /proc */
	struct kept_writer *writer;
	struct dictionary identities;
	VECTOR(struct held_file *) files; /* by number in identities */
	struct map by_mapping;            /* those that were sampled */
	struct map sampled_pids;
	uint64_t copied_bytes;
};

/* Takes an MMAP2 as soon as it arrives. */
void file_keeper_hold(struct file_keeper *keeper, const struct perf_record *record);

/* PID was sampled in MAPPING. Returns whether that file is held. */
bool file_keeper_use(struct file_keeper *keeper, int32_t pid, const struct mapping *mapping);

/* Copies the files that are no longer at their paths, and frees the keeper. */
void file_keeper_close(struct file_keeper *keeper);
