#include "collect/naming/heap_blocks.h"

#include <sys/mman.h>

#include "c2cdb/dictionary.h"
#include "collect/binary/elf_file.h"
#include "collect/naming/heap_site.h"
#include "collect/perfdata/side_file.h"
#include "collect/process/heap_log.h"

struct heap_blocks {
	struct tasks *tasks;
	struct binaries *binaries;
	void *bytes; /* mapped; NULL for an empty file */
	size_t size;
	struct heap_log log;
	struct dictionary chains; /* numbers them as in sites */
	string_list sites, warnings;
};

static void heap_blocks_warn(struct heap_blocks *heap)
{
	const struct heap_log *log = &heap->log;
	if (log->cut)
		vector_push(&heap->warnings,
		            string_copy("the heap log is cut short, so some blocks have no name"));
	else if (log->header.full_since_ns)
		vector_push(
			&heap->warnings,
			string_format("the heap log filled up at %d entries, so blocks that were "
		                      "allocated later have no name; record a smaller run",
		                      HEAP_ENTRY_LIMIT));
	if (log->header.lost_frames)
		vector_push(&heap->warnings,
		            string_copy("the workload allocates through too many call chains, so "
		                        "some heap blocks have no allocation site"));
	if (log->header.lost_blocks)
		vector_push(&heap->warnings,
		            string_copy("--heap could not map its tables in the workload, so some "
		                        "blocks have no name; raise ulimit -v"));
	if (log->header.other_libc)
		vector_push(
			&heap->warnings,
			string_copy("--heap needs glibc, so a program that uses musl ran without "
		                    "it, and its blocks have no name"));
	if (!log->header.claimed && !log->header.lost_blocks && !log->header.other_libc)
		vector_push(&heap->warnings,
		            string_copy("--heap saw no allocation; it cannot in a program that is "
		                        "static, has its own malloc, or resets LD_PRELOAD"));
}

static struct error *heap_blocks_load(struct heap_blocks *heap, const char *path)
{
	AUTO_CLOSE int file = regular_file_open(path);
	off_t size = file < 0 ? -1 : lseek(file, 0, SEEK_END);
	if (size < 0)
		return error_new("not a readable file");
	heap->size = MINIMUM((size_t)size, sizeof(struct heap_log_file));
	void *bytes = size ? mmap(NULL, heap->size, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
	if (bytes == MAP_FAILED)
		return error_errno("mapping it");
	heap->bytes = bytes;
	return heap_log_parse(bytes, heap->size, &heap->log);
}

struct error *heap_blocks_open(const char *recording, struct tasks *tasks,
                               struct binaries *binaries, struct heap_blocks **heap)
{
	AUTO_FREE char *path = string_format("%s" HEAP_LOG_SUFFIX, recording);
	*heap = NULL;
	if (access(path, F_OK))
		return NULL;
	CLEANUP(heap_blocks_close_at_exit)
	struct heap_blocks *opened = memory_zeroed(1, sizeof(*opened));
	opened->tasks = tasks;
	opened->binaries = binaries;
	TRY(error_wrap(heap_blocks_load(opened, path), "%s", path));
	if (opened->log.header.recording != recording_fingerprint(recording))
		return NULL;
	heap_blocks_warn(opened);
	*heap = TAKE(opened);
	return NULL;
}

void heap_blocks_close(struct heap_blocks *heap)
{
	if (!heap)
		return;
	if (heap->bytes)
		munmap(heap->bytes, heap->size);
	heap_log_free(&heap->log);
	dictionary_free(&heap->chains);
	string_list_free(&heap->sites);
	string_list_free(&heap->warnings);
	free(heap);
}

static const char *block_site(struct heap_blocks *heap, const struct process *process,
                              const struct heap_entry *block)
{
	struct heap_chain chain = heap_log_chain(&heap->log, block);
	struct code_place calls[HEAP_FRAME_DEPTH];
	uint64_t key[2 * HEAP_FRAME_DEPTH] = {0};
	size_t count = 0;
	for (; count < chain.count; count++) {
		uint64_t call = chain.addresses[count] - 1;
		struct mapping *mapping = tasks_mapping(heap->tasks, process, call);
		/* Code mapped since then is not the code that made the call. */
		if (!mapping || mapping->time_ns > block->born_ns)
			break;
		calls[count] = (struct code_place){process, mapping, call};
		key[2 * count] = mapping->file;
		key[2 * count + 1] = mapping_file_offset(mapping, call);
	}
	uint32_t number = dictionary_number(&heap->chains, key, 2 * count * sizeof(*key), NULL);
	if (number == heap->sites.count)
		vector_push(&heap->sites, heap_site_name(heap->binaries, calls, count));
	return heap->sites.items[number];
}

static struct heap_owner owner_of(const struct process *process)
{
	return (struct heap_owner){process->pid, process->start_ns};
}

/* The block may be one that an ancestor allocated before the fork; *owner says whose it is. */
static const struct heap_entry *block_find(const struct heap_log *log,
                                           const struct process *process, uint64_t address,
                                           uint64_t time_ns, const struct process **owner)
{
	const struct heap_entry *block = NULL;
	uint64_t then_ns = time_ns;
	for (*owner = process; *owner; *owner = (*owner)->parent) {
		if (heap_log_find(log, owner_of(*owner), address, then_ns, &block) ==
		    HEAP_AMBIGUOUS)
			return NULL;
		if (block)
			break;
		then_ns = (*owner)->start_ns;
	}
	for (; block && process != *owner; process = process->parent) {
		if (heap_log_disowned(log, owner_of(process), block->address, time_ns))
			return NULL;
		time_ns = process->start_ns;
	}
	return block;
}

bool heap_blocks_find(struct heap_blocks *heap, const struct process *process, uint64_t address,
                      uint64_t time_ns, struct heap_block *block)
{
	const struct process *owner = NULL;
	const struct heap_entry *found = block_find(&heap->log, process, address, time_ns, &owner);
	if (found)
		*block = (struct heap_block){.address = found->address,
		                             .size = found->size,
		                             .alignment = found->alignment,
		                             .allocated_at = block_site(heap, owner, found)};
	return found;
}

const string_list *heap_blocks_warnings(const struct heap_blocks *heap)
{
	return &heap->warnings;
}
