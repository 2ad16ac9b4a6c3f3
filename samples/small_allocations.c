/* malloc puts the small blocks of two threads in one line. The fix aligns each block to a line. */
#include "workload.h"

#include <stdatomic.h>
#include <stdint.h>

struct session {
	IF_FIXED(alignas(64)) atomic_long bytes;
};

struct session *sessions[2];

static struct session *session_new(void)
{
#ifdef FIXED
	struct session *session = aligned_alloc(64, sizeof(*session));
#else
	struct session *session = malloc(sizeof(*session));
#endif
	if (!session)
		err(1, "allocating a session");
	atomic_init(&session->bytes, 0);
	return session;
}

static void transfer(int number, long rounds)
{
	struct session *session = sessions[number];
	while (rounds--)
		atomic_fetch_add(&session->bytes, 1500);
}

int main(int argc, char **argv)
{
	sessions[0] = session_new();
	sessions[1] = session_new();
#ifndef FIXED
	/* A line may happen to end between two blocks, but not also after the next. */
	if ((uintptr_t)sessions[0] / 64 != (uintptr_t)sessions[1] / 64)
		sessions[0] = session_new();
#endif
	const struct worker workers[] = {{"client-0", transfer}, {"client-1", transfer}};
	return run_threads(argc, argv, workers);
}
