/* Random structs with random users: what is proposed and patched, against what compilers make. */
#include "tests/support/contest.h"

enum {
	STRUCTS = 16,
	MEMBER_LIMIT = 24,
	WRITERS = 3,
	READ_BY_ALL = WRITERS,
	IDLE,
};

static const struct {
	const char *specifiers, *before, *after;
	bool is_scalar;
} kinds[] = {
	{"long", "", "", true},         {"long", "", "", true},
	{"volatile int", "", "", true}, {"char", "", "", true},
	{"short", "", "", true},        {"char", "*", "", true},
	{"long double", "", "", true},  {"int", "(*", ")(int, long)", true},
	{"char", "", "[13]", false},    {"long", "", "[3][4]", false},
	{"struct pair", "", "", false}, {"union { int i; char c[6]; }", "", "", false},
};

struct subject {
	size_t count;
	unsigned users[MEMBER_LIMIT];
};

struct program {
	struct subject structs[STRUCTS];
	char *source, *prints;
};

static void program_free(struct program *program)
{
	free(program->source);
	free(program->prints);
}

/* Members share declarations and lines, and have comments above and after them. */
static void struct_generate(struct program *program, size_t number, uint64_t *seed)
{
	struct subject *subject = &program->structs[number];
	subject->count = 2 + random_next(seed) % (MEMBER_LIMIT - 1);
	string_append(&program->source, "struct s%zu {\n", number);
	size_t last = ARRAY_COUNT(kinds) - 1;
	for (size_t i = 0; i < subject->count; i++) {
		size_t kind = i < 2 ? i : random_next(seed) % ARRAY_COUNT(kinds);
		uint64_t style = random_next(seed);
		bool joins = i && kinds[kind].is_scalar &&
		             !strcmp(kinds[kind].specifiers, kinds[last].specifiers) && style % 2;
		if (i)
			string_append(&program->source, "%c", joins ? ',' : ';');
		if (i && style % 3)
			string_append(&program->source, " // after s%zu.m%zu\n", number, i - 1);
		if (style % 5 == 0 && style % 3)
			string_append(&program->source, "\t/* above s%zu.m%zu */\n", number, i);
		string_append(&program->source, "\t%s %sm%zu%s",
		              joins ? "" : kinds[kind].specifiers, kinds[kind].before, i,
		              kinds[kind].after);
		subject->users[i] = i < 2 ? (unsigned)i
		                    : kinds[kind].is_scalar
		                            ? (unsigned)(random_next(seed) % (IDLE + 2))
		                            : IDLE;
		string_append(&program->prints, "\tSHOW(s%zu, m%zu);\n", number, i);
		last = kind;
	}
	string_append(&program->source, ";%s};\n_Alignas(256) struct s%zu v%zu;\n",
	              number % 4 ? "\n" : " unsigned flag : 3, more : 30; char rest[]; ", number,
	              number);
	string_append(&program->prints, "\tprintf(\"s%zu %%zu\\n\", sizeof(struct s%zu));\n",
	              number, number);
}

struct place {
	uint64_t offset, size;
};

static struct place place_in(const char *output, size_t number, size_t member)
{
	const char *label = text("s%zu.m%zu ", number, member), *found = strstr(output, label);
	assert_non_null(found);
	char *rest = NULL;
	uint64_t offset = strtoull(found + strlen(label), &rest, 10);
	return (struct place){offset, strtoull(rest, NULL, 10)};
}

static void program_record(struct program *program, uint64_t seed, bool has_own_allocator)
{
	program->source = string_copy(
		"#include <stddef.h>\n#include <stdio.h>\nstruct pair { char c; int i; };\n"
		"#define SHOW(s, m) printf(#s \".\" #m \" %zu %zu\\n\", offsetof(struct s, m), "
		"sizeof(((struct s *)0)->m))\n");
	for (size_t i = 0; i < STRUCTS; i++)
		struct_generate(program, i, &seed);
	if (has_own_allocator)
		string_append(&program->source,
		              "void *pool_alloc(size_t size) { return (void *)size; }\n");
	for (size_t i = 0; has_own_allocator && i < STRUCTS; i++)
		string_append(&program->source,
		              "void *make%zu(void) { return pool_alloc(sizeof(struct s%zu)); }\n",
		              i, i);
	string_append(&program->source, "int main(void)\n{\n%s}\n", program->prints);
	file_write("a.c", program->source, strlen(program->source));
	const char *output = run_ok("gcc -g -o program a.c && ./program");
	AUTO_FREE char *uses = NULL;
	for (size_t i = 0; i < STRUCTS; i++)
		for (size_t j = 0; j < program->structs[i].count; j++) {
			unsigned user = program->structs[i].users[j];
			for (unsigned thread = 0; thread < WRITERS; thread++)
				if (user == thread || user == READ_BY_ALL)
					string_append(&uses, "%s%c%u v%zu+%ju", uses ? ", " : "",
					              user == thread ? 'w' : 'r', thread, i,
					              (uintmax_t)place_in(output, i, j).offset);
		}
	contest_import(uses);
}

