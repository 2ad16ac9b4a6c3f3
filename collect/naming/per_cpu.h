/*
 * The kernel reaches a CPU's copy of a per-CPU variable by adding that CPU's offset to the
 * variable's address. Where that address is a small number, the offset is traced as a pointer to
 * the CPU's whole area until the number shows which variable is meant.
 */
#pragma once

#include "collect/naming/traced_function.h"

/* Whether the memory operand is a variable that holds a CPU's offset; VALUE is then that. */
bool per_cpu_offset_load(const struct traced_function *function,
                         const struct memory_operand *memory, struct pointer *value);

/* As pointer_add, where either may be a CPU's offset. */
struct pointer per_cpu_add(struct pointer a, struct pointer b);

/* To the per-CPU variable at the kernel's own ADDRESS. */
struct pointer pointer_to_per_cpu(const struct traced_function *function, uint64_t address);

/* The name of the per-CPU variable that it points into; NULL if it is not known to. */
const char *per_cpu_variable_name(struct pointer pointer);

/* Turns a pointer into a CPU's area into one to its variable. Any other stays as it is. */
struct pointer per_cpu_resolve(const struct traced_function *function, struct pointer pointer);
