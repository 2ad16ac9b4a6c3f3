/*
 * Crafts recordings. Whatever an initializer leaves out has a useful default:
 *
 *	struct builder *builder = builder_new("perf.data", .cpus = 8, .nodes = 2);
 *	builder_exec(builder, 100, "server");
 *	builder_thread(builder, 100, 101, "worker");
 *	builder_mmap(builder, .pid = 100, .start = 0x10000, .size = 0x1000);
 *	builder_sample(builder, .tid = 101, .cpu = 1, .address = 0x10008, .data_src = STORE_L1);
 *	builder_finish(builder);
 *
 * Each record is a microsecond later than the one before it, unless it is given a time.
 */
#pragma once

#include "collect/perfdata/writer.h"

/* data_src values, as Intel's and Arm's drivers give them. */
#define LOAD_L1 UINT64_C(0x200100142)
#define LOAD_LFB UINT64_C(0x1800100242)
#define LOAD_L2 UINT64_C(0x400100442)
#define LOAD_L3 UINT64_C(0x600100842)
#define LOAD_LOCAL_HITM UINT64_C(0x600800842)
#define LOAD_REMOTE_HITM UINT64_C(0x600808042)
#define LOAD_PEER UINT64_C(0x8400000442)
#define LOAD_REMOTE_PEER UINT64_C(0xbe00000022)
#define LOAD_REMOTE_CACHE UINT64_C(0x600208042)
#define LOAD_LOCAL_DRAM UINT64_C(0x1a00401042)
#define LOAD_REMOTE_DRAM UINT64_C(0x1a00402042)
#define LOAD_PMEM UINT64_C(0x1c00200042)
#define LOAD_IO UINT64_C(0x1400120042)
#define LOAD_UNKNOWN UINT64_C(0x1e00080022)
#define STORE_L1 UINT64_C(0x200080144)
#define STORE_L1_MISS UINT64_C(0x200080184)
#define STORE_HITM UINT64_C(0x600800844)
#define STORE_UNKNOWN UINT64_C(0x1e00080024)
#define NO_ACCESS UINT64_C(0x1e05080021)
/* To be added to one of the above. */
#define ACCESS_LOCKED UINT64_C(0x2000000)

/* Node number N, counting from 0 whatever its id, has the physical range from N times this. */
#define NODE_MEMORY_BYTES UINT64_C(0x100000000)

#define CPU_ID_ZEN2 "AuthenticAMD,23,49,0"
#define CPU_ID_ZEN3 "AuthenticAMD,25,33,0"
#define CPU_ID_ZEN4 "AuthenticAMD,25,17,1"
#define CPU_ID_NEOVERSE_N1 "0x00000000410fd0c0"
#define CPU_ID_AMPERE_ONE "0x00000000c00fac40"
#define CPU_ID_UNLISTED_ARM "0x00000000410fd8e0"

enum {
	DEFAULT_PID = 100,
	DEFAULT_IP = 0x401000,
	DEFAULT_TICK_NS = 1000000,
	TIMER_REGISTER_MASK = 0xff0fff,
};

struct machine_spec {
	enum source source;       /* default: SOURCE_PEBS, with a load and a store event */
	uint32_t cpus, nodes;     /* default 4 and 1; CPUs are dealt out in equal blocks */
	uint32_t node_ids[16];    /* default 0, 1, 2... */
	uint32_t nodes_with_cpus; /* default all; the last ones have only memory */
	uint32_t line_size;       /* default 64, or 128 on POWER */
	const char *cpu_id;       /* default: Skylake, Zen 4, Neoverse N1 or POWER10 */
	const char *command;      /* default "./workload" */
	uint64_t with, without;   /* PERF_SAMPLE_ bits to add or drop, such as CALLCHAIN or RAW */
	bool no_topology;
	bool no_kernel;        /* the events leave kernel code out */
	bool no_data_mappings; /* as perf record without -d */
	bool no_context;       /* SPE packets do not name the thread */
	bool swapped;          /* the other byte order */
};

