#include "collect/record/command_gap.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include "collect/record/attach.h"

enum {
	STARTED = 1,
	ENDED,
	/* Less CPU time than this can go into starting and ending. */
	LEAST_ESCAPED_MS = 100,
};

void descendants_observe(void *descendants, const struct perf_record *record)
{
	if (record->pid != record->tid)
		return;
	/* The rings are read in turn, so an exit can come before its fork. */
	if (record->type == PERF_RECORD_EXIT)
		map_entry(descendants, (uint32_t)record->pid)->value = ENDED;
	else if (record->type == PERF_RECORD_FORK && !map_get(descendants, (uint32_t)record->pid))
		map_entry(descendants, (uint32_t)record->pid)->value = STARTED;
}

bool command_escaped(const struct workload *workload, uint64_t counted_ns)
{
	return workload->cpu_time_ns > 2 * counted_ns + LEAST_ESCAPED_MS * MILLISECOND_NS;
}

/* The kernel closes a process's events when it gains privileges. NULL if the program gives none. */
static const char *program_privilege(const char *name)
{
	AUTO_FREE char *path = NULL;
	error_free(workload_find(name, &path));
	struct stat file;
	if (!path || stat(path, &file))
		return NULL;
	if (file.st_mode & S_ISUID && file.st_uid != getuid())
		return "is setuid";
	if (file.st_mode & S_ISGID && file.st_gid != getgid())
		return "is setgid";
	return getuid() && getxattr(path, "security.capability", NULL, 0) > 0
	               ? "has file capabilities"
	               : NULL;
}

/* 0 if there is none. */
static int survivor_find(const struct host *host, const struct map *descendants)
{
	map_for_each(entry, descendants)
		if (entry->value == STARTED && process_is_running(host, (int)entry->key))
			return (int)entry->key;
	return 0;
}

char *command_gap_explain(const struct host *host, const struct workload *workload,
                          const struct map *descendants, bool escaped)
{
	const char *privilege = program_privilege(workload->name);
	if (privilege)
		return string_format("%s %s, and the kernel stops sampling a program that gains "
		                     "privileges. Start it first, and record it with 'sudo c2cdb "
		                     "record -p PID'.",
		                     workload->name, privilege);
	if (escaped)
		return string_format(
			"%s ran a program that the kernel does not let us follow, such as a "
			"setuid one like sudo. Start it first, and record it with 'sudo c2cdb "
			"record -p PID'.",
			workload->name);
	int survivor = workload->ended ? survivor_find(host, descendants) : 0;
	if (!survivor)
		return NULL;
	return string_format("The recording ended with %s, which left process %d running in the "
	                     "background. Keep a daemon in the foreground, or record it with "
	                     "'c2cdb record -p %d'.",
	                     workload->name, survivor, survivor);
}
