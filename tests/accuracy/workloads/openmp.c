/* Sums under OpenMP, with static and with dynamic scheduling. */
#include "tests/accuracy/workloads.h"

enum {
	TERMS = 100000
};

static alignas(128) struct {
	APART volatile double sum;
} partial[2];

static struct extent partial_prepare(void)
{
	return EXTENT(partial);
}

/* The main thread is pinned last, since cpu_pin picks among the CPUs that it may use. */
static int team_join(void)
{
	int number = gettid() != getpid();
	if (number)
		cpu_pin(number);
#pragma omp barrier
	if (!number)
		cpu_pin(number);
	return number;
}

static void array_run(struct shift *shifts, UNUSED size_t count)
{
#pragma omp parallel num_threads(2)
	{
		int number = team_join();
#pragma omp for
		for (long term = 0; term < shifts->rounds; term++)
			partial[number].sum += 4 / (1 + (double)term * (double)term);
	}
}

static void clause_run(struct shift *shifts, UNUSED size_t count)
{
	double sum = 0;
#pragma omp parallel num_threads(2)
	{
		team_join();
		for (long left = shifts->rounds; left > 0; left -= TERMS) {
#pragma omp for reduction(+ : sum)
			for (long term = 0; term < TERMS; term++)
				sum += 4 / (1 + (double)term * (double)term);
		}
	}
	partial[0].sum = sum;
}

static void dynamic_array_run(struct shift *shifts, UNUSED size_t count)
{
#pragma omp parallel num_threads(2)
	{
		int number = team_join();
#pragma omp for schedule(dynamic, 10000)
		for (long term = 0; term < shifts->rounds; term++)
			partial[number].sum += 4 / (1 + (double)term * (double)term);
	}
}

static void steps_take(long terms)
{
#pragma omp for schedule(dynamic, 1)
	for (long term = 0; term < terms; term++)
		compute((uint64_t)term, 20);
}

/* The threads meet at the runtime's counter of iterations, unless each is a team by itself. */
static void dynamic_steps_run(struct shift *shifts, UNUSED size_t count)
{
#pragma omp parallel num_threads(2)
	{
		team_join();
#ifdef FIXED
#pragma omp parallel num_threads(1)
#endif
		steps_take(shifts->rounds / SHARDS);
	}
}

const struct workload workloads[] = {
	{"openmp_array", "false", SPLIT_TWIN, 50000000, NULL, partial_prepare, 0, array_run},
	{"openmp_dynamic_array", "false", SPLIT_TWIN, 50000000, NULL, partial_prepare, 0,
         dynamic_array_run},
	{"openmp_dynamic_steps", "true", UNSHARED_TWIN, 20000000, NULL, NULL, 0, dynamic_steps_run},
	{"openmp_reduction", "clean", UNSHARED_TWIN, 200000000, NULL, NULL, 0, clause_run},
	{0},
};
