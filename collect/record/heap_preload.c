#include "collect/record/heap_preload.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/sendfile.h>

#include "c2cdb/text.h"
#include "collect/heap/log_format.h"
#include "collect/perfdata/side_file.h"

static struct error *library_find_directory(char **directory)
{
	static const char *const places[] = {".", "../lib/c2cdb"};
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	if (!program)
		return error_errno("finding " HEAP_LIBRARY_NAME ": /proc/self/exe");
	const char *home = dirname(program);
	for (size_t i = 0; i < ARRAY_COUNT(places); i++) {
		AUTO_FREE char *place = string_format("%s/%s", home, places[i]);
		AUTO_FREE char *library = string_format("%s/" HEAP_LIBRARY_NAME, place);
		if (!access(library, R_OK) && (*directory = realpath(place, NULL)))
			return NULL;
	}
	return error_new("--heap needs " HEAP_LIBRARY_NAME ", which is in neither %s nor %s/%s; "
	                 "run make install again",
	                 home, home, places[1]);
}

/* The space is reserved now, since a full disk would kill a workload that wrote to a hole. */
static struct error *log_create(const char *path, uint64_t fingerprint, int64_t clock_lead_ns)
{
	unlink(path);
	AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file < 0)
		return error_errno("creating %s", path);
	const struct heap_log_header header = {
		.magic = HEAP_LOG_MAGIC, .clock_lead_ns = clock_lead_ns, .recording = fingerprint};
	errno = posix_fallocate(file, 0, sizeof(struct heap_log_file));
	if (!errno && write(file, &header, sizeof(header)) == sizeof(header))
		return NULL;
	struct error *error =
		error_errno("reserving %zu MiB for %s", sizeof(struct heap_log_file) >> 20, path);
	unlink(path);
	return error;
}

static void environment_set(string_list *environment, const char *name, const char *value)
{
	AUTO_FREE char *prefix = string_format("%s=", name);
	char *setting = string_format("%s%s", prefix, value);
	vector_for_each(old, environment) {
		if (text_starts_with(*old, prefix)) {
			free(*old);
			*old = setting;
			return;
		}
	}
	vector_push(environment, setting);
}

static void environment_prepend(string_list *environment, const char *name, const char *item)
{
	const char *rest = getenv(name);
	AUTO_FREE char *list = rest && *rest ? string_format("%s:%s", item, rest) : NULL;
	environment_set(environment, name, list ? list : item);
}

/* Ours comes first, so that it sees the calls meant for an allocator that is preloaded too. */
static void environment_preload(string_list *environment, const char *directory)
{
	AUTO_FREE char *library = string_format("%s/" HEAP_LIBRARY_NAME, directory);
	/* The loader splits LD_PRELOAD at spaces, but not its search path. */
	const char *space = strchr(directory, ' ');
	if (space)
		environment_prepend(environment, "LD_LIBRARY_PATH", directory);
	environment_prepend(environment, "LD_PRELOAD", space ? HEAP_LIBRARY_NAME : library);
}

struct error *heap_preload_prepare(const char *recording, int64_t clock_lead_ns,
                                   string_list *environment)
{
	AUTO_FREE char *directory = NULL;
	TRY(library_find_directory(&directory));
	if (strchr(directory, ':'))
		return error_new("the loader cannot preload from %s, which has a colon in its path",
		                 directory);
	AUTO_FREE char *path = string_format("%s" HEAP_LOG_SUFFIX, recording);
	TRY(log_create(path, recording_fingerprint(recording), clock_lead_ns));
	AUTO_FREE char *absolute = realpath(path, NULL);
	if (!absolute)
		return error_errno("%s", path);

	for (char **setting = environ; *setting; setting++)
		vector_push(environment, string_copy(*setting));
	environment_preload(environment, directory);
	environment_set(environment, HEAP_LOG_VARIABLE, absolute);
	vector_push(environment, NULL);
	return NULL;
}

static bool log_copy_used(int from, int to)
{
	struct heap_log_header header;
	if (pread(from, &header, sizeof(header), 0) != sizeof(header) ||
	    write(to, &header, sizeof(header)) != sizeof(header))
		return false;
	size_t left = MINIMUM(header.claimed, HEAP_ENTRY_LIMIT) * sizeof(struct heap_entry);
	for (off_t offset = sizeof(header); left;) {
		ssize_t sent = sendfile(to, from, &offset, left);
		if (sent <= 0)
			return false;
		left -= (size_t)sent;
	}
	return true;
}

/* A copy takes its place: truncating it would kill a process that outlives the recording. */
struct error *heap_preload_finish(const char *recording)
{
	AUTO_FREE char *path = string_format("%s" HEAP_LOG_SUFFIX, recording);
	AUTO_FREE char *temporary = string_format("%s.XXXXXX", path);
	AUTO_CLOSE int from = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int to = from < 0 ? -1 : mkostemp(temporary, O_CLOEXEC);
	if (to >= 0 && log_copy_used(from, to) && !rename(temporary, path))
		return NULL;
	struct error *error = error_errno("trimming %s", path);
	if (to >= 0)
		unlink(temporary);
	return error;
}
