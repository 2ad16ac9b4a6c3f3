#include "collect/record/keeper.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

struct error *keepers_add(struct keepers *keepers)
{
	if (!keepers->pids.capacity) {
		if (pipe2(keepers->lifeline, O_CLOEXEC))
			return error_errno("making room for more descriptors");
		vector_reserve(&keepers->pids, 1);
	}
	pid_t pid = fork();
	if (pid < 0)
		return error_errno("making room for more descriptors");
	if (!pid) {
		char byte = 0;
		close(keepers->lifeline[1]);
		_exit(read(keepers->lifeline[0], &byte, 1) != 0);
	}
	vector_push(&keepers->pids, pid);
	return NULL;
}

void keepers_release(struct keepers *keepers)
{
	if (!keepers->pids.capacity)
		return;
	close(keepers->lifeline[0]);
	close(keepers->lifeline[1]);
	vector_for_each(pid, &keepers->pids)
		waitpid(*pid, NULL, 0);
	vector_free(&keepers->pids);
}

size_t descriptor_limit_raise(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	if (!setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}))
		return limit.rlim_max;
	return limit.rlim_cur;
}
