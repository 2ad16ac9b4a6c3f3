/* Recognises events by their attrs, and by the PMUs' names where the recording has them. */
#include "c2cdb/text.h"
#include "collect/perfdata/spe_packets.h"
#include "collect/pmu/ibs.h"
#include "collect/pmu/spe.h"

/* The event code and unit mask of a config. */
enum intel_event {
	INTEL_LOAD_LATENCY = 0x01cd,
	INTEL_STORE_SAMPLE = 0x02cd,
	INTEL_NEHALEM_LOAD_LATENCY = 0x100b,
	INTEL_ATOM_LOAD_LATENCY = 0x05d0,
	INTEL_ATOM_STORE_LATENCY = 0x06d0,
	INTEL_ALL_STORES = 0x82d0,
	INTEL_TLB_MISS_STORES = 0x12d0,
	INTEL_SPLIT_STORES = 0x42d0,
	INTEL_LOAD_GROUP_LEADER = 0x8203,
	INTEL_FIRST_MEMORY_CODE = 0xd0, /* retired loads and stores of various kinds */
	INTEL_LAST_MEMORY_CODE = 0xd3,
};

enum {
	IBS_L3_MISS_ONLY = 1 << 16,
	IBS_COUNT_OPS = 1 << 19,
	IBS_LATENCY_THRESHOLD = 0xfff, /* in config1 */
	SPE_LOAD_FILTER_BIT = 33,
	SPE_STORE_FILTER_BIT = 34,
};

/* POWER9's and POWER10's differ in one bit of the threshold's selection. */
#define POWER_GENERATION_BIT UINT64_C(0x100000000)
#define POWER_LOADS UINT64_C(0x35340401e0)
#define POWER_STORES UINT64_C(0x353c0401e0)

struct event_context {
	const struct perf_event_attr *attr;
	const char *pmu, *cpu_id; /* "" if unknown */
};

static void software_recognise(const struct perf_event_attr *attr, struct event_traits *traits)
{
	switch (attr->config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		traits->role = ROLE_TICK;
		traits->source = SOURCE_TIMER;
		break;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		traits->role = ROLE_SWITCH;
		break;
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		traits->role = attr->sample_type & PERF_SAMPLE_ADDR ? ROLE_MEMORY : ROLE_TRIGGER;
		traits->ip_is_access = true;
		break;
	case PERF_COUNT_SW_DUMMY:
	case PERF_COUNT_SW_BPF_OUTPUT:
		traits->role = ROLE_IGNORED;
		break;
	default:
		break;
	}
}

static bool event_is_ibs(const struct event_context *event)
{
	const struct perf_event_attr *attr = event->attr;
	if (!(attr->sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_RAW)))
		return false;
	/* The kernel hands precise events of AMD's cores to IBS. */
	if (attr->type < PERF_TYPE_MAX)
		return attr->precise_ip && text_starts_with(event->cpu_id, "AuthenticAMD");
	if (*event->pmu)
		return !strcmp(event->pmu, "ibs_op");
	return !(attr->config & ~(uint64_t)(IBS_L3_MISS_ONLY | IBS_COUNT_OPS));
}

static void ibs_recognise(const struct perf_event_attr *attr, struct event_traits *traits)
{
	traits->source = SOURCE_IBS;
	/* Without the CPU's id it may be a Zen 3, where seeing no transfer proves nothing. */
	traits->reports_transfers = attr->sample_type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_RAW) &&
	                            traits->cpu_family &&
	                            ibs_reports_transfers(traits->cpu_family, traits->cpu_model);
	traits->samples_stores = !(attr->config1 & IBS_LATENCY_THRESHOLD);
}

static void spe_recognise(const struct event_context *event, struct event_traits *traits)
{
	bool loads = event->attr->config >> SPE_LOAD_FILTER_BIT & 1;
	bool stores = event->attr->config >> SPE_STORE_FILTER_BIT & 1;
	traits->source = SOURCE_SPE;
	traits->samples_stores = stores || !loads;
	traits->reports_transfers =
		(loads || !stores) && spe_reports_transfers(spe_midr_parse(event->cpu_id));
}

