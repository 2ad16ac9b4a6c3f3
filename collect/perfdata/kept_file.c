/* A head, then entries: a struct entry, its texts and its bytes, each padded to 8 bytes. */
#include "collect/perfdata/kept_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "c2cdb/file.h"
#include "collect/perfdata/cursor.h"
#include "collect/perfdata/side_file.h"

#define MAGIC UINT64_C(0x3174706b62646332) /* also tells the byte order */

struct head {
	uint64_t magic, fingerprint;
};

/* Stored: add to the end only. Kinds of later versions are skipped. */
enum entry_kind {
	ENTRY_BINARY,
	ENTRY_CODE,
	ENTRY_CLASS,
	ENTRY_FIELD, /* of the class before it */
	ENTRY_ACCESS,
	ENTRY_COLLECTION,
};

enum {
	ENTRY_TEXT_LIMIT = 3
};

struct entry {
	uint32_t kind;
	int32_t pid;
	uint64_t time_ns;
	uint64_t numbers[7];
	uint64_t text_size; /* each of its texts ends with a NUL */
	uint64_t byte_count;
};

struct parsed_entry {
	struct entry entry;
	const char *texts[ENTRY_TEXT_LIMIT]; /* those that it lacks are empty */
	const uint8_t *bytes;
};

static uint64_t padding_after(uint64_t size)
{
	return -size % 8;
}

char *kept_file_path(const char *recording)
{
	return string_format("%s.kept", recording);
}

static bool code_parse(const struct parsed_entry *parsed, struct kept_file *kept)
{
	const struct entry *entry = &parsed->entry;
	struct kept_code code = {.pid = entry->pid,
	                         .time_ns = entry->time_ns,
	                         .start = entry->numbers[0],
	                         .size = entry->numbers[1],
	                         .first_address = entry->numbers[2],
	                         .bytes = parsed->bytes,
	                         .byte_count = entry->byte_count,
	                         .name = *parsed->texts[0] ? parsed->texts[0] : NULL,
	                         .language = (enum language)entry->numbers[3]};
	vector_push(&kept->code, code);
	return entry->numbers[3] < LANGUAGE_COUNT && code.size <= UINT64_MAX - code.start &&
	       code.byte_count <= UINT64_MAX - code.first_address;
}

static bool class_parse(const struct parsed_entry *parsed, struct kept_file *kept)
{
	const uint64_t *numbers = parsed->entry.numbers;
	vector_push(&kept->classes, {(enum jvm_class_kind)numbers[0], string_copy(parsed->texts[0]),
	                             (uint32_t)numbers[1], .element_size = (uint32_t)numbers[2]});
	bool has_elements = numbers[0] == JVM_ARRAY || numbers[0] == JVM_CARD_TABLE;
	return numbers[0] < JVM_CLASS_KIND_COUNT && numbers[1] <= INT32_MAX && numbers[2] <= 8 &&
	       has_elements == !!numbers[2] && (numbers[1] || numbers[2]);
}

/* Fields come by rising offset, and do not overlap. */
static bool field_parse(const struct parsed_entry *parsed, struct kept_file *kept)
{
	if (!kept->classes.count)
		return false;
	struct jvm_class *class = &kept->classes.items[kept->classes.count - 1];
	uint64_t offset = parsed->entry.numbers[0], size = parsed->entry.numbers[1], end = 0;
	if (class->fields.count) {
		const struct jvm_field *last = &class->fields.items[class->fields.count - 1];
		end = last->offset + last->size;
	}
	if (offset < end || offset > class->size || !size || size > class->size - offset)
		return false;
	vector_push(&class->fields,
	            {string_copy(parsed->texts[0]), string_copy(parsed->texts[1]),
	             string_copy(parsed->texts[2]), (uint32_t)offset, (uint32_t)size});
	return true;
}

