/* Databases that releases wrote. Every later release must give these answers from them. */
#include <unistd.h>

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

TEST(format_2_from_the_timer)
{
	const char *database = "2-timer.db", *document = report(database);
	assert_string_equal(json(document, "$.findings[0].id"), "cd30307a876e");
	assert_string_equal(json(document, "$.findings[0].verdict"), "false");
	assert_string_equal(ask(database, "SELECT name, offset, size, line FROM type_members"),
	                    "produced,0,8,7\nconsumed,8,8,8\n");
	assert_string_equal(
		ask(database, "SELECT count(*), sum(period), max(time_ns) FROM samples"),
		"983,983000000,1282279117648\n");
}

TEST(format_2_from_hardware)
{
	const char *database = "2-pebs.db", *document = report(database);
	assert_string_equal(json(document, "$.findings[0].id"), "0edadad672ce");
	assert_string_equal(json(document, "$.placement[0].object"), "/dev/shm/table");
	assert_string_equal(
		ask(database,
	            "SELECT count(*), sum(latency), sum(period), sum(home_node) FROM samples"),
		"2000,180847,75551508,1957\n");
}

static const char *const databases[] = {"1-timer.db", "1-pebs.db", "2-timer.db", "2-pebs.db"};

static const char *released(const char *name)
{
	return text("%s/tests/released/%s", getenv("SOURCE"), name);
}

TEST(a_released_file_is_read_from_a_read_only_folder_and_stays_as_it_was)
{
	/* Root may write anywhere, unless it gives that right up. */
	const char *as_user = geteuid() ? "" : "setpriv --bounding-set -dac_override";
	for (size_t i = 0; i < ARRAY_COUNT(databases); i++) {
		run_ok("mkdir kept && cp '%s' kept/c2c.db && chmod -R a-w kept",
		       released(databases[i]));
		struct run result =
			run("cd kept && %s sh -c '! touch probe && c2cdb report --section all && "
		            "c2cdb report --format html && c2cdb diff c2c.db c2c.db && "
		            "c2cdb query hot-lines'",
		            as_user);
		run_ok("chmod -R u+w kept && cmp kept/c2c.db '%s' && rm kept/c2c.db && rmdir kept",
		       released(databases[i]));
		assert_int_equal(result.status, 0);
	}
}

/* A file holds the views of the release that wrote it. These columns are that release's opinion. */
#define JUDGED_COLUMNS                                                                             \
	"'contended', 'discount_percent', 'shared', 'verdict', 'false_percent', 'evidence', "      \
	"'parties', 'cost_percent'"

static void view_check(const char *path, sqlite3 *migrated, const char *view)
{
	const char *list = "SELECT group_concat(name, ', ') FROM pragma_table_info('%s')%s";
	assert_ok(db_execute(migrated,
	                     text("SELECT %s FROM temp.%s", sql(path, list, view, ""), view)));
	const char *facts = sql(path, list, view, " WHERE name NOT IN (" JUDGED_COLUMNS ")");
	AUTO_STMT sqlite3_stmt *same = NULL;
	assert_ok(db_prepare(migrated,
	                     text("WITH was AS (SELECT %s FROM main.%s), now AS (SELECT %s FROM "
	                          "temp.%s) SELECT (SELECT count(*) FROM was) = (SELECT count(*) "
	                          "FROM now) AND NOT EXISTS (SELECT * FROM was EXCEPT SELECT * "
	                          "FROM now)",
	                          facts, view, facts, view),
	                     &same));
	assert_int_equal(sqlite3_step(same), SQLITE_ROW);
	if (!db_u32(same, 0))
		fail_msg("the view %s of %s has changed", view, path);
}

TEST(every_released_view_keeps_its_columns_and_rows)
{
	for (size_t i = 0; i < ARRAY_COUNT(databases); i++) {
		const char *path = released(databases[i]);
		AUTO_DB sqlite3 *migrated = NULL;
		assert_ok(db_open(path, &migrated));
		AUTO_FREE char *views =
			string_copy(sql(path, "SELECT name FROM sqlite_schema WHERE type = 'view' "
		                              "AND name NOT LIKE 'private%%'"));
		assert_contains(views, "samples");
		for (char *rest = views; rest;)
			view_check(path, migrated, strsep(&rest, "\n"));
	}
}

