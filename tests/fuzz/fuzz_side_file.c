/* The file that record keeps beside a perf.data. */
#include "collect/perfdata/side_file.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *path = scratch_write("perf.data.c2cdb", bytes, size);
	*strrchr(path, '.') = '\0';
	struct side_file side = {0};
	error_free(side_file_read(path, &side));
	text_touch(side.command);
	vector_for_each(burst, &side.bursts)
		require(burst->start_ns <= burst->end_ns);
	vector_for_each(home, &side.page_nodes)
		require(home->node < NODE_LIMIT);
	side_file_free(&side);
	return 0;
}
