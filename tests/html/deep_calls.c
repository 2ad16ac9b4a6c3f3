/* False sharing at the end of a long call chain, in an array whose elements have many members. */
#include "samples/workload.h"

static alignas(64) struct regression_arguments {
	long sum_x, sum_y, sum_xx, sum_xy;
} regression_arguments[2];

__attribute__((noinline)) static void accumulate(int number, long rounds)
{
	while (rounds--)
		__atomic_fetch_add(&regression_arguments[number].sum_xy, 1, __ATOMIC_RELAXED);
}

/* The empty statement after the call keeps it from becoming a jump. */
#define CALLER(name, callee)                                                                       \
	__attribute__((noinline)) static void name(int number, long rounds)                        \
	{                                                                                          \
		callee(number, rounds);                                                            \
		__asm__ volatile("");                                                              \
	}

CALLER(level_1, accumulate)
CALLER(level_2, level_1)
CALLER(level_3, level_2)
CALLER(level_4, level_3)
CALLER(level_5, level_4)
CALLER(level_6, level_5)
CALLER(level_7, level_6)
CALLER(level_8, level_7)
CALLER(level_9, level_8)

int main(int argc, char **argv)
{
	static const struct worker workers[] = {{"left", level_9}, {"right", level_9}};
	return run_threads(argc, argv, workers);
}
