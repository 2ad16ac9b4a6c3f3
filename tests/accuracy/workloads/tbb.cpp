/* oneTBB's locks, containers and scheduler. */
#include <tbb/concurrent_hash_map.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/spin_mutex.h>

#include "tests/accuracy/workloads.h"

struct Account {
	APART tbb::spin_mutex lock;
	long balance;
};

alignas(128) static Account accounts[2];

static extent accounts_prepare()
{
	return EXTENT(accounts);
}

static void own_spin_mutexes(int number, long rounds)
{
	Account &account = accounts[number];
	while (rounds--) {
		tbb::spin_mutex::scoped_lock held(account.lock);
		account.balance += rounds;
	}
}

using Prices = tbb::concurrent_hash_map<int, long>;

/* A lookup takes the bucket's and the entry's lock for reading, which writes them. */
static void hash_map_lookups(int number, long rounds)
{
	static struct {
		alignas(256) Prices prices;
	} shards[SHARDS];
	Prices &prices = shards[number % SHARDS].prices;
	prices.insert({7, 1});
	while (rounds--) {
		Prices::const_accessor found;
		prices.find(found, 7);
		compute(uint64_t(found->second), 10);
	}
}

struct Tally {
	APART std::atomic<long> items;
};

alignas(128) static Tally tallies[2];

static extent tallies_prepare()
{
	return EXTENT(tallies);
}

template <class Body> static void ranges_run(long rounds, Body body)
{
	tbb::task_arena(2).execute([&] {
		tbb::parallel_for(tbb::blocked_range<long>(0, rounds, BATCH_ROUNDS), body);
	});
}

static void tallies_run(shift *shifts, size_t)
{
	ranges_run(shifts->rounds, [](const tbb::blocked_range<long> &range) {
		Tally &tally = tallies[tbb::this_task_arena::current_thread_index()];
		for (long item = range.begin(); item < range.end(); item++)
			tally.items += long(compute(uint64_t(item), 4));
	});
}

static void thread_specific_run(shift *shifts, size_t)
{
	tbb::enumerable_thread_specific<std::atomic<long>> items(0);
	ranges_run(shifts->rounds, [&](const tbb::blocked_range<long> &range) {
		std::atomic<long> &own = items.local();
		for (long item = range.begin(); item < range.end(); item++)
			own += long(compute(uint64_t(item), 4));
	});
}

const struct workload workloads[] = {
	{"tbb_own_spin_mutexes", "false", SPLIT_TWIN, 10000000, own_spin_mutexes, accounts_prepare},
	{"tbb_hash_map", "true mixed", BOTH_TWINS, 3000000, hash_map_lookups},
	{"tbb_parallel_for", "false", SPLIT_TWIN, 30000000, nullptr, tallies_prepare, 0,
         tallies_run},
	{"tbb_thread_specific", "clean", UNSHARED_TWIN, 100000000, nullptr, nullptr, 0,
         thread_specific_run},
	{},
};
