#include "sql/stored_types.h"

enum {
	ALIGNMENT_LIMIT = 1 << 28 /* that gcc accepts */
};

const struct type *stored_type(const struct stored_types *stored, uint64_t id)
{
	return id && id <= stored->count ? stored->types.all.items[id - 1] : NULL;
}

struct declaration stored_declaration(const struct stored_types *stored, sqlite3_stmt *row,
                                      int column)
{
	uint64_t id = db_u64(row, column);
	if (!id || id > stored->types.files.count)
		return (struct declaration){0};
	return (struct declaration){stored->types.files.items[id - 1], db_u32(row, column + 1),
	                            db_u32(row, column + 2)};
}

static uint64_t size_column(sqlite3_stmt *row, int column)
{
	return MINIMUM(db_u64(row, column), SIZE_UNBOUNDED);
}

static uint32_t alignment_column(sqlite3_stmt *row, int column)
{
	uint64_t alignment = db_u64(row, column);
	return alignment <= ALIGNMENT_LIMIT && !(alignment & (alignment - 1)) ? (uint32_t)alignment
	                                                                      : 0;
}

/* A type can only hold earlier ones, so none contains itself. */
static const struct type *inner_type(const struct stored_types *stored, struct type *outer,
                                     uint64_t id)
{
	const struct type *inner = stored_type(stored, id);
	if (!inner || inner->depth >= TYPE_DEPTH_LIMIT)
		return NULL;
	outer->depth = MAXIMUM(outer->depth, inner->depth + 1);
	return inner;
}

static void member_add(const struct stored_types *stored, struct type *type, sqlite3_stmt *row)
{
	const struct type *inner = inner_type(stored, type, db_u64(row, 3));
	if (!inner) {
		type->is_partial = true;
		return;
	}
	vector_push(&type->members, {.name = string_copy(db_text(row, 2)),
	                             .type = inner,
	                             .offset = size_column(row, 4),
	                             .size = size_column(row, 5),
	                             .bit_offset = (uint8_t)(db_u32(row, 6) % 8),
	                             .bit_size = (uint8_t)db_u32(row, 7),
	                             .alignment = alignment_column(row, 8),
	                             .is_implicit = db_u64(row, 9),
	                             .declaration = stored_declaration(stored, row, 10)});
}

static struct error *type_add(struct stored_types *stored, sqlite3_stmt *row, sqlite3_stmt *members)
{
	const char *name = db_text(row, 3);
	struct type *type = types_add(&stored->types, db_enum(row, 1, TYPE_KIND_COUNT),
	                              string_copy(name ? name : "?"));
	type->language = db_enum(row, 2, LANGUAGE_COUNT);
	type->size = size_column(row, 4);
	type->alignment = MAXIMUM(alignment_column(row, 5), 1);
	type->is_lock = db_u64(row, 8);
	type->is_whole = db_u64(row, 9);
	type->is_library = db_u64(row, 10);
	type->is_partial = db_u64(row, 11);
	type->declaration = stored_declaration(stored, row, 12);
	if (type->kind == TYPE_ARRAY) {
		type->element = inner_type(stored, type, db_u64(row, 6));
		if (type->element && type->element->size)
			type->count = MINIMUM(db_u64(row, 7), SIZE_UNBOUNDED / type->element->size);
		else
			type->kind = TYPE_SCALAR;
	}
	struct error *error = NULL;
	db_bind(members, "i", db_u64(row, 0));
	while (type->kind >= TYPE_STRUCT && db_next(members, &error))
		member_add(stored, type, members);
	stored->count++;
	return error;
}

struct error *stored_types_load(sqlite3 *db, struct stored_types *stored)
{
	if (stored->loaded)
		return NULL;
	stored->loaded = true;
	AUTO_STMT sqlite3_stmt *files = NULL;
	AUTO_STMT sqlite3_stmt *types = NULL;
	AUTO_STMT sqlite3_stmt *members = NULL;
	TRY(db_prepare(db, "SELECT * FROM file_rows ORDER BY id", &files));
	TRY(db_prepare(db, "SELECT * FROM type_rows ORDER BY id", &types));
	TRY(db_prepare(db, "SELECT * FROM type_member_rows WHERE holder = ? ORDER BY number",
	               &members));
	struct error *error = NULL;
	while (db_next(files, &error)) {
		const char *path = db_text(files, 1);
		struct source_file *file =
			types_add_file(&stored->types, string_copy(path ? path : ""));
		file->checksum = db_u64(files, 2);
		file->is_library = db_u64(files, 3);
	}
	while (db_next(types, &error))
		error = type_add(stored, types, members);
	return error;
}

void stored_types_free(struct stored_types *stored)
{
	types_free(&stored->types);
	dictionary_free(&stored->patterns);
}

void stored_route_read(const struct type *root, const char *text, type_route *route)
{
	for (const struct type *type = root; type && text && *text;) {
		text += *text == ' ';
		struct type_step step = {type, 0, *text == '~'};
		char *end = NULL;
		step.index = strtoull(text + step.is_relative, &end, 10);
		if (end == text + step.is_relative ||
		    step.index >= (type->kind == TYPE_ARRAY ? SIZE_UNBOUNDED / type->element->size
		                                            : type->members.count))
			return;
		vector_push(route, step);
		type = type_step_target(&step);
		text = end;
	}
}
