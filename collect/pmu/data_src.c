#include "collect/pmu/data_src.h"

enum {
	REMOTE_RAM_BITS = PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2,
	REGION_SHIFT = 46,
};

typedef union perf_mem_data_src data_src_fields;

/* Whether the data came from another NUMA node, which is less than the remote bit claims. */
static bool is_other_node(data_src_fields fields, enum source source)
{
	if (fields.mem_hops)
		return fields.mem_hops > PERF_MEM_HOPS_0;
	if (fields.mem_remote || fields.mem_lvl & (REMOTE_RAM_BITS | PERF_MEM_LVL_REM_CCE2))
		return true;
	/* Before it had hops, the IBS driver used this bit for another core complex. */
	return fields.mem_lvl & PERF_MEM_LVL_REM_CCE1 && !(fields.mem_lvl & PERF_MEM_LVL_L3) &&
	       source != SOURCE_IBS;
}

/* As if it were local. Where the old bits and the number disagree, the bits are right. */
static enum level level_served(data_src_fields fields)
{
	static const uint8_t by_number[16] = {
		[LEVEL_NUMBER_L0] = LEVEL_L1,           [PERF_MEM_LVLNUM_L1] = LEVEL_L1,
		[PERF_MEM_LVLNUM_LFB] = LEVEL_LFB,      [LEVEL_NUMBER_L2_MISS_BUFFER] = LEVEL_LFB,
		[PERF_MEM_LVLNUM_L2] = LEVEL_L2,        [PERF_MEM_LVLNUM_L3] = LEVEL_L3,
		[PERF_MEM_LVLNUM_L4] = LEVEL_L3,        [LEVEL_NUMBER_MEMORY_SIDE_CACHE] = LEVEL_L3,
		[PERF_MEM_LVLNUM_ANY_CACHE] = LEVEL_L3, [PERF_MEM_LVLNUM_RAM] = LEVEL_LOCAL_DRAM,
		[PERF_MEM_LVLNUM_CXL] = LEVEL_CXL_PMEM, [PERF_MEM_LVLNUM_PMEM] = LEVEL_CXL_PMEM,
		[PERF_MEM_LVLNUM_IO] = LEVEL_IO,        [LEVEL_NUMBER_UNCACHED] = LEVEL_IO,
	};
	/* From PERF_MEM_LVL_L1 up; the nearest one that is set counts. */
	static const uint8_t by_bit[] = {
		LEVEL_L1,         LEVEL_LFB, LEVEL_L2, LEVEL_L3, LEVEL_LOCAL_DRAM, LEVEL_LOCAL_DRAM,
		LEVEL_LOCAL_DRAM, LEVEL_L3,  LEVEL_L3, LEVEL_IO, LEVEL_IO};
	if (fields.mem_lvl & PERF_MEM_LVL_MISS && !(fields.mem_lvl & PERF_MEM_LVL_HIT))
		return LEVEL_UNKNOWN;
	unsigned bits = (unsigned)fields.mem_lvl / PERF_MEM_LVL_L1;
	enum level level = bits ? by_bit[__builtin_ctz(bits)] : by_number[fields.mem_lvl_num];
	return level == LEVEL_NONE ? LEVEL_UNKNOWN : level;
}

static bool is_other_complex(data_src_fields fields, bool other_node)
{
	return !other_node && fields.mem_lvl & PERF_MEM_LVL_REM_CCE1 &&
	       !(fields.mem_lvl & PERF_MEM_LVL_L3);
}

static enum level level_of(data_src_fields fields, bool other_node)
{
	if (fields.mem_snoop & PERF_MEM_SNOOP_HITM)
		return other_node ? LEVEL_REMOTE_HITM : LEVEL_LOCAL_HITM;
	if (fields.mem_snoopx & PERF_MEM_SNOOPX_PEER)
		return LEVEL_PEER;
	enum level level = level_served(fields);
	bool forwarded = fields.mem_snoopx & PERF_MEM_SNOOPX_FWD;
	bool cache = level == LEVEL_L2 || level == LEVEL_L3;
	if (other_node && (cache || forwarded))
		return LEVEL_REMOTE_CACHE;
	if (other_node && level == LEVEL_LOCAL_DRAM)
		return LEVEL_REMOTE_DRAM;
	if (cache && (forwarded || fields.mem_remote || is_other_complex(fields, other_node)))
		return LEVEL_PEER;
	return level;
}

static uint32_t miss_flags(data_src_fields fields, enum level level)
{
	if (level == LEVEL_L1)
		return 0;
	if (level == LEVEL_LFB)
		return FLAG_L1_MISS | FLAG_PENDING_MISS;
	if (level == LEVEL_L2)
		return FLAG_L1_MISS;
	if (level != LEVEL_UNKNOWN)
		return FLAG_L1_MISS | FLAG_L2_MISS;
	if (!(fields.mem_lvl & PERF_MEM_LVL_MISS))
		return 0;
	return fields.mem_lvl & PERF_MEM_LVL_L1 ? FLAG_L1_MISS : FLAG_L1_MISS | FLAG_L2_MISS;
}

