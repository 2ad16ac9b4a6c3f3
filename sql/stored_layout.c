/* Reads the layouts of recorded lines, joining them where a larger line spans several. */
#include "sql/stored_reader.h"

typedef VECTOR(uint32_t) object_indexes;

static int64_t offset_column(sqlite3_stmt *row, int column, uint64_t shift)
{
	return (int64_t)(db_u64(row, column) + shift);
}

/* An object that crosses a line boundary is stored with each of its lines. */
static uint32_t object_add(const struct stored_types *types, struct layout *layout,
                           sqlite3_stmt *row, uint64_t shift)
{
	struct layout_object object = {
		.kind = db_enum(row, 2, OBJECT_KIND_COUNT),
		.offset = offset_column(row, 7, shift),
		.size = db_u64(row, 8),
		.alignment = db_u32(row, 9),
		.definition = stored_type(types, db_u64(row, 10)),
		.declaration = stored_declaration(types, row, 11),
	};
	vector_for_each(known, &layout->objects)
		if (known->offset == object.offset && known->size == object.size &&
		    known->kind == object.kind)
			return (uint32_t)(known - layout->objects.items);
	object.name = string_copy(db_text(row, 3));
	object.type = string_copy(db_text(row, 4));
	object.declared_at = string_copy(db_text(row, 5));
	object.allocated_at = string_copy(db_text(row, 6));
	vector_push(&layout->objects, object);
	return (uint32_t)layout->objects.count - 1;
}

static void member_add(struct stored_types *types, struct layout *layout, sqlite3_stmt *row,
                       uint64_t shift, const object_indexes *indexes)
{
	int64_t offset = offset_column(row, 1, shift);
	uint32_t object = db_u32(row, 3);
	if (object >= indexes->count || layout_member_at(layout, offset))
		return;
	struct layout_member *member = vector_add(&layout->members);
	*member = (struct layout_member){
		.object = indexes->items[object],
		.offset = offset,
		.size = db_u64(row, 2),
		.path = string_copy(db_text(row, 4)),
		.pattern = string_copy(db_text(row, 5)),
		.type = string_copy(db_text(row, 6)),
		.is_lock = db_u64(row, 7),
		.element_size = db_u64(row, 8),
		.element_count = db_u64(row, 9),
		.element_index = db_u64(row, 10),
	};
	if (!db_is_null(row, 12))
		stored_route_read(stored_type(types, db_u64(row, 11)), db_text(row, 12),
		                  &member->route);
	else if (member->path && member->type)
		stored_route_infer(types, &layout->objects.items[member->object], member);
}

static struct error *line_layout_add(struct stored_reader *reader, uint32_t line_id, uint64_t shift,
                                     struct layout *layout)
{
	AUTO_VECTOR object_indexes indexes = {0};
	struct error *error = NULL;
	db_bind(reader->select_objects, "u", line_id);
	while (db_next(reader->select_objects, &error))
		vector_push(&indexes,
		            object_add(&reader->types, layout, reader->select_objects, shift));
	db_bind(reader->select_members, "u", line_id);
	while (indexes.count && db_next(reader->select_members, &error))
		member_add(&reader->types, layout, reader->select_members, shift, &indexes);
	return error;
}

struct error *stored_layout_load(struct stored_reader *reader, const struct stored_line *line,
                                 struct layout *layout)
{
	TRY(stored_types_load(reader->db, &reader->types));
	struct error *error = NULL;
	struct line_fields part;
	row_cursor_seek(&reader->lines, line->id);
	while (line_next(reader, &reader->lines, (uint64_t)line->last_id + 1, &part, &error))
		error = line_layout_add(reader, part.place.id,
		                        (part.place.address - line->address) % PAGE_BYTES, layout);
	return error;
}
