#include "tests/support/contest.h"

#include "tests/support/stage.h"

#define BIAS UINT64_C(0x555500000000)

enum {
	ROUNDS = 30
};

static uint64_t symbol_address(const char *listing, const char *name)
{
	const char *found = strstr(listing, text(" %s\n", name));
	if (!found)
		fail_msg("the program has no %s", name);
	while (found && found > listing && found[-1] != '\n')
		found--;
	return found ? strtoull(found, NULL, 16) : 0;
}

void contest_import(const char *uses)
{
	const char *listing = run_ok("nm program");
	AUTO_VECTOR VECTOR(struct sample_spec) samples = {0};
	AUTO_FREE char *copy = string_copy(uses);
	uint64_t bias = strstr(run_ok("readelf -h program"), "EXEC") ? 0 : BIAS,
		 lowest = UINT64_MAX;
	for (char *rest = copy, *use; (use = strsep(&rest, ","));) {
		use += *use == ' ';
		char *offset = use + 3, *name = strsep(&offset, "+");
		struct sample_spec sample = {.tid = FIRST_TID + use[1] - '0',
		                             .cpu = use[1] - '0',
		                             .address = bias + symbol_address(listing, name) +
		                                        (offset ? strtoull(offset, NULL, 10) : 0),
		                             .data_src = LOAD_L1,
		                             .weight = 100};
		lowest = MINIMUM(lowest, sample.address);
		vector_push(&samples, sample);
		sample.data_src = STORE_L1;
		if (*use == 'w')
			vector_push(&samples, sample);
	}
	/* A load takes the line from another core if a thread there writes it. */
	vector_for_each(load, &samples)
		vector_for_each(store, &samples)
			if (load->data_src == LOAD_L1 && store->data_src == STORE_L1 &&
			    load->tid != store->tid && load->address / 64 == store->address / 64)
				load->data_src = LOAD_LOCAL_HITM;

	struct perf_mapping code = program_mapping("program", bias);
	struct builder *builder = fixture_new();
	builder_mmap(builder, .start = code.start, .size = code.size, .offset = code.file_offset,
	             .path = code.path, .executable = true, .build_id = code.build_id);
	builder_mmap(builder, .start = lowest & ~4095UL, .size = 1 << 20);
	for (int round = 0; round < ROUNDS; round++)
		vector_for_each(sample, &samples)
			builder_add_sample(builder, sample);
	fixture_import(builder);
}

void contest_build(const char *path, const char *source, const char *build, const char *uses)
{
	file_write(path, source, strlen(source));
	run_ok("%s", build);
	contest_import(uses);
}
