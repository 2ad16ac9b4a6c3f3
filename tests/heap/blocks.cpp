// Allocates in each way that C++ has, as a program or as a plugin.
#include <map>
#include <memory>
#include <new>
#include <vector>

#include "probe.h"

struct alignas(128) padded {
	long value;
};

static void too_much_throws()
{
	volatile size_t too_much = SIZE_MAX / 2;
	try {
		EXPECT(new char[too_much], 1, 0);
	} catch (const std::bad_alloc &) {
		EXPECT(new long, 8, 0);
	}
}

static void containers()
{
	std::vector<long> sized, grown;
	std::map<int, long> map;
	EXPECT((sized.resize(6), sized.data()), 48, 0);
	EXPECT((grown.push_back(1), grown.data()), 8, 0);
	probe(reinterpret_cast<uintptr_t>(&map[1]), 48, 0, __FILE__, __LINE__);
	EXPECT(std::make_unique<long[]>(3).release(), 24, 0);
	auto shared = std::make_shared<long>();
	probe(reinterpret_cast<uintptr_t>(shared.get()), 24, 0, __FILE__, __LINE__ - 1);
}

extern "C" void allocate_each_way()
{
	EXPECT(new long[5], 40, 0);
	EXPECT(new (std::nothrow) int, 4, 0);
	delete EXPECT(new padded, 128, 128);
	delete[] EXPECT(new padded[2], 256, 128);
	long *single = EXPECT(new long, 8, 0);
	auto address = reinterpret_cast<uintptr_t>(single);
	delete single;
	EXPECT_NONE(address);
	too_much_throws();
	containers();
}

int main()
{
	allocate_each_way();
}
