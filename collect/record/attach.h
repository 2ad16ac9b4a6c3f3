/* Following what is already running. */
#pragma once

#include "collect/record/sampler.h"

typedef VECTOR(int32_t) pid_list;

/* Fails if PID is not running; a thread's id is changed to that of its process. */
MUST_CHECK struct error *process_check(const struct host *host, int32_t *pid);

/* False once it has exited, even if nobody has waited for it yet. */
bool process_is_running(const struct host *host, int32_t pid);

/* Every thread of the processes and of their descendants. Adds a note for any that is left out. */
MUST_CHECK struct error *attach_processes(struct sampler *sampler, struct output *output,
                                          const pid_list *pids, string_list *notes);

/* The folder of a cgroup that is named by its path, or as in /proc/PID/cgroup. */
MUST_CHECK struct error *cgroup_find(const struct host *host, const char *name, char **folder);

MUST_CHECK struct error *attach_cgroup(struct sampler *sampler, struct output *output,
                                       const char *folder);

MUST_CHECK struct error *attach_machine(struct sampler *sampler, struct output *output);
