/* A CPU's family and model, a data_src, and then IBS registers. */
#include "collect/perfdata/cursor.h"
#include "collect/pmu/data_src.h"
#include "collect/pmu/ibs.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor input = cursor_little_endian(bytes, size);
	struct event_traits traits = {.role = ROLE_MEMORY, .source = SOURCE_IBS};
	traits.cpu_family = cursor_u8(&input);
	traits.cpu_model = cursor_u8(&input);
	traits.reports_transfers = ibs_reports_transfers(traits.cpu_family, traits.cpu_model);
	struct perf_record record = {.sample.data_src = cursor_u64(&input)};
	record.sample.raw = input.next;
	record.sample.raw_size = input.left;

	struct memory_sample sample;
	memory_sample_decode(&traits, &record, &sample);
	bool load = sample.flags & FLAG_SAMPLED_LOAD, store = sample.flags & FLAG_SAMPLED_STORE;
	require(load + store == (sample.level != LEVEL_NONE) && sample.level < LEVEL_COUNT);
	free(data_src_describe(sample.data_src));
	struct ibs_registers registers;
	if (ibs_registers_read(&record.sample, &registers)) {
		require(traits.reports_transfers ||
		        (sample.level != LEVEL_LOCAL_HITM && sample.level != LEVEL_REMOTE_HITM));
		free(ibs_describe(&registers));
	}
	return 0;
}
