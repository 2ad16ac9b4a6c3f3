#include "analyze/findings/sets.h"

/* Where ID is, or would be. */
static size_t id_set_place(const id_set *set, uint32_t id)
{
	size_t first = 0;
	for (size_t count = set->count; count > 0;) {
		size_t half = count / 2;
		first += set->items[first + half] < id ? count - half : 0;
		count = half;
	}
	return first;
}

void id_set_add(id_set *set, uint32_t id)
{
	size_t place = id_set_place(set, id);
	if (place == set->count || set->items[place] != id)
		vector_insert(set, place, id);
}

bool id_set_has(const id_set *set, uint32_t id)
{
	size_t place = id_set_place(set, id);
	return place < set->count && set->items[place] == id;
}

void id_set_merge(id_set *set, const id_set *more)
{
	vector_for_each(id, more)
		id_set_add(set, *id);
}

size_t id_set_common(const id_set *first, const id_set *second)
{
	size_t common = 0;
	vector_for_each(id, first)
		common += id_set_has(second, *id);
	return common;
}

bool id_set_equal(const id_set *first, const id_set *second)
{
	return first->count == second->count && id_set_common(first, second) == first->count;
}

void name_set_add(string_list *set, const char *name)
{
	if (!name)
		return;
	size_t place = 0;
	while (place < set->count && strcmp(set->items[place], name) < 0)
		place++;
	if (place == set->count || strcmp(set->items[place], name) != 0)
		vector_insert(set, place, string_copy(name));
}

char *names_in_words(const string_list *names, size_t limit, const char *quote)
{
	char *words = string_copy("");
	size_t shown = MINIMUM(names->count, limit);
	for (size_t i = 0; i < shown; i++) {
		const char *separator = i + 1 == names->count ? " and " : ", ";
		string_append(&words, "%s%s%s%s", i ? separator : "", quote, names->items[i],
		              quote);
	}
	if (shown < names->count)
		string_append(&words, " and %zu more", names->count - shown);
	return words;
}
