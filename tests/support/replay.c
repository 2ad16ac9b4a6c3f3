#include "tests/support/replay.h"

#include "tests/support/harness.h"

void replay_import(const char *name)
{
	run_ok("rm -rf replay && mkdir replay && tar -C replay -xzf "
	       "\"$SOURCE/tests/replay/%s.tar.gz\" "
	       "&& c2cdb import --symfs replay/root replay/raw",
	       name);
	assert_string_equal(sql("c2c.db", "PRAGMA integrity_check"), "ok");
}
