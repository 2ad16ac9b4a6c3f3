/*
 * A workload for tests of the recorder: subject MODE NUMBER
 *
 *   compute MS   uses that much CPU time
 *   periodic MS  spends 30% of each millisecond in short_part and the rest in long_part
 *   crowd N      starts N threads and creates "ready"; once "go" exists, each computes for 5 ms
 *   faults N     touches N fresh pages
 *   bounces N    two threads pass a byte to and fro N times, and map memory at every 1000th
 *   writes N     writes "watched" N times
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))
#define MILLISECOND 1000000L

volatile long watched;
static pthread_barrier_t start;

static long clock_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

/* A macro, so that its samples belong to the function that uses it. */
#define SPIN_UNTIL(clock, time, stride)                                                            \
	for (long end = (time); clock_ns(clock) < end;)                                            \
		for (int i = 0; i < (stride); i++)                                                 \
	__asm__ volatile("")

/* Reading this clock is a system call, so it is read rarely. */
OWN_FRAME static void compute(long milliseconds)
{
	SPIN_UNTIL(CLOCK_THREAD_CPUTIME_ID,
	           clock_ns(CLOCK_THREAD_CPUTIME_ID) + milliseconds * MILLISECOND, 2000000);
}

OWN_FRAME static void short_part(long cycle)
{
	SPIN_UNTIL(CLOCK_MONOTONIC, cycle + MILLISECOND * 3 / 10, 3000);
}

OWN_FRAME static void long_part(long cycle)
{
	SPIN_UNTIL(CLOCK_MONOTONIC, cycle + MILLISECOND, 3000);
}

static void periodic(long milliseconds)
{
	for (long cycle = clock_ns(CLOCK_MONOTONIC); milliseconds--; cycle += MILLISECOND) {
		short_part(cycle);
		long_part(cycle);
	}
}

static void *crowd_member(void *argument)
{
	pthread_barrier_wait(&start);
	compute(5);
	return argument;
}

static void crowd(long count)
{
	pthread_barrier_init(&start, NULL, (unsigned)count + 1);
	for (pthread_t thread; count--;)
		if (pthread_create(&thread, NULL, crowd_member, NULL))
			errx(1, "cannot start a thread");
	close(creat("ready", 0600));
	while (access("go", F_OK))
		usleep(10000);
	pthread_barrier_wait(&start);
	pthread_exit(NULL);
}

OWN_FRAME static void faults(long count)
{
	size_t page = (size_t)getpagesize(), size = (size_t)count * page;
	volatile char *pages =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)pages, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page)
		pages[offset] = 1;
}

OWN_FRAME static void *bounce_back(void *descriptor)
{
	for (char byte; read(*(int *)descriptor, &byte, 1) == 1;)
		if (write(*(int *)descriptor, &byte, 1) != 1)
			err(1, "write");
	return NULL;
}

OWN_FRAME static void bounces(long count)
{
	static int ends[2];
	pthread_t thread;
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    pthread_create(&thread, NULL, bounce_back, &ends[1]))
		err(1, "starting the other end");
	for (char byte = 0; count--;) {
		if (write(ends[0], &byte, 1) != 1 || read(ends[0], &byte, 1) != 1)
			err(1, "bouncing");
		if (count % 1000 == 0 &&
		    mmap(NULL, 1, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
			err(1, "mmap");
	}
}

OWN_FRAME static void writes(long count)
{
	while (count--)
		watched = count;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long number);
	} modes[] = {{"compute", compute}, {"periodic", periodic}, {"crowd", crowd},
	             {"faults", faults},   {"bounces", bounces},   {"writes", writes}};
	for (size_t i = 0; argc == 3 && i < sizeof(modes) / sizeof(modes[0]); i++)
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run(strtol(argv[2], NULL, 10));
			return 0;
		}
	errx(2, "usage: subject MODE NUMBER");
}
