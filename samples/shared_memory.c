/* Two processes count in neighbouring fields of shared memory. The fix separates the fields. */
#include "workload.h"

#include <stdatomic.h>

struct scoreboard {
	atomic_long sent;
	IF_FIXED(alignas(64)) atomic_long received;
};

struct scoreboard *scoreboard;

static void send_all(UNUSED int number, long rounds)
{
	struct scoreboard *board = scoreboard;
	while (rounds--)
		atomic_fetch_add(&board->sent, 1);
}

static void receive_all(UNUSED int number, long rounds)
{
	struct scoreboard *board = scoreboard;
	while (rounds--)
		atomic_fetch_add(&board->received, 1);
}

int main(int argc, char **argv)
{
	scoreboard = shared_memory_new(sizeof(*scoreboard));
	const struct worker workers[] = {{"sender", send_all}, {"receiver", receive_all}};
	return run_processes(argc, argv, workers);
}