/* Those that lie in new.json's objects, as ".lines[].accesses[].op". */
static const char *json_keys(void)
{
	return text("\n%s\n", run_ok("sqlite3 -init /dev/null :memory: \"SELECT fullkey FROM "
	                             "json_tree(CAST(readfile('new.json') AS TEXT))\" | "
	                             "sed 's/\\[[0-9]*\\]/[]/g; s/[$\"]//g' | sort -u"));
}

/* Each line of the list is a command's arguments, after "c2cdb", or a key that it printed. */
TEST(every_released_json_key_is_still_printed)
{
	AUTO_FREE char *list =
		string_copy(run_ok("cat \"$SOURCE\"/tests/released/*-json-keys.txt"));
	const char *command = "", *keys = "";
	for (char *rest = list; rest && *rest;) {
		const char *line = strsep(&rest, "\n");
		if (line[0] != '.') {
			command = line;
			run_ok("env -C \"$SOURCE/tests/released\" c2cdb %s >new.json", command);
			keys = json_keys();
		} else if (!strstr(keys, text("\n%s\n", line))) {
			fail_msg("c2cdb %s no longer prints %s", command, line);
		}
	}
}

/* Today's judge would call this line false, so any report that judged it again would differ. */
TEST(a_database_that_other_rules_judged_gives_one_answer)
{
	run_ok("cp '%s' c2c.db && chmod u+w c2c.db && sqlite3 c2c.db 'UPDATE summary_rows SET "
	       "verdict = 2, false_share = 0; ALTER TABLE recording_row ADD rules_version DEFAULT "
	       "0'",
	       released("1-timer.db"));
	static const char *const options[] = {"", "--show-all", "--comm producer", "--time 0,0.2",
	                                      "--line-size 128"};
	for (size_t i = 0; i < ARRAY_COUNT(options); i++) {
		const char *document = run_ok("c2cdb report --format json %s", options[i]);
		assert_string_equal(json(document, "$.lines[0].verdict"), "true");
		assert_contains(json(document, "$.notes"), "these verdicts are its own");
	}
	assert_contains(run_ok("c2cdb query 'SELECT verdict FROM cachelines WHERE shared'"),
	                "true");
	assert_contains(run_ok("c2cdb report --format json --line-size 256"), "may differ");
}

TEST(a_migrated_file_has_all_of_todays_tables)
{
	run_ok("$BUILD/tests/bench/generate --samples 10 perf.data && c2cdb import");
	const char *selects = sql("c2c.db", "SELECT 'SELECT ' || (SELECT group_concat(name) FROM "
	                                    "pragma_table_info(s.name)) || ' FROM ' || name || ';' "
	                                    "FROM sqlite_schema s WHERE type = 'table'");
	assert_contains(selects, "FROM sample_rows;");
	for (size_t i = 0; i < ARRAY_COUNT(databases); i++) {
		AUTO_DB sqlite3 *migrated = NULL;
		assert_ok(db_open(released(databases[i]), &migrated));
		assert_ok(db_execute(migrated, selects));
	}
}

TEST(a_file_that_lacks_a_table_of_its_own_format_is_refused)
{
	run_ok("cp '%s' c2c.db && chmod u+w c2c.db && sqlite3 c2c.db 'DROP TABLE member_rows'",
	       released("1-timer.db"));
	struct run result = run("c2cdb report");
	assert_int_equal(result.status, 1);
	assert_contains(result.err, "member_rows");
}

SUITE(CASE(format_1_from_the_timer), CASE(format_1_from_hardware), CASE(format_2_from_the_timer),
      CASE(format_2_from_hardware),
      CASE(a_released_file_is_read_from_a_read_only_folder_and_stays_as_it_was),
      CASE(every_released_view_keeps_its_columns_and_rows),
      CASE(every_released_json_key_is_still_printed),
      CASE(a_database_that_other_rules_judged_gives_one_answer),
      CASE(a_migrated_file_has_all_of_todays_tables),
      CASE(a_file_that_lacks_a_table_of_its_own_format_is_refused))
