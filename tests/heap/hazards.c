/* Things that a program may do, and that a preloaded allocator could change. Each prints a result.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	STACK_SIZE = 16 * PAGE
};

static void *volatile kept;

#ifdef EARLY_LIBRARY
/* As in p11-kit: the first allocation of the process is made under the locale's lock. */
__attribute__((constructor)) static void locale_make(void)
{
	kept = newlocale(LC_ALL_MASK, "POSIX", NULL);
}
#endif

static void allocate(void)
{
	kept = malloc(40);
	free(kept);
}

static void locale(void)
{
	puts(strerror(ENOENT));
	puts(setlocale(LC_ALL, "C"));
}

static void pending_errors(void)
{
	puts(dlerror() ?: "no error yet");
	kept = dlsym(RTLD_DEFAULT, "no_such_symbol");
	errno = EDOM;
	allocate();
	printf("%d\n", errno);
	puts(dlerror() ?: "the error is gone");
}

/* The unwind table does not know of the switch, and a guard page lies above the new stack. */
static void *coroutine_run(void *unused)
{
	char *stack = mmap(NULL, STACK_SIZE + PAGE, PROT_READ | PROT_WRITE,
	                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(stack + STACK_SIZE, PAGE, PROT_NONE);
#ifdef __x86_64__
	__asm__ volatile("mov %%rsp, %%rbx; mov %1, %%rsp; call *%0; mov %%rbx, %%rsp"
	                 :
	                 : "r"(allocate), "r"(stack + STACK_SIZE)
	                 : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11",
	                   "memory", "cc");
#endif
	puts("back");
	return unused;
}

static void coroutine(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, coroutine_run, NULL);
	pthread_join(thread, NULL);
	coroutine_run(NULL);
}

static void locked_memory(void)
{
	allocate();
	puts(mlockall(MCL_CURRENT | MCL_FUTURE) ? strerror(errno) : "locked");
	for (int i = 0; i < 10000; i++)
		kept = malloc(16);
}

#define ALLOW(call)                                                                                \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                     \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* Allows what glibc's allocator, fork and puts may call. */
static void sandbox(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ALLOW(brk),
		ALLOW(mmap),
		ALLOW(mremap),
		ALLOW(munmap),
		ALLOW(clock_gettime),
		ALLOW(clone),
		ALLOW(set_robust_list),
		ALLOW(rt_sigprocmask),
		ALLOW(wait4),
		ALLOW(write),
		ALLOW(exit_group),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};
	puts("entering");
	fflush(stdout);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		exit(1);
	int status = 0;
	pid_t child = fork();
	for (int i = 0; i < 20000; i++)
		kept = malloc(16);
	if (child && waitpid(child, &status, 0) == child)
		printf("the child's status is %d\n", status);
}

static void plugin(void)
{
	void *handle = dlopen("./plugin.so", RTLD_NOW);
	if (!handle)
		exit(1);
	((void (*)(void))dlsym(handle, "plugin_run"))();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} hazards[] = {
		{"locale", locale},       {"pending_errors", pending_errors},
		{"coroutine", coroutine}, {"locked_memory", locked_memory},
		{"sandbox", sandbox},     {"plugin", plugin},
	};
	for (size_t i = 0; argc > 1 && i < sizeof(hazards) / sizeof(*hazards); i++) {
		if (!strcmp(argv[1], hazards[i].name)) {
			hazards[i].run();
			return 0;
		}
	}
	return 2;
}
