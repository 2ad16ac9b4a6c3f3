#include "collect/record/descriptor_holder.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

struct error *descriptor_holders_add(struct descriptor_holders *descriptor_holders)
{
	if (!descriptor_holders->pids.capacity) {
		if (pipe2(descriptor_holders->lifeline, O_CLOEXEC))
			return error_errno("making room for more descriptors");
		vector_reserve(&descriptor_holders->pids, 1);
	}
	pid_t pid = fork();
	if (pid < 0)
		return error_errno("making room for more descriptors");
	if (!pid) {
		char byte = 0;
		close(descriptor_holders->lifeline[1]);
		_exit(read(descriptor_holders->lifeline[0], &byte, 1) != 0);
	}
	vector_push(&descriptor_holders->pids, pid);
	return NULL;
}

void descriptor_holders_release(struct descriptor_holders *descriptor_holders)
{
	if (!descriptor_holders->pids.capacity)
		return;
	close(descriptor_holders->lifeline[0]);
	close(descriptor_holders->lifeline[1]);
	vector_for_each(pid, &descriptor_holders->pids)
		waitpid(*pid, NULL, 0);
	vector_free(&descriptor_holders->pids);
}

size_t descriptor_limit_raise(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	if (!setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}))
		return limit.rlim_max;
	return limit.rlim_cur;
}
