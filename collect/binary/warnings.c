#include "collect/binary/warnings.h"

#include "c2cdb/dictionary.h"

enum {
	NAMED_LIMIT = 3
};

static bool binary_has_problem(const struct binary *binary, enum binary_problem problem)
{
	if (problem == BINARY_HAS_CYCLIC_TYPE)
		return binary->has_cyclic_type;
	return binary->uses && binary->search.problem == problem && binary->search.path[0] == '/';
}

static int binary_compare_uses(const void *left, const void *right)
{
	const struct binary *a = *(struct binary *const *)left, *b = *(struct binary *const *)right;
	return a->uses != b->uses ? COMPARE(b->uses, a->uses)
	                          : strcmp(a->search.path, b->search.path);
}

/* The path of the one binary with that problem, or the names of the most used; NULL for none. */
static char *problem_binaries(const binary_list *binaries, enum binary_problem problem)
{
	AUTO_VECTOR binary_list affected = {0};
	vector_for_each(binary, binaries)
		if (binary_has_problem(*binary, problem))
			vector_push(&affected, *binary);
	vector_sort(&affected, binary_compare_uses);
	AUTO_DICTIONARY struct dictionary paths = {0};
	vector_for_each(binary, &affected)
		dictionary_number_text(&paths, (*binary)->search.path, NULL);
	size_t count = dictionary_count(&paths);
	if (count == 1)
		return string_copy(dictionary_key(&paths, 0));
	char *names = NULL;
	for (size_t i = 0; i < MINIMUM(count, NAMED_LIMIT); i++)
		string_append(&names, "%s%s", i ? ", " : "",
		              path_base_name(dictionary_key(&paths, i)));
	if (count > NAMED_LIMIT)
		string_append(&names, " and %zu more", count - NAMED_LIMIT);
	return names;
}

static void warn_of_unusable(const binary_list *binaries, bool can_import_again,
                             string_list *warnings)
{
	static const char *const causes[] = {
		[BINARY_MISSING] = "not found",
		[BINARY_DIFFERENT] = "not the build that was recorded",
		[BINARY_UNIDENTIFIED] = "recorded elsewhere with no build id",
	};
	AUTO_FREE char *list = NULL;
	for (enum binary_problem problem = BINARY_MISSING; problem < ARRAY_COUNT(causes);
	     problem++) {
		AUTO_FREE char *names = problem_binaries(binaries, problem);
		if (names)
			string_append(&list, "%s%s (%s)", list ? " or " : "", names,
			              causes[problem]);
	}
	const char *remedy = can_import_again
	                             ? "record again, or import the perf.data with --symfs DIR"
	                             : "record again while the files stay in place";
	if (list)
		vector_push(warnings, string_format("no names from %s; %s", list, remedy));
}

void binary_warnings_add(const binary_list *binaries, bool can_import_again, string_list *warnings)
{
	static const char *const around[BINARY_PROBLEM_COUNT][2] = {
		[BINARY_UNCHECKED] = {"took ",
	                              " from --symfs unchecked: the recording has no build "
	                              "id to compare"},
		[BINARY_LACKS_SHARED_DEBUG_FILE] =
			{"no lines or types from ",
	                 " (dwz file not found); install the whole debug package"},
		[BINARY_HAS_CYCLIC_TYPE] = {"left out a DWARF type of ",
	                                    " that contains itself or nests too deep"},
	};
	warn_of_unusable(binaries, can_import_again, warnings);
	for (enum binary_problem problem = BINARY_UNCHECKED; problem < BINARY_PROBLEM_COUNT;
	     problem++) {
		AUTO_FREE char *names = problem_binaries(binaries, problem);
		if (names)
			vector_push(warnings, string_format("%s%s%s", around[problem][0], names,
			                                    around[problem][1]));
	}
}
