#include "c2cdb/layout_writer.h"

#include <inttypes.h>

#include "c2cdb/dictionary.h"

struct layout_writer {
	sqlite3 *db;
	sqlite3_stmt *insert_object, *insert_member;
	/* Each compilation unit describes a type again; like descriptions get one id. */
	struct map type_ids;
	struct dictionary descriptions, paths;
	VECTOR(const struct type *) types;        /* by id - 1; each after those that it holds */
	VECTOR(const struct source_file *) files; /* by id - 1 */
};

struct error *layout_writer_open(sqlite3 *db, struct layout_writer **writer)
{
	struct layout_writer *self = *writer = memory_zeroed(1, sizeof(*self));
	self->db = db;
	TRY(db_execute(db, "CREATE TEMP TABLE objects AS SELECT * FROM object_rows;"
	                   "CREATE TEMP TABLE members AS SELECT * FROM member_rows"));
	TRY(db_prepare_insert(db, "objects", &self->insert_object));
	TRY(db_prepare_insert(db, "members", &self->insert_member));
	/* Last: a transaction that has read the file would not see the pages appended meanwhile. */
	return db_execute(db, "BEGIN");
}

void layout_writer_free(struct layout_writer *writer)
{
	sqlite3_finalize(writer->insert_object);
	sqlite3_finalize(writer->insert_member);
	map_free(&writer->type_ids);
	dictionary_free(&writer->descriptions);
	dictionary_free(&writer->paths);
	vector_free(&writer->types);
	vector_free(&writer->files);
	free(writer);
}

/* 0 for NULL, as for types. */
static uint32_t file_id(struct layout_writer *writer, const struct source_file *file)
{
	if (!file)
		return 0;
	uint32_t number = dictionary_number_text(&writer->paths, file->path, NULL);
	if (number == writer->files.count)
		vector_push(&writer->files, file);
	return number + 1;
}

static uint32_t type_id(struct layout_writer *writer, const struct type *type)
{
	if (!type || map_get(&writer->type_ids, (uintptr_t)type))
		return (uint32_t)map_get(&writer->type_ids, (uintptr_t)type);
	AUTO_VECTOR VECTOR(uint64_t) description = {0};
	const uint64_t own[] = {hash_bytes(type->name, strlen(type->name)),
	                        type->kind,
	                        type->size,
	                        type->alignment,
	                        type_id(writer, type->element),
	                        file_id(writer, type->declaration.file),
	                        type->declaration.line};
	for (size_t i = 0; i < ARRAY_COUNT(own); i++)
		vector_push(&description, own[i]);
	vector_for_each(member, &type->members) {
		file_id(writer, member->declaration.file);
		vector_push(&description,
		            member->name ? hash_bytes(member->name, strlen(member->name)) : 0);
		vector_push(&description, 8 * member->offset + member->bit_offset);
		vector_push(&description, type_id(writer, member->type));
	}
	uint32_t number = dictionary_number(&writer->descriptions, description.items,
	                                    description.count * sizeof(uint64_t), NULL);
	if (number == writer->types.count)
		vector_push(&writer->types, type);
	map_entry(&writer->type_ids, (uintptr_t)type)->value = number + 1;
	return number + 1;
}

static struct error *member_add(struct layout_writer *writer, uint32_t line_id,
                                const struct layout_member *member)
{
	char route[TYPE_DEPTH_LIMIT * sizeof(" ~281474976710656")] = "", *end = route;
	const struct type_step *holder = NULL;
	for (size_t i = 0; i < MINIMUM(member->route.count, TYPE_DEPTH_LIMIT); i++) {
		const struct type_step *step = &member->route.items[i];
		end += sprintf(end, "%s%s%" PRIu64, i ? " " : "", step->is_relative ? "~" : "",
		               step->index % SIZE_UNBOUNDED);
		if (step->type->kind != TYPE_ARRAY && (!holder || !step->type->is_library))
			holder = step;
	}
	return db_run(writer->insert_member, "uiiutttuiiiutun", line_id, member->offset,
	              member->size, member->object, member->path, member->pattern, member->type,
	              member->is_lock, member->element_size, member->element_count,
	              member->element_index,
	              type_id(writer, member->route.count ? member->route.items->type : NULL),
	              route, type_id(writer, holder ? holder->type : NULL),
	              holder ? (int64_t)holder->index : (int64_t)-1);
}

struct error *layout_writer_add(struct layout_writer *writer, uint32_t line_id,
                                const struct layout *layout)
{
	uint32_t number = 0;
	vector_for_each(object, &layout->objects)
		TRY(db_run(writer->insert_object, "uuuttttiiuuuuu", line_id, number++, object->kind,
		           object->name, object->type, object->declared_at, object->allocated_at,
		           object->offset, object->size, object->alignment,
		           type_id(writer, object->definition),
		           file_id(writer, object->declaration.file), object->declaration.line,
		           object->declaration.column));
	vector_for_each(member, &layout->members)
		TRY(member_add(writer, line_id, member));
	return NULL;
}

static struct error *types_store(struct layout_writer *writer)
{
	AUTO_STMT sqlite3_stmt *insert_type = NULL;
	AUTO_STMT sqlite3_stmt *insert_member = NULL;
	TRY(db_prepare_insert(writer->db, "type_rows", &insert_type));
	TRY(db_prepare_insert(writer->db, "type_member_rows", &insert_member));
	for (uint32_t id = 1; id <= writer->types.count; id++) {
		const struct type *type = writer->types.items[id - 1];
		TRY(db_run(insert_type, "uutiuuiuuuuuuu", type->kind, type->language, type->name,
		           type->size, type->alignment, type_id(writer, type->element), type->count,
		           type->is_lock, type->is_whole, type->is_library, type->is_partial,
		           file_id(writer, type->declaration.file), type->declaration.line,
		           type->declaration.column));
		uint32_t number = 0;
		vector_for_each(member, &type->members)
			TRY(db_run(insert_member, "uutuiiuuuuuuu", id, number++, member->name,
			           type_id(writer, member->type), member->offset, member->size,
			           member->bit_offset, member->bit_size, member->alignment,
			           member->is_implicit, file_id(writer, member->declaration.file),
			           member->declaration.line, member->declaration.column));
	}
	return NULL;
}

struct error *layout_writer_finish(struct layout_writer *writer)
{
	TRY(types_store(writer));
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(writer->db, "file_rows", &insert));
	vector_for_each(file, &writer->files)
		TRY(db_run(insert, "tiu", (*file)->path, (*file)->checksum, (*file)->is_library));
	return db_execute(writer->db,
	                  "INSERT INTO object_rows SELECT * FROM objects;"
	                  "INSERT OR IGNORE INTO member_rows SELECT * FROM members; COMMIT");
}
