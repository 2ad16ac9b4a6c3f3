#include "collect/heap/stack.h"

#include <stdbool.h>
#include <sys/auxv.h>

#include "collect/heap/libc.h"

enum {
	/* The kernel places no mapping within 128 MiB of the main stack's top. */
	MAIN_STACK_REACH = 64 << 20,
	/* glibc's thread descriptor is longer than this on both architectures, */
	DESCRIPTOR_WORDS = 1792 / sizeof(uintptr_t),
	/* and with its alignment takes less than this from the top of the stack's mapping. */
	DESCRIPTOR_REACH = 8192,
};

static uintptr_t main_top;
static pthread_t main_thread;
static size_t mapping_word; /* in a descriptor; 0 until found, DESCRIPTOR_WORDS if there is none */

void stack_start(void)
{
	main_top = getauxval(AT_RANDOM); /* these bytes lie just above the arguments' pointers */
	main_thread = pthread_self();
}

/*
 * pthread_getattr_np locks and allocates. But a descriptor lies at the top of its stack, and holds
 * that mapping's start and size side by side: no other two words span a range that ends just there.
 */
static bool words_are_mapping(const uintptr_t *descriptor, size_t word)
{
	uintptr_t start = descriptor[word], size = descriptor[word + 1];
	uintptr_t above = start + size - (uintptr_t)descriptor;
	return size < start && start < (uintptr_t)descriptor &&
	       above >= DESCRIPTOR_WORDS * sizeof(uintptr_t) && above < DESCRIPTOR_REACH;
}

__attribute__((cold, noinline)) static size_t mapping_word_find(const uintptr_t *descriptor)
{
	size_t word = DESCRIPTOR_WORDS - 2;
	while (word && !words_are_mapping(descriptor, word))
		word--;
	word = word ? word : DESCRIPTOR_WORDS;
	__atomic_store_n(&mapping_word, word, __ATOMIC_RELAXED);
	return word;
}

uintptr_t stack_readable_end(uintptr_t stack_pointer)
{
	if (main_top - stack_pointer < MAIN_STACK_REACH)
		return main_top;
	pthread_t thread = pthread_self();
	if (thread != main_thread) {
		const uintptr_t *descriptor = (void *)thread; // NOLINT(performance-no-int-to-ptr)
		size_t word = __atomic_load_n(&mapping_word, __ATOMIC_RELAXED)
		                      ?: mapping_word_find(descriptor);
		if (word < DESCRIPTOR_WORDS && words_are_mapping(descriptor, word) &&
		    descriptor[word] <= stack_pointer && stack_pointer < thread)
			return thread;
	}
	return (stack_pointer + libc.page_size - 1) & -libc.page_size;
}
