/* One recording, from starting or attaching to the finished perf.data and its side file. */
#pragma once

#include "collect/record/attach.h"

/* At most one of pids, cgroup and sampling.cpu_wide; with one, a command only sets the length. */
struct record_request {
	struct sampling sampling;
	char **command; /* NULL if none */
	pid_list pids;
	char *cgroup;         /* its folder */
	uint64_t duration_ns; /* 0 for no limit */
	bool heap, no_watch;
	char **invocation; /* c2cdb's own arguments, for the file's header; may be NULL */
};

struct session_result {
	bool started;     /* sampling began, so the file is worth keeping after a failure */
	int status;       /* for record to exit with */
	uint64_t samples; /* of every event */
	char *moved_to;   /* the file's new path, if its own was lost; else NULL */
};

/* Records into PATH until the target ends, the time is up or a signal asks us to stop. */
MUST_CHECK struct error *session_record(const struct host *host,
                                        const struct record_request *request,
                                        const struct plan *plan, const char *path,
                                        struct session_result *result);
