#include <sys/mman.h>

#include "c2cdb/map.h"
#include "c2cdb/text.h"
#include "tests/support/builder_parts.h"

enum {
	STEP_NS = 1000,
	START_NS = 1000000000,
};

struct builder {
	struct machine_spec spec;
	struct perf_header header;
	struct perf_writer *writer;
	uint32_t store_event;
	bool started;
	uint64_t next_time_ns;
	struct sink *spe_packets; /* by CPU, since the last round */
	uint64_t aux_offset;
};

static void must(struct error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", error->message);
		abort();
	}
}

uint32_t builder_event(struct builder *builder, struct perf_event_attr attr, const char *name)
{
	struct perf_event_attr model = imitation_event(&builder->spec);
	attr.sample_type = OR_DEFAULT(attr.sample_type, model.sample_type);
	attr.sample_type |= model.sample_type & PERF_SAMPLE_IDENTIFIER;
	if (attr.sample_type & PERF_SAMPLE_REGS_USER)
		attr.sample_regs_user = OR_DEFAULT(attr.sample_regs_user, TIMER_REGISTER_MASK);
	if (attr.sample_type & PERF_SAMPLE_REGS_INTR)
		attr.sample_regs_intr = OR_DEFAULT(attr.sample_regs_intr, TIMER_REGISTER_MASK);
	attr.sample_id_all = 1;
	uint32_t index = perf_writer_add_event(builder->writer, &attr, name);
	perf_writer_add_id(builder->writer, index, 1000 + index);
	return index;
}

static void builder_add_machine_events(struct builder *builder)
{
	static const char *const names[SOURCE_COUNT] = {
		[SOURCE_PEBS] = "cpu/mem-loads,ldlat=30/P",
		[SOURCE_IBS] = "ibs_op//",
		[SOURCE_SPE] = "arm_spe_0/load_filter=1,store_filter=1/",
		[SOURCE_POWER] = "cpu/mem-loads/",
		[SOURCE_TIMER] = "cpu-clock",
	};
	enum source source = builder->spec.source;
	struct perf_event_attr attr = imitation_event(&builder->spec);
	builder_event(builder, attr, names[source]);
	if (source != SOURCE_PEBS && source != SOURCE_POWER)
		return;
	attr.config = source == SOURCE_PEBS ? 0x82d0 : 0x353c0401e0;
	attr.config1 = 0;
	attr.mmap = attr.mmap2 = attr.mmap_data = attr.comm = attr.comm_exec = attr.task = 0;
	builder->store_event = builder_event(builder, attr, "cpu/mem-stores/P");
}

struct builder *builder_open(const char *path, const struct machine_spec *machine)
{
	struct builder *builder = memory_zeroed(1, sizeof(*builder));
	builder->spec = *machine;
	builder->next_time_ns = START_NS;
	imitation_describe(&builder->spec, &builder->header);
	builder->spe_packets = memory_zeroed(builder->spec.cpus, sizeof(*builder->spe_packets));
	must(perf_writer_open(path, &builder->writer));
	if (machine->swapped)
		perf_writer_swap_bytes(builder->writer);
	builder_add_machine_events(builder);
	return builder;
}

struct perf_header *builder_header(struct builder *builder)
{
	return &builder->header;
}

struct perf_writer *builder_writer(struct builder *builder)
{
	if (builder->started)
		return builder->writer;
	builder->started = true;
	perf_writer_start(builder->writer, &builder->header);
	if (builder->spec.source == SOURCE_SPE) {
		struct time_conversion nanoseconds = {.multiplier = 1, .has_zero = true};
		perf_writer_time_conversion(builder->writer, &nanoseconds);
		perf_writer_spe_info(builder->writer, SPE_PMU_TYPE);
	}
	return builder->writer;
}

static void builder_write_packets(struct builder *builder)
{
	struct perf_writer *writer = builder_writer(builder);
	for (uint32_t cpu = 0; cpu < builder->spec.cpus; cpu++) {
		struct sink *packets = &builder->spe_packets[cpu];
		struct aux_chunk chunk = {.bytes = packets->items,
		                          .size = packets->count,
		                          .offset = builder->aux_offset,
		                          .ring_index = cpu,
		                          .tid = -1,
		                          .cpu = (int32_t)cpu};
		if (packets->count)
			perf_writer_aux(writer, &chunk);
		builder->aux_offset += packets->count;
		vector_free(packets);
	}
}

void builder_round(struct builder *builder)
{
	builder_write_packets(builder);
	perf_writer_round(builder->writer);
}

static void builder_free(struct builder *builder)
{
	perf_writer_close(builder->writer);
	perf_header_free(&builder->header);
	free(builder->spe_packets);
	free(builder);
}

void builder_finish(struct builder *builder)
{
	builder_write_packets(builder);
	must(perf_writer_finish(builder->writer, &builder->header));
	builder_free(builder);
}

void builder_abandon(struct builder *builder)
{
	builder_write_packets(builder);
	must(perf_writer_flush(builder->writer));
	builder_free(builder);
}

void builder_at(struct builder *builder, uint64_t time_ns)
{
	builder->next_time_ns = time_ns;
}

static uint64_t builder_time(struct builder *builder, uint64_t wanted_ns)
{
	uint64_t time_ns = OR_DEFAULT(wanted_ns, builder->next_time_ns);
	builder->next_time_ns = time_ns + STEP_NS;
	return time_ns;
}

void builder_record(struct builder *builder, struct perf_record record)
{
	record.time_ns = builder_time(builder, record.time_ns);
	perf_writer_record(builder_writer(builder), &record);
}

#define builder_emit(builder, ...) builder_record(builder, (struct perf_record){__VA_ARGS__})

