/* Numbers distinct keys 0, 1, 2... in the order first seen. All zeroes is an empty dictionary. */
#pragma once

#include <assert.h>
#include <stdbool.h>

#include "c2cdb/map.h"
#include "c2cdb/vector.h"

struct dictionary {
	struct map numbers;  /* hash -> number + 1; a collision moves on to the next hash */
	VECTOR(size_t) ends; /* where each key ends in bytes */
	VECTOR(uint8_t) bytes;
};

/* Inlined so that a key of constant size is hashed and compared as words. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE uint64_t hash_bytes(const void *key, size_t size)
{
	uint64_t hash = size;
	for (size_t done = 0; done < size; done += sizeof(hash)) {
		uint64_t word = 0;
		memcpy(&word, (const uint8_t *)key + done, MINIMUM(sizeof(word), size - done));
		hash = hash_mix(hash + word);
	}
	return hash;
}

static inline size_t dictionary_count(const struct dictionary *dictionary)
{
	return dictionary->ends.count;
}

/* The key with this number; it moves when another is added. */
static inline const void *dictionary_key(const struct dictionary *dictionary, size_t number)
{
	assert(number < dictionary->ends.count && dictionary->ends.items);
	return dictionary->bytes.items + (number ? dictionary->ends.items[number - 1] : 0);
}

/* Keys are compared as bytes, so a struct must have no padding. ADDED may be NULL. */
ALWAYS_INLINE uint32_t dictionary_number(struct dictionary *dictionary, const void *key,
                                         size_t size, bool *added)
{
	struct map_entry *entry = NULL;
	for (uint64_t hash = hash_bytes(key, size);; hash++) {
		entry = map_entry(&dictionary->numbers, hash);
		if (!entry->value)
			break;
		const uint8_t *known = dictionary_key(dictionary, entry->value - 1);
		const uint8_t *end =
			dictionary->bytes.items + dictionary->ends.items[entry->value - 1];
		if ((size_t)(end - known) == size && !memcmp(known, key, size))
			break;
	}
	if (added)
		*added = !entry->value;
	if (!entry->value) {
		vector_reserve(&dictionary->bytes, dictionary->bytes.count + size + 1);
		memcpy(dictionary->bytes.items + dictionary->bytes.count, key, size);
		dictionary->bytes.count += size;
		vector_push(&dictionary->ends, dictionary->bytes.count);
		entry->value = dictionary->ends.count;
	}
	return (uint32_t)(entry->value - 1);
}

static inline uint32_t dictionary_number_text(struct dictionary *dictionary, const char *text,
                                              bool *added)
{
	return dictionary_number(dictionary, text, strlen(text) + 1, added);
}

static inline void dictionary_free(struct dictionary *dictionary)
{
	map_free(&dictionary->numbers);
	vector_free(&dictionary->ends);
	vector_free(&dictionary->bytes);
}

#define AUTO_DICTIONARY CLEANUP(dictionary_free)
