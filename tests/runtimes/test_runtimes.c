/* Records real JVMs, Node and go test. */
#include "tests/support/live.h"

#define RECORD "c2cdb record --source timer "
#define NAMED "(SELECT address, field FROM samples UNION ALL SELECT address, field FROM sightings)"
#define CLASSES "-cp \"$BUILD/tests/runtimes/classes\""

static const char *system_java(void)
{
	need_program("javac");
	return "java";
}

static const char *newer_java(void)
{
	need_program("javac");
	return getenv("NEWER_JAVA") ?: (skip_because("NEWER_JAVA names no JDK 25"), "");
}

/* The verdict of the first finding, or else the outcome. */
static const char *answer(void)
{
	const char *report = run_ok("c2cdb report --format json");
	const char *outcome = json(report, "$.outcome");
	return strcmp(outcome, "contended") ? outcome : json(report, "$.findings[0].verdict");
}

/* The fields that had ticks or sightings, one a line, among them each of the WANTED patterns. */
static void assert_fields(const char *setting, const char *const *wanted)
{
	for (; *wanted; wanted++)
		if (!strcmp(sql("c2c.db", "SELECT count(*) FROM " NAMED " WHERE field GLOB '%s'",
		                *wanted),
		            "0"))
			fail_msg("no %s with %s:\n%s", *wanted, setting, run_ok("c2cdb report"));
}

#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void sample_check(const char *name, const char *verdict, const char *const *fields)
{
	/* Until the JIT has compiled them, the threads truly share its profile counters. */
	live_record(RECORD "-- \"$BUILD/samples/%s\" %d", name, strcmp(verdict, "clean") ? 1 : 4);
	if (strcmp(answer(), verdict) != 0)
		fail_msg("%s is not %s:\n%s", name, verdict, run_ok("c2cdb report"));
	assert_fields(name, fields);
}

static void twins_check(const char *name, const char *verdict, const char *const *fields)
{
	sample_check(name, verdict, fields);
	sample_check(text("%s_fixed", name), "clean", FIELDS(NULL));
}

TEST(java_samples_get_their_verdicts_and_fields)
{
	system_java();
	twins_check("java_fields", "false",
	            FIELDS("Fields$Traffic.received*", "Fields$Traffic.sent*"));
	twins_check("java_counters", "false", FIELDS("long[[]1[68]]", "long[[]1[79]]"));
	twins_check("java_lock", "true", FIELDS("monitor of Lock$Account"));
	twins_check("java_read_only", "clean", FIELDS(NULL));
}

TEST(node_samples_get_their_verdicts)
{
	need_program("node");
	twins_check("node_fields", "false", FIELDS(NULL));
	twins_check("node_counters", "false", FIELDS(NULL));
	twins_check("node_lock", "true", FIELDS(NULL));
	twins_check("node_read_only", "clean", FIELDS(NULL));
}

TEST(node_functions_are_named_from_its_map_also_after_the_raw_file_has_moved)
{
	need_program("node");
	live_record(RECORD
	            "--raw raw -- node --perf-basic-prof \"$SOURCE/samples/node/counters.js\" "
	            "0.5");
	const char *report = run_ok("c2cdb report --section all");
	assert_contains(report, ".js:");
	run_ok("rm /tmp/perf-%s.map; mkdir away; mv raw* away; c2cdb import away/raw",
	       sql("c2c.db", "SELECT pid FROM samples LIMIT 1"));
	assert_string_equal(run_ok("c2cdb report --section all"), report);
}

static void objects_check(const char *java, const char *flags)
{
	live_record(RECORD "-- \"%s\" %s " CLASSES " Objects 0.3 fields statics array lock", java,
	            flags);
	assert_fields(flags, FIELDS("Objects$Savings.debits", "Objects$Savings.credits",
	                            "Objects$Totals.opened", "Objects$Totals.closed", "long[[]20]",
	                            "long[[]23]", "ReentrantLock$NonfairSync"));
}