void builder_exec(struct builder *builder, int32_t pid, const char *name)
{
	builder_emit(builder, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, .pid = pid, .tid = pid,
	             .comm = name);
}

void builder_comm(struct builder *builder, int32_t pid, int32_t tid, const char *name)
{
	builder_emit(builder, PERF_RECORD_COMM, .pid = pid, .tid = tid, .comm = name);
}

void builder_thread(struct builder *builder, int32_t pid, int32_t tid, const char *name)
{
	builder_emit(builder, PERF_RECORD_FORK, .pid = pid, .tid = tid, .task = {pid, pid});
	if (name)
		builder_comm(builder, pid, tid, name);
}

void builder_fork(struct builder *builder, int32_t parent_pid, int32_t pid)
{
	builder_emit(builder, PERF_RECORD_FORK, .pid = pid, .tid = pid,
	             .task = {parent_pid, parent_pid});
}

void builder_exit(struct builder *builder, int32_t pid, int32_t tid)
{
	builder_emit(builder, PERF_RECORD_EXIT, .pid = pid, .tid = tid, .task = {1, 1});
}

void builder_switch(struct builder *builder, int32_t pid, int32_t tid, int32_t cpu, bool out)
{
	builder_emit(builder, PERF_RECORD_SWITCH, out ? PERF_RECORD_MISC_SWITCH_OUT : 0, .pid = pid,
	             .tid = tid, .cpu = cpu);
}

void builder_lost(struct builder *builder, uint64_t count)
{
	builder_emit(builder, PERF_RECORD_LOST, .lost = count);
}

static uint64_t inode_of(const char *path)
{
	if (path[0] != '/' || text_starts_with(path, "//") || text_starts_with(path, "/SYSV"))
		return 0;
	uint64_t hash = 0;
	for (; *path; path++)
		hash = hash_mix(hash + (uint8_t)*path);
	return hash % 10000000 + 1;
}

void builder_add_mapping(struct builder *builder, const struct mapping_spec *spec)
{
	const char *path = OR_DEFAULT(spec->path, spec->shared ? "/dev/zero (deleted)" : "//anon");
	uint64_t inode = OR_DEFAULT(spec->inode, inode_of(path));
	int32_t pid = OR_DEFAULT(spec->pid, DEFAULT_PID);
	bool writable = !spec->read_only && !spec->executable;
	struct perf_record record = {
		.type = spec->plain ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2,
		.misc = pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.pid = pid,
		.tid = MAXIMUM(pid, 0),
		.mapping = {.start = spec->start,
	                    .size = OR_DEFAULT(spec->size, PAGE_BYTES),
	                    .file_offset = spec->offset,
	                    .minor = inode || spec->shared,
	                    .inode = inode,
	                    .protection = PROT_READ | (writable ? PROT_WRITE : 0) |
	                                  (spec->executable ? PROT_EXEC : 0),
	                    .flags = spec->shared ? MAP_SHARED : MAP_PRIVATE,
	                    .build_id = spec->build_id,
	                    .path = path},
	};
	if (!spec->executable)
		record.misc |= PERF_RECORD_MISC_MMAP_DATA;
	if (spec->build_id.size)
		record.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	builder_record(builder, record);
}

static void builder_write_sample(struct builder *builder, const struct sample_spec *spec)
{
	struct perf_registers registers;
	registers.abi = PERF_SAMPLE_REGS_ABI_64;
	memcpy(registers.values, spec->registers, sizeof(spec->registers));
	registers.values[REGISTER_IP] = OR_DEFAULT(spec->registers[REGISTER_IP], spec->ip);
	struct sink raw = {0};
	if (builder->spec.source == SOURCE_IBS)
		sink_ibs(&raw, &builder->spec, spec);
	bool store = spec->data_src & PERF_MEM_OP_STORE;
	struct perf_record record = {
		.type = PERF_RECORD_SAMPLE,
		.misc = spec->ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.event_index = OR_DEFAULT(spec->event, store ? builder->store_event : 0),
		.time_ns = spec->time_ns,
		.pid = spec->pid,
		.tid = spec->tid,
		.cpu = spec->cpu,
		.sample = {.ip = spec->ip,
	                   .address = spec->address,
	                   .period = spec->period,
	                   .data_src = spec->data_src,
	                   .physical_address = spec->physical,
	                   .weight = spec->weight,
	                   .callchain = spec->callchain,
	                   .callchain_count = spec->callchain_count,
	                   .raw = raw.items,
	                   .raw_size = raw.count,
	                   .stack = spec->stack,
	                   .stack_size = spec->stack_size,
	                   .user_registers = &registers,
	                   .interrupted_registers = &registers},
	};
	if (builder->spec.source != SOURCE_TIMER && !spec->event)
		record.misc |= PERF_RECORD_MISC_EXACT_IP;
	perf_writer_record(builder_writer(builder), &record);
	vector_free(&raw);
}

void builder_add_sample(struct builder *builder, const struct sample_spec *spec)
{
	bool timer = builder->spec.source == SOURCE_TIMER;
	struct sample_spec sample = *spec;
	sample.time_ns = builder_time(builder, spec->time_ns);
	sample.pid = spec->idle ? 0 : OR_DEFAULT(spec->pid, DEFAULT_PID);
	sample.tid = OR_DEFAULT(spec->tid, sample.pid);
	sample.ip = OR_DEFAULT(spec->ip, DEFAULT_IP);
	sample.data_src = OR_DEFAULT(spec->data_src, timer ? NO_ACCESS : LOAD_L1);
	sample.period = OR_DEFAULT(spec->period, timer ? DEFAULT_TICK_NS : 1000);
	if (builder->spec.source == SOURCE_SPE && !spec->event)
		sink_spe(&builder->spe_packets[spec->cpu], &builder->spec, &sample);
	else
		builder_write_sample(builder, &sample);
}
