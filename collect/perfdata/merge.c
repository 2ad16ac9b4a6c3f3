#include "collect/perfdata/merge.h"

#include "collect/perfdata/stream.h"

enum {
	HELD_BUDGET_BYTES = 16 << 20,
	REFILL_BYTES = 32 << 10,
	PREFETCH_DISTANCE = 256,
};

struct run_of_records {
	struct cursor unread; /* within buffer */
	uint8_t *buffer;
	size_t buffer_size;
	size_t next_size;   /* of its next record; 0 until that is buffered */
	struct origin rest; /* what has not been buffered yet */
	size_t rest_size;
	uint64_t number; /* records of one time keep the order of the file */
};

static bool run_precedes(const struct waiting_run *first, const struct waiting_run *second)
{
	if (__builtin_expect(first->time_ns == second->time_ns, 0))
		return first->run->number < second->run->number;
	return first->time_ns < second->time_ns;
}

static void heap_insert(struct merge *merge, struct waiting_run entry)
{
	vector_push(&merge->heap, entry);
	struct waiting_run *heap = merge->heap.items;
	size_t index = merge->heap.count - 1;
	for (; index && run_precedes(&entry, &heap[(index - 1) / 2]); index = (index - 1) / 2)
		heap[index] = heap[(index - 1) / 2];
	heap[index] = entry;
}

static void heap_replace_top(struct merge *merge, uint64_t time_ns, struct run_of_records *run)
{
	const struct waiting_run entry = {time_ns, run};
	struct waiting_run *heap = merge->heap.items;
	size_t index = 0, count = merge->heap.count;
	for (size_t child = 1; child < count; child = 2 * index + 1) {
		if (child + 1 < count)
			child += run_precedes(&heap[child + 1], &heap[child]);
		if (!run_precedes(&heap[child], &entry))
			break;
		heap[index] = heap[child];
		index = child;
	}
	heap[index] = entry;
}

/* Gives the run a buffer of SIZE bytes, all unread. */
static void run_allocate(struct merge *merge, struct run_of_records *run, size_t size)
{
	if (size > run->buffer_size) {
		free(run->buffer);
		run->buffer = memory_resize(NULL, size, 1);
		merge->held_bytes += size - run->buffer_size;
		run->buffer_size = size;
	}
	run->unread = (struct cursor){run->buffer, size, .swapped = merge->decoder->swapped};
}

static void run_free(struct merge *merge, struct run_of_records *run)
{
	merge->held_bytes -= run->buffer_size;
	free(run->buffer);
	free(run);
}

static struct error *merge_spill(struct merge *merge, const uint8_t *bytes, size_t size,
                                 struct origin *origin)
{
	if (!merge->spill_size)
		TRY(temporary_open(&merge->spill_descriptor));
	*origin = (struct origin){merge->spill_descriptor, merge->spill_size};
	return temporary_append(merge->spill_descriptor, &merge->spill_size, bytes, size);
}

static struct error *merge_add_run(struct merge *merge, const uint8_t *bytes, size_t size,
                                   uint64_t time_ns, struct origin origin)
{
	bool held = merge->held_bytes + size <= HELD_BUDGET_BYTES;
	if (!held && origin.descriptor < 0)
		TRY(merge_spill(merge, bytes, size, &origin));
	struct run_of_records *run = memory_zeroed(1, sizeof(*run));
	run->number = merge->runs_added++;
	if (held) {
		run_allocate(merge, run, size);
		memcpy(run->buffer, bytes, size);
		struct cursor first = run->unread;
		run->next_size = record_header_read(&first).size;
	} else {
		run->rest = origin;
		run->rest_size = size;
	}
	merge->bytes_added += size;
	heap_insert(merge, (struct waiting_run){time_ns, run});
	return NULL;
}

/* The size of the whole record that starts RECORDS, with its type and time; 0 if there is none. */
static size_t record_peek(const struct merge *merge, struct cursor records, uint32_t *type,
                          uint64_t *time_ns)
{
	struct perf_event_header header = record_header_read(&records);
	if (header.size < RECORD_HEADER_BYTES ||
	    (size_t)header.size - RECORD_HEADER_BYTES > records.left)
		return 0;
	records.left = (size_t)header.size - RECORD_HEADER_BYTES;
	*type = header.type;
	*time_ns = record_time(merge->decoder, header.type, records);
	return header.size;
}

