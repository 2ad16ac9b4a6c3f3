/* A hash map from integers to nonzero integers or pointers. All zeroes is an empty one. */
#pragma once

#include <stdint.h>

#include "c2cdb/memory.h"

struct map_entry {
	uint64_t key;
	union {
		uint64_t value; /* 0 marks a free entry */
		void *pointer;
	};
};

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

static inline uint64_t hash_mix(uint64_t value)
{
	value = (value ^ (value >> 32)) * 0x9e3779b97f4a7c15U;
	return value ^ (value >> 29);
}

static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
	size_t index = hash_mix(key) & (map->capacity - 1);
	while (map->entries[index].value && map->entries[index].key != key)
		index = (index + 1) & (map->capacity - 1);
	return &map->entries[index];
}

/* 0 if KEY is absent. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
	return map->capacity ? map_probe(map, key)->value : 0;
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
	return map->capacity ? map_probe(map, key)->pointer : NULL;
}

#define map_for_each(entry, map)                                                                   \
	for (struct map_entry * (entry) = (map)->entries;                                          \
	     (entry) && (entry) < (map)->entries + (map)->capacity; (entry)++)                     \
		if ((entry)->value)

static inline void map_grow(struct map *map)
{
	struct map grown = {.count = map->count,
	                    .capacity = map->capacity ? 2 * map->capacity : 16};
	grown.entries = memory_zeroed(grown.capacity, sizeof(*grown.entries));
	map_for_each(entry, map)
		*map_probe(&grown, entry->key) = *entry;
	free(map->entries);
	*map = grown;
}

/* The entry of KEY. A new one has value 0, and must be set before the map is used again. */
static inline struct map_entry *map_entry(struct map *map, uint64_t key)
{
	if (2 * map->count >= map->capacity)
		map_grow(map);
	struct map_entry *entry = map_probe(map, key);
	if (!entry->value) {
		entry->key = key;
		map->count++;
	}
	return entry;
}

static inline void map_free(struct map *map)
{
	free(map->entries);
	*map = (struct map){0};
}

#define AUTO_MAP CLEANUP(map_free)
