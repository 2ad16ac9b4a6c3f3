/*
 * Without arguments, lists the workloads. Given a name and a percentage of its rounds, runs one,
 * and prints as JSON what is expected of it, where, and the CPU time that it took.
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

static int workload_measure(const struct workload *workload, long percent)
{
	struct extent extent = workload->prepare ? workload->prepare() : (struct extent){0};
	struct shift shift = {.seconds = INFINITY, .rounds = workload->rounds * percent / 100};
	struct worker workers[WORKER_LIMIT];
	for (size_t index = 0; index < WORKER_LIMIT; index++)
		workers[index] = (struct worker){"worker", workload->work};

	double before = cpu_seconds();
	workers_run(shift, workers, workload->workers ? workload->workers : 2,
	            workload->run ? workload->run : threads_run);
	printf("{\"expected\": \"%s\", \"first\": \"%#lx\", \"end\": \"%#lx\", \"cpu_seconds\": "
	       "%f}\n",
	       workload->expected, (uintptr_t)extent.start / 64 * 64,
	       (uintptr_t)extent.start + extent.size, cpu_seconds() - before);
	return 0;
}

int main(int argc, char **argv)
{
	const struct workload *lists[] = {positives, openmp_workloads, negatives, NULL};
	for (const struct workload **list = lists; *list; list++) {
		for (const struct workload *workload = *list; workload->name; workload++) {
			if (argc == 1)
				puts(workload->name);
			else if (argc == 3 && !strcmp(argv[1], workload->name))
				return workload_measure(workload, strtol(argv[2], NULL, 10));
		}
	}
	if (argc > 1)
		errx(2, "give a workload's name and a percentage, or nothing for a list");
	return 0;
}
