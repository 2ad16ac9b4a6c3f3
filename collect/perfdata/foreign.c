#include "collect/perfdata/foreign.h"

#define SIGNATURE(offset, bytes) offset, sizeof(bytes) - 1, bytes
#define COMPRESSED_BY(tool)                                                                        \
	"it is compressed with " tool "; unpack it, or try '" tool " -dc FILE | c2cdb import -'"

static const struct signature {
	size_t offset, size;
	const char *bytes, *cause;
} signatures[] = {
	{SIGNATURE(0, "PERFFILE"),
         "it has perf's first format, from before Linux 3.4; record again"},
	{SIGNATURE(0, "SQLite format 3"), "it is a database, not a perf.data recording; 'c2cdb "
                                          "report -i' and 'c2cdb query -i' read one"},
	{SIGNATURE(0, "c2cdb-side-file"),
         "it is a recording's side file; give the same name without .c2cdb"},
	{SIGNATURE(0, "\177ELF"),
         "it is a program, not a perf.data recording; 'c2cdb record -- PROGRAM' makes one"},
	{SIGNATURE(0, "\x1f\x8b"), COMPRESSED_BY("gzip")},
	{SIGNATURE(0, "BZh"), COMPRESSED_BY("bzip2")},
	{SIGNATURE(0, "\3757zXZ"), COMPRESSED_BY("xz")},
	{SIGNATURE(0, "\x28\xb5\x2f\xfd"), COMPRESSED_BY("zstd")},
	{SIGNATURE(0, "PK\3\4"), "it is a zip archive; unpack it, and name the perf.data in it"},
	{SIGNATURE(257, "ustar"), "it is a tar archive; unpack it, and name the perf.data in it"},
	{SIGNATURE(0, "version https://git-lfs"),
         "it is a Git LFS pointer, not the recording; fetch that with 'git lfs pull'"},
};

struct error *foreign_file_error(struct cursor start)
{
	for (size_t index = 0; index < ARRAY_COUNT(signatures); index++) {
		const struct signature *signature = &signatures[index];
		if (start.left >= signature->offset + signature->size &&
		    !memcmp(start.next + signature->offset, signature->bytes, signature->size))
			return error_new("%s", signature->cause);
	}
	if (!memchr(start.next, 0, start.left))
		return error_new("it is text, not a perf.data recording; what perf script or perf "
		                 "report printed cannot be read, so give the file that they read");
	return error_new("it is not a perf.data recording");
}
