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
		return change->type ? error_new("%s is a library's type", change->type->name)
		                    : error_new("these are the runtime's own variables");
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
	vector_for_each(change, &editing->remedy->changes) {
		editing->failed = change->type;
		TRY(change_edit(editing, change));
	}
	return NULL;
}

static struct error *error_explain(struct error *error, const restriction_list *restrictions,
                                   const struct type *type)
{
	vector_for_each(restriction, restrictions)
		if (restriction->type == type && restriction->kind == RESTRICT_ALIGNMENT)
			return error_wrap(error, "%s, and padding is not safe either",
			                  restriction->reason);
	return error;
}

struct error *patch_make(struct analysis *analysis, struct source_tree *tree,
                         const struct finding *const *findings, size_t count, bool keeps_order,
                         struct patch *patch)
{
	for (;;) {
		struct remedy_options options = {keeps_order, patch->restrictions};
		TRY(remedy_make(analysis, findings, count, options, &patch->remedy));
		struct editing editing = {.tree = tree, .remedy = &patch->remedy};
		struct error *error = remedy_edit(&editing);
		if (!error)
			break;
		if (!editing.wanted.type)
			return error_explain(error, &patch->restrictions, editing.failed);
		/* It ends, since a restriction rules out what asked for it. */
		editing.wanted.reason = TAKE(error->message);
		vector_push(&patch->restrictions, editing.wanted);
		error_free(error);
		remedy_free(&patch->remedy);
	}
	TRY(source_tree_diff(tree, &patch->diff));
	return *patch->diff ? NULL
	                    : error_new("the source already has the layout that would be proposed");
}

void patch_free(struct patch *patch)
{
	remedy_free(&patch->remedy);
	free(patch->diff);
	vector_for_each(restriction, &patch->restrictions)
		free(restriction->reason);
	vector_free(&patch->restrictions);
}
