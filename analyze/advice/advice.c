#include "analyze/advice/advice.h"

/* Takes SENTENCE. */
static void sentence_add(char **text, char *sentence)
{
	string_append(text, "%s%s", *text ? " " : "", sentence);
	free(sentence);
}

static void false_sharing_advise(const struct remedy *remedy, char **advice)
{
	vector_for_each(change, &remedy->changes)
		sentence_add(advice, change_in_words(remedy, change));
	if (remedy->changes.count)
		return;
	const char *means = remedy->idiom->means;
	AUTO_FREE char *how = phrase_fill(
		means ? means : "", (struct phrase_values){.line = remedy->analysis->line_size});
	sentence_add(advice,
	             string_format("Put what different threads write on different lines%s%s.",
	                           means ? ", " : "", how));
}

static void naming_hint(const struct remedy *remedy, char **advice)
{
	const struct used_line *line = remedy->lines.items;
	bool has[OBJECT_KIND_COUNT] = {false}, has_fields = false, is_allocated = false;
	vector_for_each(object, &line->line->detail->layout.objects)
		has[object->kind] = true;
	vector_for_each(field, &line->fields) {
		has_fields |= field->member && field->member->type;
		is_allocated |= field_is_allocated(remedy, (struct located_field){line, field});
	}
	if (!has[OBJECT_HEAP] && !has[OBJECT_GLOBAL] && is_allocated && remedy->idiom->uses_malloc)
		string_append(advice,
		              " Record with --heap to see where this memory was allocated.");
	else if (!has_fields && has[OBJECT_GLOBAL] && remedy->idiom->debug_flag)
		string_append(advice, " Field names need debug information (%s).",
		              remedy->idiom->debug_flag);
}

static bool finding_is_card_table(const struct finding *finding)
{
	return strstr(finding->title, "JVM card table");
}

struct error *advice_make(struct analysis *analysis, const struct finding *finding, char **advice)
{
	if (finding_is_card_table(finding)) {
		*advice = string_copy(
			"The JVM marks this table at each store of a reference. Run with "
			"-XX:+UseCondCardMark, so that it skips what is marked already.");
		return NULL;
	}
	CLEANUP(remedy_free) struct remedy remedy = {0};
	TRY(remedy_make(analysis, &finding, 1, (struct remedy_options){0}, &remedy));
	*advice = NULL;
	if (finding->summary.verdict != VERDICT_TRUE)
		false_sharing_advise(&remedy, advice);
	if (finding->summary.verdict != VERDICT_FALSE)
		sentence_add(advice, true_sharing_in_words(remedy.idiom, finding));
	naming_hint(&remedy, advice);
	return NULL;
}
