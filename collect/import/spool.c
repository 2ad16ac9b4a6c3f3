#include "collect/import/spool.h"

#include <aio.h>
#include <stdbool.h>

#include "c2cdb/file.h"
#include "c2cdb/vector.h"

enum {
	BIN_COUNT = SPOOL_PAGE_BINS + 1,
	CHUNK_SAMPLES = 512,
	CHUNK_BYTES = CHUNK_SAMPLES * sizeof(struct spooled_sample),
	/* A file is closed once its bins are read, so the database grows into its space. */
	FILE_COUNT = 8,
	BINS_IN_FILE = (BIN_COUNT + FILE_COUNT - 1) / FILE_COUNT,
	WRITES_IN_FLIGHT = 64,
};

struct bin {
	uint64_t count;
	VECTOR(uint32_t) chunks;
	struct spooled_sample *tail; /* the chunk that is not yet written */
};

struct spool_file {
	int descriptor;
	uint32_t chunk_count;
};

/* A chunk that another CPU writes while records are read on. */
struct chunk_write {
	struct aiocb request;
	struct spooled_sample *chunk;
	bool pending;
};

struct spool {
	struct bin bins[BIN_COUNT];
	struct spool_file files[FILE_COUNT];
	unsigned files_opened, files_closed;
	struct chunk_write writes[WRITES_IN_FLIGHT];
	uint64_t writes_started;
	struct spooled_sample (*memory)[CHUNK_SAMPLES]; /* of the tails and the writes */
};

struct error *spool_open(const char *beside, struct spool **opened)
{
	struct spool *spool = *opened = memory_zeroed(1, sizeof(*spool));
	spool->memory = memory_resize(NULL, BIN_COUNT + WRITES_IN_FLIGHT, CHUNK_BYTES);
	for (size_t i = 0; i < BIN_COUNT; i++)
		spool->bins[i].tail = spool->memory[i];
	for (size_t i = 0; i < WRITES_IN_FLIGHT; i++)
		spool->writes[i].chunk = spool->memory[BIN_COUNT + i];
	for (; spool->files_opened < FILE_COUNT; spool->files_opened++)
		TRY(file_open_unnamed(beside, &spool->files[spool->files_opened].descriptor));
	return NULL;
}

/* Writing again what fell short gives the cause. */
static struct error *write_finish(struct chunk_write *write)
{
	struct aiocb *request = &write->request;
	if (!write->pending)
		return NULL;
	while (aio_error(request) == EINPROGRESS)
		aio_suspend(&(const struct aiocb *){request}, 1, NULL);
	write->pending = false;
	if (aio_return(request) == (ssize_t)request->aio_nbytes)
		return NULL;
	return file_write_at(request->aio_fildes, write->chunk, request->aio_nbytes,
	                     (uint64_t)request->aio_offset);
}

static void files_close_before(struct spool *spool, unsigned file)
{
	for (; spool->files_closed < file; spool->files_closed++)
		close(spool->files[spool->files_closed].descriptor);
}

void spool_close(struct spool *spool)
{
	for (size_t i = 0; i < WRITES_IN_FLIGHT; i++)
		error_free(write_finish(&spool->writes[i]));
	for (size_t i = 0; i < BIN_COUNT; i++)
		vector_free(&spool->bins[i].chunks);
	files_close_before(spool, spool->files_opened);
	free(spool->memory);
	free(spool);
}

static struct error *tail_write(struct spool *spool, unsigned bin, size_t count)
{
	struct chunk_write *write = &spool->writes[spool->writes_started++ % WRITES_IN_FLIGHT];
	TRY(write_finish(write));
	struct spooled_sample *full = spool->bins[bin].tail;
	spool->bins[bin].tail = write->chunk;
	write->chunk = full;

	struct spool_file *file = &spool->files[bin / BINS_IN_FILE];
	vector_push(&spool->bins[bin].chunks, file->chunk_count);
	write->request = (struct aiocb){.aio_fildes = file->descriptor,
	                                .aio_buf = full,
	                                .aio_nbytes = count * sizeof(*full),
	                                .aio_offset = (off_t)file->chunk_count++ * CHUNK_BYTES,
	                                .aio_sigevent.sigev_notify = SIGEV_NONE};
	write->pending = !aio_write(&write->request);
	return write->pending ? NULL : error_new("%m");
}

struct error *spool_add(struct spool *spool, unsigned number, const struct spooled_sample *sample)
{
	struct bin *bin = &spool->bins[number];
	bin->tail[bin->count++ % CHUNK_SAMPLES] = *sample;
	size_t next = bin->count % CHUNK_SAMPLES;
	/*
	 * The tails together outgrow the cache, and a store that misses holds up what follows. The
	 * next sample starts in the line just written, so it is its end that would miss.
	 */
	__builtin_prefetch((const char *)&bin->tail[next + 1] - 1, 1);
	return next ? NULL : tail_write(spool, number, CHUNK_SAMPLES);
}

struct error *spool_seal(struct spool *spool)
{
	for (unsigned bin = 0; bin < BIN_COUNT; bin++)
		if (spool->bins[bin].count % CHUNK_SAMPLES)
			TRY(tail_write(spool, bin, spool->bins[bin].count % CHUNK_SAMPLES));
	for (size_t i = 0; i < WRITES_IN_FLIGHT; i++)
		TRY(write_finish(&spool->writes[i]));
	free(TAKE(spool->memory));
	return NULL;
}

uint64_t spool_count(const struct spool *spool, unsigned bin)
{
	return spool->bins[bin].count;
}

uint64_t spool_total(const struct spool *spool)
{
	uint64_t total = 0;
	for (unsigned bin = 0; bin < BIN_COUNT; bin++)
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
		TRY(file_read_at(spool->files[bin / BINS_IN_FILE].descriptor, samples + done,
		                 part * sizeof(*samples),
		                 chunk * CHUNK_BYTES + within * sizeof(*samples)));
	}
	return NULL;
}

void spool_advance(struct spool *spool, unsigned bin)
{
	files_close_before(spool, bin / BINS_IN_FILE);
	/* The kernel's own reading ahead cannot follow scattered chunks. */
	vector_for_each(chunk, &spool->bins[bin + 1].chunks)
		posix_fadvise(spool->files[(bin + 1) / BINS_IN_FILE].descriptor,
		              (off_t)*chunk * CHUNK_BYTES, CHUNK_BYTES, POSIX_FADV_WILLNEED);
}
