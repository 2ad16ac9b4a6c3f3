/* A C++ plugin of a C program. With OWN_NEW, its objects each get a cacheline. */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

static void *volatile kept;

#ifdef OWN_NEW
void *operator new(std::size_t size)
{
	return std::aligned_alloc(64, (size + 63) / 64 * 64);
}
#endif

extern "C" void plugin_run()
{
#ifdef OWN_NEW
	for (int i = 0; i < 3; i++) {
		kept = new long;
		std::printf("offset %zu\n", reinterpret_cast<std::uintptr_t>(kept) % 64);
	}
#else
	try {
		kept = new char[1UL << 60];
	} catch (const std::bad_alloc &) {
		std::puts("caught bad_alloc");
	}
#endif
}
