/* A source file, as every editor of c2cdb fix reads it. */
#include "analyze/patch/editors.h"
#include "tests/fuzz/fuzz.h"

static void editors_run(const char *name, const uint8_t *bytes, size_t size, enum language language)
{
	AUTO_FREE char *path = scratch_write(name, bytes, size);
	struct source_file file = {.path = (char *)name};
	struct type number = {.name = "long", .size = 8, .alignment = 8};
	struct type_member members[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};
	struct member_need needs[ARRAY_COUNT(members)];
	for (uint32_t i = 0; i < ARRAY_COUNT(members); i++) {
		members[i] = (struct type_member){members[i].name, &number, 8UL * i, 8,
		                                  .declaration = {&file, 2, 0}};
		needs[i] = (struct member_need){{8, 8}, 1 + i % 2};
	}
	struct type type = {TYPE_STRUCT, language, "struct S",
	                    24,          8,        .members = {members, ARRAY_COUNT(members), 0}};
	struct analysis analysis = {.line_size = 64};
	struct idiom idiom = {.language = language};
	for (enum separation way = SEPARATE_BY_ALIGNING; way <= SEPARATE_BY_WRAPPING; way++) {
		struct remedy remedy = {&analysis, &idiom, .options = {0}};
		struct change change = {
			CHANGE_STRUCT, &type, .array = {.holder = &type, .pattern = "a"},
			.pads = way == SEPARATE_BY_PADDING,
			.arrangement = arrangement_make(&(struct arrangement_request){
				&type, needs, 64, way, size % 2, true})};
		CLEANUP(source_tree_free) struct source_tree tree = {.directory = scratch_folder};
		struct editing editing = {.tree = &tree, .remedy = &remedy};
		change_editor *editor = language == LANGUAGE_GO       ? go_struct_edit
		                        : language == LANGUAGE_RUST   ? rust_struct_edit
		                        : way == SEPARATE_BY_WRAPPING ? c_elements_edit
		                                                      : c_struct_edit;
		error_free(editor(&editing, &change));
		AUTO_FREE char *diff = NULL;
		error_free(source_tree_diff(&tree, &diff));
		text_touch(diff);
		vector_free(&change.arrangement.members);
	}
	unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	editors_run("a.c", bytes, size, LANGUAGE_C);
	editors_run("a.cpp", bytes, size, LANGUAGE_CXX);
	editors_run("a.go", bytes, size, LANGUAGE_GO);
	editors_run("a.rs", bytes, size, LANGUAGE_RUST);
	return 0;
}
