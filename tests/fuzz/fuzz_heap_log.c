/* The log that record --heap leaves. */
#include "collect/process/heap_log.h"
#include "tests/fuzz/fuzz.h"

static void entry_look_up(const struct heap_log *log, const struct heap_entry *entry)
{
	struct heap_owner owner = {.pid = entry->pid};
	const struct heap_entry *block = NULL;
	if (heap_log_find(log, owner, entry->address + entry->size / 2, entry->born_ns, &block) ==
	    HEAP_FOUND)
		require(heap_log_chain(log, block).count <= HEAP_FRAME_DEPTH);
	heap_log_disowned(log, owner, entry->address, entry->died_ns);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct heap_log log = {0};
	struct error *error = heap_log_parse(bytes, size, &log);
	for (size_t index = 0; !error && index < log.count; index++)
		entry_look_up(&log, &log.entries[index]);
	error_free(error);
	heap_log_free(&log);
	return 0;
}
