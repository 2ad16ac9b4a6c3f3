#include "tests/support/pair.h"

#include "tests/support/builder.h"

void pair_write(const char *path)
{
	struct builder *builder = builder_new(path, .cpus = 2, .nodes = 2);
	builder_exec(builder, DEFAULT_PID, "left");
	builder_thread(builder, DEFAULT_PID, DEFAULT_PID + 1, "right");
	builder_mmap(builder, .start = PAIR_ADDRESS & -PAGE_BYTES);
	for (int32_t i = 0; i < 2 * PAIR_ROUNDS; i++) {
		int32_t side = i % 2;
		struct sample_spec sample = {
			.tid = DEFAULT_PID + side,
			.cpu = side,
			.address = PAIR_ADDRESS + 8 * (uint64_t)side,
			.physical = 0x7040 + 8 * (uint64_t)side,
			.ip = DEFAULT_IP + 16 * (uint64_t)side,
			.data_src = LOAD_REMOTE_HITM,
			.weight = 300,
		};
		builder_add_sample(builder, &sample);
		sample.data_src = STORE_L1;
		sample.weight = 0;
		builder_add_sample(builder, &sample);
	}
	builder_finish(builder);
}
