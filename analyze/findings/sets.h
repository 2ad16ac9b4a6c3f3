/* Small sorted sets of numbers and of names. All zeroes is an empty one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "c2cdb/vector.h"

#define vector_insert(vector, index, item)                                                         \
	do {                                                                                       \
		vector_add(vector);                                                                \
		memmove((vector)->items + (index) + 1, (vector)->items + (index),                  \
		        ((vector)->count - 1 - (index)) * sizeof(*(vector)->items));               \
		(vector)->items[index] = (item);                                                   \
	} while (0)

typedef VECTOR(uint32_t) id_set;

void id_set_add(id_set *set, uint32_t id);
bool id_set_has(const id_set *set, uint32_t id);
void id_set_merge(id_set *set, const id_set *more);
size_t id_set_common(const id_set *first, const id_set *second);
bool id_set_equal(const id_set *first, const id_set *second);

/* Adds a copy of NAME, unless that is NULL. */
void name_set_add(string_list *set, const char *name);

/* "a, b and c", or past LIMIT "a, b and 7 more"; each name between two QUOTEs. Allocated. */
char *names_in_words(const string_list *names, size_t limit, const char *quote);