static uint32_t tlb_flags(unsigned tlb)
{
	unsigned levels = tlb & (PERF_MEM_TLB_L1 | PERF_MEM_TLB_L2);
	if (tlb & PERF_MEM_TLB_MISS)
		return levels == PERF_MEM_TLB_L1 ? FLAG_TLB_MISS : FLAG_TLB_MISS | FLAG_TLB_WALK;
	return levels == PERF_MEM_TLB_L2 ? FLAG_TLB_MISS : 0;
}

static uint32_t flag_if(unsigned condition, enum access_flag flag)
{
	return condition ? flag : 0;
}

void data_src_classify(uint64_t data_src, enum source source, struct memory_sample *sample)
{
	data_src_fields fields = {.val = data_src};
	sample->flags |= flag_if(fields.mem_op & PERF_MEM_OP_PFETCH, FLAG_PREFETCH);
	if (!(fields.mem_op & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE))) {
		sample->op = OP_UNKNOWN;
		sample->level = LEVEL_NONE;
		return;
	}
	bool load = fields.mem_op & PERF_MEM_OP_LOAD;
	bool other_node = is_other_node(fields, source);
	sample->op = !load ? OP_STORE : fields.mem_op & PERF_MEM_OP_STORE ? OP_RMW : OP_LOAD;
	sample->level = level_of(fields, other_node);
	sample->flags |= (load ? FLAG_SAMPLED_LOAD : FLAG_SAMPLED_STORE) |
	                 miss_flags(fields, sample->level) | tlb_flags(fields.mem_dtlb) |
	                 flag_if(other_node, FLAG_REMOTE) |
	                 flag_if(is_other_complex(fields, other_node), FLAG_CROSS_COMPLEX) |
	                 flag_if(fields.mem_lock & PERF_MEM_LOCK_LOCKED, FLAG_LOCKED) |
	                 flag_if(fields.mem_blk & PERF_MEM_BLK_DATA, FLAG_BLOCKED_DATA) |
	                 flag_if(fields.mem_blk & PERF_MEM_BLK_ADDR, FLAG_BLOCKED_ADDRESS) |
	                 flag_if(fields.mem_lvl & PERF_MEM_LVL_UNC ||
	                                 fields.mem_lvl_num == LEVEL_NUMBER_UNCACHED,
	                         FLAG_UNCACHED);
}

/* A mask has a word for each bit; a number, one for each value. NULL says nothing. */
static const struct field_words {
	const char *name;
	uint8_t shift, width;
	bool mask;
	const char *words[16];
} field_words[] = {
	/* clang-format off */
	{"op", PERF_MEM_OP_SHIFT, 5, true, {NULL, "load", "store", "prefetch", "execute"}},
	{"lvl", PERF_MEM_LVL_SHIFT, 14, true,
	 {NULL, "hit", "miss", "L1", "LFB", "L2", "L3", "local-RAM", "remote-RAM-1", "remote-RAM-2",
	  "remote-cache-1", "remote-cache-2", "IO", "uncached"}},
	{"lvl_num", PERF_MEM_LVLNUM_SHIFT, 4, false,
	 {NULL, "L1", "L2", "L3", "L4", "L2-miss-buffer", "memory-side-cache", "L0", "uncached",
	  "CXL", "IO", "any-cache", "LFB", "RAM", "PMEM"}},
	{"remote", PERF_MEM_REMOTE_SHIFT, 1, false, {NULL, "yes"}},
	{"hops", PERF_MEM_HOPS_SHIFT, 3, false, {NULL, "core", "node", "socket", "board"}},
	{"snoop", PERF_MEM_SNOOP_SHIFT, 5, true, {NULL, "none", "hit", "miss", "HITM"}},
	{"snoopx", PERF_MEM_SNOOPX_SHIFT, 2, true, {"forward", "peer"}},
	{"lock", PERF_MEM_LOCK_SHIFT, 2, true, {NULL, "locked"}},
	{"tlb", PERF_MEM_TLB_SHIFT, 7, true, {NULL, "hit", "miss", "L1", "L2", "walker", "fault"}},
	{"blocked", PERF_MEM_BLK_SHIFT, 3, true, {NULL, "data", "address"}},
	{"region", REGION_SHIFT, 4, false,
	 {NULL, NULL, "local-shared-cache", "local-private-cache", "other-IO", "other-shared-cache",
	  "other-private-cache", "MMIO", "memory-0", "memory-1", "memory-2", "memory-3", "memory-4",
	  "memory-5", "memory-6", "memory-7"}},
	/* clang-format on */
};

char *data_src_describe(uint64_t data_src)
{
	char *text = NULL;
	for (const struct field_words *field = field_words;
	     field < field_words + ARRAY_COUNT(field_words); field++) {
		uint64_t value = data_src >> field->shift & ((1U << field->width) - 1);
		bool named = false;
		for (unsigned index = 0; index < ARRAY_COUNT(field->words); index++) {
			if (!field->words[index] ||
			    !(field->mask ? value >> index & 1 : value == index))
				continue;
			if (named)
				string_append(&text, ",%s", field->words[index]);
			else
				string_append(&text, "%s%s=%s", text ? " " : "", field->name,
				              field->words[index]);
			named = true;
		}
	}
	return text ? text : string_copy("nothing known");
}