/* The size of the run that starts RECORDS. */
INLINE_ALL static size_t run_measure(struct merge *merge, struct cursor records,
                                     uint32_t type_limit, uint64_t *first_ns)
{
	uint64_t last_ns = 0;
	for (size_t total = 0;;) {
		uint32_t type = 0;
		uint64_t time_ns = 0;
		size_t size = record_peek(merge, records, &type, &time_ns);
		if (!size || type >= type_limit || time_ns < last_ns) {
			merge->latest_ns = MAXIMUM(merge->latest_ns, last_ns);
			return total;
		}
		if (!total)
			*first_ns = time_ns;
		last_ns = time_ns;
		total += size;
		cursor_take(&records, size);
	}
}

struct error *merge_add(struct merge *merge, struct cursor *records, uint32_t type_limit,
                        struct origin origin)
{
	for (;;) {
		uint64_t first_ns = 0;
		size_t size = run_measure(merge, *records, type_limit, &first_ns);
		if (!size)
			return NULL;
		TRY(merge_add_run(merge, cursor_take(records, size), size, first_ns, origin));
		origin.offset += size;
	}
}

/* Reads on until a whole record is buffered. Many runs at once get smaller buffers. */
__attribute__((noinline)) static struct error *run_refill(struct merge *merge,
                                                          struct waiting_run *entry)
{
	struct run_of_records *run = entry->run;
	size_t wanted = merge->held_bytes < 2 * HELD_BUDGET_BYTES ? REFILL_BYTES : 256;
	for (uint32_t type = 0; !run->next_size; wanted *= 2) {
		run->rest.offset -= run->unread.left;
		run->rest_size += run->unread.left;
		if (run->unread.left == run->rest_size)
			return error_new("it changed while it was being read");
		size_t count = MINIMUM(MAXIMUM(wanted, run->buffer_size), run->rest_size);
		run_allocate(merge, run, count);
		TRY(file_read_at(run->rest.descriptor, run->buffer, count, run->rest.offset));
		run->rest.offset += count;
		run->rest_size -= count;
		run->next_size = record_peek(merge, run->unread, &type, &entry->time_ns);
	}
	return NULL;
}

struct error *merge_take(struct merge *merge, const uint8_t **bytes, size_t *size)
{
	struct run_of_records *run = merge->heap.items->run;
	if (!run->next_size)
		TRY(run_refill(merge, merge->heap.items));
	*size = run->next_size;
	*bytes = cursor_take(&run->unread, run->next_size);
	merge->bytes_taken += run->next_size;
	merge->taken = true;
	return NULL;
}

INLINE_ALL struct error *merge_release(struct merge *merge)
{
	if (!merge->taken)
		return NULL;
	merge->taken = false;
	struct waiting_run *top = merge->heap.items;
	struct run_of_records *run = top->run;
	if (run->unread.left || run->rest_size) {
		/* The hardware does not follow as many streams as a big machine has CPUs. */
		if (run->unread.left > PREFETCH_DISTANCE) {
			__builtin_prefetch(run->unread.next + PREFETCH_DISTANCE - 64);
			__builtin_prefetch(run->unread.next + PREFETCH_DISTANCE);
		}
		run->next_size = record_peek(merge, run->unread, &(uint32_t){0}, &top->time_ns);
		if (!run->next_size)
			TRY(run_refill(merge, top));
		heap_replace_top(merge, top->time_ns, run);
	} else {
		run_free(merge, run);
		struct waiting_run last = top[--merge->heap.count];
		heap_replace_top(merge, last.time_ns, last.run);
	}
	return NULL;
}

void merge_free(struct merge *merge)
{
	vector_for_each(entry, &merge->heap)
		run_free(merge, entry->run);
	vector_free(&merge->heap);
	if (merge->spill_size)
		close(merge->spill_descriptor);
}
