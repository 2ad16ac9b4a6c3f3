#include "analyze/session/paths.h"

#include "c2cdb/memory.h"

size_t path_root_length(const char *path)
{
	size_t length = 0;
	for (int depth = 0; path[length] && (depth || !strchr(".[", path[length])); length++)
		depth += !!strchr("<({", path[length]) - (depth && strchr(">)}", path[length]));
	return length;
}

size_t paths_fork(const char *first, const char *second)
{
	size_t fork = 0;
	for (size_t i = 0; first[i] && first[i] == second[i]; i++)
		if (first[i] == '.' || first[i] == '[')
			fork = i;
	return fork;
}

/* As libstdc++ and libc++ name theirs. */
bool path_names_library_member(const char *rest)
{
	size_t length = 1 + strcspn(rest + 1, ".[");
	return !strncmp(rest, "._M_", 4) || (!strncmp(rest, ".__", 3) && rest[length - 1] == '_');
}

bool path_is_within(const char *path, const char *outer, size_t length)
{
	return path && !strncmp(path, outer, length) && strchr(".[", path[length]);
}

char *path_shortened(const char *path)
{
	size_t root = path_root_length(path);
	if (!strchr(path + root, '.'))
		return string_copy(path);
	size_t end = strcspn(path, ".[<({"), start = end;
	while (start && path[start - 1] != ' ' && path[start - 1] != ':')
		start--;
	return start < end ? string_format("%.*s%s", (int)(end - start), path + start, path + root)
	                   : string_copy(path);
}
