#include "collect/record/workload.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

static struct error *execution_error(const char *name, int cause)
{
	if (cause == ENOENT)
		return error_make(
			STATUS_NOT_FOUND,
			string_format("cannot run %s: %s", name,
		                      strchr(name, '/') ? strerror(cause) : "command not found"));
	return error_make(STATUS_CANNOT_EXECUTE,
	                  string_format("cannot run %s: %s", name, strerror(cause)));
}

/* The errno that exec would give, as far as that can be told beforehand. */
static int program_check(const char *path)
{
	struct stat status;
	if (stat(path, &status) || access(path, X_OK))
		return errno;
	return S_ISREG(status.st_mode) ? 0 : EACCES;
}

struct error *workload_find(const char *name, char **path)
{
	int cause = ENOENT;
	if (strchr(name, '/')) {
		*path = string_copy(name);
		cause = program_check(name);
	} else if (*name) {
		AUTO_FREE char *folders = string_copy(getenv("PATH") ?: "/bin:/usr/bin");
		for (char *rest = folders; rest && cause;) {
			const char *folder = strsep(&rest, ":");
			free(*path);
			*path = string_format("%s/%s", *folder ? folder : ".", name);
			if (!access(*path, F_OK))
				cause = program_check(*path);
		}
	}
	return cause ? execution_error(name, cause) : NULL;
}

_Noreturn static void child_run(int channel, char *const *command, char *const *environment,
                                const sigset_t *mask)
{
	int message = 0;
	if (read(channel, &message, sizeof(message)) > 0) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvpe(command[0], command, environment);
		message = errno;
		send(channel, &message, sizeof(message), MSG_NOSIGNAL);
	}
	_exit(STATUS_RECORDER_FAILED);
}

struct error *workload_prepare(struct workload *workload, char *const *command,
                               char *const *environment, const sigset_t *mask)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot start %s", command[0]);
	AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();
	if (pid > 0) {
		*workload = (struct workload){
			.name = command[0], .pid = pid, .channel = ends[0], .held = true};
		return NULL;
	}
	close(ends[0]);
	if (pid < 0)
		return error_errno("cannot start %s", command[0]);
	child_run(theirs, command, environment, mask);
}

struct error *workload_release(struct workload *workload)
{
	AUTO_CLOSE int channel = workload->channel;
	int cause = 0;
	workload->held = false;
	send(channel, &cause, sizeof(cause), MSG_NOSIGNAL);
	/* A successful exec closes the child's end. */
	if (read(channel, &cause, sizeof(cause)) > 0)
		return execution_error(workload->name, cause);
	return NULL;
}

static uint64_t time_in_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_usec * 1000;
}

bool workload_has_ended(struct workload *workload)
{
	int status = 0;
	struct rusage usage;
	while (!workload->ended &&
	       wait4(workload->pid, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage) > 0) {
		workload->stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
		workload->killed_by = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		workload->ended = WIFEXITED(status) || WIFSIGNALED(status);
		if (!workload->ended)
			continue;
		workload->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		workload->cpu_time_ns = time_in_ns(usage.ru_utime) + time_in_ns(usage.ru_stime);
	}
	return workload->ended;
}

void workload_signal(struct workload *workload, int signal)
{
	if (workload_has_ended(workload))
		return;
	kill(workload->pid, signal);
	if (workload->stopped_by)
		kill(workload->pid, SIGCONT);
}

void workload_abandon(struct workload *workload)
{
	close(workload->channel);
	kill(workload->pid, SIGKILL);
	waitpid(workload->pid, NULL, 0);
	*workload = (struct workload){0};
}
