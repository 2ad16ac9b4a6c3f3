/* Reads back the code that import kept around an access. */
#include "c2cdb/excerpt.h"

void excerpt_free(struct excerpt *excerpt)
{
	instruction_list_free(&excerpt->instructions);
	vector_for_each(line, &excerpt->source)
		free(line->text);
	vector_free(&excerpt->source);
	free(excerpt->path);
}

static struct error *instructions_load(sqlite3 *db, uint32_t listing, struct excerpt *excerpt)
{
	AUTO_STMT sqlite3_stmt *rows = NULL;
	TRY(db_prepare(db,
	               "SELECT address, size, instruction, location FROM listing_rows"
	               " WHERE listing = ? AND instruction NOTNULL ORDER BY address LIMIT ?",
	               &rows));
	db_bind(rows, "uu", listing, 2 * EXCERPT_INSTRUCTIONS + 1);
	struct error *error = NULL;
	while (db_next(rows, &error))
		vector_push(&excerpt->instructions,
		            {db_u64(rows, 0), db_u32(rows, 1), string_copy(db_text(rows, 2)),
		             string_copy(db_text(rows, 3))});
	return error;
}

static struct error *source_load(sqlite3 *db, struct excerpt *excerpt)
{
	AUTO_STMT sqlite3_stmt *rows = NULL;
	TRY(db_prepare(db,
	               "SELECT line, text FROM source_line_rows WHERE file = ?1"
	               " AND line BETWEEN ?2 - ?3 AND ?2 + ?3 AND text NOTNULL ORDER BY line",
	               &rows));
	db_bind(rows, "uuu", excerpt->file, excerpt->line, EXCERPT_SOURCE_LINES);
	struct error *error = NULL;
	while (db_next(rows, &error))
		vector_push(&excerpt->source, {db_u32(rows, 0), string_copy(db_text(rows, 1))});
	return error;
}

struct error *stored_excerpt_load(sqlite3 *db, uint32_t code, struct excerpt *excerpt)
{
	AUTO_STMT sqlite3_stmt *row = NULL;
	TRY(db_prepare(db,
	               "SELECT listing, address, file, line, path, state FROM excerpt_rows"
	               " LEFT JOIN source_file_rows f ON f.id = file WHERE code = ?",
	               &row));
	db_bind(row, "u", code);
	struct error *error = NULL;
	if (!db_next(row, &error))
		return error;
	*excerpt = (struct excerpt){.is_kept = true,
	                            .address = db_u64(row, 1),
	                            .file = db_u32(row, 2),
	                            .line = db_u32(row, 3),
	                            .path = string_copy(db_text(row, 4)),
	                            .state = db_enum(row, 5, SOURCE_STATE_COUNT)};
	TRY(instructions_load(db, db_u32(row, 0), excerpt));
	return source_load(db, excerpt);
}
