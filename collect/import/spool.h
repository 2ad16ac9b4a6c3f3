/* Holds samples on disk until they can be read back one share of pages at a time. */
#pragma once

#include <stdint.h>

#include "c2cdb/error.h"

/* Ids are those of the database's tables. */
struct spooled_sample {
	uint64_t time_ns, address, physical_address, period;
	uint32_t thread, code, class, stack, call_path, mapping, latency;
	uint16_t cpu;
};

/* A page's samples all go in one bin; those with no address go in the one after the last. */
enum {
	SPOOL_PAGE_BINS = 512,
	SPOOL_NO_ADDRESS = SPOOL_PAGE_BINS
};

struct spool;

/* Its files have no names, and are on BESIDE's file system. Close it also after an error. */
MUST_CHECK struct error *spool_open(const char *beside, struct spool **spool);
void spool_close(struct spool *spool);

MUST_CHECK struct error *spool_add(struct spool *spool, unsigned bin,
                                   const struct spooled_sample *sample);

/* Ends the adding; reading comes after it. */
MUST_CHECK struct error *spool_seal(struct spool *spool);

uint64_t spool_count(const struct spool *spool, unsigned bin);
uint64_t spool_total(const struct spool *spool);

/* Copies COUNT of the bin's samples from number FIRST on, in the order added. Thread-safe. */
MUST_CHECK struct error *spool_read(const struct spool *spool, unsigned bin, uint64_t first,
                                    size_t count, struct spooled_sample *samples);

/* BIN is read next, then the one after it, and none before it again. */
void spool_advance(struct spool *spool, unsigned bin);
