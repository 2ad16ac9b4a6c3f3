#include "collect/import/draft.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGABRT};

/* For the signal handler; there is one draft at a time. */
static const char *volatile doomed_path;
static struct sigaction earlier_actions[ARRAY_COUNT(fatal_signals)], earlier_size_action;

static void draft_abandon(int signal_number)
{
	unlink(doomed_path);
	raise(signal_number);
}

static void signals_catch(const char *path)
{
	doomed_path = path;
	struct sigaction abandon = {.sa_handler = draft_abandon, .sa_flags = (int)SA_RESETHAND};
	for (size_t i = 0; i < ARRAY_COUNT(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &earlier_actions[i]);
		if (earlier_actions[i].sa_handler == SIG_DFL)
			sigaction(fatal_signals[i], &abandon, NULL);
	}
	/* A file size limit is then an error with a message, as a full disk is. */
	sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &earlier_size_action);
}

static void draft_release(struct draft *draft)
{
	for (size_t i = 0; i < ARRAY_COUNT(fatal_signals); i++)
		sigaction(fatal_signals[i], &earlier_actions[i], NULL);
	sigaction(SIGXFSZ, &earlier_size_action, NULL);
	close(draft->descriptor);
	free(TAKE(draft->path));
}

struct error *draft_create(const char *beside, struct draft *draft)
{
	AUTO_FREE char *path = string_format("%s.partial-XXXXXX", beside);
	draft->descriptor = mkostemp(path, O_CLOEXEC);
	if (draft->descriptor < 0)
		return error_errno("cannot write %s", beside);
	draft->path = TAKE(path);
	signals_catch(draft->path);
	return NULL;
}

struct error *draft_publish(struct draft *draft, const char *path)
{
	AUTO_FREE char *old = string_format("%s.old", path);
	bool replaces = !rename(path, old);
	if (!replaces && errno != ENOENT)
		return error_errno("cannot rename %s to %s", path, old);
	if (rename(draft->path, path)) {
		struct error *error = error_errno("cannot write %s", path);
		if (replaces)
			rename(old, path);
		return error;
	}
	draft_release(draft);
	return NULL;
}

void draft_discard(struct draft *draft)
{
	if (!draft->path)
		return;
	unlink(draft->path);
	draft_release(draft);
}
