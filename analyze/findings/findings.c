#include "analyze/findings/findings.h"

#include <math.h>

enum {
	/* This many of a finding's lines are searched for fields; the rest repeat them. */
	LINES_COMPARED_LIMIT = 64,
	/* A first line with this many samples stands for all with its fields; else this many do. */
	ENOUGH_SAMPLES = 2000,
	SPARSE_LINES = 4,
	/* Besides each part's busiest, a function is named from this share of the contention on. */
	NOTABLE_PERCENT = 10,
};

static int line_compare_cost(const void *left, const void *right)
{
	const struct stored_line *first = &(*(struct line *const *)left)->stored;
	const struct stored_line *second = &(*(struct line *const *)right)->stored;
	int order = COMPARE(second->summary.cost, first->summary.cost);
	order = order ? order : COMPARE(second->summary.samples, first->summary.samples);
	return order ? order : COMPARE(first->id, second->id);
}

static int finding_compare(const void *left, const void *right)
{
	const struct finding *first = left, *second = right;
	int order = COMPARE(second->summary.cost, first->summary.cost);
	order = order ? order
	              : COMPARE(summary_load_transfers(&second->summary),
	                        summary_load_transfers(&first->summary));
	return order ? order : line_compare_cost(first->lines.items, second->lines.items);
}

static void finding_note_names(struct finding *finding, const struct recording *recording,
                               const field_usage_list *parts, const struct line_detail *detail)
{
	const struct layout *layout = &detail->layout;
	uint64_t contended = 0;
	vector_for_each(group, &detail->groups)
		contended += group->tally.contended;
	vector_for_each(group, &detail->groups)
		if (100 * group->tally.contended > NOTABLE_PERCENT * contended)
			name_set_add(&finding->functions,
			             recording_code(recording, group->code)->name);
	vector_for_each(part, parts) {
		if (part->member)
			name_set_add(&finding->fields, part->member->pattern);
		const struct layout_object *object = layout_object_at(layout, part->offset);
		if (object)
			name_set_add(&finding->sites, object->allocated_at);
		const struct access_group *users[] = {part->reads.busiest, part->writes.busiest};
		for (size_t i = 0; i < ARRAY_COUNT(users); i++)
			if (users[i])
				name_set_add(&finding->functions,
				             recording_code(recording, users[i]->code)->name);
	}
}

static char *finding_identity(const struct finding *finding)
{
	const string_list *names = finding->fields.count  ? &finding->fields
	                           : finding->sites.count ? &finding->sites
	                                                  : &finding->functions;
	char *identity = string_copy("");
	vector_for_each(name, names)
		string_append(&identity, "%s%s", *identity ? ", " : "", *name);
	return identity;
}

/* The advice needs both sides of the line, also those that a filter hides. */
static struct error *finding_find_parts(struct scanner *scanner, struct finding *finding)
{
	struct line *line = finding->lines.items[0];
	const access_group_list *groups = &line->detail->groups;
	if (filter_limits_parties(&scanner->filter)) {
		TRY(scanner_line_groups(scanner, &line->stored, true, COALESCE_CODE | COALESCE_OP,
		                        &finding->groups));
		groups = &finding->groups;
	}
	field_usages_find(groups, &line->detail->layout, &line->stored.summary, &finding->parts);
	return NULL;
}

static struct error *line_note_patterns(struct scanner *scanner, const struct line *line,
                                        struct dictionary *patterns)
{
	CLEANUP(layout_free) struct layout layout = {0};
	TRY(stored_layout_load(scanner->reader, &line->stored, &layout));
	vector_for_each(member, &layout.members)
		if (member->pattern)
			dictionary_number_text(patterns, member->pattern, NULL);
	return NULL;
}

/* Takes each line that has other fields than those before it, and a few more if samples are few. */
static struct error *finding_choose_lines(struct scanner *scanner, struct finding *finding)
{
	AUTO_DICTIONARY struct dictionary patterns = {0};
	bool is_sparse = finding->lines.items[0]->stored.summary.samples < ENOUGH_SAMPLES;
	for (size_t i = 0; i < MINIMUM(finding->lines.count, LINES_COMPARED_LIMIT); i++) {
		struct line *line = finding->lines.items[i];
		size_t known = dictionary_count(&patterns);
		TRY(line_note_patterns(scanner, line, &patterns));
		if (i && dictionary_count(&patterns) == known && !(is_sparse && i < SPARSE_LINES))
			continue;
		TRY(line_detail_load(scanner, line));
		vector_push(&finding->typical_lines, line);
	}
	return NULL;
}

