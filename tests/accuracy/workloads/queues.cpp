/* The lock-free containers of Boost and moodycamel. */
#define NDEBUG /* else the queues keep flags for their assertions, which are falsely shared */
#include <boost/lockfree/queue.hpp>
#include <boost/lockfree/spsc_queue.hpp>
#include <boost/lockfree/stack.hpp>
#include <concurrentqueue/concurrentqueue.h>
#include <readerwriterqueue/readerwriterqueue.h>

#include "tests/accuracy/workloads.h"

using boost::lockfree::capacity;

/* One for all, or one for each thread. */
template <class Container> struct Shard {
	alignas(256) Container container;
	static Shard all[SHARDS];
};

template <class Container> Shard<Container> Shard<Container>::all[SHARDS];

template <class Container> static void push(int shard)
{
	while (!Shard<Container>::all[shard].container.push(1))
		;
}

template <class Container> static void pop(int shard)
{
	for (long item; !Shard<Container>::all[shard].container.pop(item);)
		;
}

template <class Container> static void boost_work(int number, long rounds)
{
	messages_pass(number, rounds, push<Container>, pop<Container>);
}

struct ManyToMany : moodycamel::ConcurrentQueue<long> {
	ManyToMany() : ConcurrentQueue(1024)
	{
	}
};

struct OneToOne : moodycamel::ReaderWriterQueue<long> {
	OneToOne() : ReaderWriterQueue(15)
	{
	}
};

template <class Container> static void enqueue(int shard)
{
	while (!Shard<Container>::all[shard].container.try_enqueue(1))
		;
}

template <class Container> static void dequeue(int shard)
{
	for (long item; !Shard<Container>::all[shard].container.try_dequeue(item);)
		;
}

template <class Container> static void moodycamel_work(int number, long rounds)
{
	messages_pass(number, rounds, enqueue<Container>, dequeue<Container>);
}

const struct workload workloads[] = {
	{"boost_spsc_queue", "true", UNSHARED_TWIN, 10000000,
         boost_work<boost::lockfree::spsc_queue<long, capacity<15>>>},
	{"boost_queue", "true mixed", UNSHARED_TWIN, 3000000,
         boost_work<boost::lockfree::queue<long, capacity<64>>>},
	{"boost_stack", "true mixed", UNSHARED_TWIN, 3000000,
         boost_work<boost::lockfree::stack<long, capacity<64>>>},
	{"moodycamel_queue", "true mixed", UNSHARED_TWIN, 3000000, moodycamel_work<ManyToMany>},
	{"moodycamel_spsc_queue", "true mixed", BOTH_TWINS, 10000000, moodycamel_work<OneToOne>},
	{},
};
