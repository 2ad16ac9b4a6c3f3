/* Data types as layouts, whichever reader found them: built at import, stored, and read back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "c2cdb/language.h"
#include "c2cdb/map.h"
#include "c2cdb/vector.h"

/* Stored in databases: add to the end only. */
enum type_kind {
	TYPE_SCALAR,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_KIND_COUNT
};

static const char *const type_kind_names[TYPE_KIND_COUNT] = {"scalar", "pointer", "array", "struct",
                                                             "union"};

/* The size of an array with no bound, as a member. No type is larger. */
#define SIZE_UNBOUNDED (UINT64_C(1) << 48)

enum {
	TYPE_DEPTH_LIMIT = 128 /* of types made of types */
};

/* In place of a checksum, which is odd: the file was written after the program was. */
enum {
	CHECKSUM_NEWER = 2
};

struct source_file {
	char *path;        /* on the machine that compiled it */
	uint64_t checksum; /* of the text that was compiled; 0 if it was not at hand */
	bool is_library;   /* a system header, or a dependency's */
};

/* Carriage returns and a byte order mark do not count, since checkouts differ in them. */
static inline uint64_t source_checksum(const char *text)
{
	uint64_t sum = 0;
	for (text += strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3; *text; text++)
		sum = *text == '\r' ? sum : hash_mix(sum + (unsigned char)*text);
	return sum | 1;
}

/* Where a name was declared. All zeroes is unknown. */
struct declaration {
	const struct source_file *file;
	uint32_t line, column;
};

struct type_member {
	char *name; /* NULL for a base class and an anonymous member */
	const struct type *type;
	uint64_t offset, size;        /* a bitfield's are of the bytes that hold its bits */
	uint8_t bit_offset, bit_size; /* the first from OFFSET; both 0 unless it is a bitfield */
	uint32_t alignment;           /* that its declaration asks for; else 0 */
	bool is_implicit; /* not declared as a member: a base class, or a pointer to a vtable */
	struct declaration declaration;
};

/* Bytes of a struct or union with one name: a member, or bitfields that share a byte. */
struct type_range {
	char *name; /* NULL also for a library's wrapping, which nobody writes in source */
	const struct type *type;
	uint64_t offset, size;
	bool is_bitfield;
	uint32_t member; /* the index of its first */
};

struct type {
	enum type_kind kind;
	enum language language;
	char *name;
	uint64_t size; /* 0 if it is only declared */
	uint32_t alignment;
	bool is_lock;
	bool is_whole;   /* not to be looked into: a lock, an atomic, a Rust enum */
	bool is_library; /* not the user's to change */
	bool is_partial; /* it has members that are not listed, or whose place is unknown */
	struct declaration declaration;
	const struct type *element;
	uint64_t count;                     /* 0 if the array has no bound */
	VECTOR(struct type_member) members; /* as declared */
	uint32_t depth;                     /* how deep it nests */
	struct types *owner;

	/* The rest serves naming, and is not stored. */
	VECTOR(struct type_range) ranges; /* by rising offset; a struct's do not overlap */
	uint32_t readings;                /* in how many ways its unions can be read */
	uint64_t pointee_key;             /* a pointer's, for owner->pointee */
	struct map arrays;                /* of it, by count */
};

/* Owns types. All zeroes is an empty set. */
struct types {
	VECTOR(struct type *) all;
	VECTOR(struct source_file *) files;
	/* What a pointer leads to is read only when it is followed. May be NULL, and give NULL. */
	const struct type *(*pointee)(struct types *types, uint64_t key);
};

/* Takes NAME. */
static inline struct type *types_add(struct types *types, enum type_kind kind, char *name)
{
	struct type *type = memory_zeroed(1, sizeof(*type));
	*type = (struct type){.kind = kind, .alignment = 1, .readings = 1, .owner = types};
	type->name = name;
	vector_push(&types->all, type);
	return type;
}

/* Takes PATH. */
static inline struct source_file *types_add_file(struct types *types, char *path)
{
	struct source_file *file = memory_zeroed(1, sizeof(*file));
	file->path = path;
	vector_push(&types->files, file);
	return file;
}

static inline void types_free(struct types *types)
{
	vector_for_each(type, &types->all) {
		vector_for_each(member, &(*type)->members)
			free(member->name);
		vector_for_each(range, &(*type)->ranges)
			free(range->name);
		vector_free(&(*type)->members);
		vector_free(&(*type)->ranges);
		map_free(&(*type)->arrays);
		free((*type)->name);
		free(*type);
	}
	vector_for_each(file, &types->files) {
		free((*file)->path);
		free(*file);
	}
	vector_free(&types->all);
	vector_free(&types->files);
}

/* "file.c:21", allocated; NULL if unknown. */
static inline char *declaration_text(struct declaration declaration)
{
	if (!declaration.file || !declaration.line)
		return NULL;
	const char *path = declaration.file->path, *slash = strrchr(path, '/');
	return string_format("%s:%u", slash ? slash + 1 : path, declaration.line);
}

/* One step into a value: to a member of a struct or union, or to an element of an array. */
struct type_step {
	const struct type *type; /* that it goes into */
	uint64_t index;          /* in its members, or of the element */
	bool is_relative;        /* the array's start is unknown: INDEX only tells elements apart */
};

typedef VECTOR(struct type_step) type_route;

static inline const struct type *type_step_target(const struct type_step *step)
{
	return step->type->kind == TYPE_ARRAY ? step->type->element
	                                      : step->type->members.items[step->index].type;
}
