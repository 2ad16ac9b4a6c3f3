#include "collect/pmu/spe.h"

#include "c2cdb/access.h"
#include "c2cdb/memory.h"
#include "collect/pmu/data_src.h"

enum spe_event {
	EVENT_L1_ACCESS = 1 << 2,
	EVENT_L1_REFILL = 1 << 3,
	EVENT_TLB_ACCESS = 1 << 4,
	EVENT_TLB_WALK = 1 << 5,
	EVENT_LAST_LEVEL_ACCESS = 1 << 8,
	EVENT_LAST_LEVEL_MISS = 1 << 9,
	EVENT_REMOTE = 1 << 10,
	EVENT_MISALIGNED = 1 << 11,
	EVENT_L2_ACCESS = 1 << 19,
	EVENT_L2_MISS = 1 << 20,
	EVENT_MODIFIED = 1 << 21,
	EVENT_RECENTLY_FETCHED = 1 << 22,
	EVENT_SNOOPED = 1 << 23,
};

#define FROM_L1 SERVED_BY(L1, L1)
#define FROM_L2 SERVED_BY(L2, L2)
#define FROM_L3 SERVED_BY(L3, L3)
#define FROM_DRAM SERVED_BY(LOC_RAM, RAM)
#define FROM_OTHER_CHIP (PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA) | PERF_MEM_S(REMOTE, REMOTE))
#define PEER PERF_MEM_S(SNOOPX, PEER)
#define HITM PERF_MEM_S(SNOOP, HITM)

enum {
	SOURCE_NUMBERS = 19
};

static const uint64_t neoverse_sources[SOURCE_NUMBERS] = {
	[0x0] = FROM_L1,
	[0x8] = FROM_L2,
	[0x9] = FROM_L2 | PEER,
	[0xa] = FROM_L3 | PEER,
	[0xb] = FROM_L3 | PERF_MEM_S(SNOOP, HIT),
	[0xc] = FROM_L3 | PEER,
	[0xd] = FROM_OTHER_CHIP | PEER,
	[0xe] = FROM_DRAM,
};

static const uint64_t ampere_sources[SOURCE_NUMBERS] = {
	[0x0] = FROM_L2 | PEER,
	[0x3] = FROM_L3 | PERF_MEM_S(SNOOP, HIT),
	[0x5] = FROM_OTHER_CHIP | PEER,
	[0x7] = FROM_DRAM,
	[0x8] = FROM_L1,
	[0x9] = FROM_L2,
};

static const uint64_t hisilicon_sources[SOURCE_NUMBERS] = {
	[0] = FROM_L2 | PEER,
	[1] = FROM_L2 | PEER | HITM,
	[2] = FROM_L3,
	[3] = FROM_L3 | HITM,
	[4] = FROM_L3 | PEER,
	[5] = FROM_L3 | PEER | HITM,
	[6] = FROM_OTHER_CHIP | PEER,
	[7] = FROM_OTHER_CHIP | PEER | HITM,
	[8] = FROM_DRAM,
	[9] = SERVED_BY(REM_RAM1, RAM) | PERF_MEM_S(REMOTE, REMOTE),
	[13] = SERVED_BY(IO, IO),
	[16] = FROM_L2,
	[17] = FROM_L2 | HITM,
	[18] = FROM_L1,
};

/* Nothing in sysfs or in a recording describes the source numbers, so cores are listed. */
static const uint64_t *sources_of(uint64_t midr)
{
	switch ((midr >> 24 & 0xff) << 12 | (midr >> 4 & 0xfff)) {
	case 0x41d0c: /* Neoverse N1 */
	case 0x41d40: /* V1 */
	case 0x41d49: /* N2 */
	case 0x41d4f: /* V2 */
	case 0x41d84: /* V3 */
	case 0x41d4b: /* Cortex-A78C */
	case 0x41d4d: /* A715 */
	case 0x41d81: /* A720 */
	case 0x41d89: /* A720AE */
	case 0x41d87: /* A725 */
	case 0x41d44: /* X1 */
	case 0x41d4c: /* X1C */
	case 0x41d4e: /* X3 */
	case 0x41d82: /* X4 */
	case 0x41d85: /* X925 */
	case 0x4e010: /* NVIDIA Olympus */
		return neoverse_sources;
	case 0xc0ac4:
		return ampere_sources;
	case 0x48d06:
		return hisilicon_sources;
	default:
		return NULL;
	}
}

/* An event that is not set may be one that the core does not have, so misses prove the most. */
static uint64_t level_from_events(uint64_t events)
{
	uint64_t snoop = !(events & EVENT_SNOOPED) ? 0 : events & EVENT_MODIFIED ? HITM : PEER;
	if (events & EVENT_REMOTE)
		return FROM_OTHER_CHIP | snoop;
	if (events & EVENT_LAST_LEVEL_MISS)
		return MISSED(L3) | snoop;
	if (events & EVENT_LAST_LEVEL_ACCESS)
		return FROM_L3 | snoop;
	if (events & EVENT_L2_MISS)
		return MISSED(L2) | snoop;
	if (events & EVENT_L2_ACCESS)
		return FROM_L2 | snoop;
	if (events & EVENT_L1_REFILL)
		return MISSED(L1) | snoop;
	return events & EVENT_L1_ACCESS ? FROM_L1 : LEVEL_NOT_KNOWN;
}

/* 0 if the record has no source that we know. */
static uint64_t level_from_source(const struct spe_operation *operation)
{
	const uint64_t *sources = sources_of(operation->midr);
	bool known = sources && operation->load && operation->has_source &&
	             operation->source < SOURCE_NUMBERS;
	return known ? sources[operation->source] : 0;
}

uint64_t spe_data_src(const struct spe_operation *operation)
{
	if (!operation->load && !operation->store)
		return PERF_MEM_S(OP, NA) | LEVEL_NOT_KNOWN;
	uint64_t data_src = level_from_source(operation) ?: level_from_events(operation->events);
	data_src |= operation->load ? PERF_MEM_S(OP, LOAD) : PERF_MEM_S(OP, STORE);
	if (operation->atomic)
		data_src |= PERF_MEM_S(LOCK, LOCKED);
	if (operation->events & EVENT_TLB_WALK)
		data_src |= PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, MISS);
	else if (operation->events & EVENT_TLB_ACCESS)
		data_src |= PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, HIT);
	return data_src;
}

uint32_t spe_flags(const struct spe_operation *operation)
{
	return (operation->events & EVENT_MISALIGNED ? FLAG_MISALIGNED : 0U) |
	       (operation->events & EVENT_L1_REFILL ? FLAG_L1_MISS : 0U) |
	       (operation->events & EVENT_L2_MISS ? FLAG_L2_MISS : 0U) |
	       (operation->events & EVENT_RECENTLY_FETCHED ? FLAG_PENDING_MISS : 0U);
}

void spe_sources_observe(struct spe_sources_seen *seen, const struct spe_operation *operation)
{
	uint64_t level = level_from_source(operation);
	seen->beyond_system_cache |= level & (PEER | HITM) || level == FROM_DRAM;
	seen->unknown_core |= operation->load && !sources_of(operation->midr);
}

bool spe_reports_transfers(uint64_t midr)
{
	return sources_of(midr);
}
