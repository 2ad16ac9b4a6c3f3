/* Two unrelated globals happen to be neighbours. The fix wraps each in an aligned struct. */
#include "workload.h"

#include <stdatomic.h>

#ifdef FIXED
struct {
	alignas(64) atomic_long count;
} packets_received, lines_logged;
#else
IN_ORDER alignas(64) atomic_long packets_received = 0;
IN_ORDER atomic_long lines_logged = 0;
#endif

static void receive(UNUSED int number, long rounds)
{
	while (rounds--)
		atomic_fetch_add(&packets_received IF_FIXED(.count), 1);
}

static void log_all(UNUSED int number, long rounds)
{
	while (rounds--)
		atomic_fetch_add(&lines_logged IF_FIXED(.count), 1);
}

int main(int argc, char **argv)
{
	const struct worker workers[] = {{"network", receive}, {"logger", log_all}};
	return run_threads(argc, argv, workers);
}