struct mapping_spec {
	int32_t pid;          /* default DEFAULT_PID; -1 for the kernel */
	uint64_t start, size; /* default size: 4096 */
	const char *path;     /* default "//anon", or "/dev/zero (deleted)" if shared */
	uint64_t offset;
	uint64_t inode; /* default: made from the path; 0 for private anonymous and SysV memory */
	bool shared, read_only, executable;
	bool plain; /* an MMAP record, not MMAP2 */
	struct build_id build_id;
};

/* The op registers of an IBS sample. They are written if the machine has PERF_SAMPLE_RAW. */
struct ibs_spec {
	uint64_t data, data2, data3;
	uint64_t rip; /* default: the sample's ip */
};

struct sample_spec {
	uint64_t time_ns;
	int32_t pid, tid, cpu; /* default DEFAULT_PID, the pid, and 0 */
	bool idle;             /* pid 0 */
	uint64_t ip;           /* default DEFAULT_IP; in the upper half, it is the kernel's */
	uint64_t address, physical;
	uint64_t data_src; /* default LOAD_L1; NO_ACCESS on the timer */
	uint64_t period;   /* default 1000; DEFAULT_TICK_NS on the timer */
	uint32_t weight;
	uint32_t event; /* from builder_event; default: the machine's own */
	const uint64_t *callchain;
	size_t callchain_count;
	uint64_t registers[24]; /* by PERF_REG_X86_ number; the ip is filled in */
	const void *stack;      /* needs PERF_SAMPLE_STACK_USER */
	size_t stack_size;
	struct ibs_spec ibs;
};

/* In a sample's initializer: CALLCHAIN(ip, caller, ...). Needs PERF_SAMPLE_CALLCHAIN. */
#define CALLCHAIN(...)                                                                             \
	.callchain = (const uint64_t[]){PERF_CONTEXT_USER, __VA_ARGS__},                           \
	.callchain_count = 1 + ARRAY_COUNT(((const uint64_t[]){__VA_ARGS__}))

struct builder;

#define builder_new(path, ...) builder_open(path, &(struct machine_spec){__VA_ARGS__})
#define builder_mmap(builder, ...) builder_add_mapping(builder, &(struct mapping_spec){__VA_ARGS__})
#define builder_sample(builder, ...) builder_add_sample(builder, &(struct sample_spec){__VA_ARGS__})

/* These abort if the file cannot be written. */
struct builder *builder_open(const char *path, const struct machine_spec *machine);
void builder_finish(struct builder *builder);
/* Ends as a killed recorder does. */
void builder_abandon(struct builder *builder);

/* Adds an event before the first record. A sample_type of 0 means that of the machine's events. */
uint32_t builder_event(struct builder *builder, struct perf_event_attr attr, const char *name);

/* What will be written as features, to change at will; the builder frees it. */
struct perf_header *builder_header(struct builder *builder);
struct perf_writer *builder_writer(struct builder *builder);

/* The next record will have this time. */
void builder_at(struct builder *builder, uint64_t time_ns);

void builder_exec(struct builder *builder, int32_t pid, const char *name);
void builder_comm(struct builder *builder, int32_t pid, int32_t tid, const char *name);
/* NAME may be NULL. */
void builder_thread(struct builder *builder, int32_t pid, int32_t tid, const char *name);
void builder_fork(struct builder *builder, int32_t parent_pid, int32_t pid);
void builder_exit(struct builder *builder, int32_t pid, int32_t tid);
void builder_switch(struct builder *builder, int32_t pid, int32_t tid, int32_t cpu, bool out);
void builder_lost(struct builder *builder, uint64_t count);
void builder_round(struct builder *builder);
void builder_add_mapping(struct builder *builder, const struct mapping_spec *spec);
void builder_add_sample(struct builder *builder, const struct sample_spec *spec);

/* Any record that perf_writer_record takes. A time of 0 means the next one. */
void builder_record(struct builder *builder, struct perf_record record);
