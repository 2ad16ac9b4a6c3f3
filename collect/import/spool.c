#include "collect/import/spool.h"

#include "c2cdb/file.h"
#include "c2cdb/vector.h"

enum {
	CHUNK_SAMPLES = 1024,
	CHUNK_BYTES = CHUNK_SAMPLES * sizeof(struct spooled_sample)
};

struct bin {
	uint64_t count;
	VECTOR(uint32_t) chunks;
};

struct spool {
	int descriptor;
	uint32_t chunk_count;
	struct bin bins[SPOOL_PAGE_BINS + 1];
	struct spooled_sample (
		*tails)[CHUNK_SAMPLES]; /* each bin's chunk that is not yet written */
};

struct error *spool_open(const char *beside, struct spool **spool)
{
	int descriptor = -1;
	TRY(file_open_unnamed(beside, &descriptor));
	*spool = memory_zeroed(1, sizeof(**spool));
	(*spool)->descriptor = descriptor;
	(*spool)->tails = memory_resize(NULL, ARRAY_COUNT((*spool)->bins), CHUNK_BYTES);
	return NULL;
}

void spool_close(struct spool *spool)
{
	for (size_t i = 0; i < ARRAY_COUNT(spool->bins); i++)
		vector_free(&spool->bins[i].chunks);
	free(spool->tails);
	close(spool->descriptor);
	free(spool);
}

static struct error *tail_write(struct spool *spool, unsigned bin, size_t count)
{
	vector_push(&spool->bins[bin].chunks, spool->chunk_count);
	return file_write_at(spool->descriptor, spool->tails[bin], count * sizeof(**spool->tails),
	                     (uint64_t)spool->chunk_count++ * CHUNK_BYTES);
}

struct error *spool_add(struct spool *spool, unsigned bin, const struct spooled_sample *sample)
{
	spool->tails[bin][spool->bins[bin].count++ % CHUNK_SAMPLES] = *sample;
	size_t next = spool->bins[bin].count % CHUNK_SAMPLES;
	/* The tails together outgrow the cache, and a store that misses holds up what follows. */
	__builtin_prefetch(&spool->tails[bin][next], 1);
	return next ? NULL : tail_write(spool, bin, CHUNK_SAMPLES);
}

struct error *spool_seal(struct spool *spool)
{
	for (unsigned bin = 0; bin < ARRAY_COUNT(spool->bins); bin++)
		if (spool->bins[bin].count % CHUNK_SAMPLES)
			TRY(tail_write(spool, bin, spool->bins[bin].count % CHUNK_SAMPLES));
	free(TAKE(spool->tails));
	return NULL;
}

uint64_t spool_count(const struct spool *spool, unsigned bin)
{
	return spool->bins[bin].count;
}

uint64_t spool_total(const struct spool *spool)
{
	uint64_t total = 0;
	for (unsigned bin = 0; bin < ARRAY_COUNT(spool->bins); bin++)
		total += spool_count(spool, bin);
	return total;
}

struct error *spool_read(const struct spool *spool, unsigned bin, uint64_t first, size_t count,
                         struct spooled_sample *samples)
{
	for (size_t done = 0, part = 0; done < count; done += part) {
		uint64_t chunk = spool->bins[bin].chunks.items[(first + done) / CHUNK_SAMPLES];
		uint64_t within = (first + done) % CHUNK_SAMPLES;
		part = MINIMUM(count - done, CHUNK_SAMPLES - within);
		TRY(file_read_at(spool->descriptor, samples + done, part * sizeof(*samples),
		                 chunk * CHUNK_BYTES + within * sizeof(*samples)));
	}
	return NULL;
}
