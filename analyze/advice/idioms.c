#include "analyze/advice/idioms.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "c2cdb/text.h"

#define CONTENDED                                                                                  \
	"@jdk.internal.vm.annotation.Contended (compile with --add-exports "                       \
	"java.base/jdk.internal.vm.annotation=ALL-UNNAMED, run with -XX:-RestrictContended)"

static const struct idiom idioms[LANGUAGE_COUNT] = {
	[LANGUAGE_UNKNOWN] = {LANGUAGE_UNKNOWN, .uses_malloc = true, .debug_flag = "-g",
                              .members = "Start {names} on a line of its own"},
	[LANGUAGE_C] = {LANGUAGE_C, .uses_malloc = true, .debug_flag = "-g",
                        .members = "Start {names} on a line of its own with alignas({line})",
                        .means = "with alignas({line})",
                        .struct_lines = "with alignas({line}) on its first member",
                        .value_lines = "by wrapping it in a struct with alignas({line})",
                        .globals = "declare each with alignas({line})",
                        .allocation = "Allocate it with aligned_alloc({line}, ...){names}, as "
                                      "malloc ignores the alignment."},
	[LANGUAGE_CXX] = {LANGUAGE_CXX, .uses_malloc = true, .debug_flag = "-g",
                          .members = "Start {names} on a line of its own with alignas({line})",
                          .means = "with alignas({line})",
                          .struct_lines = "with alignas({line}) on its type",
                          .value_lines = "by wrapping it in a struct with alignas({line})",
                          .globals = "declare each with alignas({line})",
                          .allocation = "C++17's new honours the alignment; malloc does not."},
	[LANGUAGE_RUST] = {LANGUAGE_RUST, .separation = SEPARATE_BY_WRAPPING, .uses_malloc = true,
                           .debug_flag = "-g, or debug = true in Cargo's profile",
                           .members = "Wrap {names} in a type with #[repr(align({line}))], such as "
                                      "crossbeam's CachePadded",
                           .means = "with #[repr(align({line}))] or CachePadded",
                           .struct_lines = "with #[repr(align({line}))] on its type",
                           .value_lines = "by wrapping it in a type with #[repr(align({line}))], "
                                          "such as crossbeam's CachePadded",
                           .globals = "wrap each in a type with #[repr(align({line}))], such as "
                                      "crossbeam's CachePadded"},
	[LANGUAGE_GO] = {LANGUAGE_GO, .separation = SEPARATE_BY_PADDING,
                         .debug_flag = "build without -ldflags=-w",
                         .members = "Put a padding field, `_ [{pad}]byte` or `_ cpu.CacheLinePad`, "
                                    "before {names}",
                         .means = "with a `_ cpu.CacheLinePad` field before it",
                         .struct_lines = "with a last field `_ [{pad}]byte`",
                         .value_lines = "by making it a struct that ends in `_ [{pad}]byte`",
                         .globals = "put each written one in a struct, between two "
                                    "`_ cpu.CacheLinePad` fields",
                         .sharded_counter = "with a local variable in each goroutine"},
	[LANGUAGE_JAVA] = {LANGUAGE_JAVA, .separation = SEPARATE_BY_PADDING, .hides_layout = true,
                           .members = "Mark {names} with " CONTENDED
                                      ". Or pad by inheritance: move it to a subclass, under a "
                                      "class of {stride} unused long fields",
                           .means = "with " CONTENDED,
                           .struct_lines = "by marking its class with " CONTENDED
                                           ", or with a subclass that adds {stride} unused long "
                                           "fields",
                           .value_lines = "in a subclass that adds {stride} unused long fields, or "
                                          "use a LongAdder for a counter",
                           .array = "Give the threads elements of {names} that are {stride} apart, "
                                    "as with index * {stride}, or use a LongAdder for a counter",
                           .sharded_counter = "LongAdder does for a counter"},
	[LANGUAGE_JAVASCRIPT] = {LANGUAGE_JAVASCRIPT, .separation = SEPARATE_BY_PADDING,
                                 .hides_layout = true,
                                 .members = "Start {names} on a line of its own",
                                 .array = "Give the workers elements of the typed array that are "
                                          "{stride} apart, as with index * {stride}"},
};

