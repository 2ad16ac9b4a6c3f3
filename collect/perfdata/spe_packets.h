/* The packets of Arm's Statistical Profiling Extension. */
#pragma once

#include "collect/perfdata/cursor.h"
#include "collect/perfdata/reader.h"

/* The packets that describe one sampled operation. */
struct spe_record {
	uint64_t ip, address, physical_address; /* 0 if absent */
	uint64_t timestamp;                     /* counter ticks; 0 if absent */
	struct spe_operation operation;
	uint32_t context; /* the thread id */
	uint16_t latency; /* total cycles */
	bool has_ip, has_context, kernel;
	bool damaged; /* for the caller: its start was lost */
};

enum spe_result {
	SPE_MORE,    /* PACKETS ran out; what it still holds is the start of a packet */
	SPE_WHOLE,   /* the record is complete */
	SPE_DAMAGED, /* one byte was no packet's header, and has been passed over */
};

/* Adds packets to RECORD, which starts as all zeroes. PACKETS is little-endian. */
enum spe_result spe_record_read(struct cursor *packets, struct spe_record *record);

/* From a recording's CPU id, which may be NULL. */
uint64_t spe_midr_parse(const char *cpu_id);
