#include "collect/record/raw_file.h"

#include <sys/sendfile.h>
#include <sys/stat.h>

#include "c2cdb/dictionary.h"
#include "c2cdb/file.h"
#include "c2cdb/message.h"
#include "collect/heap/log_format.h"
#include "collect/record/workload.h"

static const char *const part_suffixes[RAW_PART_COUNT] = {"", ".c2cdb", HEAP_LOG_SUFFIX, ".kept"};

enum {
	PART_DATA,
	PART_SIDE
};

static char *path_folder(const char *path)
{
	return string_format("%.*s.", (int)(basename(path) - path), path);
}

/* The same for every way to spell PATH, whether or not the file exists yet. */
static char *path_canonical(const char *path)
{
	AUTO_FREE char *folder = path_folder(path);
	AUTO_FREE char *real_folder = realpath(folder, NULL);
	return realpath(path, NULL)
	               ?: string_format("%s/%s", real_folder ?: folder, basename(path));
}

/* GENERATION is such as ".old". A link such as /dev/stdout stays, and its target is renamed. */
static char *part_path(const char *path, const char *generation, size_t part)
{
	AUTO_FREE char *base = part == PART_DATA ? path_canonical(path) : string_copy(path);
	return string_format("%s%s%s", base, generation, part_suffixes[part]);
}

static bool paths_are_equal(const char *first, const char *second)
{
	AUTO_FREE char *left = path_canonical(first);
	AUTO_FREE char *right = path_canonical(second);
	return !strcmp(left, right);
}

/* Whether recording to RAW writes over OTHER or renames it. */
static bool raw_displaces(const char *raw, const char *other)
{
	for (size_t part = 0; part < RAW_PART_COUNT; part++) {
		AUTO_FREE char *current = part_path(raw, "", part);
		AUTO_FREE char *old = part_path(raw, ".old", part);
		if (paths_are_equal(current, other) || paths_are_equal(old, other))
			return true;
	}
	return false;
}

static struct error *wanted_check(const char *raw, const char *database)
{
	struct stat status;
	if (!*raw || !strcmp(raw, "-") ||
	    (!lstat(raw, &status) && (stat(raw, &status) || !S_ISREG(status.st_mode))))
		return error_usage("--raw takes a regular file, which '%s' is not", raw);
	AUTO_FREE char *old_database = string_format("%s.old", database);
	if (raw_displaces(raw, database) || raw_displaces(raw, old_database))
		return error_usage("--raw %s would overwrite the database", raw);
	return NULL;
}

static struct error *command_check(char *const *command, const char *raw, const char *database)
{
	AUTO_FREE char *program = NULL;
	AUTO_FREE char *old_database = string_format("%s.old", database);
	TRY(workload_find(command[0], &program));
	if (paths_are_equal(program, database) || paths_are_equal(program, old_database))
		return error_usage("-o %s would overwrite the program", database);
	if (raw && raw_displaces(raw, program))
		return error_usage("--raw %s would overwrite the program", raw);
	for (char *const *word = command + 1; raw && *word; word++)
		if (!access(*word, F_OK) && raw_displaces(raw, *word))
			return error_usage("--raw %s would overwrite %s, which the command names",
			                   raw, *word);
	return NULL;
}

/*
 * Locks the byte of the folder that stands for the name, so that even a killed recorder leaves no
 * lock file. A folder takes only shared locks, so we then ask whether anyone else has one there.
 */
