// Variables of every shape, each starting a line, for naming by address.
#include <array>
#include <atomic>
#include <mutex>
#include <pthread.h>

struct Worker {
	int id;
	long completed;
};

struct Pool {
	char name[24];
	Worker workers[4];
	short grid[2][3];
};

struct Flags {
	unsigned ready : 1, done : 1, : 0;
	unsigned level : 8, depth : 16;
	union {
		long number;
		char text[8];
	};
	union {
		int whole;
		float real;
	} value;
};

struct Counted {
	std::atomic<int> references;
};

struct Named {
	const char *name;
};

struct Empty {
};

class Till : public Empty, public Named, public Counted
{
      public:
	char tag;
	std::array<long, 2> drawers;
	static long opened;
};

struct Guarded {
	pthread_mutex_t lock;
	long balance;
};

struct __attribute__((packed)) Packed {
	char kind;
	long length;
};

alignas(64) Pool pool;
alignas(64) Flags flags = {1, 0, 2, 3, {4}, {5}};
alignas(64) Guarded guarded;
alignas(64) Packed packed;
alignas(64) long Till::opened;

namespace shop
{
alignas(64) Till till;
}

long *calls_counted()
{
	alignas(64) static Worker calls;
	return &calls.completed;
}

int main()
{
}
