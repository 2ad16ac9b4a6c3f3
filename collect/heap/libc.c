#include "collect/heap/libc.h"

#include <sys/auxv.h>

#include "collect/heap/objects.h"

struct libc libc;

static void *function_find(const char *name)
{
	return libc.glibc_code ? objects_find_beside(name, libc.glibc_code)
	                       : objects_find_next(name);
}

void libc_find(void)
{
	libc.page_size = getauxval(AT_PAGESZ);
	libc.glibc_code = objects_find_next("gnu_get_libc_version");
	libc.syscall = function_find("syscall");
	libc.clock_gettime = function_find("clock_gettime");
	if (!libc.glibc_code)
		return;
	libc.register_atfork = function_find("__register_atfork");
	libc.thread_clock = objects_find_next("pthread_getcpuclockid");
	libc.find_object = objects_find_next("_dl_find_object");
}

/* A seccomp filter may forbid gettid. The id of a thread's clock is made from the thread's. */
int32_t libc_thread_id(void)
{
	enum {
		CLOCK_KIND_BITS = 3
	};
	clockid_t clock = 0;
	if (libc.thread_clock && !libc.thread_clock(pthread_self(), &clock))
		return ~(clock >> CLOCK_KIND_BITS);
	return (int32_t)libc.syscall(SYS_gettid);
}