static bool access_parse(const struct entry *entry, struct kept_file *kept)
{
	const uint64_t *numbers = entry->numbers;
	struct kept_access access = {entry->pid,           entry->time_ns, numbers[0],
	                             numbers[1],           numbers[2],     numbers[3],
	                             (uint32_t)numbers[4], numbers[5],     numbers[6]};
	vector_push(&kept->accesses, access);
	return numbers[4] < kept->classes.count && !(access.object_start >> 60) &&
	       !(access.object_size >> 48) &&
	       access.object_size >= kept->classes.items[access.class].size &&
	       access.address - access.object_start < access.object_size;
}

static bool entry_parse(const struct parsed_entry *parsed, struct kept_file *kept)
{
	const struct entry *entry = &parsed->entry;
	switch (entry->kind) {
	case ENTRY_BINARY:
		vector_push(&kept->binaries,
		            {parsed->texts[0], entry->numbers[0], entry->numbers[1],
		             entry->numbers[2], parsed->bytes, entry->byte_count});
		return true;
	case ENTRY_CODE:
		return code_parse(parsed, kept);
	case ENTRY_CLASS:
		return class_parse(parsed, kept);
	case ENTRY_FIELD:
		return field_parse(parsed, kept);
	case ENTRY_ACCESS:
		return access_parse(entry, kept);
	case ENTRY_COLLECTION:
		vector_push(&kept->collections, {entry->pid, entry->time_ns, entry->numbers[0]});
		return true;
	default:
		return true;
	}
}

static void texts_split(struct cursor texts, struct parsed_entry *parsed)
{
	for (size_t i = 0; i < ENTRY_TEXT_LIMIT; i++) {
		size_t length = texts.left ? strnlen((const char *)texts.next, texts.left) : 0;
		parsed->texts[i] = (const char *)cursor_take(&texts, length + 1) ?: "";
	}
}

/* Of code kept at one time, the later in the file replaces the earlier. */
static int code_compare(const void *left, const void *right)
{
	const struct kept_code *a = left, *b = right;
	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->bytes, b->bytes);
}

struct error *kept_file_parse(const uint8_t *entries, size_t size, struct kept_file *kept)
{
	struct cursor cursor = {.next = entries, .left = size};
	for (size_t number = 1; cursor.left; number++) {
		struct parsed_entry parsed = {0};
		cursor_copy(&cursor, &parsed.entry, sizeof(parsed.entry));
		texts_split(cursor_part(&cursor, parsed.entry.text_size), &parsed);
		cursor_take(&cursor, padding_after(parsed.entry.text_size));
		parsed.bytes = cursor_take(&cursor, parsed.entry.byte_count);
		if (!cursor.overrun && !entry_parse(&parsed, kept))
			return error_new("entry %zu is damaged", number);
		cursor_take(&cursor, padding_after(parsed.entry.byte_count));
	}
	vector_sort(&kept->code, code_compare);
	return NULL;
}

static struct error *file_load(const char *path, uint64_t fingerprint, struct kept_file *kept)
{
	AUTO_CLOSE int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	struct head head = {0};
	if (file < 0 || fstat(file, &status))
		return errno == ENOENT || errno == ENAMETOOLONG ? NULL : error_new("%m");
	if (!S_ISREG(status.st_mode))
		return error_new("not a regular file");
	if ((size_t)status.st_size < sizeof(head))
		return NULL;
	TRY(file_read_at(file, &head, sizeof(head), 0));
	if (head.magic != MAGIC)
		return error_new("not written by c2cdb record on a machine of this byte order");
	if (head.fingerprint != fingerprint)
		return NULL;
	/* libelf writes to an image in memory when it unpacks a section. */
	uint8_t *mapped =
		mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
	if (mapped == MAP_FAILED)
		return error_new("%m");
	kept->mapped = mapped;
	kept->mapped_size = (size_t)status.st_size;
	return kept_file_parse(mapped + sizeof(head), kept->mapped_size - sizeof(head), kept);
}

struct error *kept_file_read(const char *recording, struct kept_file *kept)
{
	AUTO_FREE char *path = kept_file_path(recording);
	struct error *error = file_load(path, recording_fingerprint(recording), kept);
	if (error) {
		kept_file_free(kept);
		string_append(&error->message, "; move it away to import the recording without it");
	}
	return error_wrap(error, "%s", path);
}

