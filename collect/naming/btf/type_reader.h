/* Reads a kernel's types from its BTF and its modules', when they are first needed. */
#pragma once

#include <bpf/btf.h>

#include "c2cdb/dictionary.h"
#include "collect/binary/binary.h"
#include "collect/naming/types/types.h"

/* The BTF of the kernel itself, or of one module, which goes on from the kernel's ids. */
struct btf_unit {
	struct btf_types *owner;
	uint32_t index; /* among the units; the kernel's is 0 */
	char *module;
	struct btf *btf; /* NULL if there is none to use */
	uint32_t first_id;
	/* Its functions and variables. The id of a name that has several is 0. */
	struct dictionary names;
	VECTOR(uint32_t) ids;
	struct map types; /* by id */
};

struct btf_types {
	struct types types; /* first, so that it leads back here */
	struct binary *binary;
	VECTOR(struct btf_unit *) units;
	struct dictionary symbol_names;
	VECTOR(uint32_t) symbol_counts;
	uint32_t nesting;
};

/* The function or variable of that KIND that SYMBOL surely is, and its unit; else NULL. */
const struct btf_type *btf_declaration_of(struct binary *binary, const struct symbol *symbol,
                                          uint16_t kind, struct btf_unit **found);

/* NULL if it is void or unusable. */
const struct type *btf_type_read(struct btf_unit *unit, uint32_t id);

/* For the set of types. KEY is a unit's index << 32 | an id. */
const struct type *btf_pointee_read(struct types *types, uint64_t key);
