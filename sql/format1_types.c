/* Format 1 stored only the paths of fields. Partial types are made up from those, one a pattern. */
#include "c2cdb/text.h"
#include "sql/stored_types.h"

/* The length of the variable or type that PATH starts with. */
static size_t root_length(const char *path)
{
	size_t length = 0;
	for (int depth = 0; path[length] && (depth || !strchr(".[", path[length])); length++)
		depth += !!strchr("<({", path[length]) - (depth && strchr(">)}", path[length]));
	return length;
}

/* The type of what PATTERN leads to; NEXT is how its path goes on. */
static struct type *stand_in(struct stored_types *stored, const char *pattern, char next)
{
	AUTO_FREE char *key = string_format("%s%c", pattern, next);
	size_t index = stored->count + dictionary_number_text(&stored->patterns, key, NULL);
	if (index == stored->types.all.count) {
		enum type_kind kind = next == '[' ? TYPE_ARRAY : next ? TYPE_STRUCT : TYPE_SCALAR;
		types_add(&stored->types, kind, string_copy(pattern))->is_partial = true;
	}
	return stored->types.all.items[index];
}

static size_t member_index(struct type *type, const char *name, const struct type *inner)
{
	vector_for_each(member, &type->members)
		if (member->type == inner)
			return (size_t)(member - type->members.items);
	/* As libstdc++ and libc++ name their members. */
	type->is_library |= text_starts_with(name, "_M_") ||
	                    (text_starts_with(name, "__") && name[strlen(name) - 1] == '_');
	vector_push(&type->members, {.name = string_copy(name), .type = inner});
	return type->members.count - 1;
}

/* A member describes one of its arrays: the last whose start is unknown, or else the last. */
static void array_describe(struct layout_member *member)
{
	struct type_step *described = NULL;
	vector_for_each(step, &member->route)
		if (step->type->kind == TYPE_ARRAY &&
		    (step->is_relative || !described || !described->is_relative))
			described = step;
	if (!described || !member->element_size || member->element_size > UINT32_MAX)
		return;
	((struct type *)described->type->element)->size = member->element_size;
	((struct type *)described->type)->count = member->element_count % UINT32_MAX;
	described->index = member->element_index;
}

void stored_route_infer(struct stored_types *stored, const struct layout_object *object,
                        struct layout_member *member)
{
	const char *rest = member->path + root_length(member->path);
	AUTO_FREE char *pattern = string_format("%.*s", (int)(rest - member->path), member->path);
	struct type *type = stand_in(stored, pattern, *rest);
	if (object->kind == OBJECT_GLOBAL && object->type && *rest == '.') {
		free(type->name);
		type->name = string_copy(object->type);
	}
	while (*rest && member->route.count < TYPE_DEPTH_LIMIT) {
		size_t length = strcspn(rest + 1, ".[");
		AUTO_FREE char *word = string_format("%.*s", (int)length, rest + 1);
		struct type_step step = {type, 0, false};
		bool is_element = *rest == '[';
		string_append(&pattern, "%s%s", is_element ? "[]" : ".", is_element ? "" : word);
		rest += 1 + length;
		struct type *inner = stand_in(stored, pattern, *rest);
		if (is_element) {
			type->element = inner;
			step.is_relative = *word == ']';
			step.index = strtoull(word, NULL, 10) % UINT32_MAX;
		} else {
			step.index = member_index(type, word, inner);
			if (!*rest && member->type &&
			    text_starts_with(member->type, BITFIELD_PREFIX))
				type->members.items[step.index].bit_size = 1;
		}
		vector_push(&member->route, step);
		type = inner;
	}
	array_describe(member);
}
