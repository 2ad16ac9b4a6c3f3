/*
 * bin/c2cdb of the portable build. It starts the program with the loader and the libraries that lie
 * beside it, and leaves the environment alone, since a workload inherits that.
 */
#include <err.h>
#include <libgen.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "c2cdb/memory.h"

int main(int argc, char **argv)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the name as a number. */
	char *self = realpath((const char *)getauxval(AT_EXECFN), NULL);
	if (!self)
		err(1, "finding where it is installed");
	char *folder = string_format("%s/lib/c2cdb", dirname(dirname(self)));
	/* The loader has the program's name, which is then the process's too. */
	char *loader[] = {string_format("%s/c2cdb", folder), "--library-path", "$ORIGIN",
	                  string_format("%s/runtime/program", folder)};
	char *arguments[ARRAY_COUNT(loader) + (size_t)argc];
	memcpy(arguments, loader, sizeof(loader));
	memcpy(arguments + ARRAY_COUNT(loader), argv + 1, (size_t)argc * sizeof(*argv));
	execv(loader[0], arguments);
	err(1, "%s (keep bin and lib together)", loader[0]);
}
