/* Ten million malloc/free pairs. With an argument, sizes and call sites keep changing. */
#include <stdlib.h>

enum {
	PAIRS = 10 * 1000 * 1000,
	SLOTS = 1024
};

static void *volatile slots[SLOTS];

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

int main(int argc, char **argv __attribute__((unused)))
{
	if (argc > 1)
		pairs_mixed();
	else
		pairs_alike();
	return 0;
}
