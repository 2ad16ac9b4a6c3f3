#include "analyze/advice/member_groups.h"
#include "analyze/findings/routes.h"

enum {
	/* Instances are used alike, so the other lines of this many stand for all. */
	INSTANCES_READ_LIMIT = 4
};

struct instance {
	uint64_t key;
	const struct stored_line *line; /* one of its lines */
	int64_t start;                  /* from that line's page */
};

struct gathering {
	struct analysis *analysis;
	const struct type *type;
	member_evidence_list evidence;
	VECTOR(struct instance) instances;
	struct map lines_read; /* by recorded line */
	used_line_list shared_lines;
	used_line_list private_lines;
};

static void gathering_free(struct gathering *gathering)
{
	vector_free(&gathering->evidence);
	vector_free(&gathering->instances);
	map_free(&gathering->lines_read);
	used_lines_free(&gathering->shared_lines);
	used_lines_free(&gathering->private_lines);
}

static uint64_t instance_note(struct gathering *gathering, const struct stored_line *line,
                              const struct layout_member *field, size_t step)
{
	int64_t start = route_start(field, step);
	uint64_t key = line->address + (uint64_t)start;
	/* Without offsets, only the way to it tells one instance from another. */
	if (gathering->type->is_partial && !gathering->type->size) {
		key = line->id;
		for (size_t i = 0; i < step; i++)
			key = hash_mix(key + field->route.items[i].index + field->object);
	}
	vector_for_each(known, &gathering->instances)
		if (known->key == key)
			return key;
	vector_push(&gathering->instances,
	            {key, line, (int64_t)((uint64_t)start + line->address % PAGE_BYTES)});
	return key;
}

static void line_gather(struct gathering *gathering, const struct used_line *used)
{
	const struct stored_line *line = &used->line->stored;
	for (uint32_t step = 0; step <= MINIMUM(line->last_id - line->id, PAGE_BYTES); step++)
		map_entry(&gathering->lines_read, line->id + step)->value = 1;
	vector_for_each(field, &used->fields) {
		const type_route *route = field->member ? &field->member->route : &(type_route){0};
		for (size_t step = 0; step < route->count; step++)
			if (route->items[step].type == gathering->type)
				vector_push(&gathering->evidence,
				            {(uint32_t)route->items[step].index,
				             instance_note(gathering, line, field->member, step),
				             line->id, line->kernel, field});
	}
}

/* A line that is not shared has no layout, so its fields are found by their offsets. */
static struct error *private_line_gather(struct gathering *gathering, struct instance instance,
                                         uint32_t id)
{
	struct analysis *analysis = gathering->analysis;
	struct used_line *used = vector_add(&gathering->private_lines);
	used->groups = used->unfiltered = memory_zeroed(1, sizeof(*used->unfiltered));
	struct access_grouper grouper = {&analysis->recording, PAGE_BYTES, COALESCE_OP,
	                                 .groups = used->unfiltered};
	struct error *error = stored_accesses_visit(analysis->scanner->reader, id, id, 0,
	                                            access_grouper_add, &grouper);
	access_grouper_finish(&grouper);
	field_usages_find(used->groups, &(struct layout){0}, &(struct line_summary){0},
	                  &used->fields);
	vector_for_each(field, &used->fields) {
		size_t writers = use_parties(&field->writes, instance.line->kernel)->count;
		field->role = !writers ? RANGE_READ_ONLY : writers > 1 ? RANGE_COMMON : RANGE_OWNED;
		uint64_t offset = field->offset - (uint64_t)instance.start;
		vector_for_each(member, &gathering->type->members)
			if (offset - member->offset < member->size &&
			    offset < gathering->type->size)
				vector_push(&gathering->evidence,
				            {(uint32_t)(member - gathering->type->members.items),
				             instance.key, LINE_NONE, instance.line->kernel,
				             field});
	}
	return error;
}

static struct error *instance_gather(struct gathering *gathering, struct instance instance)
{
	struct analysis *analysis = gathering->analysis;
	if (instance.start < -(int64_t)SIZE_UNBOUNDED || instance.start > PAGE_BYTES)
		return NULL;
	struct stored_line span = *instance.line;
	TRY(stored_lines_between(analysis->db, span.id,
	                         instance.start & -(int64_t)analysis->line_size,
	                         instance.start + (int64_t)gathering->type->size, &span));
	vector_for_each(line, &analysis->lines) {
		const struct stored_line *stored = &(*line)->stored;
		if (stored->id < span.id || stored->id > span.last_id || !stored->summary.shared ||
		    stored->summary.verdict == VERDICT_UNKNOWN ||
		    map_get(&gathering->lines_read, stored->id))
			continue;
		TRY(used_lines_add(analysis, *line, &gathering->shared_lines));
		line_gather(gathering,
		            &gathering->shared_lines.items[gathering->shared_lines.count - 1]);
	}
	for (uint32_t step = 0; step <= MINIMUM(span.last_id - span.id, PAGE_BYTES); step++)
		if (!map_get(&gathering->lines_read, span.id + step))
			TRY(private_line_gather(gathering, instance, span.id + step));
	return NULL;
}

static void member_count(struct member_usage *member, const struct field_usage *field)
{
	id_set_merge(&member->writers, &field->writes.threads);
	id_set_merge(&member->readers, &field->reads.threads);
	if (field->writes.busiest && field->writes.accesses > member->writes)
		member->writer_code = field->writes.busiest->code;
	member->writes += field->writes.accesses;
	member->reads += field->reads.accesses;
}

struct error *struct_usage_find(struct analysis *analysis, const used_line_list *lines,
                                const struct type *type, struct struct_usage *usage)
{
	*usage = (struct struct_usage){
		type, memory_zeroed(type->members.count, sizeof(*usage->members)), 0, 0};
	CLEANUP(gathering_free) struct gathering gathering = {.analysis = analysis, .type = type};
	vector_for_each(line, lines)
		line_gather(&gathering, line);
	for (size_t i = 0;
	     type->size && i < MINIMUM(gathering.instances.count, INSTANCES_READ_LIMIT); i++)
		TRY(instance_gather(&gathering, gathering.instances.items[i]));
	vector_for_each(each, &gathering.evidence) {
		member_count(&usage->members[each->member], each->field);
		if (each->line != LINE_NONE)
			usage->members[each->member].cost +=
				each->field->reads.cost + each->field->writes.cost;
	}
	usage->instances = gathering.instances.count;
	member_groups_assign(&gathering.evidence, usage);
	return NULL;
}

void struct_usage_free(struct struct_usage *usage)
{
	for (size_t i = 0; usage->members && i < usage->type->members.count; i++) {
		vector_free(&usage->members[i].writers);
		vector_free(&usage->members[i].readers);
	}
	free(usage->members);
}
