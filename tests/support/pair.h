/* A small crafted recording: two threads on two nodes that falsely share one line. */
#pragma once

enum {
	PAIR_ADDRESS = 0x10040,
	PAIR_ROUNDS = 100
};

/* In each round, threads 100 and 101 each take a remote HITM and then store, at offsets 0 and 8. */
void pair_write(const char *path);
