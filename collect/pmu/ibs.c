#include "collect/pmu/ibs.h"

#include "collect/perfdata/cursor.h"
#include "collect/pmu/data_src.h"

enum {
	CAPABILITY_ZEN4 = 1 << 11,
	DATA_RIP_INVALID_BIT = 38,
	DATA2_OTHER_NODE = 1 << 4,
	DATA2_OWNED = 1 << 5, /* if clear, the line was modified */
	FAMILY_ZEN3_AND_4 = 0x19,
};

enum data3_bit {
	DATA3_LOAD = 1 << 0,
	DATA3_STORE = 1 << 1,
	DATA3_L1_TLB_MISS = 1 << 2,
	DATA3_L2_TLB_MISS = 1 << 3,
	DATA3_L1_MISS = 1 << 7,
	DATA3_MISALIGNED = 1 << 8,
	DATA3_WRITE_COMBINING = 1 << 13,
	DATA3_UNCACHED = 1 << 14,
	DATA3_LOCKED = 1 << 15,
	DATA3_PENDING_MISS = 1 << 16,
	DATA3_ADDRESS_VALID = 1 << 17,
	DATA3_PHYSICAL_VALID = 1 << 18,
	DATA3_L2_MISS = 1 << 20,
	DATA3_PREFETCH = 1 << 21,
};

enum origin_number {
	ORIGIN_L3 = 1,
	ORIGIN_NEAR_CACHE = 2, /* before Zen 4: any cache of this node */
	ORIGIN_DRAM = 3,
	ORIGIN_OLD_FAR_CACHE = 4,
	ORIGIN_FAR_CACHE = 5,
	ORIGIN_PMEM = 6,
	ORIGIN_IO = 7,
	ORIGIN_CXL = 8,
};

static const struct data3_flag {
	enum data3_bit bit;
	enum access_flag flag;
	const char *word;
} data3_flags[] = {
	{DATA3_L1_MISS, FLAG_L1_MISS, "l1-miss"},
	{DATA3_L2_MISS, FLAG_L2_MISS, "l2-miss"},
	{DATA3_PENDING_MISS, FLAG_PENDING_MISS, "pending-miss"},
	{DATA3_L1_TLB_MISS, FLAG_TLB_MISS, "l1-tlb-miss"},
	{DATA3_L2_TLB_MISS, FLAG_TLB_WALK, "l2-tlb-miss"},
	{DATA3_MISALIGNED, FLAG_MISALIGNED, "misaligned"},
	{DATA3_WRITE_COMBINING, FLAG_WRITE_COMBINING, "write-combining"},
	{DATA3_UNCACHED, FLAG_UNCACHED, "uncached"},
	{DATA3_LOCKED, FLAG_LOCKED, "locked"},
	{DATA3_PREFETCH, FLAG_PREFETCH, "prefetch"},
};

bool ibs_registers_read(const struct perf_sample *sample, struct ibs_registers *registers)
{
	struct cursor raw = cursor_little_endian(sample->raw, sample->raw_size);
	registers->capabilities = cursor_u32(&raw);
	cursor_u64(&raw); /* the control register */
	registers->rip = cursor_u64(&raw);
	registers->data = cursor_u64(&raw);
	registers->data2 = cursor_u64(&raw);
	registers->data3 = cursor_u64(&raw);
	registers->address = cursor_u64(&raw);
	registers->physical_address = cursor_u64(&raw);
	return !raw.overrun;
}

bool ibs_reports_transfers(uint32_t cpu_family, uint32_t cpu_model)
{
	bool zen3_model = cpu_model <= 0xf || (cpu_model >= 0x20 && cpu_model <= 0x5f);
	return cpu_family != FAMILY_ZEN3_AND_4 || !zen3_model;
}

static unsigned origin_of(const struct ibs_registers *registers)
{
	unsigned high = registers->capabilities & CAPABILITY_ZEN4 ? registers->data2 >> 6 & 3 : 0;
	return high << 3 | (registers->data2 & 7);
}

static unsigned width_of(const struct ibs_registers *registers)
{
	unsigned exponent = registers->data3 >> 22 & 0xf;
	return exponent ? 1U << (exponent - 1) : 0;
}

