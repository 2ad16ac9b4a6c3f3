/* The language of a type or of code, which decides the idiom of advice. */
#pragma once

/* Stored in databases: add to the end only. */
enum language {
	LANGUAGE_UNKNOWN,
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_JAVA,
	LANGUAGE_JAVASCRIPT,
	LANGUAGE_COUNT
};

static const char *const language_names[LANGUAGE_COUNT] = {0,    "c",    "c++",       "rust",
                                                           "go", "java", "javascript"};

#define JIT_MAPPING_PREFIX "[jit"

/* The path of the mapping of JIT code that was kept. */
static inline const char *jit_mapping_path(enum language language)
{
	return language == LANGUAGE_JAVA         ? JIT_MAPPING_PREFIX " java]"
	       : language == LANGUAGE_JAVASCRIPT ? JIT_MAPPING_PREFIX " javascript]"
	                                         : JIT_MAPPING_PREFIX "]";
}
