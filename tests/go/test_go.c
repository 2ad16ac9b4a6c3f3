/* Go programs: their names by instruction, and recordings of samples/go. */
#include "collect/binary/go_names.h"
#include "tests/support/live.h"
#include "tests/support/stage.h"

#define HEAP_LINE UINT64_C(0xc000100000)

/* The compilers to try; NULL ends the list. */
static const char *const *compilers(void)
{
	static const char *all[] = {"go", NULL, NULL};
	need_program("go");
	all[1] = getenv("NEWER_GO");
	return all;
}

static void program_build(const char *go, const char *arguments)
{
	run_ok("GOCACHE=${GOCACHE:-$BUILD/go-cache} '%s' build -o program %s", go, arguments);
}

static void access_check(struct stage *stage, uint64_t ip)
{
	const struct code_name *name = stage_name(stage, ip);
	assert_contains(name->function, "main.");
	assert_contains(name->location, "names.go:");
	char *expected = NULL;
	uint16_t offset = (uint16_t)strtoul(
		run_ok("sed -n '%ss|.*// ||p' \"$SOURCE/tests/go/names.go\" | tr -d '\\n'",
	               strchr(name->location, ':') + 1),
		&expected, 10);
	bool in_lock = name->is_lock_function;
	struct line_touch touch = {stage_place(stage, ip), .offset = offset, .count = 1};
	const struct layout_member *member =
		layout_member_at(stage_describe(stage, HEAP_LINE, &touch, 1), offset);
	assert_string_equal(member ? member->path : "no name", expected + 1);
	assert_int_equal(member->is_lock, strstr(expected, ".lock") != NULL);
	if (strstr(expected, "Shard[]"))
		assert_int_equal(in_lock, member->is_lock);
}

static void names_check(const char *go, const char *flags)
{
	program_build(go, text("%s \"$SOURCE/tests/go/names.go\"", flags));
	AUTO_STAGE struct stage stage = {0};
	stage_map(&stage, program_mapping("program", 0));
	AUTO_FREE char *addresses = string_copy(
		run_ok("objdump -d --no-show-raw-insn program | awk '/^[0-9a-f]+ </ { own = $2 ~ "
	               "/<main[.]/ } own && $2 == \"lock\" { printf \"%%s\", $1 }'"));
	size_t count = 0;
	for (char *rest = addresses; *rest; rest++, count++)
		access_check(&stage, strtoull(rest, &rest, 16));
	assert_int_equal(count, 10);

	uint64_t totals = program_symbol("program", "main.totals") + 16;
	assert_contains(stage_members(&stage, totals, NULL, 0),
	                "0 8 main.totals.hits\n8 8 main.totals.misses\n16 8 main.totals.notify\n"
	                "24 24 main.totals.lock");
	assert_contains(stage_members(&stage, program_symbol("program", "runtime.sched"), NULL, 0),
	                "runtime.sched.goidgen");
}

TEST(fields_locks_and_lines_are_the_users)
{
#ifndef __x86_64__
	skip_because("only x86-64 instructions are followed");
#endif
	for (const char *const *go = compilers(); *go; go++)
		names_check(*go, "");
}

TEST(types_are_called_as_in_source)
{
	static const char *const names[][2] = {
		{"sync/atomic.Pointer[example.com/shop/cart.Item]", "atomic.Pointer"},
		{"[]*example.com/shop/cart.Item", "[]*cart.Item"},
		{"map[string][4]main.Ring[[]int]", "map[string][4]main.Ring"},
		{"hchan<int>", "chan"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		AUTO_FREE char *shortened = go_type_shortened(names[i][0]);
		assert_string_equal(shortened, names[i][1]);
	}
	assert_true(is_go_library_name("internal/sync.(*Mutex).Lock"));
	assert_false(is_go_library_name("example.com/shop/internal/sync.Lock"));
	assert_false(is_go_library_name("syncer.Run"));
}

/* ANSWER is the first finding's verdict, or else the outcome. FIELDS are in its line. */
static void recording_check(const char *go, const char *name, const char *twin, const char *answer,
                            const char *fields)
{
	program_build(go, text("$(printf \"$SOURCE/samples/go/%%s.go \" %s workload twin_%s)", name,
	                       twin));
	live_record("c2cdb record --source timer -- ./program 0.6");
	const char *report = run_ok("c2cdb report --format json");
	const char *outcome = json(report, "$.outcome");
	if (strcmp(strcmp(outcome, "contended") ? outcome : json(report, "$.findings[0].verdict"),
	           answer) != 0)
		fail_msg("%s, %s, by %s is not %s:\n%s", name, twin, go, answer,
		         run_ok("c2cdb report"));
	if (!fields)
		return;
	const char *named = sql("c2c.db",
	                        "SELECT DISTINCT field FROM samples WHERE line_id = %s AND "
	                        "location GLOB '%s.go:*' ORDER BY 1",
	                        json(report, "$.lines[0].line_id"), name);
	assert_contains(named, fields);
	assert_lacks(named, "NULL");
}

TEST(samples_get_their_verdicts_and_fields)
{
	static const char *const samples[][3] = {
		{"fields", "false", "main.Stats.hits\nmain.Stats.misses"},
		{"counters", "false", "main.Shard[].requests"},
		{"lock", "true", "main.accounts[0].lock"},
		{"read_only", "clean", NULL},
	};
	need_live_sampling();
	for (const char *const *go = compilers(); *go; go++) {
		for (size_t i = 0; i < ARRAY_COUNT(samples); i++) {
			recording_check(*go, samples[i][0], "plain", samples[i][1], samples[i][2]);
			recording_check(*go, samples[i][0], "fixed", "clean", NULL);
		}
	}
}

SUITE(CASE(samples_get_their_verdicts_and_fields), CASE(fields_locks_and_lines_are_the_users),
      CASE(types_are_called_as_in_source))
