/* Each two fields that should not share their line are parted at the place where their routes do.
 */
#include "analyze/advice/remedy.h"

#include "analyze/advice/arrays.h"
#include "analyze/findings/routes.h"
#include "c2cdb/text.h"

enum {
	/* A field with under this share of its line's reads, or writes, is no cause for a change.
	 */
	MINOR_DIVISOR = 200,
	/* Unnamed bytes are worth a change beside named ones from this share of the accesses on. */
	UNNAMED_DIVISOR = 5,
};

struct conflict {
	struct located_field sides[2];
	size_t fork;
	uint32_t depth; /* of the type that is to change */
	size_t number;
};

typedef VECTOR(struct conflict) conflict_list;

bool field_is_allocated(const struct remedy *remedy, struct located_field field)
{
	const struct layout_object *object = field_object(field);
	const char *path =
		recording_mapping(&remedy->analysis->recording, field.line->line->stored.mapping)
			->path;
	if (object && object->kind != OBJECT_TYPED)
		return object->kind == OBJECT_HEAP;
	return path && (!strcmp(path, "[heap]") || !strcmp(path, "//anon") ||
	                text_starts_with(path, "[anon"));
}

static bool field_is_minor(const struct used_line *line, const struct field_usage *field)
{
	uint64_t reads = 0, writes = 0;
	vector_for_each(each, &line->fields) {
		reads += each->reads.accesses;
		writes += each->writes.accesses;
	}
	return field->reads.accesses * MINOR_DIVISOR <= reads &&
	       field->writes.accesses * MINOR_DIVISOR <= writes;
}

static struct conflict conflict_between(const struct used_line *line,
                                        const struct field_usage *first,
                                        const struct field_usage *second, size_t number)
{
	struct conflict conflict = {
		{{line, first}, {line, second}}, ROUTE_APART, UINT32_MAX, number};
	if (first->member && second->member)
		conflict.fork = routes_fork(first->member, second->member);
	if (conflict.fork != ROUTE_APART)
		conflict.depth = TYPE_DEPTH_LIMIT - (uint32_t)conflict.fork;
	return conflict;
}

static int conflict_compare(const void *left, const void *right)
{
	const struct conflict *first = left, *second = right;
	int order = COMPARE(first->depth, second->depth);
	return order ? order : COMPARE(first->number, second->number);
}

/* The innermost come first, since a change there may end the others too. */
static void conflicts_find(const struct remedy *remedy, conflict_list *conflicts)
{
	vector_for_each(line, &remedy->lines) {
		if (line->line->stored.summary.verdict == VERDICT_TRUE)
			continue;
		AUTO_VECTOR VECTOR(const struct field_usage *) major = {0};
		vector_for_each(field, &line->fields)
			if (!field_is_minor(line, field))
				vector_push(&major, field);
		vector_for_each(second, &major)
			for (const struct field_usage **first = major.items; first < second;
			     first++)
				if (fields_conflict(*first, *second, line->line->stored.kernel))
					vector_push(conflicts,
					            conflict_between(line, *first, *second,
					                             conflicts->count));
	}
	vector_sort(conflicts, conflict_compare);
}

static bool step_is_into_array(const type_route *route, size_t step,
                               const struct shared_array *array)
{
	if (route->items[step].type != array->type)
		return false;
	if (!array->holder)
		return step == array->dimension;
	const struct type_step *outer =
		step > array->dimension ? &route->items[step - array->dimension - 1] : NULL;
	return outer && outer->type == array->holder && outer->index == array->member;
}

/* Whether a change so far gives whole lines to something that holds FIELD, from STEP inward. */
static bool field_is_isolated(const struct remedy *remedy, struct located_field field, size_t step)
{
	const struct layout_member *member = field.usage->member;
	if (!member || remedy->idiom->separation == SEPARATE_BY_PADDING)
		return false;
	for (; step < member->route.count; step++)
		vector_for_each(change, &remedy->changes)
			if (change->kind == CHANGE_STRUCT
			            ? change->type == member->route.items[step].type &&
			                      !change->pads
			            : change->kind == CHANGE_ELEMENTS &&
			                      step_is_into_array(&member->route, step,
			                                         &change->array))
				return true;
	return false;
}

