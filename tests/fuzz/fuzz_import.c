/* A recording all the way: imported, and then reported on. */
#include "c2cdb/command.h"
#include "c2cdb/text.h"
#include "collect/import/import.h"
#include "tests/fuzz/fuzz.h"

static bool importing;

/* The import looks at a file before it opens it. It gets to see none but ours. */
int stat_real(const char *path, struct stat *status) __asm__("__real_stat");
int stat_confined(const char *path, struct stat *status) __asm__("__wrap_stat");

int stat_confined(const char *path, struct stat *status)
{
	if (!importing || (text_starts_with(path, scratch_folder) && !strstr(path, "..")))
		return stat_real(path, status);
	errno = ENOENT;
	return -1;
}

/* The seeds name /bin/a, so that there is real code to decode. */
static void machine_prepare(void)
{
	AUTO_FREE char *path = scratch_write("bin/a", "", 0);
	require(!unlink(path) && !symlink("/bin/true", path));
	setenv("TMPDIR", scratch_folder, 1);
	unsetenv("DEBUGINFOD_URLS");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static bool prepared;
	if (!prepared)
		machine_prepare();
	prepared = true;
	AUTO_FREE char *path = scratch_write("perf.data", bytes, size);
	char *words[] = {"report", "--section=all,folded", "--symfs", scratch_folder, "-i", path,
	                 NULL};
	struct invocation invocation = {ARRAY_COUNT(words) - 1, words,
	                                .open_input = import_temporarily};
	optind = 0;
	importing = true;
	struct error *error = report_command.run(&invocation);
	importing = false;
	/* Only the reader may refuse a recording. */
	require(!error || text_starts_with(error->message, "cannot read"));
	error_free(error);
	return 0;
}
