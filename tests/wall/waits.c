/* Spends its time in known ways and places. The argument names a scenario. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static
/* After a call, keeps it from becoming a jump. */
#define RETURN_HERE() __asm__ volatile("" ::: "memory")

enum {
	HALF_MS = 400,
	DEPTH = 12
};

static struct {
	long entries;
	pthread_mutex_t guard;
} ledger = {.guard = PTHREAD_MUTEX_INITIALIZER};

static char filled[1 << 22];
static void *(*volatile fill_function)(void *, int, size_t) = memset;

static long cpu_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Works in libc, which has no frame pointers. */
APART void fill(void)
{
	for (long end = cpu_ms() + HALF_MS; cpu_ms() < end;)
		fill_function(filled, 1, sizeof(filled));
}

APART void nap(void)
{
	usleep(HALF_MS * 1000);
	RETURN_HERE();
}

APART void halves(void)
{
	nap();
	fill();
	RETURN_HERE();
}

APART void *ledger_update(void *nothing)
{
	pthread_mutex_lock(&ledger.guard);
	ledger.entries++;
	pthread_mutex_unlock(&ledger.guard);
	return nothing;
}

APART void mutex(void)
{
	pthread_t waiter;
	pthread_mutex_lock(&ledger.guard);
	pthread_create(&waiter, NULL, ledger_update, NULL);
	nap();
	pthread_mutex_unlock(&ledger.guard);
	pthread_join(waiter, NULL);
}

/* Together its frames are larger than a stack dump. */
APART void descend(int depth)
{
	char scratch[1024];
	__asm__ volatile("" : : "r"(scratch) : "memory");
	if (depth > 1)
		descend(depth - 1);
	else
		fill();
	RETURN_HERE();
}

APART void handle(int number __attribute__((unused)))
{
	fill(); /* NOLINT(bugprone-signal-handler): the signal is raised on purpose */
	RETURN_HERE();
}

int main(int argc, char **argv)
{
	const char *scenario = argc > 1 ? argv[1] : "";
	if (!strcmp(scenario, "halves"))
		halves();
	if (!strcmp(scenario, "nap"))
		nap();
	if (!strcmp(scenario, "mutex"))
		mutex();
	if (!strcmp(scenario, "deep"))
		descend(DEPTH);
	if (!strcmp(scenario, "signal") && signal(SIGUSR1, handle) != SIG_ERR)
		raise(SIGUSR1);
	if (!strcmp(scenario, "forever"))
		pause();
	return 0;
}
