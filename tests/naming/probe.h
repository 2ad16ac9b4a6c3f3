/*
 * Logs every access to a page with its exact instruction and callers, so that naming can be tested
 * without sampling. The page is kept unreadable, and an access that faults is single-stepped.
 */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the page, zeroed. */
void *probe_start(void);

/* EXPECTED is the path of what is last accessed before probe_end; "?" first lets it have none. */
void probe_begin(const char *expected);
void probe_end(void);

#ifdef __cplusplus
}
#endif

#define PROBE(expected, statement)                                                                 \
	do {                                                                                       \
		probe_begin(expected);                                                             \
		statement;                                                                         \
		probe_end();                                                                       \
	} while (0)

/* Keeps a function's arguments unknown to the optimizer. */
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
