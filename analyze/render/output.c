#include "analyze/render/output.h"

#include <stdio_ext.h>
#include <sys/wait.h>

#include "c2cdb/message.h"

/* stdio remembers that a write failed, but not why. */
static ssize_t output_write(void *cookie, const char *bytes, size_t size)
{
	struct output *output = cookie;
	if (!output->failure &&
	    (fwrite(bytes, 1, size, output->target) < size || fflush(output->target))) {
		output->failure = errno;
		__fpurge(output->target);
		clearerr(output->target);
	}
	return (ssize_t)size;
}

static struct error *pager_start(struct output *output)
{
	const char *command = getenv("PAGER");
	if (!command)
		command = "if command -v less >/dev/null; then less -FRX; else cat; fi";
	if (!*command)
		return NULL;
	/* With PAGER=less alone, colours would show as escape codes. */
	setenv("LESS", "FRX", 0);
	fflush(stdout);
	output->pager = command;
	output->target = popen(command, "we");
	return output->target ? NULL : error_errno("starting the pager");
}

struct error *output_open(struct output *output, FILE *target, bool paged)
{
	*output = (struct output){.target = target ? target : stdout};
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
	if (!target && isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0) {
		progress_clear();
		output->colour = !no_colour || !*no_colour;
		if (paged)
			TRY(pager_start(output));
	}
	output->sigpipe_before = signal(SIGPIPE, SIG_IGN);
	output->stream = memory_checked(
		fopencookie(output, "w", (cookie_io_functions_t){.write = output_write}));
	return NULL;
}

static struct error *pager_wait(struct output *output)
{
	enum {
		SHELL_CANNOT_RUN = 126,
		SHELL_NOT_FOUND = 127
	};
	/* Ctrl-C is the pager's now; dying would leave it and the shell on one terminal. */
	sighandler_t sigint_before = signal(SIGINT, SIG_IGN);
	int status = WEXITSTATUS(pclose(output->target));
	signal(SIGINT, sigint_before);
	if (status == SHELL_CANNOT_RUN || status == SHELL_NOT_FOUND)
		return error_new("cannot run the pager '%s'; change or unset PAGER", output->pager);
	return NULL;
}

struct error *output_close(struct output *output, struct error *error)
{
	fclose(output->stream);
	struct error *failure = output->pager ? pager_wait(output) : NULL;
	signal(SIGPIPE, output->sigpipe_before);
	if (!failure && output->failure && output->failure != EPIPE)
		failure = error_new("writing to standard output: %s", strerror(output->failure));
	if (!error)
		return failure;
	error_free(failure);
	return error;
}
