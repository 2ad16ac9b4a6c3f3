/* The packets of Arm's Statistical Profiling Extension. */
#pragma once

#include "collect/perfdata/cursor.h"

/* The packets that describe one sampled operation. */
struct spe_record {
	uint64_t ip, address, physical_address; /* 0 if absent */
	uint64_t timestamp;                     /* counter ticks; 0 if absent */
	uint64_t events, source;
	uint32_t context; /* the thread id */
	uint16_t latency; /* total cycles */
	bool has_ip, has_context, has_source;
	bool kernel, load, store, atomic;
	bool damaged; /* for the caller: its start was lost */
};

enum spe_result {
	SPE_MORE,    /* PACKETS ran out; what it still holds is the start of a packet */
	SPE_WHOLE,   /* the record is complete */
	SPE_DAMAGED, /* one byte was no packet's header, and has been passed over */
};

/* Adds packets to RECORD, which starts as all zeroes. PACKETS is little-endian. */
enum spe_result spe_record_read(struct cursor *packets, struct spe_record *record);

/* Source numbers differ from core to core; MIDR, which may be 0, says which this is. */
uint64_t spe_data_src(const struct spe_record *record, uint64_t midr);

/* The enum access_flag bits that data_src cannot hold. */
uint32_t spe_flags(const struct spe_record *record);

/* Whether we know that core's source numbers, and so can see a line come from a peer. */
bool spe_reports_transfers(uint64_t midr);

/* From a recording's CPU id, which may be NULL. */
uint64_t spe_midr_parse(const char *cpu_id);