static void intel_recognise(const struct perf_event_attr *attr, struct event_traits *traits)
{
	unsigned event = attr->config & 0xffff, code = event & 0xff;
	bool latency = event == INTEL_LOAD_LATENCY || event == INTEL_NEHALEM_LOAD_LATENCY ||
	               event == INTEL_ATOM_LOAD_LATENCY;
	bool stores = event == INTEL_STORE_SAMPLE || event == INTEL_ATOM_STORE_LATENCY ||
	              event == INTEL_ALL_STORES || event == INTEL_TLB_MISS_STORES ||
	              event == INTEL_SPLIT_STORES;
	bool retired = code >= INTEL_FIRST_MEMORY_CODE && code <= INTEL_LAST_MEMORY_CODE;
	if (event == INTEL_LOAD_GROUP_LEADER) {
		traits->role = ROLE_IGNORED;
	} else if (latency || stores || (retired && attr->precise_ip)) {
		traits->source = SOURCE_PEBS;
		traits->reports_transfers = latency && attr->sample_type & PERF_SAMPLE_DATA_SRC;
		traits->samples_stores = traits->samples_only_stores = stores;
	}
}

static void hardware_recognise(const struct event_context *event, struct event_traits *traits)
{
	const struct perf_event_attr *attr = event->attr;
	uint64_t power_event = attr->config | POWER_GENERATION_BIT;
	bool addresses = attr->sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC);
	bool raw_code = attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX;
	if (text_starts_with(event->pmu, "arm_spe")) {
		spe_recognise(event, traits);
	} else if (event_is_ibs(event)) {
		ibs_recognise(attr, traits);
	} else if (addresses && (power_event == POWER_LOADS || power_event == POWER_STORES)) {
		traits->source = SOURCE_POWER;
		traits->samples_stores = power_event == POWER_STORES;
		traits->reports_transfers = power_event == POWER_LOADS;
		traits->ip_is_access = true;
	} else if (raw_code && (addresses || attr->config == INTEL_LOAD_GROUP_LEADER) &&
	           (!*event->cpu_id || text_starts_with(event->cpu_id, "GenuineIntel"))) {
		intel_recognise(attr, traits);
	}
	/* Any precise event can have addresses, but registers give one far more often. */
	bool may_have_addresses =
		addresses && attr->precise_ip && !(attr->sample_type & PERF_SAMPLE_REGS_USER);
	if (traits->role != ROLE_IGNORED && (traits->source != SOURCE_OTHER || may_have_addresses))
		traits->role = ROLE_MEMORY;
}

/* An x86 CPU id is "vendor,family,model,stepping". */
static void cpu_model_parse(const char *cpu_id, struct event_traits *traits)
{
	char *rest = strchr(cpu_id, ',');
	if (!rest)
		return;
	uint32_t family = (uint32_t)strtoul(rest + 1, &rest, 10);
	if (*rest != ',')
		return;
	traits->cpu_family = family;
	traits->cpu_model = (uint32_t)strtoul(rest + 1, NULL, 10);
}

struct event_traits event_traits_of(const struct perf_header *header, uint32_t event_index)
{
	const struct perf_event_attr *attr = &header->events.items[event_index]->attr;
	const char *pmu = perf_header_pmu_name(header, attr->type);
	struct event_context event = {attr, pmu ? pmu : "", header->cpu_id ? header->cpu_id : ""};
	struct event_traits traits = {.role = ROLE_TRIGGER};
	cpu_model_parse(event.cpu_id, &traits);
	if (attr->type == PERF_TYPE_SOFTWARE)
		software_recognise(attr, &traits);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		traits.role = ROLE_WATCH;
	else if (attr->type != PERF_TYPE_TRACEPOINT)
		hardware_recognise(&event, &traits);
	return traits;
}
