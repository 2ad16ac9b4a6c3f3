/*
 * Without arguments, lists the workloads and their twins. Given a name and thousandths of its
 * rounds, runs one, and prints as JSON what is expected of it, where, and the time that it took.
 */
#include "tests/accuracy/workloads.h"

#include <stdio.h>
#include <sys/resource.h>

static double cpu_seconds(void)
{
	struct timespec own;
	struct rusage children;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
	getrusage(RUSAGE_CHILDREN, &children);
	return (double)(own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
	       (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec) / 1e6 +
	       (double)own.tv_nsec / 1e9;
}

static int workload_measure(const struct workload *workload, long thousandths)
{
	struct extent extent = workload->prepare ? workload->prepare() : (struct extent){0};
	struct shift shift = {.seconds = INFINITY,
	                      .rounds = workload->rounds * thousandths / 1000 / 2 * 2};
	struct worker workers[WORKER_LIMIT];
	for (size_t index = 0; index < WORKER_LIMIT; index++)
		workers[index] = (struct worker){"worker", workload->work};

	double before = cpu_seconds(), start = seconds_now();
	workers_run(shift, workers, workload->workers ? workload->workers : 2,
	            workload->run ? workload->run : threads_run);
	printf("{\"expected\": \"%s\", \"first\": \"%#lx\", \"end\": \"%#lx\", \"cpu_seconds\": "
	       "%f, \"seconds\": %f}\n",
	       workload->expected, (uintptr_t)extent.start / 64 * 64,
	       (uintptr_t)extent.start + extent.size, cpu_seconds() - before,
	       seconds_now() - start);
	return 0;
}

int main(int argc, char **argv)
{
	for (const struct workload *workload = workloads; workload->name; workload++) {
		if (argc == 1)
			printf("%s %s\n", workload->name, workload->twins);
		else if (argc == 3 && !strcmp(argv[1], workload->name))
			return workload_measure(workload, strtol(argv[2], NULL, 10));
	}
	if (argc > 1)
		errx(2, "give a workload's name and thousandths, or nothing for a list");
	return 0;
}
