#include "analyze/advice/arrays.h"

#include "analyze/findings/routes.h"

enum {
	/* A shorter array is padded, however its elements are dealt out. */
	LARGE_ARRAY_ELEMENTS = 64,
	/* With a slot for each thread, or a spare one, fewer elements than this are in use. */
	ELEMENTS_PER_WRITER = 3,
};

struct array_census {
	struct map written; /* elements, by address */
	id_set writers;
	size_t owned, common;
	struct map elements_read, foreign_readers; /* by function and thread */
	uint32_t scanning_code;
};

static void array_census_free(struct array_census *census)
{
	map_free(&census->written);
	vector_free(&census->writers);
	map_free(&census->elements_read);
	map_free(&census->foreign_readers);
}

/* A function scans if it reads an element that another thread writes, and a second one. */
static void readers_count(struct array_census *census, const struct recording *recording,
                          const struct field_usage *field, uint64_t element, uint64_t element_size)
{
	vector_for_each(each, &field->groups) {
		const struct access_group *group = *each;
		uint64_t function = recording_code(recording, group->code)->name_number;
		vector_for_each(thread, &group->threads) {
			if (group->op & OP_STORE)
				break;
			uint64_t reader = function << 32 | *thread;
			if (field->writes.busiest && !id_set_has(&field->writes.threads, *thread))
				map_entry(&census->foreign_readers, reader)->value = group->code;
			struct map_entry *last = map_entry(&census->elements_read, reader);
			bool reads_many = group->size > element_size ||
			                  (last->value && last->value != element);
			last->value = element;
			if (reads_many && map_get(&census->foreign_readers, reader))
				census->scanning_code = group->code;
		}
	}
}

static struct array_census array_census_take(const struct remedy *remedy, const struct type *array)
{
	struct array_census census = {0};
	vector_for_each(line, &remedy->lines)
		vector_for_each(field, &line->fields) {
			const type_route *route =
				field->member ? &field->member->route : &(type_route){0};
			for (size_t step = 0; step < route->count; step++) {
				if (route->items[step].type != array)
					continue;
				const struct stored_line *stored = &line->line->stored;
				uint64_t element = stored->address +
				                   (uint64_t)route_start(field->member, step + 1);
				readers_count(&census, &remedy->analysis->recording, field, element,
				              array->element->size);
				if (!field->writes.busiest)
					continue;
				map_entry(&census.written, element)->value = 1;
				id_set_merge(&census.writers,
				             use_parties(&field->writes, stored->kernel));
				*(field->role == RANGE_OWNED && !field->is_lock ? &census.owned
				                                                : &census.common) +=
					1;
			}
		}
	return census;
}

struct shared_array shared_array_at(const struct remedy *remedy, struct located_field field,
                                    size_t step)
{
	const struct layout_member *member = field.usage->member;
	const struct type_step *steps = member->route.items;
	CLEANUP(array_census_free)
	struct array_census census = array_census_take(remedy, steps[step].type);
	struct shared_array array = {.type = steps[step].type,
	                             .pattern = route_pattern(member, step),
	                             .element_size = steps[step].type->element->size,
	                             .object = field_object(field),
	                             .scanning_code = census.scanning_code};
	for (; step && steps[step - 1].type->kind == TYPE_ARRAY; step--)
		array.dimension++;
	if (step) {
		array.holder = steps[step - 1].type;
		array.member = (uint32_t)steps[step - 1].index;
	}
	return array;
}

bool array_is_dealt_out(const struct remedy *remedy, const struct shared_array *array)
{
	if ((array->type->count && array->type->count < LARGE_ARRAY_ELEMENTS) ||
	    2 * array->element_size > remedy->analysis->line_size)
		return false;
	CLEANUP(array_census_free)
	struct array_census census = array_census_take(remedy, array->type);
	return census.owned > census.common &&
	       census.written.count >= ELEMENTS_PER_WRITER * census.writers.count;
}

bool bytes_are_dealt_out(const struct change *change, uint64_t *size)
{
	AUTO_VECTOR id_set writers = {0};
	size_t written = 0;
	*size = 0;
	vector_for_each(field, &change->fields) {
		const struct field_usage *usage = field->usage;
		if (!usage->writes.busiest)
			continue;
		if (usage->is_lock || (written++ && usage->size != *size))
			return false;
		*size = usage->size;
		id_set_merge(&writers,
		             use_parties(&usage->writes, field->line->line->stored.kernel));
	}
	/* A struct can have as many such members, but it would not fill line after line. */
	const struct located_field *first = change->fields.items;
	const struct layout_object *object = first ? field_object(*first) : NULL;
	bool is_large =
		first && (first->line != first[change->fields.count - 1].line ||
	                  (object && object->size >= LARGE_ARRAY_ELEMENTS * MAXIMUM(*size, 1)));
	return is_large && written && written >= ELEMENTS_PER_WRITER * writers.count;
}
