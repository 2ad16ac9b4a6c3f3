/* How each language, and the kernel, says what the advice asks for. */
#pragma once

#include "analyze/advice/arrangement.h"
#include "analyze/findings/findings.h"

/*
 * In the phrases, {names} stands for what is to change, {line} for the line size, {pad} for the
 * bytes of padding and {stride} for the elements in a line. One that is NULL is left unsaid.
 */
struct idiom {
	enum language language;
	bool is_kernel;
	enum separation separation;
	bool hides_layout;      /* the runtime decides offsets and sizes */
	bool uses_malloc;       /* so record --heap can name its blocks */
	const char *debug_flag; /* that gives it field names */

	const char *members;         /* a sentence that separates members */
	const char *means;           /* how to start a group, or unnamed data, on a line */
	const char *struct_lines;    /* how to give a struct whole lines */
	const char *value_lines;     /* the same for any other value */
	const char *array;           /* a sentence for an array of such values, in place of that */
	const char *globals;         /* how to keep globals apart */
	const char *allocation;      /* a sentence on heap memory for an aligned type */
	const char *sharded_counter; /* an example of a copy for each thread */
};

const struct idiom *idiom_of(const struct recording *recording, const struct finding *finding);

struct phrase_values {
	const char *names;
	uint64_t line, pad, stride;
};

/* Allocated. */
char *phrase_fill(const char *phrase, struct phrase_values values);
