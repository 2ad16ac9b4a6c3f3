/* An error is a value that gathers context on its way up; only main prints it. NULL is success. */
#pragma once

#include <errno.h>

#include "c2cdb/memory.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_OVER_LIMIT = 3,
	STATUS_CANNOT_TELL = 4,
	STATUS_RECORDER_FAILED = 125,
	STATUS_CANNOT_EXECUTE = 126,
	STATUS_NOT_FOUND = 127,
};

struct error {
	char *message; /* one line: the cause and, where there is one, the remedy */
	enum exit_status status;
};

#define MUST_CHECK __attribute__((warn_unused_result))

/* Returns from the calling function if CALL gives an error. */
#define TRY(call)                                                                                  \
	do {                                                                                       \
		struct error *tried = (call);                                                      \
		if (tried)                                                                         \
			return tried;                                                              \
	} while (0)

/* Takes MESSAGE. */
__attribute__((returns_nonnull)) static inline struct error *error_make(enum exit_status status,
                                                                        char *message)
{
	struct error *error = memory_zeroed(1, sizeof(*error));
	error->message = message;
	error->status = status;
	return error;
}

static inline void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}

/* Puts CONTEXT, which it takes, before the error's message. */
static inline struct error *error_prefix(struct error *error, char *context)
{
	string_append(&context, ": %s", error->message);
	free(error->message);
	error->message = context;
	return error;
}

#define error_new(...) error_make(STATUS_FAILED, string_format(__VA_ARGS__))
#define error_usage(...) error_make(STATUS_USAGE, string_format(__VA_ARGS__))

/* "CONTEXT: message"; NULL stays NULL. */
#define error_wrap(call, ...)                                                                      \
	({                                                                                         \
		struct error *wrapped = (call);                                                    \
		wrapped ? error_prefix(wrapped, string_format(__VA_ARGS__)) : NULL;                \
	})

/* "CONTEXT: " and errno in words. */
#define error_errno(...)                                                                           \
	({                                                                                         \
		struct error *cause = error_new("%m");                                             \
		error_prefix(cause, string_format(__VA_ARGS__));                                   \
	})
