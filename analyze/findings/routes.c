#include "analyze/findings/routes.h"

#include "analyze/findings/paths.h"

int64_t route_start(const struct layout_member *field, size_t step)
{
	uint64_t start = (uint64_t)field->offset;
	for (; step < field->route.count; step++) {
		const struct type_step *each = &field->route.items[step];
		start -= each->type->kind == TYPE_ARRAY
		                 ? each->index * each->type->element->size
		                 : each->type->members.items[each->index].offset;
	}
	return (int64_t)start;
}

static bool route_has_offsets(const type_route *route)
{
	vector_for_each(step, route)
		if (step->is_relative || step->type->is_partial)
			return false;
	return true;
}

size_t routes_fork(const struct layout_member *first, const struct layout_member *second)
{
	const type_route *one = &first->route, *other = &second->route;
	if (first->object != second->object ||
	    (route_has_offsets(one) && route_has_offsets(other) &&
	     route_start(first, 0) != route_start(second, 0)))
		return ROUTE_APART;
	for (size_t i = 0; i < MINIMUM(one->count, other->count); i++) {
		if (one->items[i].type != other->items[i].type)
			break;
		if (one->items[i].index != other->items[i].index)
			return i;
	}
	return ROUTE_APART;
}

const struct type *route_root(const struct layout *layout, const struct layout_member *field)
{
	return field->route.count ? field->route.items->type
	                          : layout->objects.items[field->object].definition;
}

/* Counts from the end, since a pattern can start in the middle of its route. */
char *route_pattern(const struct layout_member *field, size_t step)
{
	const char *pattern = field->pattern ? field->pattern : "";
	size_t root = path_root_length(pattern), length = strlen(pattern), arrays = 0;
	for (size_t i = step; i < field->route.count; i++)
		arrays += field->route.items[i].type->kind == TYPE_ARRAY;
	while (arrays && length > root)
		arrays -= pattern[--length] == '[';
	/* Not every member is in the pattern: a wrapper's is not, nor an anonymous one. */
	size_t named = 0;
	while (step + named < field->route.count &&
	       field->route.items[step + named].type->kind != TYPE_ARRAY)
		named++;
	while (named--) {
		const struct type_step *each = &field->route.items[step + named];
		const char *name = each->type->members.items[each->index].name;
		const char *dot = memrchr(pattern + root, '.', length - root);
		if (name && dot && !strncmp(dot + 1, name, strlen(name)))
			length = (size_t)(dot - pattern);
	}
	return string_format("%.*s", (int)length, pattern);
}

bool type_is_users_struct(const struct type *type)
{
	return type && type->kind == TYPE_STRUCT && !type->is_library && !type->is_whole &&
	       type->members.count;
}

const struct type *routes_parting_struct(const struct layout *layout,
                                         const struct layout_member *first,
                                         const struct layout_member *second)
{
	size_t fork = routes_fork(first, second);
	if (fork == ROUTE_APART) {
		const struct type *root = route_root(layout, first);
		return first != second && root == route_root(layout, second) &&
		                       type_is_users_struct(root)
		               ? root
		               : NULL;
	}
	const struct type *type = first->route.items[fork].type;
	type = type->kind == TYPE_ARRAY ? type->element : type;
	return type_is_users_struct(type) ? type : NULL;
}

const struct type *route_holder(const struct layout_member *field)
{
	const struct type *holder = NULL;
	vector_for_each(step, &field->route)
		if (step->type->kind == TYPE_STRUCT && (!holder || !step->type->is_library))
			holder = step->type;
	return holder;
}
