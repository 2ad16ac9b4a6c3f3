/* Databases that releases wrote. Every later release must give these answers from them. */
#include "tests/support/harness.h"

static const char *ask(const char *database, const char *query)
{
	return run_ok("c2cdb query -i $SOURCE/tests/released/%s --format csv \"%s\" | tail -n +2 | "
	              "tr -d '\\r'",
	              database, query);
}

static const char *report(const char *database)
{
	run_ok("c2cdb report -i $SOURCE/tests/released/%s --section all --line-size 128", database);
	return run_ok("c2cdb report -i $SOURCE/tests/released/%s --format json", database);
}

TEST(format_1_from_the_timer)
{
	const char *database = "1-timer.db", *document = report(database);
	assert_string_equal(json(document, "$.source"), "timer");
	assert_string_equal(json(document, "$.findings[0].verdict"), "false");
	assert_contains(json(document, "$.findings[0].advice"), "consumed");
	assert_string_equal(ask(database,
	                        "SELECT DISTINCT comm, field, function, location, op FROM samples "
	                        "WHERE contended AND kind = 'tick' ORDER BY offset"),
	                    "producer,stats.produced,produce,false_sharing.c:16,rmw\n"
	                    "consumer,stats.consumed,consume,false_sharing.c:22,rmw\n");
	assert_string_equal(
		ask(database, "SELECT count(*), sum(period), max(time_ns) FROM samples"),
		"592,592000000,202281898058\n");
}

TEST(format_1_from_hardware)
{
	const char *database = "1-pebs.db", *document = report(database);
	assert_string_equal(json(document, "$.source"), "pebs");
	assert_string_equal(json(document, "$.summary.samples"), "2000");
	assert_string_equal(json(document, "$.summary.remote_hitm"), "29");
	assert_string_equal(
		ask(database,
	            "SELECT count(*), sum(latency), sum(period), sum(cpu), sum(home_node), "
	            "max(address), max(physical_address), count(stack_id) FROM samples"),
		"2000,157638,54625397,61955,3182,0x7f000001f3d8,0xc5c4cff8,2000\n");
	assert_string_equal(ask(database, "SELECT count(*) FROM cachelines UNION ALL SELECT "
	                                  "count(*) FROM mappings UNION ALL "
	                                  "SELECT count(*) FROM threads UNION ALL SELECT count(*) "
	                                  "FROM cpus UNION ALL SELECT count(*) FROM stacks"),
	                    "481\n2\n201\n64\n12042\n");
}

static const char *columns(const char *database, const char *type)
{
	return sql(
		database,
		"SELECT s.name || '.' || c.name FROM sqlite_schema s, pragma_table_info(s.name) c "
		"WHERE s.type = '%s' AND s.name <> 'private_accesses' ORDER BY 1",
		type);
}

TEST(the_tables_change_only_with_the_version_and_no_public_column_goes)
{
	run_ok("$BUILD/tests/bench/generate --samples 10 perf.data && c2cdb import");
	const char *newest = text("%s/tests/released/%s-pebs.db", getenv("SOURCE"),
	                          sql("c2c.db", "PRAGMA user_version"));
	assert_string_equal(columns("c2c.db", "table"), columns(newest, "table"));
	const char *today = text("\n%s\n", columns("c2c.db", "view"));
	AUTO_FREE char *released = string_copy(columns(newest, "view"));
	for (char *rest = released; rest;)
		assert_contains(today, text("\n%s\n", strsep(&rest, "\n")));
}

SUITE(CASE(format_1_from_the_timer), CASE(format_1_from_hardware),
      CASE(the_tables_change_only_with_the_version_and_no_public_column_goes))
