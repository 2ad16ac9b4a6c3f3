/*
 * The heap log: a header and an array of entries, in the recording machine's byte order. Every
 * process of the workload maps it and writes in place, so it is whole whenever they are killed.
 */
#pragma once

#include <stdint.h>

#define HEAP_LIBRARY_NAME "libc2cdb-heap.so"
#define HEAP_LOG_MAGIC "c2cheap1"
#define HEAP_LOG_SUFFIX ".heap"
#define HEAP_LOG_VARIABLE "C2CDB_HEAP_LOG"

enum {
	HEAP_ENTRY_LIMIT = 1 << 21,
	HEAP_FRAME_DEPTH = 16, /* callers kept for each allocation */
};

#if __has_attribute(nonstring)
#define HEAP_UNTERMINATED __attribute__((nonstring))
#else
#define HEAP_UNTERMINATED
#endif

#define HEAP_STILL_LIVE UINT64_MAX

enum heap_entry_kind {
	HEAP_ENTRY_UNFINISHED,
	HEAP_ENTRY_FRAME,
	HEAP_ENTRY_BLOCK,
	HEAP_ENTRY_DISOWNED, /* at born_ns a child freed the block that it had from its parent */
};

/* A whole cacheline, so that threads never share one here. Entries are numbered from 1. */
struct heap_entry {
	uint64_t address; /* a frame's is its return address */
	uint64_t size;
	uint64_t born_ns, died_ns; /* on the samples' clock */
	uint32_t frame; /* a block's outermost frame; the frame that a frame called; 0 if none */
	uint32_t alignment;
	int32_t pid;
	uint8_t kind;        /* enum heap_entry_kind */
	uint8_t reused;      /* taken up again for a later block, so its life may have gaps */
	uint8_t brief_lives; /* how many short-lived blocks had the address just before */
	uint8_t unused[17];
};

struct heap_log_header {
	char magic[8] HEAP_UNTERMINATED;
	uint64_t claimed;       /* entries handed out; it can overshoot the limit */
	uint64_t full_since_ns; /* 0 unless an entry was refused */
	uint32_t lost_frames;   /* nonzero if a process had too many distinct call chains */
	uint32_t lost_blocks;   /* nonzero if a process could map no more memory for its tables */
	int64_t clock_lead_ns;  /* of the samples' clock over CLOCK_MONOTONIC */
	uint64_t recording;     /* the fingerprint of the one that it belongs to */
	uint8_t other_libc;     /* nonzero if a process went unlogged, since it has no glibc */
	uint8_t unused[15];
};

struct heap_log_file {
	struct heap_log_header header;
	struct heap_entry entries[HEAP_ENTRY_LIMIT];
};

_Static_assert(sizeof(struct heap_entry) == 64 && sizeof(struct heap_log_header) == 64,
               "entries lie on cachelines");
