/* Two unrelated globals happen to be neighbours. The fix starts the second on a new line. */
#include "workload.h"

#include <stdatomic.h>

IN_ORDER alignas(64) atomic_long packets_received = 0;
IN_ORDER IF_FIXED(alignas(64)) atomic_long lines_logged = 0;

static void receive(UNUSED int number, long rounds)
{
	while (rounds--)
		atomic_fetch_add(&packets_received, 1);
}

static void log_all(UNUSED int number, long rounds)
{
	while (rounds--)
		atomic_fetch_add(&lines_logged, 1);
}

int main(int argc, char **argv)
{
	const struct worker workers[] = {{"network", receive}, {"logger", log_all}};
	return run_threads(argc, argv, workers);
}