static void change_add_field(struct change *change, struct located_field field)
{
	size_t place = vector_bisect(known, &change->fields,
	                             known->line < field.line || (known->line == field.line &&
	                                                          known->usage < field.usage));
	if (place == change->fields.count || change->fields.items[place].usage != field.usage)
		vector_insert(&change->fields, place, field);
}

static struct change *change_for(struct remedy *remedy, const struct conflict *conflict,
                                 enum change_kind kind, const struct type *type)
{
	struct change *found = NULL;
	vector_for_each(change, &remedy->changes)
		if (change->kind == kind && change->type == type)
			found = change;
	if (!found) {
		found = vector_add(&remedy->changes);
		*found = (struct change){.kind = kind,
		                         .type = type,
		                         .keeps_order = remedy->options.keeps_order ||
		                                        remedy->idiom->hides_layout};
		vector_for_each(restriction, &remedy->options.restrictions)
			if (restriction->type == type)
				*(restriction->kind == RESTRICT_ORDER ? &found->keeps_order
				                                      : &found->pads) = true;
	}
	change_add_field(found, conflict->sides[0]);
	change_add_field(found, conflict->sides[1]);
	return found;
}

static void elements_part(struct remedy *remedy, const struct conflict *conflict)
{
	struct located_field field = conflict->sides[0];
	const type_route *route = &field.usage->member->route;
	AUTO_FREE char *pattern = route_pattern(field.usage->member, conflict->fork);
	vector_for_each(change, &remedy->changes)
		if (change->array.type == route->items[conflict->fork].type &&
		    !strcmp(change->array.pattern, pattern)) {
			change_add_field(change, conflict->sides[0]);
			change_add_field(change, conflict->sides[1]);
			return;
		}
	struct shared_array array = shared_array_at(remedy, field, conflict->fork);
	bool is_dealt = array_is_dealt_out(remedy, &array);
	struct change *change = NULL;
	if (!is_dealt && type_is_users_struct(array.type->element)) {
		change = change_for(remedy, conflict, CHANGE_STRUCT, array.type->element);
		change->isolates_instances = true;
	} else {
		change = change_for(remedy, conflict, CHANGE_KIND_COUNT, NULL);
		change->kind = is_dealt ? CHANGE_PARTITION : CHANGE_ELEMENTS;
	}
	if (change->array.type)
		free(array.pattern);
	else
		change->array = array;
}

static void values_part(struct remedy *remedy, const struct conflict *conflict)
{
	const struct layout_object *objects[2];
	const struct type *roots[2];
	for (size_t i = 0; i < 2; i++) {
		const struct layout_member *member = conflict->sides[i].usage->member;
		objects[i] = field_object(conflict->sides[i]);
		roots[i] = member ? route_root(field_layout(conflict->sides[i]), member) : NULL;
	}
	bool are_two = objects[0] && objects[1] && objects[0] != objects[1];
	if (are_two && objects[0]->kind == OBJECT_GLOBAL) {
		change_for(remedy, conflict, CHANGE_GLOBALS, NULL);
		return;
	}
	/* Whole lines for either one will do, so the written one gets them. */
	size_t side =
		field_is_read_mostly(conflict->sides[0].usage) || !type_is_users_struct(roots[0]);
	if (!type_is_users_struct(roots[side]))
		side = !side;
	if (type_is_users_struct(roots[side]) &&
	    (are_two || (roots[0] && roots[1] &&
	                 conflict->sides[0].usage->member != conflict->sides[1].usage->member)))
		change_for(remedy, conflict, CHANGE_STRUCT, roots[side])->isolates_instances = true;
	else
		change_for(remedy, conflict, are_two ? CHANGE_ALLOCATIONS : CHANGE_OFFSETS, NULL);
}

