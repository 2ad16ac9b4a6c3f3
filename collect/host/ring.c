#include "collect/host/ring.h"

#include <sys/mman.h>

static size_t control_size(void)
{
	return (size_t)getpagesize();
}

bool ring_map(struct ring *ring, const struct host *host, int event, size_t data_size)
{
	void *memory = host->event_map(event, control_size() + data_size, 0);
	if (memory == MAP_FAILED)
		return false;
	*ring = (struct ring){.control = memory,
	                      .data = (uint8_t *)memory + control_size(),
	                      .data_size = data_size};
	return true;
}

bool ring_map_aux(struct ring *ring, const struct host *host, int event, size_t aux_size)
{
	ring->control->aux_offset = control_size() + ring->data_size;
	ring->control->aux_size = aux_size;
	void *memory = host->event_map(event, aux_size, ring->control->aux_offset);
	if (memory == MAP_FAILED)
		return false;
	ring->aux = memory;
	ring->aux_size = aux_size;
	return true;
}

void ring_unmap(struct ring *ring)
{
	if (ring->aux)
		munmap(ring->aux, ring->aux_size);
	if (ring->control)
		munmap(ring->control, control_size() + ring->data_size);
	*ring = (struct ring){0};
}

static void area_copy(void *to, const uint8_t *area, size_t area_size, uint64_t from, size_t size)
{
	size_t start = from & (area_size - 1);
	size_t before_end = MINIMUM(size, area_size - start);
	memcpy(mempcpy(to, area + start, before_end), area, size - before_end);
}

struct error *ring_drain(struct ring *ring, ring_visitor *visit, void *context)
{
	union {
		struct perf_event_header header;
		uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
	} record;
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	for (uint64_t tail = ring->control->data_tail; tail != head;) {
		area_copy(&record, ring->data, ring->data_size, tail, sizeof(record.header));
		size_t size = record.header.size;
		if (size < sizeof(record.header) || size > MINIMUM(head - tail, ring->data_size))
			return error_new("the kernel's ring holds a record of %zu bytes", size);
		area_copy(&record, ring->data, ring->data_size, tail, size);
		tail += size;
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
		TRY(visit(context, &record.header));
	}
	return NULL;
}

uint64_t ring_drain_aux(struct ring *ring, aux_bytes *bytes)
{
	uint64_t head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);
	size_t size = MINIMUM(head - ring->control->aux_tail, ring->aux_size);
	vector_reserve(bytes, size);
	area_copy(bytes->items, ring->aux, ring->aux_size, head - size, size);
	bytes->count = size;
	__atomic_store_n(&ring->control->aux_tail, head, __ATOMIC_RELEASE);
	return head - size;
}
