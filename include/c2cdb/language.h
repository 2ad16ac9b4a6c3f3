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
