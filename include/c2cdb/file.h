/* Whole reads and writes, and temporary files. Errors name the cause; callers add the file. */
#pragma once

#include <fcntl.h>
#include <stdint.h>

#include "c2cdb/error.h"

MUST_CHECK static inline struct error *file_write_at(int descriptor, const void *bytes, size_t size,
                                                     uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(pwrite(descriptor, (const char *)bytes + done,
		                                          size - done, (off_t)(offset + done)));
		if (count < 0)
			return error_new("%m");
		done += (size_t)count;
	}
	return NULL;
}

MUST_CHECK static inline struct error *file_read_at(int descriptor, void *bytes, size_t size,
                                                    uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor, (char *)bytes + done,
		                                         size - done, (off_t)(offset + done)));
		if (count <= 0)
			return count ? error_new("%m") : error_new("the file ends too early");
		done += (size_t)count;
	}
	return NULL;
}

/* Up to the first zero byte; NULL if the file is empty or cannot be read. */
static inline char *file_text(const char *path)
{
	AUTO_FILE FILE *file = fopen(path, "re");
	AUTO_FREE char *text = NULL;
	size_t capacity = 0;
	return file && getdelim(&text, &capacity, '\0', file) > 0 ? TAKE(text) : NULL;
}

/* For big temporary files. Not /tmp, which is often kept in memory. */
static inline const char *file_temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");
	return folder && *folder ? folder : "/var/tmp";
}

/* A new file with no name, on the file system of the path BESIDE. */
MUST_CHECK static inline struct error *file_open_unnamed(const char *beside, int *descriptor)
{
	AUTO_FREE char *path = string_format("%s-XXXXXX", beside);
	*descriptor = mkostemp(path, O_CLOEXEC);
	return *descriptor < 0 || unlink(path) ? error_new("%m") : NULL;
}
