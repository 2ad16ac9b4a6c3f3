/* What the libFuzzer targets share. */
#pragma once

#include <fcntl.h>
#include <ftw.h>
#include <stdint.h>
#include <sys/stat.h>

#include "c2cdb/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Unlike assert, this cannot be compiled out. */
#define require(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))

/* Reads both ends, so that the sanitizer checks the range. */
static inline void bytes_touch(const void *bytes, size_t size)
{
	const volatile uint8_t *first = bytes;
	if (size)
		(void)(first[0] + first[size - 1]);
}

static inline void text_touch(const char *text)
{
	bytes_touch(text, text ? strlen(text) + 1 : 0);
}

static char scratch_folder[] = P_tmpdir "/c2cdb-fuzz-XXXXXX";

static inline int scratch_remove_entry(const char *path, const struct stat *status, int kind,
                                       struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

static inline void scratch_remove(void)
{
	nftw(scratch_folder, scratch_remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* Writes the file NAME, and any folders on the way, under scratch_folder. Returns its path. */
static inline char *scratch_write(const char *name, const void *bytes, size_t size)
{
	if (access(scratch_folder, F_OK))
		require(mkdtemp(scratch_folder) && !atexit(scratch_remove));
	char *path = string_format("%s/%s", scratch_folder, name);
	for (char *slash = path + sizeof(scratch_folder); (slash = strchr(slash, '/'));
	     *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT, 0600);
	require(write(file, bytes, size) == (ssize_t)size && !ftruncate(file, (off_t)size));
	return path;
}
