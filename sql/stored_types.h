/* Reads back the stored types. A database is untrusted, so what comes out is made sound. */
#pragma once

#include "c2cdb/db.h"
#include "c2cdb/dictionary.h"
#include "c2cdb/layout.h"

/* All zeroes is one that is not loaded yet. */
struct stored_types {
	struct types types; /* by id - 1, then the stand-ins */
	size_t count;       /* of those that have an id */
	bool loaded;
	struct dictionary patterns; /* numbers the stand-ins */
};

/* Does nothing the second time. */
MUST_CHECK struct error *stored_types_load(sqlite3 *db, struct stored_types *stored);
void stored_types_free(struct stored_types *stored);

/* NULL for an id that names none. */
const struct type *stored_type(const struct stored_types *stored, uint64_t id);

/* From the three columns that start at COLUMN. */
struct declaration stored_declaration(const struct stored_types *stored, sqlite3_stmt *row,
                                      int column);

/* Appends the steps of member_rows.route, as far as they lead somewhere. */
void stored_route_read(const struct type *root, const char *text, type_route *route);

/* Format 1 has no types. Gives MEMBER a route through partial ones, made up from its path. */
void stored_route_infer(struct stored_types *stored, const struct layout_object *object,
                        struct layout_member *member);