/* A struct that is padded, and not aligned, may start at any multiple of 8 bytes. */
static void separation_check(const struct program *program, const char *output, bool is_padded)
{
	for (size_t i = 0; i < STRUCTS; i++) {
		const struct subject *subject = &program->structs[i];
		for (size_t j = 0; j < subject->count * subject->count; j++) {
			size_t one = j / subject->count, other = j % subject->count;
			struct place first = place_in(output, i, one),
				     second = place_in(output, i, other);
			if (subject->users[one] >= IDLE || subject->users[other] >= IDLE ||
			    subject->users[one] == subject->users[other] ||
			    first.offset > second.offset)
				continue;
			uint64_t step = strstr(program->source, "long double") ? 16 : 8;
			for (uint64_t start = 0; start < (is_padded ? 64 : 1); start += step)
				if ((start + first.offset + first.size - 1) / 64 ==
				    (start + second.offset) / 64)
					fail_msg("s%zu.m%zu and m%zu share a line:\n%s", i, one,
					         other, file_read("a.c"));
		}
	}
}

static void comments_check(const struct program *program)
{
	const char *patched = file_read("a.c");
	for (size_t i = 0; i < STRUCTS; i++)
		for (size_t j = 0; j < program->structs[i].count; j++) {
			const char *after = text("// after s%zu.m%zu\n", i, j),
				   *above = text("/* above s%zu.m%zu */\n", i, j);
			assert_int_equal(!strstr(patched, after), !strstr(program->source, after));
			assert_int_equal(!strstr(patched, above), !strstr(program->source, above));
			const char *at = strstr(patched, after);
			while (at && (*at != 'm' || at[1] < '0' || at[1] > '9'))
				at--;
			if (at)
				assert_int_equal(strtoul(at + 1, NULL, 10), j);
			at = strstr(patched, above);
			for (at = at ? at + strlen(above) : NULL;
			     at && (*at != 'm' || at[1] < '0' || at[1] > '9');)
				at++;
			if (at)
				assert_int_equal(strtoul(at + 1, NULL, 10), j);
		}
}

static void proposal_check(const char *output, const char *options)
{
	const char *report = report_json(text("--section types,findings %s", options));
	assert_string_equal(json(report, text("$.findings[%d]", STRUCTS)), "NULL");
	for (size_t i = 0; i < STRUCTS; i++) {
		const char *type = text("$.types[%zu]", i);
		const char *name = json(report, text("%s.name", type)) + strlen("struct ");
		assert_contains(output, text("\n%s %s\n", name,
		                             json(report, text("%s.proposed_size", type))));
		AUTO_FREE char *rows = string_copy(
			json_rows(report, text("%s.proposed", type), "name,offset,size"));
		for (char *rest = rows, *row; (row = strsep(&rest, "\n"));) {
			const char *member = strsep(&row, "|"), *offset = strsep(&row, "|");
			if (member[0] == 'm' && member[1] != 'o')
				assert_contains(output,
				                text("%s.%s %s %s\n", name, member, offset, row));
		}
	}
}

static void seed_check(uint64_t seed, const char *options, bool has_own_allocator)
{
	need_program("gcc");
	need_program("clang");
	CLEANUP(program_free) struct program program = {0};
	program_record(&program, seed, has_own_allocator);
	assert_string_equal(run("c2cdb fix %s >fix.patch", options).err, "");
	const char *output = run_ok("patch -sp1 <fix.patch && gcc -Wall -Werror a.c && ./a.out");
	assert_string_equal(run_ok("clang -Wall -Werror a.c && ./a.out"), output);
	separation_check(&program, output, has_own_allocator);
	comments_check(&program);
	if (!has_own_allocator)
		proposal_check(output, options);
}

/* SEEDS=100 tries more. */
static uint64_t seed_count(void)
{
	const char *seeds = getenv("SEEDS");
	return seeds ? strtoull(seeds, NULL, 10) : 1;
}

TEST(regrouped_structs)
{
	for (uint64_t seed = 1; seed <= seed_count(); seed++)
		seed_check(seed, "", false);
	assert_contains(file_read("fix.patch"), "Group the members");
}

TEST(structs_in_their_order)
{
	for (uint64_t seed = 1; seed <= seed_count(); seed++)
		seed_check(seed << 16, "--keep-order", false);
	assert_lacks(file_read("fix.patch"), "Group the members");
}

TEST(padded_structs)
{
	for (uint64_t seed = 1; seed <= seed_count(); seed++)
		seed_check(seed << 32, "", true);
	assert_lacks(file_read("fix.patch"), "lignas(64)");
}

SUITE(CASE(regrouped_structs), CASE(structs_in_their_order), CASE(padded_structs))
