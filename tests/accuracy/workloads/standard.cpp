/* The C++ library's reader-writer lock and counted pointer. */
#include <memory>
#include <shared_mutex>

#include "tests/accuracy/workloads.h"

struct Directory {
	alignas(128) std::shared_mutex lock;
	APART volatile uint64_t limit;
};

static Directory directories[SHARDS];

static extent directories_prepare()
{
	return EXTENT(directories);
}

static void shared_readers(int number, long rounds)
{
	Directory &directory = directories[number % SHARDS];
	while (rounds--) {
		std::shared_lock<std::shared_mutex> held(directory.lock);
		compute(1, 10);
	}
}

/* One thread takes the lock for its own work; the other only needs the constant beside it. */
static void limit_beside_lock(int number, long rounds)
{
	if (number)
		shared_readers(0, rounds);
	else
		for (uint64_t value = 1; rounds--;)
			value = compute(value + directories[0].limit, 10);
}

static void pointer_copies(int number, long rounds)
{
	struct alignas(128) Settings {
		uint64_t value;
	};
	static const std::shared_ptr<Settings> current[] = {std::make_shared<Settings>(),
	                                                    std::make_shared<Settings>()};
	while (rounds--) {
		std::shared_ptr<Settings> copy = current[number % SHARDS];
		compute(copy->value, 10);
	}
}

const struct workload workloads[] = {
	{"shared_mutex_readers", "true", UNSHARED_TWIN, 5000000, shared_readers,
         directories_prepare},
	{"beside_shared_mutex", "false", SPLIT_TWIN, 10000000, limit_beside_lock,
         directories_prepare},
	{"shared_ptr_copies", "true", UNSHARED_TWIN, 8000000, pointer_copies},
	{},
};
