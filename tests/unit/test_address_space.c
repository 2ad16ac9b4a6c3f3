/* Address spaces against a model that keeps one entry for each page. */
#include "collect/process/tasks.h"
#include "tests/support/harness.h"

enum {
	PAGES = 96,
	SPACES = 12,
	STEPS = 3000,
	SEEDS = 8
};

struct modelled_space {
	struct address_space real;
	struct mapping *pages[PAGES];
};

static void space_check(const struct modelled_space *space)
{
	for (uint64_t page = 0; page < PAGES; page++) {
		assert_ptr_equal(address_space_find(&space->real, page * PAGE_BYTES),
		                 space->pages[page]);
		assert_ptr_equal(address_space_find(&space->real, (page + 1) * PAGE_BYTES - 1),
		                 space->pages[page]);
	}
}

static void steps_check(uint64_t seed)
{
	static struct mapping mappings[STEPS];
	CLEANUP(span_pool_free) struct span_pool pool = {0};
	struct modelled_space spaces[SPACES] = {0};
	for (size_t i = 0; i < SPACES; i++)
		spaces[i].real.pool = &pool;
	for (size_t step = 0; step < STEPS; step++) {
		struct modelled_space *space = &spaces[random_next(&seed) % SPACES];
		struct modelled_space *other = &spaces[random_next(&seed) % SPACES];
		uint64_t first = random_next(&seed) % PAGES, length = random_next(&seed) % 12;
		uint64_t end = MINIMUM(first + length, PAGES);
		if (step % 10 == 0) {
			other->real = address_space_fork(&space->real);
			memmove(other->pages, space->pages, sizeof(other->pages));
			continue;
		}
		address_space_map(&space->real, first * PAGE_BYTES, end * PAGE_BYTES,
		                  &mappings[step]);
		for (uint64_t page = first; page < end; page++)
			space->pages[page] = &mappings[step];
		space_check(space);
		space_check(other);
	}
}

TEST(maps_and_forks_agree_with_the_model)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++)
		steps_check(seed);
}

SUITE(CASE(maps_and_forks_agree_with_the_model))