static bool field_is_go_runtimes(struct located_field field)
{
	const struct layout_object *object = field_object(field);
	return object && object->name && text_starts_with(object->name, "runtime.");
}

static void conflict_end(struct remedy *remedy, const struct conflict *conflict)
{
	if (field_is_go_runtimes(conflict->sides[0]) && field_is_go_runtimes(conflict->sides[1])) {
		change_for(remedy, conflict, CHANGE_LIBRARY, NULL);
		return;
	}
	size_t inside = conflict->fork == ROUTE_APART ? 0 : conflict->fork + 1;
	if (field_is_isolated(remedy, conflict->sides[0], inside) ||
	    field_is_isolated(remedy, conflict->sides[1], inside))
		return;
	if (conflict->fork == ROUTE_APART) {
		values_part(remedy, conflict);
		return;
	}
	const struct type_step *steps = conflict->sides[0].usage->member->route.items;
	size_t step = conflict->fork;
	if (steps[step].type->kind == TYPE_ARRAY) {
		elements_part(remedy, conflict);
	} else if (type_is_users_struct(steps[step].type)) {
		change_for(remedy, conflict, CHANGE_STRUCT, steps[step].type)->separates_members =
			true;
	} else if (steps[step].type->is_library) {
		while (step && steps[step - 1].type->is_library)
			step--;
		change_for(remedy, conflict, CHANGE_LIBRARY, steps[step].type);
	} else {
		change_for(remedy, conflict, CHANGE_OFFSETS, NULL);
	}
}

static void change_free(struct change *change)
{
	vector_free(&change->fields);
	free(change->array.pattern);
	struct_usage_free(&change->usage);
	vector_free(&change->arrangement.members);
}

static bool unnamed_fields_are_minor(const struct remedy *remedy)
{
	uint64_t all = 0, unnamed = 0;
	vector_for_each(line, &remedy->lines)
		vector_for_each(field, &line->fields) {
			uint64_t accesses = field->reads.accesses + field->writes.accesses;
			all += accesses;
			unnamed += field->member && field->member->type ? 0 : accesses;
		}
	return unnamed * UNNAMED_DIVISOR < all;
}

static void offsets_review(struct remedy *remedy)
{
	size_t kept = 0, count = remedy->changes.count;
	vector_for_each(change, &remedy->changes) {
		if (change->kind == CHANGE_OFFSETS && count > 1 &&
		    unnamed_fields_are_minor(remedy)) {
			change_free(change);
			continue;
		}
		if (change->kind == CHANGE_OFFSETS &&
		    bytes_are_dealt_out(change, &change->array.element_size))
			change->kind = CHANGE_PARTITION;
		remedy->changes.items[kept++] = *change;
	}
	remedy->changes.count = kept;
}

/* The shapes of types once the changes inside them are made. */
struct reshaping {
	const struct remedy *remedy;
	struct map known; /* type -> index + 1 */
	VECTOR(struct shape) shapes;
};

static struct shape type_reshape(struct reshaping *reshaping, const struct type *type);

static struct shape member_reshape(struct reshaping *reshaping, const struct type *holder,
                                   uint32_t index)
{
	const struct type_member *member = &holder->members.items[index];
	struct shape shape = member_shape(member), inner = type_reshape(reshaping, member->type);
	uint32_t line_size = reshaping->remedy->analysis->line_size;
	vector_for_each(change, &reshaping->remedy->changes) {
		const struct shared_array *array = &change->array;
		if (change->kind == CHANGE_ELEMENTS && array->holder == holder &&
		    array->member == index && array->element_size)
			inner = (struct shape){member->type->size / array->element_size *
			                               round_up(array->element_size, line_size),
			                       line_size};
	}
	return (struct shape){inner.size == member->type->size ? shape.size : inner.size,
	                      MAXIMUM(shape.alignment, inner.alignment)};
}

