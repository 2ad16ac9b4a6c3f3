/* Where results go: a stream, or a pager in front of the terminal. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "c2cdb/error.h"

struct output {
	FILE *stream; /* write here */
	bool colour;  /* is wanted */
	int failure;  /* the errno of the first write that failed */
	FILE *target;
	const char *pager; /* the command behind the target, if any */
	sighandler_t sigpipe_before;
};

/* A NULL TARGET is standard output, which gets a pager if it is a terminal and PAGED. */
MUST_CHECK struct error *output_open(struct output *output, FILE *target, bool paged);

/* Waits for the pager. Returns ERROR, or else a failure to write; a closed pipe is none. */
MUST_CHECK struct error *output_close(struct output *output, struct error *error);