static bool name_claim(struct raw_file *raw, const char *path)
{
	AUTO_FREE char *canonical = path_canonical(path);
	AUTO_FREE char *folder = path_folder(canonical);
	const char *name = basename(canonical);
	struct flock lock = {.l_type = F_RDLCK,
	                     .l_start = (off_t)(hash_bytes(name, strlen(name)) >> 2),
	                     .l_len = 1};
	int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (descriptor < 0)
		return true;
	vector_push(&raw->claims, descriptor);
	fcntl(descriptor, F_OFD_SETLK, &lock);
	lock.l_type = F_WRLCK;
	return fcntl(descriptor, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK;
}

struct error *raw_file_claim(struct raw_file *raw, const char *wanted, const char *database,
                             char *const *command)
{
	if (wanted)
		TRY(wanted_check(wanted, database));
	if (command)
		TRY(command_check(command, wanted, database));
	if (!name_claim(raw, database))
		return error_new("another recording is writing %s; wait for it, or name another "
		                 "database with -o",
		                 database);
	if (wanted && !name_claim(raw, wanted))
		return error_new("another recording is writing %s; wait for it, or name another "
		                 "file with --raw",
		                 wanted);
	raw->path = string_copy(wanted);
	return NULL;
}

static struct error *name_choose(struct raw_file *raw, const char *database)
{
	for (unsigned attempt = 1;; attempt++) {
		AUTO_FREE char *path =
			attempt == 1 ? string_format("%s.perf.data", database)
				     : string_format("%s.%u.perf.data", database, attempt);
		if (!name_claim(raw, path))
			continue;
		AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (file >= 0) {
			raw->path = TAKE(path);
			return NULL;
		}
		if (errno != EEXIST)
			return error_errno("cannot create %s", path);
		message_info("an unfinished recording has left %s; import it, or remove %s*", path,
		             path);
	}
}

static struct error *generation_rename(const char *path, const char *from, const char *to)
{
	for (size_t part = 0; part < RAW_PART_COUNT; part++) {
		AUTO_FREE char *source = part_path(path, from, part);
		AUTO_FREE char *target = part_path(path, to, part);
		if (rename(source, target) && errno != ENOENT)
			return error_errno("cannot rename %s to %s", source, target);
	}
	return NULL;
}

static void generation_remove(const char *path, const char *generation)
{
	for (size_t part = 0; part < RAW_PART_COUNT; part++) {
		AUTO_FREE char *doomed = part_path(path, generation, part);
		unlink(doomed);
	}
}

/* Where the last PATH.old waits until the recording has started. */
static char *oldest_generation(void)
{
	return string_format(".old.%d~", getpid());
}

struct error *raw_file_create(struct raw_file *raw, const char *database)
{
	struct stat status;
	if (!raw->path)
		return name_choose(raw, database);
	/* An empty file, as from mktemp, is no reason to lose PATH.old. */
	if (stat(raw->path, &status) || !status.st_size)
		return NULL;
	AUTO_FREE char *data = path_canonical(raw->path);
	AUTO_FREE char *old = string_format("%s.old", data);
	if (!stat(old, &status) && S_ISDIR(status.st_mode))
		return error_new("cannot keep %s as %s, which is a folder", raw->path, old);
	/* A link would dangle from here on. */
	if (!lstat(raw->path, &status) && S_ISLNK(status.st_mode)) {
		free(raw->path);
		raw->path = TAKE(data);
	}
	AUTO_FREE char *oldest = oldest_generation();
	struct error *error = generation_rename(raw->path, ".old", oldest)
	                              ?: generation_rename(raw->path, "", ".old");
	if (error)
		error_free(generation_rename(raw->path, oldest, ".old"));
	raw->replaces = !error;
	return error;
}

void raw_file_settle(struct raw_file *raw, bool started)
{
	AUTO_FREE char *oldest = oldest_generation();
	if (!started)
		raw_file_remove(raw);
	if (raw->replaces && started)
		generation_remove(raw->path, oldest);
	else if (raw->replaces)
		error_free(generation_rename(raw->path, ".old", "")
		                   ?: generation_rename(raw->path, oldest, ".old"));
}

void raw_file_remove(const struct raw_file *raw)
{
	generation_remove(raw->path, "");
}

void raw_file_release(struct raw_file *raw)
{
	vector_for_each(descriptor, &raw->claims)
		close(*descriptor);
	vector_free(&raw->claims);
	free(raw->path);
}

/* The side file is written anew at the end. */
void raw_hold_take(struct raw_hold *hold, const char *path)
{
	for (size_t part = 0; part < RAW_PART_COUNT; part++) {
		AUTO_FREE char *name = string_format("%s%s", path, part_suffixes[part]);
		if (part != PART_SIDE && !hold->parts[part])
			hold->parts[part] = fopen(name, "re");
	}
}

static struct error *part_restore(int held, const char *path)
{
	struct stat ours, named;
	if (fstat(held, &ours))
		return error_errno("%s", path);
	if (!stat(path, &named) && named.st_dev == ours.st_dev && named.st_ino == ours.st_ino)
		return NULL;
	AUTO_CLOSE int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	for (off_t done = 0; copy >= 0 && sendfile(copy, held, &done, INT32_MAX) > 0;)
		if (done >= ours.st_size)
			return NULL;
	if (copy >= 0 && !ours.st_size)
		return NULL;
	struct error *error = error_errno("cannot write %s", path);
	if (copy >= 0)
		unlink(path);
	return error;
}

static struct error *parts_restore(const struct raw_hold *hold, const char *path)
{
	for (size_t part = 0; part < RAW_PART_COUNT; part++) {
		AUTO_FREE char *name = string_format("%s%s", path, part_suffixes[part]);
		if (hold->parts[part])
			TRY(part_restore(fileno(hold->parts[part]), name));
	}
	return NULL;
}

struct error *raw_hold_restore(const struct raw_hold *hold, const char *path, char **moved)
{
	struct error *error = parts_restore(hold, path);
	if (!error)
		return NULL;
	AUTO_FREE char *folder = string_format("%s/c2cdb-XXXXXX", file_temporary_folder());
	if (!mkdtemp(folder))
		return error;
	*moved = string_format("%s/%s", folder, basename(path));
	message_warn("%s; the samples are in %s", error->message, *moved);
	error_free(error);
	return parts_restore(hold, *moved);
}

void raw_hold_release(struct raw_hold *hold)
{
	for (size_t part = 0; part < RAW_PART_COUNT; part++)
		if (hold->parts[part])
			fclose(TAKE(hold->parts[part]));
}
