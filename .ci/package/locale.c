/* The portable build brings its C.UTF-8, which a host may lack or have in another libc's form. */
#include <libgen.h>
#include <locale.h>
#include <sys/auxv.h>

#include "c2cdb/memory.h"

char *setlocale_real(int category, const char *name) __asm__("__real_setlocale");
char *setlocale_bundled(int category, const char *name) __asm__("__wrap_setlocale");

char *setlocale_bundled(int category, const char *name)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the name as a number. */
	AUTO_FREE char *program = string_copy((const char *)getauxval(AT_EXECFN));
	const char *users = getenv("LOCPATH");
	setenv("LOCPATH", dirname(program), 1);
	char *result = setlocale_real(category, name);
	if (users)
		setenv("LOCPATH", users, 1);
	else
		unsetenv("LOCPATH");
	return result;
}
