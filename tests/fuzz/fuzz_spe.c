/* SPE packets. The first byte says where to cut them in two, which must change nothing. */
#include "c2cdb/map.h"
#include "collect/perfdata/spe_packets.h"
#include "collect/pmu/data_src.h"
#include "collect/pmu/spe.h"
#include "tests/fuzz/fuzz.h"

static uint64_t record_digest(const struct spe_record *record)
{
	static const uint64_t midrs[] = {0, 0x410fd0c0, 0xc00fac40, 0x480fd060};
	uint64_t digest =
		record->ip ^ record->address ^ record->timestamp ^ spe_flags(&record->operation);
	for (size_t index = 0; index < ARRAY_COUNT(midrs); index++) {
		struct memory_sample sample = {0};
		struct spe_operation operation = record->operation;
		operation.midr = midrs[index];
		data_src_classify(spe_data_src(&operation), SOURCE_SPE, &sample);
		require((operation.load || operation.store) == (sample.level != LEVEL_NONE));
		digest = hash_mix(digest + sample.level);
	}
	return digest;
}

static uint64_t packets_digest(const uint8_t *bytes, size_t size, size_t cut)
{
	struct spe_record record = {0};
	struct cursor packets = cursor_little_endian(bytes, cut);
	for (uint64_t digest = 0, rest = size - cut;;) {
		if (spe_record_read(&packets, &record) != SPE_MORE) {
			digest = hash_mix(digest + record_digest(&record));
			record = (struct spe_record){0};
		} else if (rest) {
			packets.left += rest;
			rest = 0;
		} else {
			return digest;
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (size)
		require(packets_digest(bytes + 1, size - 1, bytes[0] % size) ==
		        packets_digest(bytes + 1, size - 1, size - 1));
	return 0;
}
