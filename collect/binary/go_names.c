#include "collect/binary/go_names.h"

#include "c2cdb/text.h"

/* PREFIXES ends with NULL. */
static bool starts_with_any(const char *name, const char *const *prefixes)
{
	for (; name && *prefixes; prefixes++)
		if (text_starts_with(name, *prefixes))
			return true;
	return false;
}

#define STARTS_WITH_ANY(name, ...) starts_with_any(name, (const char *const[]){__VA_ARGS__, NULL})

/* By name, since the place of Go's own sources varies, and -trimpath leaves it out. */
bool is_go_library_name(const char *name)
{
	static const char *const folders[] = {
		"archive",  "bufio",    "bytes",    "cmp",     "compress", "container", "context",
		"crypto",   "database", "encoding", "errors",  "expvar",   "fmt",       "hash",
		"internal", "io",       "iter",     "log",     "maps",     "math",      "net",
		"os",       "reflect",  "regexp",   "runtime", "slices",   "sort",      "strconv",
		"strings",  "sync",     "syscall",  "testing", "time",     "unicode",   "unique",
		"vendor",   "weak"};
	size_t length = name ? strcspn(name, "./") : 0;
	/* "database.Pool" is a user's package; the library has only "database/sql". */
	if (!length || !name[length] ||
	    STARTS_WITH_ANY(name, "archive.", "compress.", "container.", "database.", "vendor."))
		return false;
	for (size_t i = 0; i < ARRAY_COUNT(folders); i++)
		if (strlen(folders[i]) == length && !strncmp(name, folders[i], length))
			return true;
	return false;
}

bool is_go_lock_function(const char *function)
{
	return STARTS_WITH_ANY(function, "sync.(*Mutex).", "internal/sync.(*Mutex).",
	                       "sync.(*RWMutex).", "sync.(*Cond).", "sync.(*WaitGroup).",
	                       "runtime.lock2", "runtime.unlock2");
}

static bool is_channel(const char *type)
{
	return STARTS_WITH_ANY(type, "runtime.hchan", "hchan<");
}

bool is_go_lock_type(const char *type)
{
	return is_channel(type) ||
	       STARTS_WITH_ANY(type, "sync.Mutex", "internal/sync.Mutex", "sync.RWMutex",
	                       "sync.Cond", "sync.WaitGroup", "runtime.mutex", "runtime.rwmutex");
}

bool is_go_opaque_type(const char *type)
{
	return is_go_lock_type(type) || (type && !strcmp(type, "string")) ||
	       STARTS_WITH_ANY(type, "sync.", "sync/atomic.", "runtime/internal/atomic.",
	                       "internal/runtime/atomic.", "[]", "runtime.iface", "runtime.eface");
}

char *go_type_shortened(const char *type)
{
	if (is_channel(type))
		return string_copy("chan");
	/* It is only a field of sync.Mutex, by which users know it. */
	type += text_starts_with(type, "internal/sync.Mutex") ? strlen("internal/") : 0;
	char *shortened = memory_zeroed(strlen(type) + 1, 1), *end = shortened, *word = end;
	for (int brackets = 0; *type; type++) {
		bool opens_arguments = *type == '[' && memchr(word, '.', (size_t)(end - word));
		if (brackets || opens_arguments)
			brackets += (*type == '[') - (*type == ']');
		else if (*type == '/')
			end = word;
		else if (strchr("*[]( ,<", *end++ = *type))
			word = end;
	}
	*end = '\0';
	return shortened;
}
