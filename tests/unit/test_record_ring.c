/* The ring and AUX readers, on plain memory. */
#include "tests/support/fake_host.h"
#include "tests/support/harness.h"

enum {
	AREA_BYTES = 256
};

struct memory_ring {
	struct perf_event_mmap_page control;
	uint8_t area[AREA_BYTES];
	struct ring ring;
	uint64_t put, seen; /* records */
};

static void memory_ring_start(struct memory_ring *memory, uint64_t position)
{
	*memory = (struct memory_ring){
		.control = {.data_head = position, .data_tail = position},
		.ring = {&memory->control, memory->area, memory->area, AREA_BYTES, AREA_BYTES},
	};
}

/* Record number N has N as its type and in each of its words. */
static void record_put(struct memory_ring *memory, size_t words)
{
	struct perf_event_header header = {.type = (uint32_t)memory->put,
	                                   .size = (uint16_t)(8 * (words + 1))};
	ring_put(&memory->ring, &header, sizeof(header));
	for (size_t i = 0; i < words; i++)
		ring_put(&memory->ring, &memory->put, sizeof(memory->put));
	memory->put++;
}

static struct error *record_check(void *context, struct perf_event_header *record)
{
	struct memory_ring *memory = context;
	assert_int_equal(record->type, memory->seen);
	for (size_t i = 1; i < record->size / 8; i++)
		assert_int_equal(((uint64_t *)record)[i], memory->seen);
	memory->seen++;
	return NULL;
}

TEST(records_come_out_whole_wherever_they_wrap)
{
	struct memory_ring memory;
	memory_ring_start(&memory, UINT64_MAX - 4095); /* the counters wrap too */
	uint64_t seed = 1;
	for (int round = 0; round < 1000; round++) {
		for (uint64_t count = random_next(&seed) % 5; count; count--)
			record_put(&memory, random_next(&seed) % 8);
		assert_ok(ring_drain(&memory.ring, record_check, &memory));
		assert_int_equal(memory.seen, memory.put);
		assert_int_equal(memory.control.data_tail, memory.control.data_head);
	}
}

TEST(a_record_may_fill_the_ring)
{
	struct memory_ring memory;
	memory_ring_start(&memory, 40);
	record_put(&memory, AREA_BYTES / 8 - 1);
	assert_ok(ring_drain(&memory.ring, record_check, &memory));
	assert_int_equal(memory.seen, 1);
}

TEST(an_impossible_size_is_an_error)
{
	for (uint16_t size = 0; size <= 64; size += 64) {
		struct memory_ring memory;
		memory_ring_start(&memory, 0);
		ring_put(&memory.ring, &(struct perf_event_header){.size = size}, 8);
		assert_fails(ring_drain(&memory.ring, record_check, &memory), "a record of");
	}
}

TEST(aux_bytes_come_out_in_order_wherever_they_wrap)
{
	struct memory_ring memory;
	memory_ring_start(&memory, 0);
	AUTO_VECTOR aux_bytes bytes = {0};
	uint64_t seed = 2;
	for (int round = 0; round < 1000; round++) {
		uint64_t start = memory.control.aux_head,
			 size = random_next(&seed) % (AREA_BYTES + 1);
		for (uint64_t at = start; at < start + size; at++)
			memory.area[at % AREA_BYTES] = (uint8_t)(at % 251);
		memory.control.aux_head += size;
		assert_int_equal(ring_drain_aux(&memory.ring, &bytes), start);
		assert_int_equal(bytes.count, size);
		for (size_t i = 0; i < size; i++)
			assert_int_equal(bytes.items[i], (start + i) % 251);
		assert_int_equal(memory.control.aux_tail, start + size);
	}
}

SUITE(CASE(records_come_out_whole_wherever_they_wrap), CASE(a_record_may_fill_the_ring),
      CASE(an_impossible_size_is_an_error), CASE(aux_bytes_come_out_in_order_wherever_they_wrap))
