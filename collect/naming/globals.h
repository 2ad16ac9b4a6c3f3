/* Global and static variables, by address. */
#pragma once

#include "collect/binary/binary.h"
#include "collect/naming/instances.h"

/* Where each process has its binaries' code, from which their data follows. */
struct images {
	struct binaries *binaries;
	struct tasks *tasks;
	struct map by_pid; /* -> mapping_list of executable files */
	struct mapping *kernel;
};

void images_init(struct images *images, struct binaries *binaries, struct tasks *tasks);
void images_free(struct images *images);

/* The binary whose variables may lie in the line, or NULL. *BIAS is where it was loaded. */
struct binary *images_binary_at(struct images *images, const struct line_question *line,
                                uint64_t *bias);

/* Adds every variable that overlaps the line. INSTANCES give types to those that BTF omits. */
void layout_add_globals(struct layout *layout, struct images *images,
                        const struct line_question *line, const instance_list *instances);

/* The type and DWARF entry of the variable that SYMBOL names; NULL if unknown. */
const struct type *global_type(struct binary *binary, const struct symbol *symbol,
                               Dwarf_Die *variable);
