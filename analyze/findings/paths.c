#include "analyze/findings/paths.h"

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

size_t path_element_subscript(const char *path)
{
	size_t last = 0, unnumbered = 0;
	for (size_t i = path_root_length(path); path[i]; i++) {
		last = path[i] == '[' ? i : last;
		unnumbered = path[i] == '[' && path[i + 1] == ']' ? i : unnumbered;
	}
	return unnumbered ? unnumbered : last;
}

size_t path_array_length(const char *path, size_t length)
{
	size_t root = path_root_length(path);
	const char *subscript = memrchr(path + root, '[', length - MINIMUM(root, length));
	return subscript ? (size_t)(subscript - path) : root;
}

char *path_pattern(const char *path, size_t length)
{
	char *pattern = string_format("%.*s", (int)length, path);
	for (char *open = pattern + path_root_length(pattern); (open = strchr(open, '[')); open++) {
		const char *close = strchrnul(open, ']');
		memmove(open + 1, close, strlen(close) + 1);
	}
	return pattern;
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
