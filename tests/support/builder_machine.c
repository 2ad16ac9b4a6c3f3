/* The machines that the builder imitates. */
#include "tests/support/builder_parts.h"

static const struct model {
	const char *architecture, *description, *cpu_id, *pmu;
	uint32_t type;
	uint64_t config, config1;
} models[SOURCE_COUNT] = {
	[SOURCE_PEBS] = {"x86_64", "synthetic Intel CPU", "GenuineIntel,6,85,4", "cpu",
                         PERF_TYPE_RAW, 0x1cd, 30},
	[SOURCE_IBS] = {"x86_64", "synthetic AMD CPU", CPU_ID_ZEN4, "ibs_op", IBS_PMU_TYPE, 0, 0},
	[SOURCE_SPE] = {"aarch64", "synthetic Arm CPU", CPU_ID_NEOVERSE_N1, "arm_spe_0",
                        SPE_PMU_TYPE, 0x600000003, 0},
	[SOURCE_POWER] = {"ppc64le", "synthetic POWER CPU", "128,512", "cpu", PERF_TYPE_RAW,
                          0x35340401e0, 0},
	[SOURCE_TIMER] = {"x86_64", "synthetic virtual CPU", CPU_ID_ZEN3, "software",
                          PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 0},
};

static void topology_describe(const struct machine_spec *spec, struct perf_header *header)
{
	for (uint32_t index = 0; index < spec->nodes; index++) {
		uint32_t id = OR_DEFAULT(spec->node_ids[index], index);
		uint64_t start = index * NODE_MEMORY_BYTES;
		vector_push(&header->nodes, {id, NODE_MEMORY_BYTES / 1024});
		vector_push(&header->memory, {start, start + NODE_MEMORY_BYTES, id});
	}
	for (uint32_t cpu = 0; cpu < spec->cpus; cpu++) {
		uint32_t index = cpu * spec->nodes_with_cpus / spec->cpus;
		uint32_t id = OR_DEFAULT(spec->node_ids[index], index);
		vector_push(&header->cpus, {(int32_t)id, (int32_t)cpu, (int32_t)index});
	}
}

void imitation_describe(struct machine_spec *spec, struct perf_header *header)
{
	spec->source = OR_DEFAULT(spec->source, SOURCE_PEBS);
	const struct model *model = &models[spec->source];
	spec->cpus = OR_DEFAULT(spec->cpus, 4);
	spec->nodes = OR_DEFAULT(spec->nodes, 1);
	spec->nodes_with_cpus = OR_DEFAULT(spec->nodes_with_cpus, spec->nodes);
	spec->cpu_id = OR_DEFAULT(spec->cpu_id, model->cpu_id);

	header->hostname = string_copy("synthetic");
	header->os_release = string_copy("6.1.0-synthetic");
	header->perf_version = string_copy("6.1");
	header->architecture = string_copy(model->architecture);
	header->cpu_description = string_copy(model->description);
	header->cpu_id = string_copy(spec->cpu_id);
	header->line_size = OR_DEFAULT(spec->line_size, spec->source == SOURCE_POWER ? 128 : 64);
	const char *words[] = {"perf", "c2c", "record", "--",
	                       OR_DEFAULT(spec->command, "./workload")};
	for (size_t index = 0; index < ARRAY_COUNT(words); index++)
		vector_push(&header->command_line, string_copy(words[index]));
	vector_push(&header->pmus, {model->type, string_copy(model->pmu)});
	if (!spec->no_topology)
		topology_describe(spec, header);
}

struct perf_event_attr imitation_event(const struct machine_spec *spec)
{
	const struct model *model = &models[spec->source];
	bool timer = spec->source == SOURCE_TIMER, spe = spec->source == SOURCE_SPE;
	uint64_t fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
	                  PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | spec->with;
	if (timer)
		fields |= PERF_SAMPLE_REGS_USER;
	else
		fields |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR |
		          PERF_SAMPLE_WEIGHT_STRUCT;
	return (struct perf_event_attr){
		.type = model->type,
		.config = model->config,
		.config1 = model->config1,
		.sample_period = timer ? DEFAULT_TICK_NS : 4096,
		.freq = !timer && !spe,
		.sample_type = fields & ~spec->without,
		.sample_regs_user = fields & PERF_SAMPLE_REGS_USER ? TIMER_REGISTER_MASK : 0,
		.precise_ip = spec->source == SOURCE_PEBS ? 2 : 0,
		.inherit = 1,
		.exclude_kernel = spec->no_kernel,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = !spec->no_data_mappings,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
	};
}

void sink_ibs(struct sink *sink, const struct machine_spec *spec, const struct sample_spec *sample)
{
	const uint64_t registers[] = {
		3U << 17, /* enabled and valid */
		OR_DEFAULT(sample->ibs.rip, sample->ip),
		sample->ibs.data,
		sample->ibs.data2,
		sample->ibs.data3 | (sample->address ? 1U << 17 : 0) |
			(sample->physical ? 1U << 18 : 0),
		sample->address,
		sample->physical,
	};
	sink_u32(sink, strcmp(spec->cpu_id, CPU_ID_ZEN4) ? 0x1f : 0x81f);
	for (size_t index = 0; index < ARRAY_COUNT(registers); index++)
		sink_u64(sink, registers[index]);
}

/* The header gives the payload's length. */
static void sink_packet(struct sink *sink, uint8_t header, uint64_t payload)
{
	sink_bytes(sink, &header, 1);
	sink_bytes(sink, &(uint64_t){htole64(payload)}, 1U << (header >> 4 & 3));
}

static const struct spe_origin {
	uint64_t data_src;
	uint16_t events;
	uint8_t neoverse, ampere;
} spe_origins[] = {
	{LOAD_L1, 0x004, 0x0, 0x8},          {LOAD_L2, 0x00c, 0x8, 0x9},
	{LOAD_PEER, 0x00c, 0x9, 0x0},        {LOAD_L3, 0x10c, 0xb, 0x3},
	{LOAD_REMOTE_PEER, 0x70c, 0xd, 0x5}, {LOAD_LOCAL_DRAM, 0x30c, 0xe, 0x7},
	{STORE_L1_MISS, 0x00c, 0x0, 0x8},
};

void sink_spe(struct sink *sink, const struct machine_spec *spec, const struct sample_spec *sample)
{
	const uint64_t address_bits = (UINT64_C(1) << 56) - 1, non_secure = UINT64_C(1) << 63;
	const struct spe_origin *origin = spe_origins;
	for (size_t index = 0; index < ARRAY_COUNT(spe_origins); index++)
		if (spe_origins[index].data_src == (sample->data_src & ~ACCESS_LOCKED))
			origin = &spe_origins[index];
	bool store = sample->data_src & PERF_MEM_OP_STORE;
	sink_packet(sink, 0xb0, (sample->ip & address_bits) | non_secure | sample->ip >> 63 << 61);
	if (!spec->no_context)
		sink_packet(sink, 0x64, (uint32_t)sample->tid);
	sink_packet(sink, 0x49, (sample->data_src & ACCESS_LOCKED ? 6U : 0) | store);
	sink_packet(sink, 0x52, origin->events | 2U);
	sink_packet(sink, 0x98, sample->weight);
	sink_packet(sink, 0xb2, sample->address & address_bits);
	if (sample->physical)
		sink_packet(sink, 0xb3, sample->physical | non_secure);
	if (!store)
		sink_packet(sink, 0x43,
		            strcmp(spec->cpu_id, CPU_ID_AMPERE_ONE) ? origin->neoverse
		                                                    : origin->ampere);
	sink_packet(sink, 0x71, sample->time_ns);
}
