#include "c2cdb/stored.h"

struct error *stored_program_build_id(sqlite3 *db, char **build_id)
{
	AUTO_STMT sqlite3_stmt *select = NULL;
	TRY(db_prepare(
		db,
		"SELECT build_id FROM (SELECT object, count(*) AS code FROM code_rows WHERE NOT "
		"kernel GROUP BY 1) "
		"JOIN mapping_rows ON path = object WHERE build_id NOT NULL AND path GLOB '/*' AND "
		"path NOT GLOB '*.so' AND path NOT GLOB '*.so.[0-9]*' ORDER BY code DESC, path "
		"LIMIT 1",
		&select));
	struct error *error = NULL;
	while (db_next(select, &error))
		*build_id = string_copy(db_text(select, 0));
	return error;
}