TEST(objects_are_named_in_each_mode_of_the_system_jvm)
{
	objects_check(system_java(), "-XX:+UseG1GC");
	objects_check(system_java(), "-XX:+UseParallelGC -XX:-UseCompressedOops");
	objects_check(system_java(), "-XX:+UseSerialGC -XX:-UseCompressedClassPointers");
}

TEST(objects_are_named_in_each_mode_of_a_newer_jvm)
{
	objects_check(newer_java(), "-XX:+UseG1GC -XX:+UseCompactObjectHeaders");
	objects_check(newer_java(), "-XX:+UseParallelGC");
	objects_check(newer_java(),
	              "-XX:+UseSerialGC -XX:+UseCompactObjectHeaders -XX:-UseCompressedOops");
}

TEST(the_card_table_is_named_in_a_jvm_that_was_already_running)
{
	live_record("\"%s\" -XX:+UseParallelGC " CLASSES " Objects 30 cards & sleep 0.3; " RECORD
	            "-p $! --duration 0.5; status=$?; kill $!; exit $status",
	            system_java());
	assert_contains(sql("c2c.db", "SELECT DISTINCT field FROM " NAMED), "JVM card table[");
}

TEST(another_collector_gives_offsets_and_says_why)
{
	live_record(RECORD "-- \"%s\" -XX:+UseZGC " CLASSES " Objects 0.6 array", newer_java());
	assert_string_equal(answer(), "false");
	assert_contains(run_ok("c2cdb report --format json"), "its collector may move objects");
	assert_string_equal(sql("c2c.db", "SELECT count(*) FROM samples WHERE field LIKE 'long%%'"),
	                    "0");
}

static void churn_check(const char *java, const char *collector)
{
	live_record(RECORD "-- \"%s\" %s -XX:-UseCompressedOops -Xmn32m " CLASSES
	                   " Churn 4000 log >out; [ $? = 7 ]",
	            java, collector);
	assert_string_equal(file_read("out"), "800000 800000\n");
	const char *check =
		"sqlite3 :memory: 'CREATE TABLE log (address, field)' '.import log log' "
		"\"ATTACH 'c2c.db' AS db\" \"SELECT %s FROM " NAMED
		" WHERE field GLOB 'Churn\\$*.[a-z]*' %s\"";
	assert_string_equal(run_ok(check, "count(*) > 0", ""), "1\n");
	assert_string_equal(run_ok(check, "*", "AND (address, field) NOT IN log"), "");
}

TEST(moving_objects_are_named_as_the_program_logs_them)
{
	churn_check(system_java(), "-XX:+UseG1GC");
	churn_check(system_java(), "-XX:+UseSerialGC");
}

TEST(likewise_in_a_newer_jvm)
{
	churn_check(newer_java(), "-XX:+UseParallelGC -XX:+UseCompactObjectHeaders");
}

/* go test strips its program, and deletes it afterwards. */
TEST(a_go_benchmark_gives_its_finding)
{
	need_program("go");
	run_ok("cp \"$SOURCE/tests/runtimes/counters_test.go\" . && go test counters_test.go");
	live_record(RECORD "-- go test -bench . -benchtime 0.5s counters_test.go");
	assert_string_equal(answer(), "false");
	assert_contains(run_ok("c2cdb report --format json"), ".count\"");
	assert_contains(run_ok("c2cdb report"), ".go:");
}

SUITE(CASE(a_go_benchmark_gives_its_finding), CASE(java_samples_get_their_verdicts_and_fields),
      CASE(node_samples_get_their_verdicts),
      CASE(node_functions_are_named_from_its_map_also_after_the_raw_file_has_moved),
      CASE(objects_are_named_in_each_mode_of_the_system_jvm),
      CASE(objects_are_named_in_each_mode_of_a_newer_jvm),
      CASE(the_card_table_is_named_in_a_jvm_that_was_already_running),
      CASE(another_collector_gives_offsets_and_says_why),
      CASE(moving_objects_are_named_as_the_program_logs_them), CASE(likewise_in_a_newer_jvm))
