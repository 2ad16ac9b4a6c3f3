/* The kernel's ring of records and its AUX area. Draining them needs only plain memory. */
#pragma once

#include "collect/host/host.h"

/* All zeroes is an unmapped ring. Both sizes are powers of two. */
struct ring {
	struct perf_event_mmap_page *control;
	uint8_t *data, *aux;
	size_t data_size, aux_size;
};

/* False, with errno, on failure; EPERM means that the budget of locked memory is spent. */
bool ring_map(struct ring *ring, const struct host *host, int event, size_t data_size);
bool ring_map_aux(struct ring *ring, const struct host *host, int event, size_t aux_size);
void ring_unmap(struct ring *ring);

/* RECORD is a whole, aligned copy, which the visitor may change. */
typedef struct error *ring_visitor(void *context, struct perf_event_header *record);

/* Visits the records that are in the ring now, and gives their room back to the kernel. */
MUST_CHECK struct error *ring_drain(struct ring *ring, ring_visitor *visit, void *context);

typedef VECTOR(uint8_t) aux_bytes;

/* Replaces BYTES by what is new in the AUX area, and returns its offset in the whole stream. */
uint64_t ring_drain_aux(struct ring *ring, aux_bytes *bytes);
