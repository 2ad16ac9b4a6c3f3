/*
 * What record copied from the recorded processes because it would not be there at the import:
 * binaries, JIT code and the classes of a JVM's objects. It is appended to FILE.kept as it is read.
 */
#pragma once

#include "c2cdb/error.h"
#include "c2cdb/language.h"
#include "collect/hotspot/class.h"

/* A copy of the file that mappings with this path, inode and generation held. */
struct kept_binary {
	const char *path;
	uint64_t inode, generation;
	bool is_debug_file; /* of that binary */
	const uint8_t *bytes;
	size_t size; /* 0 withdraws an earlier copy: the file was overwritten and mapped again */
};

/* The code at some addresses of a process, from a time until other code is kept there. */
struct kept_code {
	int32_t pid; /* of no account for a kernel address */
	uint64_t time_ns;
	uint64_t start, size;
	/* A whole function; where its bounds are unknown, these addresses and their surroundings.
	 */
	uint64_t first_address;
	const uint8_t *bytes;
	size_t byte_count; /* 0 while it is not known what was there */
	const char *name;  /* may be NULL */
	enum language language;
};

/* An instruction's access to an object of a JVM. */
struct kept_access {
	int32_t pid;
	uint64_t time_ns, ip, address;
	uint64_t object_start, object_size;
	uint32_t class;       /* its index among the classes */
	bool offset_is_fixed; /* by the instruction, so each time it accesses this field */
	uint64_t code_ns;     /* the time of the kept code that holds the instruction */
};

/* Objects may have moved between these times. */
struct kept_collection {
	int32_t pid;
	uint64_t start_ns, end_ns;
};

/* All zeroes is what a recording without the file has. Texts and bytes lie in the mapped file. */
struct kept_file {
	VECTOR(struct kept_binary) binaries;
	VECTOR(struct kept_code) code; /* by time */
	VECTOR(struct jvm_class) classes;
	VECTOR(struct kept_access) accesses;
	VECTOR(struct kept_collection) collections;
	void *mapped;
	size_t mapped_size;
};

/* RECORDING is the path of the perf.data. */
char *kept_file_path(const char *recording);

/* Leaves the empty KEPT so if there is no such file, or one that an earlier recording left. */
MUST_CHECK struct error *kept_file_read(const char *recording, struct kept_file *kept);

/* ENTRIES are the bytes after the file's head, aligned to 8. A cut last entry is left out. */
MUST_CHECK struct error *kept_file_parse(const uint8_t *entries, size_t size,
                                         struct kept_file *kept);
void kept_file_free(struct kept_file *kept);

/* Set recording; the rest starts as zeroes. */
struct kept_writer {
	const char *recording;
	int descriptor;
	uint64_t size;
	uint32_t class_count;
	struct error *error; /* the first; nothing is written after it */
};

/* Creates the file, once the recording has its header; else the first entry does. */
void kept_writer_start(struct kept_writer *writer);

void kept_write_binary(struct kept_writer *writer, const struct kept_binary *binary);
void kept_write_code(struct kept_writer *writer, const struct kept_code *code);
void kept_write_access(struct kept_writer *writer, const struct kept_access *access);
void kept_write_collection(struct kept_writer *writer, const struct kept_collection *collection);

/* Returns its index. */
uint32_t kept_write_class(struct kept_writer *writer, const struct jvm_class *class);

/* A file without entries is removed. */
MUST_CHECK struct error *kept_writer_close(struct kept_writer *writer);
