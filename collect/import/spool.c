#include "collect/import/spool.h"

#include <fcntl.h>

#include "c2cdb/file.h"
#include "c2cdb/vector.h"

enum {
	CHUNK_SAMPLES = 1024,
	CHUNK_BYTES = CHUNK_SAMPLES * sizeof(struct spooled_sample)
};

struct bin {
	struct spooled_sample *tail; /* the chunk that is not yet in the file */
	size_t tail_count;
	VECTOR(uint32_t) chunks;
};

struct spool {
	int descriptor;
	uint32_t chunk_count;
	struct bin bins[SPOOL_PAGE_BINS + 1];
};

struct error *spool_open(const char *beside, struct spool **spool)
{
	AUTO_FREE char *path = string_format("%s-XXXXXX", beside);
	int descriptor = mkostemp(path, O_CLOEXEC);
	if (descriptor < 0)
		return error_new("%m");
	unlink(path);
	*spool = memory_zeroed(1, sizeof(**spool));
	(*spool)->descriptor = descriptor;
	return NULL;
}

void spool_close(struct spool *spool)
{
	for (size_t i = 0; i < ARRAY_COUNT(spool->bins); i++) {
		free(spool->bins[i].tail);
		vector_free(&spool->bins[i].chunks);
	}
	close(spool->descriptor);
	free(spool);
}

struct error *spool_add(struct spool *spool, unsigned bin_number,
                        const struct spooled_sample *sample)
{
	struct bin *bin = &spool->bins[bin_number];
	if (!bin->tail)
		bin->tail = memory_resize(NULL, CHUNK_SAMPLES, sizeof(*sample));
	bin->tail[bin->tail_count++] = *sample;
	/* The tails together outgrow the cache, and a store that misses holds up what follows. */
	__builtin_prefetch(&bin->tail[bin->tail_count % CHUNK_SAMPLES], 1);
	if (bin->tail_count < CHUNK_SAMPLES)
		return NULL;
	bin->tail_count = 0;
	vector_push(&bin->chunks, spool->chunk_count);
	return file_write_at(spool->descriptor, bin->tail, CHUNK_BYTES,
	                     (uint64_t)spool->chunk_count++ * CHUNK_BYTES);
}

uint64_t spool_count(const struct spool *spool, unsigned bin)
{
	return spool->bins[bin].chunks.count * CHUNK_SAMPLES + spool->bins[bin].tail_count;
}

uint64_t spool_total(const struct spool *spool)
{
	uint64_t total = 0;
	for (unsigned bin = 0; bin < ARRAY_COUNT(spool->bins); bin++)
		total += spool_count(spool, bin);
	return total;
}

struct error *spool_read(const struct spool *spool, unsigned bin_number, uint64_t first,
                         size_t count, struct spooled_sample *samples)
{
	const struct bin *bin = &spool->bins[bin_number];
	for (size_t done = 0, part = 0; done < count; done += part) {
		uint64_t chunk = (first + done) / CHUNK_SAMPLES,
			 within = (first + done) % CHUNK_SAMPLES;
		part = MINIMUM(count - done, CHUNK_SAMPLES - within);
		if (chunk == bin->chunks.count)
			memcpy(samples + done, bin->tail + within, part * sizeof(*samples));
		else
			TRY(file_read_at(spool->descriptor, samples + done, part * sizeof(*samples),
			                 (uint64_t)bin->chunks.items[chunk] * CHUNK_BYTES +
			                         within * sizeof(*samples)));
	}
	return NULL;
}
