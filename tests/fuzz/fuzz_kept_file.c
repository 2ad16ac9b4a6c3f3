/* The file of kept code and objects, and the names that come from it. */
#include "collect/binary/kept_code.h"
#include "collect/naming/jvm_objects.h"
#include "tests/fuzz/fuzz.h"

static void line_name(struct jvm_objects *objects, const struct kept_access *access)
{
	struct mapping code = {.time_ns = access->code_ns};
	struct line_touch touch = {.code = {.mapping = &code, .ip = access->ip},
	                           .offset = access->address % 64,
	                           .count = 1,
	                           .first_ns = access->time_ns,
	                           .last_ns = access->time_ns};
	struct line_question line = {.process = &(struct process){.pid = access->pid},
	                             .address = access->address / 64 * 64,
	                             .size = 64,
	                             .touches = &touch,
	                             .touch_count = 1};
	CLEANUP(layout_free) struct layout layout = {0};
	layout_add_jvm_objects(&layout, objects, &line);
	vector_for_each(member, &layout.members)
		require(member->path && member->offset < 64);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(kept_file_free) struct kept_file kept = {0};
	struct error *error = kept_file_parse(bytes, size, &kept);
	bool damaged = error;
	error_free(error);
	if (damaged)
		return 0;
	vector_for_each(binary, &kept.binaries) {
		text_touch(binary->path);
		bytes_touch(binary->bytes, binary->size);
	}
	vector_for_each(code, &kept.code)
		binary_free(kept_binary_new(code, NULL));
	struct jvm_objects *objects = jvm_objects_new(&kept);
	vector_for_each(access, &kept.accesses)
		line_name(objects, access);
	jvm_objects_free(objects);
	return 0;
}
