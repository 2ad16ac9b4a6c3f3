#include "probe.h"

#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
	PAGE = 4096,
	TRAP_FLAG = 0x100,
	FRAMES = 7 /* the handler, the signal's return, the access, and its callers */
};

static void *page;

static void flags_set_trap(void *context, int on)
{
#ifdef __x86_64__
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
	*flags = on ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
#else
	(void)context, (void)on;
	abort();
#endif
}

static void on_fault(int signal, siginfo_t *fault, void *context)
{
	if ((size_t)((char *)fault->si_addr - (char *)page) >= PAGE)
		_Exit(128 + signal);
	void *frames[FRAMES];
	int count = backtrace(frames, FRAMES);
	printf("touch %p", fault->si_addr);
	for (int i = 2; i < count; i++)
		printf(" %p", frames[i]);
	printf("\n");
	mprotect(page, PAGE, PROT_READ | PROT_WRITE);
	flags_set_trap(context, 1);
}

static void on_step(int signal, siginfo_t *fault, void *context)
{
	(void)signal, (void)fault;
	mprotect(page, PAGE, PROT_NONE);
	flags_set_trap(context, 0);
}

void *probe_start(void)
{
	page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
	          NULL);
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO},
	          NULL);
	void *first = NULL;
	backtrace(&first, 1); /* loads the unwinder */
	FILE *maps = fopen("/proc/self/maps", "r");
	for (char line[4096]; fgets(line, sizeof(line), maps);)
		printf("map %s", line);
	fclose(maps);
	return page;
}

void probe_begin(const char *expected)
{
	printf("begin %s\n", expected);
	mprotect(page, PAGE, PROT_NONE);
}

void probe_end(void)
{
	mprotect(page, PAGE, PROT_READ | PROT_WRITE);
	printf("end\n");
}
