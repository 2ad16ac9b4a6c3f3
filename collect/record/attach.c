#include "collect/record/attach.h"

#include <fcntl.h>

#include "c2cdb/message.h"
#include "collect/record/output/existing.h"

enum {
	/* Each pass takes the threads that were started during the one before. */
	PASS_LIMIT = 8
};

struct attachment {
	struct sampler *sampler;
	struct output *output;
	string_list *notes;
	struct map family;   /* the processes that were named, and their descendants */
	struct map followed; /* threads */
	size_t thread_count;
	struct map attached; /* the processes of those that we may follow */
};

/* 0 if TEXT is NULL or no number. */
static int32_t id_parse(const char *text)
{
	return text ? (int32_t)strtol(text, NULL, 10) : 0;
}

static int32_t status_number(const struct host *host, int32_t pid, const char *key)
{
	AUTO_FREE char *status = host_read(host, "/proc/%d/status", pid);
	AUTO_FREE char *value = text_field(status, key);
	return id_parse(value);
}

bool process_is_running(const struct host *host, int32_t pid)
{
	AUTO_FREE char *status = host_read(host, "/proc/%d/status", pid);
	AUTO_FREE char *state = text_field(status, "State");
	AUTO_FREE char *threads = text_field(status, "Threads");
	return state && (state[0] != 'Z' || id_parse(threads) > 1);
}

struct error *process_check(const struct host *host, int32_t *pid)
{
	if (!process_is_running(host, *pid))
		return error_new("there is no process %d", *pid);
	*pid = status_number(host, *pid, "Tgid") ?: *pid;
	return NULL;
}

static void family_extend(struct attachment *attachment)
{
	const struct host *host = attachment->output->host;
	AUTO_STRINGS string_list names = host_list(host, "/proc");
	AUTO_MAP struct map parents = {0};
	vector_for_each(name, &names) {
		int32_t pid = id_parse(*name);
		int32_t parent = pid && pid != getpid() ? status_number(host, pid, "PPid") : 0;
		if (parent)
			map_entry(&parents, (uint32_t)pid)->value = (uint32_t)parent;
	}
	for (size_t known = 0; known < attachment->family.count;) {
		known = attachment->family.count;
		map_for_each(child, &parents)
			if (map_get(&attachment->family, child->value))
				map_entry(&attachment->family, child->key)->value = true;
	}
}

static struct error *process_follow(struct attachment *attachment, int32_t pid)
{
	struct output *output = attachment->output;
	AUTO_STRINGS string_list threads = host_list(output->host, "/proc/%d/task", pid);
	/* A thread whose creation was recorded has inherited the events; it must not get them
	 * twice. */
	TRY(sampler_drain(attachment->sampler));
	bool is_new = false;
	vector_for_each(name, &threads) {
		uint32_t tid = (uint32_t)id_parse(*name);
		if (map_get(&output->forked, tid) || map_entry(&attachment->followed, tid)->value++)
			continue;
		TRY(sampler_follow(attachment->sampler, (struct event_place){.task = (int)tid},
		                   START_NOW));
		TRY(sampler_drain(attachment->sampler));
		is_new = true;
		attachment->thread_count++;
		map_entry(&attachment->attached, (uint32_t)pid)->value = true;
	}
	if (is_new)
		existing_process_describe(output, pid);
	return NULL;
}

/* A descendant that we may not follow, such as a setuid program, does not stop the recording. */
static void family_follow(struct attachment *attachment)
{
	AUTO_VECTOR pid_list members = {0};
	map_for_each(member, &attachment->family)
		vector_push(&members, (int32_t)member->key);
	vector_for_each(pid, &members) {
		struct error *error = process_follow(attachment, *pid);
		if (error)
			vector_push(attachment->notes, string_format("Process %d is left out: %s.",
			                                             *pid, error->message));
		error_free(error);
	}
}

static void attachment_free(struct attachment *attachment)
{
	map_free(&attachment->family);
	map_free(&attachment->followed);
	map_free(&attachment->attached);
}

struct error *attach_processes(struct sampler *sampler, struct output *output, const pid_list *pids,
                               string_list *notes)
{
	CLEANUP(attachment_free)
	struct attachment attachment = {.sampler = sampler, .output = output, .notes = notes};
	vector_for_each(pid, pids) {
		map_entry(&attachment.family, (uint32_t)*pid)->value = true;
		TRY(error_wrap(process_follow(&attachment, *pid), "cannot record process %d",
		               *pid));
	}
	for (size_t pass = 0, known = 0; pass < PASS_LIMIT && known < attachment.followed.count;
	     pass++) {
		known = attachment.followed.count;
		family_extend(&attachment);
		family_follow(&attachment);
	}
	size_t processes = attachment.attached.count;
	message_info("attached to %zu process%s with %zu thread%s, and to any that they start",
	             processes, processes == 1 ? "" : "es", attachment.thread_count,
	             text_plural(attachment.thread_count));
	return NULL;
}

struct error *cgroup_find(const struct host *host, const char *name, char **folder)
{
	/* Events follow the perf_event controller of version 1 where it is mounted. */
	static const char *const mounts[] = {"", "/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/",
	                                     "/sys/fs/cgroup/unified/"};
	for (size_t i = 0; i < ARRAY_COUNT(mounts); i++)
		if (host_has(host, "%s%s/cgroup.procs", mounts[i], name)) {
			*folder = string_format("%s%s", mounts[i],
			                        name + (i ? strspn(name, "/") : 0));
			return NULL;
		}
	return error_new("there is no cgroup %s; /proc/PID/cgroup names that of a process", name);
}

/* Without the drain, the rings would fill while thousands of processes are described. */
static struct error *process_describe(struct sampler *sampler, struct output *output,
                                      const char *name)
{
	if (id_parse(name))
		existing_process_describe(output, id_parse(name));
	return sampler_drain(sampler);
}

static struct error *cgroup_describe(struct sampler *sampler, struct output *output,
                                     const char *folder)
{
	AUTO_FREE char *pids = host_read(output->host, "%s/cgroup.procs", folder);
	for (char *rest = pids; rest;)
		TRY(process_describe(sampler, output, strsep(&rest, "\n")));
	AUTO_STRINGS string_list names = host_list(output->host, "%s", folder);
	vector_for_each(name, &names) {
		AUTO_FREE char *child = string_format("%s/%s", folder, *name);
		if (host_has(output->host, "%s/cgroup.procs", child))
			TRY(cgroup_describe(sampler, output, child));
	}
	return NULL;
}

struct error *attach_cgroup(struct sampler *sampler, struct output *output, const char *folder)
{
	AUTO_FREE char *path = string_format("%s%s", output->host->root, folder);
	AUTO_CLOSE int cgroup = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (cgroup < 0)
		return error_errno("%s", folder);
	TRY(error_wrap(sampler_follow(sampler, (struct event_place){.task = cgroup, .cgroup = true},
	                              START_NOW),
	               "cannot record the cgroup %s", folder));
	return cgroup_describe(sampler, output, folder);
}

struct error *attach_machine(struct sampler *sampler, struct output *output)
{
	TRY(sampler_follow(sampler, (struct event_place){.task = -1}, START_NOW));
	AUTO_STRINGS string_list names = host_list(output->host, "/proc");
	vector_for_each(name, &names)
		TRY(process_describe(sampler, output, *name));
	return NULL;
}
