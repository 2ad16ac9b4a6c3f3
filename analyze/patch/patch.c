#include "analyze/patch/patch.h"

#include "analyze/patch/editors.h"

static change_editor *const editors[LANGUAGE_COUNT][CHANGE_KIND_COUNT] = {
	[LANGUAGE_C] = {c_struct_edit, c_elements_edit, NULL, c_globals_edit, c_allocations_edit},
	[LANGUAGE_CXX] = {c_struct_edit, c_elements_edit, NULL, c_globals_edit, c_allocations_edit},
	[LANGUAGE_GO] = {go_struct_edit},
	[LANGUAGE_RUST] = {rust_struct_edit},
};

char *type_plain_name(const struct type *type)
{
	size_t end = strcspn(type->name, "<["), start = end;
	while (start && !strchr(" .:", type->name[start - 1]))
		start--;
	return string_format("%.*s", (int)(end - start), type->name + start);
}

struct moved_members arrangement_moved(const struct arrangement *arrangement)
{
	struct moved_members moved = {0, 0};
	for (size_t i = 0; i < arrangement->members.count; i++)
		if (arrangement->members.items[i].index != i) {
			moved.first = moved.end ? moved.first : i;
			moved.end = i + 1;
		}
	return moved;
}

static struct error *change_edit(struct editing *editing, const struct change *change)
{
	enum language language = editing->remedy->idiom->language;
	if (editors[language][change->kind])
		return editors[language][change->kind](editing, change);
	if (change->kind == CHANGE_PARTITION)
		return error_new("the fix changes how work is divided, and not a declaration");
	if (change->kind == CHANGE_LIBRARY)
		return error_new("%s is a library's type", change->type->name);
	if (editing->remedy->idiom->hides_layout)
		return error_new("only C, C++, Go and Rust are patched");
	if (change->kind == CHANGE_OFFSETS || language == LANGUAGE_UNKNOWN)
		return error_new("the recording has no type for this memory");
	return error_new("in Go and Rust only structs are patched");
}

static struct error *remedy_edit(struct editing *editing)
{
	source_tree_forget_edits(editing->tree);
	if (!editing->remedy->changes.count)
		return error_new("the recording does not show which bytes to part");
	vector_for_each(change, &editing->remedy->changes)
		TRY(change_edit(editing, change));
	return NULL;
}

struct error *patch_make(struct analysis *analysis, struct source_tree *tree,
                         const struct finding *const *findings, size_t count, bool keeps_order,
                         struct patch *patch)
{
	struct remedy_options options = {.keeps_order = keeps_order};
	TRY(remedy_make(analysis, findings, count, options, &patch->remedy));
	struct editing editing = {.tree = tree, .remedy = &patch->remedy};
	struct error *error = remedy_edit(&editing);
	if (error && editing.wants_padding) {
		patch->padding_reason = TAKE(error->message);
		error_free(error);
		remedy_free(&patch->remedy);
		options.pads = true;
		TRY(remedy_make(analysis, findings, count, options, &patch->remedy));
		error = error_wrap(remedy_edit(&editing), "%s, and padding is not safe either",
		                   patch->padding_reason);
	}
	if (error && editing.wants_order)
		string_append(&error->message, "; --keep-order moves no member");
	TRY(error);
	TRY(source_tree_diff(tree, &patch->diff));
	return *patch->diff ? NULL
	                    : error_new("the source already has the layout that would be proposed");
}

void patch_free(struct patch *patch)
{
	remedy_free(&patch->remedy);
	free(patch->diff);
	free(patch->padding_reason);
}