void kept_file_free(struct kept_file *kept)
{
	vector_for_each(class, &kept->classes)
		jvm_class_free(class);
	vector_free(&kept->binaries);
	vector_free(&kept->code);
	vector_free(&kept->classes);
	vector_free(&kept->accesses);
	vector_free(&kept->collections);
	if (kept->mapped)
		munmap(kept->mapped, kept->mapped_size);
	*kept = (struct kept_file){0};
}

static void bytes_append(struct kept_writer *writer, const void *bytes, size_t size)
{
	if (!writer->error)
		writer->error = file_write_at(writer->descriptor, bytes, size, writer->size);
	writer->size += size;
}

void kept_writer_start(struct kept_writer *writer)
{
	AUTO_FREE char *path = kept_file_path(writer->recording);
	unlink(path);
	writer->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (writer->descriptor < 0)
		writer->error = error_new("%m");
	struct head head = {MAGIC, recording_fingerprint(writer->recording)};
	bytes_append(writer, &head, sizeof(head));
}

/* Appends all of an entry but its bytes. TEXTS end with NULL. */
static void entry_append(struct kept_writer *writer, struct entry entry, const char *const *texts)
{
	if (!writer->size)
		kept_writer_start(writer);
	for (size_t i = 0; texts && texts[i]; i++)
		entry.text_size += strlen(texts[i]) + 1;
	size_t size = sizeof(entry) + entry.text_size + padding_after(entry.text_size);
	AUTO_FREE char *bytes = memory_zeroed(size, 1);
	char *end = mempcpy(bytes, &entry, sizeof(entry));
	for (size_t i = 0; texts && texts[i]; i++)
		end = stpcpy(end, texts[i]) + 1;
	writer->size += padding_after(writer->size);
	bytes_append(writer, bytes, size);
}

#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

void kept_write_binary(struct kept_writer *writer, const struct kept_binary *binary)
{
	entry_append(writer,
	             (struct entry){
			     .kind = ENTRY_BINARY,
			     .numbers = {binary->inode, binary->generation, binary->is_debug_file},
			     .byte_count = binary->size},
	             TEXTS(binary->path));
	bytes_append(writer, binary->bytes, binary->size);
}

void kept_write_code(struct kept_writer *writer, const struct kept_code *code)
{
	entry_append(writer,
	             (struct entry){ENTRY_CODE,
	                            code->pid,
	                            code->time_ns,
	                            {code->start, code->size, code->first_address, code->language},
	                            .byte_count = code->byte_count},
	             TEXTS(code->name));
	bytes_append(writer, code->bytes, code->byte_count);
}

void kept_write_access(struct kept_writer *writer, const struct kept_access *access)
{
	entry_append(writer,
	             (struct entry){ENTRY_ACCESS, access->pid, access->time_ns,
	                            .numbers = {access->ip, access->address, access->object_start,
	                                        access->object_size, access->class,
	                                        access->offset_is_fixed, access->code_ns}},
	             NULL);
}

void kept_write_collection(struct kept_writer *writer, const struct kept_collection *collection)
{
	entry_append(writer,
	             (struct entry){ENTRY_COLLECTION, collection->pid, collection->start_ns,
	                            .numbers = {collection->end_ns}},
	             NULL);
}

uint32_t kept_write_class(struct kept_writer *writer, const struct jvm_class *class)
{
	entry_append(writer,
	             (struct entry){.kind = ENTRY_CLASS,
	                            .numbers = {class->kind, class->size, class->element_size}},
	             TEXTS(class->name));
	vector_for_each(field, &class->fields)
		entry_append(writer,
		             (struct entry){.kind = ENTRY_FIELD,
		                            .numbers = {field->offset, field->size}},
		             TEXTS(field->holder, field->name, field->type));
	return writer->class_count++;
}

struct error *kept_writer_close(struct kept_writer *writer)
{
	if (writer->size)
		close_at_exit(&writer->descriptor);
	AUTO_FREE char *path = kept_file_path(writer->recording);
	if (writer->size == sizeof(struct head))
		unlink(path);
	return error_wrap(TAKE(writer->error), "cannot write %s", path);
}
