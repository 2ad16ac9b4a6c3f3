/* Reads perf.data in any of its forms as one stream of decoded records, in time order. */
#pragma once

#include <linux/perf_event.h>

#include "c2cdb/access.h"
#include "c2cdb/error.h"
#include "c2cdb/vector.h"

enum {
	BUILD_ID_BYTES = 20
};

struct build_id {
	uint8_t size; /* 0 if none */
	uint8_t bytes[BUILD_ID_BYTES];
};

struct perf_event {
	struct perf_event_attr attr; /* in our byte order, cut or zero-filled to our length */
	char *name;                  /* may be NULL */
};

struct perf_cpu {
	int32_t node, core, socket; /* -1 if unknown */
};

struct perf_node {
	uint32_t id;
	uint64_t memory_kib;
};

struct perf_memory_range {
	uint64_t start, end; /* physical */
	uint32_t node;
};

struct perf_pmu {
	uint32_t type;
	char *name;
};

struct perf_binary {
	char *path;
	struct build_id build_id;
	bool kernel;
};

/* What a recording says of itself. Any part may be missing; a pipe's grows as it is read. */
struct perf_header {
	VECTOR(struct perf_event *) events;
	char *hostname, *os_release, *perf_version, *architecture, *cpu_description, *cpu_id;
	string_list command_line;
	VECTOR(struct perf_cpu) cpus; /* by CPU number */
	VECTOR(struct perf_node) nodes;
	VECTOR(struct perf_memory_range) memory; /* by rising address */
	VECTOR(struct perf_pmu) pmus;
	VECTOR(struct perf_binary) binaries;
	uint32_t line_size; /* 0 if not recorded */
};

void perf_header_free(struct perf_header *header);

/* The name of the PMU that has this event type, or NULL. */
const char *perf_header_pmu_name(const struct perf_header *header, uint32_t type);

struct perf_registers {
	uint64_t abi; /* 0 if there are none */
	uint64_t mask;
	uint64_t values[64]; /* by perf's register number; only those in mask are set */
};

/* What an Arm SPE record says of its operation, in the hardware's own numbers. */
struct spe_operation {
	uint64_t events, source;
	uint64_t midr; /* the core, whose source numbers these are; 0 if unknown */
	bool has_source, load, store, atomic;
};

/* Fields that the event does not sample are 0. */
struct perf_sample {
	uint64_t ip, address, period, data_src, physical_address;
	uint32_t weight;
	uint16_t weight2, weight3; /* the other parts of a weight struct */
	const uint64_t *callchain; /* aligned and in our byte order, markers included */
	size_t callchain_count;
	const uint8_t *raw, *stack; /* stack starts at the user stack pointer */
	size_t raw_size, stack_size;
	const struct perf_registers *user_registers; /* NULL if none */
	/* Those of the sampled code, be that the kernel's; NULL if none. */
	const struct perf_registers *interrupted_registers;
	const struct spe_operation *spe; /* in place of data_src; NULL unless from SPE */
};

struct perf_mapping {
	uint64_t start, size, file_offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags; /* PROT_ and MAP_ bits, if detailed */
	struct build_id build_id;
	const char *path;
	bool detailed; /* from an MMAP2 */
};

/* Pointers in it hold until the next record is read. */
struct perf_record {
	uint32_t type; /* PERF_RECORD_ */
	uint16_t misc, size;
	uint32_t event_index;  /* into header.events */
	uint64_t time_ns;      /* 0 if unknown */
	int32_t pid, tid, cpu; /* the record's subject; -1 if unknown */
	union {
		struct perf_sample sample;
		struct perf_mapping mapping; /* MMAP and MMAP2 */
		const char *comm;
		struct {
			int32_t parent_pid, parent_tid;
		} task;             /* FORK and EXIT */
		uint64_t lost;      /* LOST and LOST_SAMPLES */
		uint64_t aux_flags; /* AUX: PERF_AUX_FLAG_ bits */
	};
};

struct perf_reader;

/* PATH is a file, a --threads directory, or "-" for standard input. */
MUST_CHECK struct error *perf_reader_open(const char *path, struct perf_reader **reader);
void perf_reader_close(struct perf_reader *reader);
DEFINE_CLEANUP(struct perf_reader, perf_reader_close)

const struct perf_header *perf_reader_header(const struct perf_reader *reader);

/* Sets *record to NULL at the end. Arm SPE packets come out as samples. */
MUST_CHECK struct error *perf_reader_next(struct perf_reader *reader,
                                          const struct perf_record **record);

/* What was wrong but did not stop the reading, such as a cut file. Complete at the end. */
const string_list *perf_reader_warnings(const struct perf_reader *reader);

/* The share read so far, from 0 to 1; negative if the size is unknown. */
double perf_reader_progress(const struct perf_reader *reader);