static uint16_t miss_latency_of(const struct ibs_registers *registers)
{
	return (uint16_t)(registers->data3 >> 32);
}

#define OTHER_NODE (PERF_MEM_S(REMOTE, REMOTE) | PERF_MEM_S(HOPS, 1))

/* For a load that missed L2; 0 if the registers do not say. */
static uint64_t origin_data_src(const struct ibs_registers *registers, bool knows_state)
{
	bool zen4 = registers->capabilities & CAPABILITY_ZEN4;
	uint64_t node = registers->data2 & DATA2_OTHER_NODE ? OTHER_NODE : 0;
	uint64_t hitm =
		knows_state && !(registers->data2 & DATA2_OWNED) ? PERF_MEM_S(SNOOP, HITM) : 0;
	switch (origin_of(registers)) {
	case ORIGIN_L3:
		return zen4 ? SERVED_BY(L3, L3) | hitm : 0;
	case ORIGIN_NEAR_CACHE:
		return SERVED_BY(REM_CCE1, ANY_CACHE) | PERF_MEM_S(HOPS, 0) | hitm |
		       (zen4 ? PERF_MEM_S(REMOTE, REMOTE) : PERF_MEM_S(LVL, L3));
	case ORIGIN_DRAM:
		return node ? SERVED_BY(REM_RAM1, RAM) | node : SERVED_BY(LOC_RAM, RAM);
	case ORIGIN_OLD_FAR_CACHE:
		return zen4 ? 0 : SERVED_BY(REM_CCE2, ANY_CACHE) | OTHER_NODE;
	case ORIGIN_FAR_CACHE:
		return zen4 ? SERVED_BY(REM_CCE2, ANY_CACHE) | OTHER_NODE | hitm : 0;
	case ORIGIN_PMEM:
		return zen4 ? PERF_MEM_S(LVLNUM, PMEM) | node : 0;
	case ORIGIN_IO:
		return SERVED_BY(IO, IO) | node;
	case ORIGIN_CXL:
		return PERF_MEM_S(LVLNUM, CXL) | node;
	default:
		return 0;
	}
}

/* Erratum 1293: after such an op, DATA2 and the L2 miss bit hold rubbish. */
static bool is_beyond_l1_unreliable(uint64_t data3, const struct event_traits *traits)
{
	return traits->cpu_family == FAMILY_ZEN3_AND_4 && traits->cpu_model <= 0xf &&
	       data3 & (DATA3_PENDING_MISS | DATA3_PREFETCH);
}

static uint64_t level_data_src(const struct ibs_registers *registers,
                               const struct event_traits *traits)
{
	uint64_t data3 = registers->data3;
	bool reliable = !is_beyond_l1_unreliable(data3, traits);
	if (data3 & DATA3_UNCACHED && !(reliable && origin_of(registers) == ORIGIN_IO))
		return PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, UNC);
	if (!(data3 & DATA3_L1_MISS))
		return SERVED_BY(L1, L1);
	if (reliable && !(data3 & DATA3_L2_MISS))
		return SERVED_BY(L2, L2);
	uint64_t origin = reliable && data3 & DATA3_LOAD
	                          ? origin_data_src(registers, traits->reports_transfers)
	                          : 0;
	if (origin)
		return origin;
	return data3 & DATA3_PENDING_MISS ? SERVED_BY(LFB, LFB) : LEVEL_NOT_KNOWN;
}

static uint64_t ibs_data_src(const struct ibs_registers *registers,
                             const struct event_traits *traits)
{
	uint64_t data3 = registers->data3;
	if (!(data3 & (DATA3_LOAD | DATA3_STORE)))
		return PERF_MEM_S(OP, NA) | LEVEL_NOT_KNOWN;
	uint64_t data_src = level_data_src(registers, traits);
	data_src |= data3 & DATA3_LOAD ? PERF_MEM_S(OP, LOAD) : PERF_MEM_S(OP, STORE);
	data_src |= data3 & DATA3_LOCKED ? PERF_MEM_S(LOCK, LOCKED) : 0;
	if (data3 & DATA3_ADDRESS_VALID) {
		data_src |= data3 & DATA3_L1_TLB_MISS ? PERF_MEM_S(TLB, L2) : PERF_MEM_S(TLB, L1);
		data_src |=
			data3 & DATA3_L2_TLB_MISS ? PERF_MEM_S(TLB, MISS) : PERF_MEM_S(TLB, HIT);
	}
	return data_src;
}