static const struct idiom kernel_idiom = {
	LANGUAGE_C,
	.is_kernel = true,
	.members = "Start {names} on a line of its own with ____cacheline_aligned_in_smp",
	.means = "with ____cacheline_aligned_in_smp",
	.struct_lines = "with ____cacheline_aligned_in_smp on its type",
	.value_lines = "by wrapping it in a struct with ____cacheline_aligned_in_smp",
	.globals = "mark what is written __cacheline_aligned_in_smp, and the rest __read_mostly",
	.sharded_counter = "a per-CPU variable or a percpu_counter does",
};

static enum language location_language(const char *location)
{
	static const char *const patterns[LANGUAGE_COUNT] = {
		[LANGUAGE_C] = "*.[ch]:*",
		[LANGUAGE_CXX] = "*.@(cpp|cc|cxx|C|hpp|hh|hxx):*",
		[LANGUAGE_RUST] = "*.rs:*",
		[LANGUAGE_GO] = "*.go:*",
	};
	for (enum language i = 0; location && i < LANGUAGE_COUNT; i++)
		if (patterns[i] && !fnmatch(patterns[i], location, FNM_EXTMATCH))
			return i;
	return LANGUAGE_UNKNOWN;
}

static enum language code_language(const struct recorded_code *code)
{
	const char *object = code->object ? code->object : "";
	if (!strcmp(object, jit_mapping_path(LANGUAGE_JAVA)))
		return LANGUAGE_JAVA;
	if (!strcmp(object, jit_mapping_path(LANGUAGE_JAVASCRIPT)) ||
	    strstr(code->name, "v8::internal::") || text_starts_with(code->name, "Builtins_"))
		return LANGUAGE_JAVASCRIPT;
	/* Every language calls the C library, which may well have its sources' names. */
	if (!fnmatch("?(*/)lib@(c|pthread)[.-]*", object, FNM_EXTMATCH))
		return LANGUAGE_UNKNOWN;
	return location_language(code->location);
}

/* A type is changed in the language that declares it. Else one sign of another outweighs C's. */
const struct idiom *idiom_of(const struct recording *recording, const struct finding *finding)
{
	const struct line *line = finding->lines.items[0];
	if (line->stored.kernel)
		return &kernel_idiom;
	enum language declared = LANGUAGE_UNKNOWN, seen = LANGUAGE_UNKNOWN;
	vector_for_each(field, &finding->parts) {
		const struct layout_object *object =
			layout_object_at(&line->detail->layout, field->offset);
		const struct type *type = object ? object->definition : NULL;
		if (field->member && field->member->route.count)
			type = field->member->route.items->type;
		while (type && type->kind == TYPE_ARRAY)
			type = type->element;
		declared = MAXIMUM(declared, type ? type->language : LANGUAGE_UNKNOWN);
		seen = MAXIMUM(seen, location_language(object ? object->declared_at : NULL));
		seen = MAXIMUM(seen, location_language(object ? object->allocated_at : NULL));
	}
	vector_for_each(group, &line->detail->groups)
		seen = MAXIMUM(seen, code_language(recording_code(recording, group->code)));
	/* JavaScript's memory is typed, if at all, by its engine's C++. */
	return &idioms[declared && seen != LANGUAGE_JAVASCRIPT ? declared : seen];
}

char *phrase_fill(const char *phrase, struct phrase_values values)
{
	char *text = string_copy("");
	for (const char *open; (open = strchr(phrase, '{')); phrase = strchr(open, '}') + 1) {
		string_append(&text, "%.*s", (int)(open - phrase), phrase);
		if (text_starts_with(open, "{names}"))
			string_append(&text, "%s", values.names ? values.names : "");
		else
			string_append(&text, "%" PRIu64,
			              text_starts_with(open, "{line}")  ? values.line
			              : text_starts_with(open, "{pad}") ? values.pad
			                                                : values.stride);
	}
	string_append(&text, "%s", phrase);
	return text;
}
