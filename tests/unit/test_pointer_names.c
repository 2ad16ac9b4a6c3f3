/* Names by instruction, for programs that log each access beside the name that it should get. */
#include <inttypes.h>
#include <sys/mman.h>

#include "c2cdb/text.h"
#include "collect/access/ticks.h"
#include "tests/support/stage.h"

struct score {
	unsigned right, unnamed, wrong;
};

struct replay {
	struct stage stage;
	const char *expected;
	uint64_t line;
	VECTOR(struct line_touch) touches;
	struct score score;
};

static void replay_map(struct replay *replay, char *line)
{
	struct perf_mapping mapping = {.detailed = true, .path = strchr(line, '/')};
	mapping.start = strtoull(line, &line, 16);
	mapping.size = strtoull(line + 1, &line, 16) - mapping.start;
	mapping.protection = line[3] == 'x' ? PROT_EXEC : 0;
	mapping.file_offset = strtoull(line + 5, NULL, 16);
	if (mapping.path)
		stage_map(&replay->stage, mapping);
}

/* Keeps the touches of the line that is touched last. */
static void replay_touch(struct replay *replay, char *line)
{
	uint64_t address = strtoull(line, &line, 16);
	if (address - replay->line >= 64) {
		stage_describe(&replay->stage, replay->line, replay->touches.items,
		               replay->touches.count);
		replay->touches.count = 0;
	}
	replay->line = address & ~UINT64_C(63);
	struct line_touch touch = {.code = stage_place(&replay->stage, strtoull(line, &line, 16)),
	                           .offset = address % 64,
	                           .count = 1};
	while (*line && touch.caller_count < TOUCH_CALLER_LIMIT)
		touch.callers[touch.caller_count++] =
			stage_place(&replay->stage, strtoull(line, &line, 16) - 1);
	CLEANUP(tick_resolver_free_at_exit)
	struct tick_resolver *resolver =
		tick_resolver_new(replay->stage.binaries, replay->stage.tasks);
	struct instruction_facts facts = {0};
	tick_resolver_describe(resolver, &touch.code, &facts);
	touch.size = facts.size;
	vector_push(&replay->touches, touch);
}

/* Compilers differ in how they spell long. */
static const char *path_normalized(const char *path)
{
	return text_starts_with(path, "long int") ? text("long%s", path + strlen("long int"))
	                                          : path;
}

/* A name is less than right, but not wrong, if it is the field's type or ends in the field. */
static bool path_is_vaguer(const struct layout_member *member, const char *expected)
{
	const char *field = strrchr(member->path, '.'), *wanted = strrchr(expected, '.');
	return field ? wanted && !strcmp(field, wanted)
	             : text_starts_with(member->path, member->type);
}

static void replay_judge(struct replay *replay)
{
	assert_true(replay->touches.count);
	const struct layout *layout = stage_describe(&replay->stage, replay->line,
	                                             replay->touches.items, replay->touches.count);
	const struct layout_member *member =
		layout_member_at(layout, replay->touches.items[replay->touches.count - 1].offset);
	bool optional = replay->expected[0] == '?';
	const char *expected = replay->expected + optional;
	if (member && !strcmp(path_normalized(member->path), expected)) {
		replay->score.right++;
	} else if (member && !path_is_vaguer(member, expected)) {
		replay->score.wrong++;
		print_message("%s is wrongly named %s\n", expected, member->path);
	} else if (!optional) {
		replay->score.unnamed++;
		print_message("%s is only named %s\n", expected,
		              member ? member->path : "by offset");
	}
	replay->touches.count = 0;
	/* The page holds something else next, so this line must not be remembered. */
	stage_describe(&replay->stage, 0, NULL, 0);
}

static struct score program_replay(void)
{
	struct replay replay = {0};
	AUTO_FREE char *log = string_copy(run_ok("./program"));
	for (char *rest = log, *line; (line = strsep(&rest, "\n"));) {
		const char *word = strsep(&line, " ");
		if (!strcmp(word, "map"))
			replay_map(&replay, line);
		else if (!strcmp(word, "begin"))
			replay.expected = line;
		else if (!strcmp(word, "touch"))
			replay_touch(&replay, line);
		else if (!strcmp(word, "end"))
			replay_judge(&replay);
	}
	stage_free(&replay.stage);
	vector_free(&replay.touches);
	return replay.score;
}

static void builds_check(const char *compiler, const char *source, const char *const *flags,
                         size_t count)
{
#ifndef __x86_64__
	skip_because("only x86-64 instructions are followed");
#endif
	need_program(compiler);
	run_ok("cc -D_GNU_SOURCE -fPIC -c \"$SOURCE/tests/naming/probe.c\"");
	struct score total = {0};
	for (size_t i = 0; i < count; i++) {
		print_message("%s %s\n", compiler, flags[i]);
		run_ok("%s %s -o program \"$SOURCE/tests/naming/%s\" %sprobe.o", compiler, flags[i],
		       source,
		       strcmp(compiler, "rustc") ? "-pthread " : "--edition 2021 -C link-arg=");
		struct score score = program_replay();
		total = (struct score){total.right + score.right, total.unnamed + score.unnamed,
		                       total.wrong + score.wrong};
	}
	print_message("# %-7s %-11s in %zu builds: %3u right, %2u without a field, %u wrong\n",
	              compiler, source, count, total.right, total.unnamed, total.wrong);
	assert_int_equal(total.wrong, 0);
	assert_true(total.right >= 9 * total.unnamed && total.right);
}

static const char *const c_flags[] = {
	"-O0 -gdwarf-4 -fno-pie -no-pie", "-O0 -gdwarf-5 -fPIC -pie",
	"-O2 -gdwarf-4 -fPIC -pie",       "-O2 -gdwarf-5 -fno-pie -no-pie",
	"-Os -g -gsplit-dwarf",           "-O3 -g -fno-omit-frame-pointer",
};

TEST(c_by_gcc)
{
	builds_check("gcc", "pointers.c", c_flags, ARRAY_COUNT(c_flags));
}

TEST(c_by_clang)
{
	builds_check("clang", "pointers.c", c_flags, ARRAY_COUNT(c_flags));
}

TEST(cpp_by_gcc)
{
	builds_check("g++", "classes.cpp", c_flags + 1, 2);
}

TEST(cpp_by_clang)
{
	builds_check("clang++", "classes.cpp", c_flags + 1, 2);
}

TEST(rust)
{
	static const char *const flags[] = {"-g", "-g -O"};
	builds_check("rustc", "structs.rs", flags, ARRAY_COUNT(flags));
}

SUITE(CASE(c_by_gcc), CASE(c_by_clang), CASE(cpp_by_gcc), CASE(cpp_by_clang), CASE(rust))