void ibs_decode(const struct ibs_registers *registers, const struct event_traits *traits,
                struct memory_sample *sample)
{
	uint64_t data_src = ibs_data_src(registers, traits), data3 = registers->data3;
	if (!(sample->data_src & (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(OP, STORE))))
		sample->data_src = data_src;
	sample->exact_ip = !(registers->data >> DATA_RIP_INVALID_BIT & 1);
	if (sample->exact_ip)
		sample->ip = registers->rip;
	data_src_classify(data_src, SOURCE_IBS, sample);
	if (sample->op == OP_UNKNOWN)
		data3 = 0;
	else if (is_beyond_l1_unreliable(data3, traits))
		data3 &= ~(uint64_t)DATA3_L2_MISS;
	if (data3 & DATA3_LOAD && data3 & DATA3_STORE)
		sample->op = OP_RMW;
	sample->address = data3 & DATA3_ADDRESS_VALID ? registers->address : 0;
	sample->physical_address = data3 & DATA3_PHYSICAL_VALID ? registers->physical_address : 0;
	sample->latency =
		data3 & DATA3_LOAD && data3 & DATA3_L1_MISS ? miss_latency_of(registers) : 0;
	sample->size = data3 && width_of(registers) <= UINT8_MAX ? (uint8_t)width_of(registers) : 0;
	for (size_t index = 0; index < ARRAY_COUNT(data3_flags); index++)
		sample->flags |= data3 & data3_flags[index].bit ? data3_flags[index].flag : 0;
}

static void origin_describe(const struct ibs_registers *registers, char **text)
{
	static const char *const origins[32] = {
		[ORIGIN_L3] = "own-complex",
		[ORIGIN_NEAR_CACHE] = "near-cache",
		[ORIGIN_DRAM] = "DRAM",
		[ORIGIN_OLD_FAR_CACHE] = "far-cache",
		[ORIGIN_FAR_CACHE] = "far-cache",
		[ORIGIN_PMEM] = "PMEM",
		[ORIGIN_IO] = "IO",
		[ORIGIN_CXL] = "CXL",
	};
	unsigned origin = origin_of(registers);
	if (origins[origin])
		string_append(text, " source=%s", origins[origin]);
	else if (origin)
		string_append(text, " source=%u", origin);
	if (registers->data2 & DATA2_OTHER_NODE)
		string_append(text, " other-node");
	if (registers->data2 & DATA2_OWNED)
		string_append(text, " owned");
}

char *ibs_describe(const struct ibs_registers *registers)
{
	static const char *const operations[] = {"no-memory", "load", "store", "load,store"};
	uint64_t data3 = registers->data3;
	char *text = string_format("op=%s", operations[data3 & (DATA3_LOAD | DATA3_STORE)]);
	if (width_of(registers))
		string_append(&text, " width=%u", width_of(registers));
	for (size_t index = 0; index < ARRAY_COUNT(data3_flags); index++)
		if (data3 & data3_flags[index].bit)
			string_append(&text, " %s", data3_flags[index].word);
	if (data3 & DATA3_LOAD && data3 & DATA3_L1_MISS) {
		origin_describe(registers, &text);
		string_append(&text, " miss-latency=%u", miss_latency_of(registers));
	}
	if (data3 >> 48)
		string_append(&text, " tlb-refill-latency=%u", (uint16_t)(data3 >> 48));
	string_append(&text, " tag-to-retire=%u completion-to-retire=%u",
	              (uint16_t)(registers->data >> 16), (uint16_t)registers->data);
	if (registers->data >> DATA_RIP_INVALID_BIT & 1)
		string_append(&text, " rip-invalid");
	return text;
}
