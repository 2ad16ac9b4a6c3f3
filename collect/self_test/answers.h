/* Compares what a recording of a subject says with what is known to be so. */
#pragma once

#include "c2cdb/db.h"
#include "collect/self_test/subject.h"

/* Fails with what was wrong. Otherwise *EVIDENCE says what the right answer rests on. */
MUST_CHECK struct error *answer_check(sqlite3 *db, const struct subject *subject, char **evidence);
