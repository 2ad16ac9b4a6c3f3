// Ways in which C++ code reaches a field through a pointer, each with the name it should get.
#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "probe.h"

namespace shop
{
struct Counted {
	std::atomic<int> references;
};

struct Tagged {
	virtual ~Tagged() = default;
	char tag;
};

class Till : public Tagged, public Counted
{
      public:
	APART void sell();
	std::atomic<long> sales, refunds;
	std::array<long, 4> drawers;
	std::mutex lock;
	static long opened;
};

void Till::sell()
{
	sales.fetch_add(1, std::memory_order_relaxed);
}

struct Shard {
	long id;
	std::atomic<long> entries;
};

template <typename T> struct PageAllocator {
	using value_type = T;
	void *page;
	T *allocate(std::size_t)
	{
		return static_cast<T *>(page);
	}
	void deallocate(T *, std::size_t)
	{
	}
};

using Shards = std::vector<Shard, PageAllocator<Shard>>;

APART void increment(Till &till)
{
	till.refunds++;
}
APART long load(const Till &till)
{
	return till.refunds.load();
}
APART void store(Till *till)
{
	till->sales.store(3);
}
APART void in_base(Till *till)
{
	till->references.fetch_add(1);
}
APART void in_array(Till *till)
{
	till->drawers[2] = 1;
}
APART void guard(Till *till)
{
	std::lock_guard<std::mutex> held(till->lock);
}
APART void in_vector(Shards &shards, std::size_t i)
{
	shards[i].id++;
}
APART void shared(const std::shared_ptr<Till> &till)
{
	till->sales.fetch_add(1);
}

APART void exchange(Till *till)
{
	long seen = 0;
	till->refunds.compare_exchange_strong(seen, 1);
}

APART void in_lambda(Till &till)
{
	auto refund = [&till]() APART { till.refunds.fetch_add(1); };
	refund();
}
} // namespace shop

int main()
{
	using namespace shop;
	void *volatile page = probe_start(); // so that main tells nothing of its type
	Till *till = new (page) Till();
	PROBE("class Till.sales", till->sell());
	PROBE("class Till.refunds", increment(*till));
	PROBE("class Till.refunds", load(*till));
	PROBE("class Till.sales", store(till));
	PROBE("class Till.refunds", exchange(till));
	PROBE("class Till.references", in_base(till));
	PROBE("class Till.drawers[2]", in_array(till));
	PROBE("class Till.lock", guard(till));
	PROBE("class Till.refunds", in_lambda(*till));
	std::shared_ptr<Till> owner(till, [](Till *) {});
	PROBE("class Till.sales", shared(owner));
	Shards shards(4, PageAllocator<Shard>{page});
	PROBE("struct Shard[].id", in_vector(shards, 2));
}
