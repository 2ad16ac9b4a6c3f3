#include "collect/record/descriptor_holder.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

struct error *descriptor_holders_add(struct descriptor_holders *holders)
{
	if (!holders->pids.capacity) {
		if (pipe2(holders->lifeline, O_CLOEXEC))
			return error_errno("making room for more descriptors");
		vector_reserve(&holders->pids, 1);
	}
	pid_t pid = fork();
	if (pid < 0)
		return error_errno("making room for more descriptors");
	if (!pid) {
		char byte = 0;
		close(holders->lifeline[1]);
		_exit(read(holders->lifeline[0], &byte, 1) != 0);
	}
	vector_push(&holders->pids, pid);
	return NULL;
}

void descriptor_holders_release(struct descriptor_holders *holders)
{
	if (!holders->pids.capacity)
		return;
	close(holders->lifeline[0]);
	close(holders->lifeline[1]);
	vector_for_each(pid, &holders->pids)
		waitpid(*pid, NULL, 0);
	vector_free(&holders->pids);
}

size_t descriptor_limit_raise(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	if (!setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}))
		return limit.rlim_max;
	return limit.rlim_cur;
}