/* A finding's lines are accessed by the same code, so those that are read stand for all. */
static struct error *finding_weigh(struct scanner *scanner, const struct totals *totals,
                                   struct finding *finding)
{
	double discounted = 0, undiscounted = 0;
	TRY(finding_choose_lines(scanner, finding));
	vector_for_each(line, &finding->typical_lines) {
		vector_for_each(group, &(*line)->detail->groups) {
			discounted += group->tally.cost;
			undiscounted += group->tally.undiscounted_cost;
		}
	}
	double cost = finding->summary.cost * (discounted > 0 ? undiscounted / discounted : 1);
	cost = fmin(cost, totals->cost);
	finding->cost_percent = totals_cost_percent(totals, finding->summary.cost);
	finding->access_percent = totals_cost_percent(totals, cost);
	double share = cost > 0 ? cost / totals->cost : 0;
	finding->cost_samples = (uint64_t)llround(share * (double)totals->costed);
	return NULL;
}

static struct error *finding_describe(struct scanner *scanner, struct finding *finding)
{
	TRY(finding_find_parts(scanner, finding));
	const struct line *first = finding->lines.items[0];
	finding_note_names(finding, scanner->recording, &finding->parts, first->detail);
	for (size_t i = 1; i < finding->typical_lines.count; i++) {
		const struct line *line = finding->typical_lines.items[i];
		CLEANUP(field_usage_list_free) field_usage_list parts = {0};
		field_usages_find(&line->detail->groups, &line->detail->layout,
		                  &line->stored.summary, &parts);
		finding_note_names(finding, scanner->recording, &parts, line->detail);
	}
	finding->identity = finding_identity(finding);
	finding->title = field_usages_title(&finding->parts, &first->detail->layout);
	if (!finding->title) {
		AUTO_FREE char *functions = names_in_words(&finding->functions, 2, "");
		finding->title = string_format("data of %s", functions);
	}
	const char *mapped = recording_mapping(scanner->recording, first->stored.mapping)->path;
	if (mapped && !strcmp(mapped, "[stack]"))
		string_append(&finding->title, " (stack)");
	return NULL;
}

/* Adds each cause that may be a finding by its cost before trials, which is not stored. */
static void candidates_add(const struct totals *totals, const struct causes *causes,
                           finding_list *findings)
{
	double least_kept = 1 - totals->greatest_discount;
	AUTO_MAP struct map numbers = {0}; /* cause -> finding + 1 */
	for (size_t cause = CAUSE_NONE + 1; cause < causes->sums.count; cause++) {
		const struct line_summary *sum = &causes->sums.items[cause];
		if (!line_summary_is_finding(sum,
		                             totals_cost_percent(totals, sum->cost / least_kept)))
			continue;
		vector_add(findings)->summary = *sum;
		map_entry(&numbers, cause)->value = findings->count;
	}
	for (size_t i = 0; i < causes->of_line.count; i++) {
		uint64_t number = map_get(&numbers, causes->of_line.items[i]);
		if (number)
			vector_push(&findings->items[number - 1].lines, causes->lines->items[i]);
	}
}

/* Trials vary from run to run, so they do not decide what is a finding. */
static void candidates_sift(finding_list *findings)
{
	size_t kept = 0;
	vector_for_each(finding, findings) {
		if (line_summary_is_finding(&finding->summary, finding->access_percent))
			findings->items[kept++] = *finding;
		else
			finding_free(finding);
	}
	findings->count = kept;
}

struct error *findings_make(struct scanner *scanner, const struct totals *totals,
                            const struct causes *causes, finding_list *findings)
{
	candidates_add(totals, causes, findings);
	vector_for_each(finding, findings) {
		vector_sort(&finding->lines, line_compare_cost);
		TRY(finding_weigh(scanner, totals, finding));
	}
	candidates_sift(findings);
	vector_sort(findings, finding_compare);
	vector_for_each(finding, findings) {
		vector_for_each(line, &finding->lines)
			(*line)->finding = (uint32_t)(finding - findings->items) + 1;
		TRY(finding_describe(scanner, finding));
	}
	return NULL;
}

void finding_free(struct finding *finding)
{
	vector_free(&finding->lines);
	vector_free(&finding->typical_lines);
	free(finding->identity);
	free(finding->title);
	string_list_free(&finding->fields);
	string_list_free(&finding->sites);
	string_list_free(&finding->functions);
	field_usage_list_free(&finding->parts);
	access_group_list_free(&finding->groups);
}
