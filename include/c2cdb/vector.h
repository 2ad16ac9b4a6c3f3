/* A growable array. All zeroes is an empty one. */
#pragma once

#include "c2cdb/memory.h"

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		__typeof__(type) *items;                                                           \
		size_t count, capacity;                                                            \
	}

#define vector_reserve(vector, wanted)                                                             \
	do {                                                                                       \
		size_t needed = (wanted);                                                          \
		if (needed > (vector)->capacity || !(vector)->items) {                             \
			(vector)->capacity = MAXIMUM(needed, 2 * (vector)->capacity + 4);          \
			(vector)->items = memory_resize((vector)->items, (vector)->capacity,       \
			                                sizeof(*(vector)->items));                 \
		}                                                                                  \
	} while (0)

/* Appends a zeroed item; the pointer to it holds until the vector next grows. */
#define vector_add(vector)                                                                         \
	({                                                                                         \
		vector_reserve(vector, (vector)->count + 1);                                       \
		(__typeof__((vector)->items))memset(&(vector)->items[(vector)->count++], 0,        \
		                                    sizeof(*(vector)->items));                     \
	})

/* Appends zeroed items until there are at least WANTED. */
#define vector_extend(vector, wanted)                                                              \
	do {                                                                                       \
		size_t least = (wanted);                                                           \
		vector_reserve(vector, least);                                                     \
		for (; (vector)->count < least; (vector)->count++)                                 \
			memset(&(vector)->items[(vector)->count], 0, sizeof(*(vector)->items));    \
	} while (0)

#define vector_push(vector, ...)                                                                   \
	do {                                                                                       \
		__typeof__(*(vector)->items) pushed = __VA_ARGS__;                                 \
		vector_reserve(vector, (vector)->count + 1);                                       \
		(vector)->items[(vector)->count++] = pushed;                                       \
	} while (0)

/* ITEM is declared as a pointer to each item in turn. VECTOR is evaluated once, and must not grow.
 */
#define vector_for_each(item, vector)                                                              \
	for (__typeof__(*(vector)->items) *past_##item##_ = NULL, *(item) = ({                     \
		     __auto_type all_##item##_ = (vector);                                         \
		     past_##item##_ = all_##item##_->items                                         \
		                              ? all_##item##_->items + all_##item##_->count        \
		                              : NULL;                                              \
		     all_##item##_->items;                                                         \
	     });                                                                                   \
	     (item) && (item) < past_##item##_; (item)++)

#define vector_sort(vector, compare)                                                               \
	do {                                                                                       \
		if ((vector)->count > 1)                                                           \
			qsort((vector)->items, (vector)->count, sizeof(*(vector)->items),          \
			      compare);                                                            \
	} while (0)

/* The index of the first ITEM for which IS_BEFORE is false; it must be false for all later ones. */
#define vector_bisect(item, vector, is_before)                                                     \
	({                                                                                         \
		size_t low_ = 0, high_ = (vector)->count;                                          \
		while (low_ < high_) {                                                             \
			size_t middle_ = low_ + (high_ - low_) / 2;                                \
			__typeof__((vector)->items)(item) = &(vector)->items[middle_];             \
			if (is_before)                                                             \
				low_ = middle_ + 1;                                                \
			else                                                                       \
				high_ = middle_;                                                   \
		}                                                                                  \
		low_;                                                                              \
	})

#define vector_free(vector) (free((vector)->items), (void)memset(vector, 0, sizeof(*(vector))))

/* For a local vector; items is its first member. */
#define AUTO_VECTOR AUTO_FREE

typedef VECTOR(char *) string_list;

static inline void string_list_free(string_list *list)
{
	vector_for_each(text, list)
		free(*text);
	vector_free(list);
}
