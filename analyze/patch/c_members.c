/* Gives a C or C++ struct its new layout. */
#include <fnmatch.h>
#include <inttypes.h>

#include "analyze/patch/c_allocations.h"
#include "analyze/patch/editors.h"
#include "analyze/patch/member_text.h"

char *c_alignment(const struct editing *editing, const struct source_text *source)
{
	uint32_t line_size = editing->remedy->analysis->line_size;
	const struct tokens *tokens = &source->tokens;
	if (editing->remedy->idiom->is_kernel)
		return string_copy("____cacheline_aligned_in_smp");
	/* C and C++ spell it differently, and both may include a .h file. */
	if (!fnmatch("*.h", source->path, 0))
		return string_format(tokens_have(tokens, 0, NO_TOKEN, "class namespace template")
		                             ? "alignas(%u)"
		                             : "__attribute__((aligned(%u)))",
		                     line_size);
	bool has_word = source->language == LANGUAGE_CXX ||
	                editing->remedy->idiom->language == LANGUAGE_CXX ||
	                strstr(source->text, "<stdalign.h>");
	tokens_for_each(i, tokens) has_word |= token_is(tokens, i, "alignas") &&
	                                       !token_at(tokens, i)->conditions &&
	                                       !token_is(tokens, token_at(tokens, i)->parent, "(");
	return string_format("%s(%u)", has_word ? "alignas" : "_Alignas", line_size);
}

struct struct_edit {
	struct editing *editing;
	const struct change *change;
	struct c_struct found;
	char *alignment;
	bool aligns_first_member;
};

static void struct_edit_free(struct struct_edit *edit)
{
	c_struct_free(&edit->found);
	free(edit->alignment);
}

static bool member_is_aligned(const struct struct_edit *edit, const struct placed_member *placed)
{
	return (placed->is_separated && !placed->padding) ||
	       (edit->aligns_first_member && !placed->index);
}

static struct member_text member_text_of(const struct struct_edit *edit,
                                         const struct placed_member *placed)
{
	const struct tokens *tokens = &edit->found.source->tokens;
	const struct c_member *member = &edit->found.members[placed->index];
	bool is_first = member->own == member->declarators;
	AUTO_FREE char *specifiers = tokens_text(tokens, member->first, member->declarators);
	AUTO_FREE char *own =
		tokens_text(tokens, is_first ? member->first : member->own, member->own_end);
	bool is_aligned = member_is_aligned(edit, placed);
	return (struct member_text){
		is_first ? member->first : member->own, member->own_end,
		string_format("%s%s%s%s%s;", is_aligned ? edit->alignment : "",
	                      is_aligned ? " " : "", is_first ? "" : specifiers,
	                      is_first ? "" : " ", own),
		placed->padding
			? string_format("char pad_before_%s[%" PRIu64 "];",
	                                edit->change->type->members.items[placed->index].name,
	                                placed->padding)
			: NULL,
		placed->is_separated && edit->change->arrangement.is_reordered};
}

static bool type_is_plain(const struct type *type)
{
	while (type->kind == TYPE_ARRAY)
		type = type->element;
	return type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER || type->is_whole ||
	       type->language == LANGUAGE_C;
}

/* C++ constructs members in the order of their declarations, and destroys them in reverse. */
static struct error *construction_check(const struct struct_edit *edit, const struct c_uses *uses,
                                        struct moved_members moved)
{
	const struct type *type = edit->change->type;
	const struct tokens *tokens = &edit->found.source->tokens;
	for (size_t i = moved.first; i < moved.end; i++) {
		const struct c_member *member = &edit->found.members[i];
		const char *name = type->members.items[i].name;
		bool is_needed = !type_is_plain(type->members.items[i].type);
		for (size_t j = moved.first; j < moved.end; j++)
			is_needed |= tokens_have(tokens, edit->found.members[j].name + 1,
			                         edit->found.members[j].own_end, name);
		if (is_needed)
			return error_at(edit->found.source, member->name,
			                "`%s` would be constructed in another order", name);
		vector_for_each(source, &uses->sources)
			tokens_for_each(j, &(*source)->tokens)
			{
				const struct tokens *text = &(*source)->tokens;
				if (token_is(text, j, name) && token_in(text, j + 1, "( {") &&
				    token_in(text, j - 1, ": ,") &&
				    token_in(text, j - 2, ") } noexcept"))
					return error_at(*source, j,
					                "this constructor lists the members in "
					                "their order");
			}
	}
	return NULL;
}

