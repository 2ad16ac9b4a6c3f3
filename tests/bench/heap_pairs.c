/* Ten million malloc/free pairs. The argument chooses the pattern. */
#include <stdlib.h>
#include <string.h>

enum {
	PAIRS = 10 * 1000 * 1000,
	SLOTS = 1024,
	LIVE_BLOCKS = 1000 * 1000,
};

static void *volatile slots[LIVE_BLOCKS];

static void pairs_alike(void)
{
	for (size_t i = 0; i < PAIRS; i++) {
		slots[0] = malloc(64);
		free(slots[0]);
	}
}

static void pairs_mixed(void)
{
	for (size_t i = 0; i < PAIRS; i++) {
		size_t size = 16 + i * 7 % 241;
		free(slots[i % SLOTS]);
		slots[i % SLOTS] = i % 3 ? malloc(size) : realloc(NULL, size);
	}
}

/* Keeps a million blocks, and replaces them in order or scattered. */
static void pairs_live(size_t count, size_t stride)
{
	for (size_t i = 0; i < count; i++) {
		size_t slot = i * stride % LIVE_BLOCKS;
		free(slots[slot]);
		slots[slot] = malloc(64);
	}
}

int main(int argc, char **argv)
{
	const char *pattern = argc > 1 ? argv[1] : "";
	if (!strcmp(pattern, "mixed"))
		pairs_mixed();
	else if (!strcmp(pattern, "new"))
		pairs_live(LIVE_BLOCKS, 1);
	else if (!strcmp(pattern, "live"))
		pairs_live(PAIRS, 1);
	else if (!strcmp(pattern, "scattered"))
		pairs_live(PAIRS, 618031);
	else
		pairs_alike();
	return 0;
}