/* CHANGE is NULL for a struct that only holds what changes. */
static struct arrangement struct_arrange(struct reshaping *reshaping, const struct type *type,
                                         const struct change *change)
{
	const struct remedy *remedy = reshaping->remedy;
	AUTO_VECTOR VECTOR(struct member_need) needs = {0};
	for (uint32_t i = 0; i < type->members.count; i++) {
		uint32_t group = change ? change->usage.members[i].group : GROUP_NONE;
		vector_push(&needs,
		            {member_reshape(reshaping, type, i),
		             group && !change->separates_members ? GROUP_READ_MOSTLY : group});
	}
	return arrangement_make(&(struct arrangement_request){
		type, needs.items, remedy->analysis->line_size, change_separation(remedy, change),
		!change || change->keeps_order, change && change->isolates_instances});
}

static struct shape type_reshape(struct reshaping *reshaping, const struct type *type)
{
	uint64_t known = map_get(&reshaping->known, (uintptr_t)type);
	if (known && reshaping->shapes.items)
		return reshaping->shapes.items[known - 1];
	struct shape shape = {type->size, type->alignment};
	struct change *own = NULL;
	vector_for_each(change, &reshaping->remedy->changes)
		own = change->kind == CHANGE_STRUCT && change->type == type ? change : own;
	if (type->kind == TYPE_ARRAY) {
		shape = type_reshape(reshaping, type->element);
		shape.size = MINIMUM(shape.size * type->count, SIZE_UNBOUNDED);
	} else if (own) {
		own->arrangement = struct_arrange(reshaping, type, own);
		shape = own->arrangement.shape;
	} else if (type->kind == TYPE_STRUCT && !type->is_whole) {
		struct arrangement holder = struct_arrange(reshaping, type, NULL);
		shape = holder.is_exact ? holder.shape : shape;
		vector_free(&holder.members);
	}
	vector_push(&reshaping->shapes, shape);
	map_entry(&reshaping->known, (uintptr_t)type)->value = reshaping->shapes.count;
	return shape;
}

/* Members that conflict in one line may belong together by all the others. */
static bool change_has_effect(const struct change *change)
{
	return change->kind != CHANGE_STRUCT || change->isolates_instances ||
	       arrangement_separated_count(&change->arrangement);
}

static struct error *structs_arrange(struct remedy *remedy)
{
	vector_for_each(change, &remedy->changes)
		if (change->kind == CHANGE_STRUCT)
			TRY(struct_usage_find(remedy->analysis, &remedy->lines, change->type,
			                      &change->usage));
	struct reshaping reshaping = {.remedy = remedy};
	vector_for_each(change, &remedy->changes)
		if (change->kind == CHANGE_STRUCT)
			type_reshape(&reshaping, change->type);
	map_free(&reshaping.known);
	vector_free(&reshaping.shapes);
	size_t kept = 0;
	vector_for_each(change, &remedy->changes)
		if (change_has_effect(change))
			remedy->changes.items[kept++] = *change;
		else
			change_free(change);
	remedy->changes.count = kept;
	return NULL;
}

struct error *remedy_make(struct analysis *analysis, const struct finding *const *findings,
                          size_t count, struct remedy_options options, struct remedy *remedy)
{
	*remedy = (struct remedy){analysis, idiom_of(&analysis->recording, findings[0]),
	                          .options = options};
	for (size_t i = 0; i < count; i++)
		vector_for_each(line, &findings[i]->typical_lines)
			TRY(used_lines_add(analysis, *line, &remedy->lines));
	AUTO_VECTOR conflict_list conflicts = {0};
	conflicts_find(remedy, &conflicts);
	vector_for_each(conflict, &conflicts)
		conflict_end(remedy, conflict);
	offsets_review(remedy);
	return structs_arrange(remedy);
}

void remedy_free(struct remedy *remedy)
{
	vector_for_each(change, &remedy->changes)
		change_free(change);
	vector_free(&remedy->changes);
	used_lines_free(&remedy->lines);
}