/* The run must hold nothing but whole declarations of members that the build saw. */
static struct error *run_check(const struct struct_edit *edit, struct moved_members run)
{
	const struct c_struct *found = &edit->found;
	for (size_t i = run.first; i < run.end; i++) {
		TRY(c_member_check(found, edit->change->type, i));
		const struct c_member *member = &found->members[i];
		size_t start = member->own == member->declarators ? member->first : member->own;
		size_t expected = i == run.first ? member->first : member[-1].own_end + 1;
		if (start != expected || (i + 1 == run.end && member->own_end != member->last))
			return error_at(found->source, expected, "%s stands between the members",
			                token_at(&found->source->tokens, expected)->kind ==
			                                TOKEN_DIRECTIVE
			                        ? "an #if or another directive"
			                        : "something else");
	}
	return NULL;
}

/* Widens RUN to whole declarations. */
static struct moved_members run_widen(const struct struct_edit *edit, struct moved_members run)
{
	const struct c_member *members = edit->found.members;
	while (run.first && members[run.first].first &&
	       members[run.first - 1].first == members[run.first].first)
		run.first--;
	while (run.end < edit->change->type->members.count && members[run.end].first &&
	       members[run.end].first == members[run.end - 1].first)
		run.end++;
	return run;
}

static struct error *run_rewrite(const struct struct_edit *edit, struct moved_members run)
{
	TRY(run_check(edit, run));
	CLEANUP(member_texts_free) member_text_list texts = {0};
	for (size_t i = run.first; i < run.end; i++)
		vector_push(&texts,
		            member_text_of(edit, &edit->change->arrangement.members.items[i]));
	const struct type *type = edit->change->type;
	uint64_t padding =
		run.end == type->members.count ? edit->change->arrangement.end_padding : 0;
	if (padding && !member_shape(&type->members.items[run.end - 1]).size)
		return error_at(edit->found.source, edit->found.members[run.end - 1].name,
		                "nothing can follow a flexible array");
	AUTO_FREE char *ending = string_format("char pad_at_end[%" PRIu64 "];", padding);
	members_rewrite(edit->found.source, &texts, padding ? ending : NULL);
	return NULL;
}

/* Members that share a line of source are rewritten together, lest their edits meet. */
static struct moved_members run_from(const struct struct_edit *edit, size_t index)
{
	const struct c_member *members = edit->found.members;
	const struct tokens *tokens = &edit->found.source->tokens;
	struct moved_members run = run_widen(edit, (struct moved_members){index, index + 1});
	while (run.end < edit->change->type->members.count &&
	       members[run.end].first == members[run.end - 1].last + 1 &&
	       token_at(tokens, members[run.end].first)->line ==
	               token_at(tokens, members[run.end - 1].last)->line)
		run = run_widen(edit, (struct moved_members){run.first, run.end + 1});
	return run;
}

