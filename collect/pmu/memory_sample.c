#include "collect/pmu/memory_sample.h"

#include "collect/pmu/data_src.h"
#include "collect/pmu/ibs.h"
#include "collect/pmu/spe.h"

/* Some kernels label the samples of an efficient core's store event as loads. */
static uint64_t op_corrected(uint64_t data_src, const struct event_traits *traits)
{
	union perf_mem_data_src fields = {.val = data_src};
	if (traits->samples_only_stores)
		fields.mem_op = PERF_MEM_OP_STORE;
	return fields.val;
}

void memory_sample_decode(const struct event_traits *traits, const struct perf_record *record,
                          struct memory_sample *sample)
{
	*sample = (struct memory_sample){
		.ip = record->sample.ip,
		/* POWER's driver leaves all ones where the hardware gave no address. */
		.address = record->sample.address == UINT64_MAX ? 0 : record->sample.address,
		.physical_address = record->sample.physical_address,
		.data_src = record->sample.data_src,
		.latency = record->sample.weight,
		.exact_ip = traits->ip_is_access || record->misc & PERF_RECORD_MISC_EXACT_IP,
	};
	if (record->sample.spe) {
		sample->data_src = spe_data_src(record->sample.spe);
		sample->flags = spe_flags(record->sample.spe);
	}
	struct ibs_registers registers;
	if (traits->source == SOURCE_IBS && ibs_registers_read(&record->sample, &registers))
		ibs_decode(&registers, traits, sample);
	else
		data_src_classify(op_corrected(sample->data_src, traits), traits->source, sample);
}
