#include "collect/keep/perf_map.h"

#include <sys/stat.h>
#include <time.h>

#include "c2cdb/file.h"
#include "c2cdb/text.h"
#include "collect/binary/elf_file.h"

enum {
	MAP_BYTES_LIMIT = 256 << 20,
	START_TIME_FIELD = 22, /* of /proc/PID/stat */
};

/* In seconds of the real time, rounded down; 0 if unknown. */
static time_t process_start_time(const char *root, int32_t pid)
{
	AUTO_FREE char *path = string_format("%s/proc/%d/stat", root, pid);
	AUTO_FREE char *text = file_text(path);
	const char *field = text ? strrchr(text, ')') : NULL;
	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	struct timespec up;
	if (!field || clock_gettime(CLOCK_BOOTTIME, &up))
		return 0;
	return time(NULL) - up.tv_sec - 1 + strtol(field, NULL, 10) / sysconf(_SC_CLK_TCK);
}

void perf_map_update(struct perf_map *map, const char *root, int32_t pid)
{
	AUTO_FREE char *path = perf_map_path(root, pid);
	AUTO_CLOSE int file = path ? regular_file_open(path) : -1;
	struct stat status;
	if (file < 0 || fstat(file, &status) || (uint64_t)status.st_size <= map->read_bytes ||
	    status.st_size > MAP_BYTES_LIMIT)
		return;
	/* An earlier process of this pid, which in a container is always the same, left it. */
	if (status.st_mtime < process_start_time(root, pid))
		return;
	size_t size = (size_t)status.st_size - map->read_bytes;
	AUTO_FREE char *text = memory_zeroed(size, 1);
	error_free(file_read_at(file, text, size, map->read_bytes));
	const char *last = memrchr(text, '\n', size);
	if (!last)
		return;
	symbols_parse_jit_map(vector_add(&map->parts), text, (size_t)(last - text));
	map->read_bytes += (size_t)(last - text) + 1;
}

/* Whether a function that was listed later lies over any of SYMBOL, of the part at INDEX. */
static bool symbol_is_stale(const struct perf_map *map, size_t index, const struct symbol *symbol)
{
	for (size_t later = index + 1; later < map->parts.count; later++) {
		const symbol_list *list = &map->parts.items[later].functions;
		size_t first = symbols_first_reaching(list, symbol->address);
		if (first < list->count &&
		    list->items[first].address < symbol->address + symbol->size)
			return true;
	}
	return false;
}

const struct symbol *perf_map_find(const struct perf_map *map, uint64_t address)
{
	for (size_t index = map->parts.count; index-- > 0;) {
		const struct symbol *symbol =
			symbols_find(&map->parts.items[index].functions, address);
		if (symbol)
			return symbol_is_stale(map, index, symbol) ? NULL : symbol;
	}
	return NULL;
}

char *perf_map_readable_name(const char *name)
{
	const char *place = strrchr(name, ' '), *column = strrchr(name, ':');
	if (!(text_starts_with(name, "JS:") || text_starts_with(name, "LazyCompile:")) || !place ||
	    column < place)
		return string_copy(name);
	const char *function = strchr(name, ':') + 1;
	function += strspn(function, "~^+*'");
	const char *slash = memrchr(place, '/', (size_t)(column - place));
	const char *file = (slash ?: place) + 1;
	int length = (int)strcspn(function, " ");
	return string_format("%.*s%s(%.*s)", length, function, length ? " " : "anonymous ",
	                     (int)(column - file), file);
}

void perf_map_free(struct perf_map *map)
{
	vector_for_each(part, &map->parts)
		symbols_free(part);
	vector_free(&map->parts);
}