static struct error *members_edit(const struct struct_edit *edit, struct moved_members moved)
{
	const struct arrangement *arrangement = &edit->change->arrangement;
	struct source_text *source = edit->found.source;
	for (size_t i = 0; i < arrangement->members.count;) {
		const struct placed_member *placed = &arrangement->members.items[i];
		const struct c_member *member = &edit->found.members[placed->index];
		struct moved_members run = {i, i + 1};
		if (i >= moved.first && i < moved.end) {
			TRY(run_rewrite(edit, run = moved));
		} else if (placed->padding ||
		           (arrangement->end_padding && i + 1 == arrangement->members.count) ||
		           (member_is_aligned(edit, placed) && !c_member_is_alone(member))) {
			TRY(run_rewrite(edit, run = run_from(edit, i)));
		} else if (member_is_aligned(edit, placed)) {
			TRY(c_member_check(&edit->found, edit->change->type, i));
			source_insert(source, token_at(&source->tokens, member->first)->start,
			              string_format("%s ", edit->alignment));
		}
		i = run.end;
	}
	return NULL;
}

static struct allocation_need allocation_need_of(const struct remedy *remedy,
                                                 const struct change *change)
{
	struct allocation_need need = {remedy->analysis->line_size, false, true};
	vector_for_each(field, &change->fields) {
		const struct layout_object *object = field_object(*field);
		bool is_allocated = field_is_allocated(remedy, *field);
		need.was_on_heap |= is_allocated;
		need.started_pages &=
			!is_allocated && object && object->kind == OBJECT_TYPED &&
			(field->line->line->stored.address + (uint64_t)object->offset) %
					PAGE_BYTES ==
				0;
	}
	return need;
}

struct error *c_holders_align(struct editing *editing, const struct change *change,
                              const struct c_uses *uses)
{
	if (change->pads || editing->remedy->idiom->is_kernel)
		return NULL;
	struct error *error =
		c_allocations_align(uses, allocation_need_of(editing->remedy, change));
	if (error && change->kind == CHANGE_STRUCT)
		editing->wanted = (struct restriction){change->type, RESTRICT_ALIGNMENT, NULL};
	return error;
}

static struct error *order_check(const struct struct_edit *edit, const struct c_uses *uses,
                                 struct moved_members moved)
{
	struct error *error = run_check(edit, moved);
	if (error) {
		string_append(&error->message, "; --keep-order moves no member");
		return error;
	}
	error = c_initializers_check(uses, true);
	if (!error && edit->editing->remedy->idiom->language == LANGUAGE_CXX)
		error = construction_check(edit, uses, moved);
	if (error)
		edit->editing->wanted =
			(struct restriction){edit->change->type, RESTRICT_ORDER, NULL};
	return error;
}

struct error *c_struct_edit(struct editing *editing, const struct change *change)
{
	const struct arrangement *arrangement = &change->arrangement;
	CLEANUP(struct_edit_free) struct struct_edit edit = {.editing = editing, .change = change};
	TRY(c_struct_find(editing->tree, change->type, &edit.found));
	edit.alignment = c_alignment(editing, edit.found.source);
	edit.aligns_first_member = arrangement->is_aligned &&
	                           editing->remedy->idiom->language == LANGUAGE_C &&
	                           edit.alignment[1] != '_';
	CLEANUP(c_uses_free) struct c_uses uses = {0};
	TRY(c_uses_find(editing->tree, &edit.found, &uses));
	TRY(c_assertions_check(&uses));
	TRY(c_allocations_check_sizes(&uses, change->type->size, arrangement->shape.size));
	struct moved_members moved = arrangement_moved(arrangement);
	if (moved.end) {
		moved = run_widen(&edit, moved);
		TRY(order_check(&edit, &uses, moved));
	} else if (change->pads && arrangement_separated_count(arrangement)) {
		TRY(c_initializers_check(&uses, false));
	}
	TRY(members_edit(&edit, moved));
	const struct tokens *tokens = &edit.found.source->tokens;
	if (arrangement->is_aligned && !edit.aligns_first_member)
		source_insert(edit.found.source,
		              token_at(tokens, c_body_keyword(tokens, edit.found.body))->end,
		              string_format(" %s", edit.alignment));
	return arrangement->shape.alignment > change->type->alignment
	               ? c_holders_align(editing, change, &uses)
	               : NULL;
}
