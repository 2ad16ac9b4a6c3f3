/*
 * system_calls shared|own|mixed|planted SECONDS
 * Two threads, on CPUs 0 and 1, spend their time in the kernel.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	BATCH = 20,
	PAGE = 4096
};

static const char *mode;
static double seconds;
static int shared_file;

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void need(bool succeeded)
{
	if (!succeeded)
		abort();
}

__attribute__((noinline)) static void duplicate(int file)
{
	int copy = dup(file);
	need(!close(copy));
}

static void pass_through(const int ends[2])
{
	char bytes[256] = {0};
	need(write(ends[1], bytes, sizeof(bytes)) > 0 && read(ends[0], bytes, sizeof(bytes)) > 0);
}

static void mix(const int pipe_ends[2], const int sockets[2])
{
	struct stat status;
	pass_through(pipe_ends);
	pass_through(sockets);
	int file = open("/tmp/mixed", O_RDWR | O_CREAT, 0600);
	need(!fstat(file, &status) && write(file, &status, sizeof(status)) > 0 && !close(file));
	need(!stat("/etc/passwd", &status));
	char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*page = 1;
	munmap(page, PAGE);
	sched_yield();
}

static int file_choose(bool second)
{
	if (!strcmp(mode, "planted"))
		return open(second ? "/proc/planted_send" : "/proc/planted_receive", O_RDONLY);
	if (strcmp(mode, "own") != 0 || !second)
		return shared_file;
	need(!unshare(CLONE_FILES));
	return open("/dev/zero", O_RDONLY);
}

static void *work(void *second)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(second ? 1 : 0, &cpus);
	int file = file_choose(second), pipe_ends[2], sockets[2];
	need(file >= 0 && !sched_setaffinity(0, sizeof(cpus), &cpus) && !pipe(pipe_ends) &&
	     !socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	char byte;
	for (double end = now() + seconds; now() < end;)
		for (int i = 0; i < BATCH; i++)
			if (*mode == 'm')
				mix(pipe_ends, sockets);
			else if (*mode == 'p')
				need(!pread(file, &byte, 1, 0));
			else
				duplicate(file);
	return NULL;
}

int main(int argc, char **argv)
{
	need(argc == 3);
	mode = argv[1];
	seconds = strtod(argv[2], NULL);
	shared_file = open("/dev/zero", O_RDONLY);
	pthread_t thread;
	need(!pthread_create(&thread, NULL, work, &(char){0}));
	work(NULL);
	return pthread_join(thread, NULL);
}
