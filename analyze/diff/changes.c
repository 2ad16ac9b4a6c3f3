#include "analyze/diff/changes.h"

#include "c2cdb/text.h"

/*
 * Two runs of one program differ by more than their sampling error, since threads land on nearer
 * or farther cores. So a line's cost, measured against all other work, must also fall by this
 * part. That still sees a change near 100%, where a share hardly moves; but there a few stray
 * samples are all the other work, so the share itself must fall by a tenth too.
 */
static const double noise_part = 0.45, least_part = 0.1, noise_deviations = 3;

/* Contention has moved, rather than ended, if this part of its cost is found elsewhere. */
static const double moved_part = 0.25;

/* The most that a line can cost and still be too small for a finding. */
static const double overlooked_percent = 1;

static bool list_has(const string_list *list, const char *text)
{
	vector_for_each(item, list)
		if (!strcmp(*item, text))
			return true;
	return false;
}

/* Sparse samples can miss some names, and two that are in both lists are still together. */
static bool lists_agree(const string_list *a, const string_list *b)
{
	size_t common = 0;
	vector_for_each(item, a)
		common += list_has(b, *item);
	return common > 1 || (common && MINIMUM(a->count, b->count) == 1);
}

static bool verdicts_agree(const struct finding *a, const struct finding *b)
{
	enum verdict first = a->summary.verdict, second = b->summary.verdict;
	return first == second || first == VERDICT_MIXED || second == VERDICT_MIXED;
}

static bool findings_match(const struct finding *a, const struct finding *b)
{
	if (!strcmp(a->identity, b->identity))
		return true;
	if (!verdicts_agree(a, b))
		return false;
	if (a->fields.count && b->fields.count)
		return lists_agree(&a->fields, &b->fields);
	/* An edit moves a site's line number, so sites that differ prove nothing. */
	return lists_agree(&a->sites, &b->sites) || lists_agree(&a->functions, &b->functions);
}

static void side_add(struct change_side *side, const struct finding *finding)
{
	if (!side->costliest)
		side->costliest = finding;
	side->cost_percent += finding->cost_percent;
	side->access_percent += finding->access_percent;
	side->cost_samples += finding->cost_samples;
}

/* The change that FINDING belongs to: the same identity if there is one, else the first match. */
static struct change *change_matching(change_list *changes, const struct finding *finding)
{
	struct change *match = NULL;
	vector_for_each(change, changes) {
		const struct finding *old = change->old.costliest;
		if (old && !strcmp(old->identity, finding->identity))
			return change;
		if (old && !match && findings_match(old, finding))
			match = change;
	}
	return match ? match : vector_add(changes);
}

/* What was one finding in the new recording can have been several in the old. */
static void leftovers_merge(change_list *changes)
{
	size_t kept = 0;
	for (size_t i = 0; i < changes->count; i++) {
		struct change change = changes->items[i], *home = NULL;
		for (size_t j = 0;
		     j < kept && change.old.costliest && !change.new.costliest && !home; j++)
			if (changes->items[j].new.costliest &&
			    findings_match(change.old.costliest, changes->items[j].new.costliest))
				home = &changes->items[j];
		if (home)
			side_add(&home->old, change.old.costliest);
		else
			changes->items[kept++] = change;
	}
	changes->count = kept;
}

static double side_variance(const struct change_side *side)
{
	return side->access_percent * side->access_percent *
	       fmax(1 - side->access_percent / 100, 0) / (double)MAXIMUM(side->cost_samples, 1);
}

bool change_sides_differ(const struct change_side *a, const struct change_side *b)
{
	double larger = fmax(a->access_percent, b->access_percent);
	double smaller = fmin(a->access_percent, b->access_percent);
	double gap = larger - smaller;
	return gap > larger * fmax(noise_part * (1 - smaller / 100), least_part) &&
	       gap > noise_deviations * sqrt(side_variance(a) + side_variance(b));
}

/* Whether a finding that OTHER lacks could be there all the same, just under the threshold. */
static bool side_is_borderline(const struct change_side *side, const struct analysis *other)
{
	double largest = 0;
	vector_for_each(line, &other->lines)
		if (!(*line)->finding && (*line)->stored.summary.verdict != VERDICT_UNKNOWN)
			largest = fmax(largest, (*line)->stored.summary.cost);
	double percent = fmin(analysis_cost_percent(other, largest), overlooked_percent);
	return largest > 0 && side->access_percent * (1 - noise_part) < percent;
}

bool costs_are_comparable(const struct analysis *old, const struct analysis *new)
{
	return old->recording.rules.source == new->recording.rules.source &&
	       !isnan(analysis_cost_percent(old, 0)) && !isnan(analysis_cost_percent(new, 0));
}

static enum change_kind change_judge(const struct change *change, const struct analysis *old,
                                     const struct analysis *new)
{
	bool comparable = costs_are_comparable(old, new);
	if (!change->new.costliest &&new->doubts.count)
		return CHANGE_UNKNOWN;
	if (!change->new.costliest)
		return comparable && side_is_borderline(&change->old, new) ? CHANGE_SAME
		                                                           : CHANGE_FIXED;
	if (!change->old.costliest)
		return comparable && side_is_borderline(&change->new, old) ? CHANGE_SAME
		                                                           : CHANGE_NEW;
	if (!comparable || !change_sides_differ(&change->old, &change->new))
		return CHANGE_SAME;
	return change->new.access_percent < change->old.access_percent ? CHANGE_BETTER
	                                                               : CHANGE_WORSE;
}

/* Code without a symbol is known by its offset, which every build moves. */
static bool finding_is_nameless(const struct finding *finding)
{
	bool nameless = !finding->fields.count && !finding->sites.count;
	vector_for_each(function, &finding->functions)
		nameless &= text_starts_with(*function, "0x") || strstr(*function, "+0x");
	return nameless;
}

/* Whether what CHANGE has on one side only could be what another has on the other side only. */
static bool change_is_ambiguous(const change_list *changes, const struct change *change)
{
	vector_for_each(other, changes) {
		const struct change *ended = change->old.costliest ? change : other;
		const struct change *begun = change->old.costliest ? other : change;
		const struct finding *old = ended->old.costliest, *new = begun->new.costliest;
		if (old && new && !ended->new.costliest && !begun->old.costliest &&
		    verdicts_agree(old, new) &&
		    (finding_is_nameless(old) || finding_is_nameless(new)))
			return true;
	}
	return false;
}

static const char *field_in_both(const struct finding *one, const struct finding *other)
{
	vector_for_each(field, &one->fields)
		if (list_has(&other->fields, *field))
			return *field;
	return NULL;
}

/* A finding that is gone, while its fields contend in new ones. */
static void successors_find(change_list *changes, struct change *ended)
{
	double percent = 0;
	vector_for_each(begun, changes)
		if (begun->kind == CHANGE_NEW &&
		    field_in_both(ended->old.costliest, begun->new.costliest))
			percent += begun->new.access_percent;
	if (percent < moved_part * ended->old.access_percent)
		return;
	vector_for_each(begun, changes) {
		const char *field = begun->kind == CHANGE_NEW ? field_in_both(ended->old.costliest,
		                                                              begun->new.costliest)
		                                              : NULL;
		begun->moved_field = begun->moved_field ?: field;
		ended->moved_field = ended->moved_field ?: field;
	}
}

static bool line_holds(const struct line *line, const char *field)
{
	if (line->detail)
		vector_for_each(member, &line->detail->layout.members)
			if (member->pattern && !strcmp(member->pattern, field))
				return true;
	return false;
}

/* Whether both fields still contend, but in no line together. */
static bool fields_contend_apart(const struct analysis *analysis, const char *one,
                                 const char *other)
{
	bool has_one = false, has_other = false;
	vector_for_each(finding, &analysis->findings) {
		has_one |= list_has(&finding->fields, one);
		has_other |= list_has(&finding->fields, other);
		vector_for_each(line, &finding->lines)
			if (line_holds(*line, one) && line_holds(*line, other))
				return false;
	}
	return has_one && has_other;
}

/* A finding that lasts, though its fields were given lines of their own. */
static void separation_find(struct change *change, const struct analysis *new)
{
	const field_usage_list *parts = &change->old.costliest->parts;
	if (change->new.access_percent < moved_part * change->old.access_percent)
		return;
	vector_for_each(part, parts) {
		const char *field = part->member ? part->member->pattern : NULL;
		for (const struct field_usage *other = parts->items; field && other < part;
		     other++) {
			const char *neighbour = other->member ? other->member->pattern : NULL;
			if (neighbour && strcmp(neighbour, field) != 0 &&
			    fields_contend_apart(new, neighbour, field))
				change->moved_field = change->moved_field ?: field;
		}
	}
}

static double change_weight(const struct change *change)
{
	return fmax(0, fmax(change->old.cost_percent, change->new.cost_percent));
}

static int change_compare(const void *first, const void *second)
{
	const struct change *a = first, *b = second;
	return change_weight(a) != change_weight(b) ? COMPARE(change_weight(b), change_weight(a))
	                                            : COMPARE(a->kind, b->kind);
}

change_list changes_find(const struct analysis *old, const struct analysis *new)
{
	change_list changes = {0};
	vector_for_each(finding, &old->findings)
		side_add(&vector_add(&changes)->old, finding);
	vector_for_each(finding, &new->findings)
		side_add(&change_matching(&changes, finding)->new, finding);
	leftovers_merge(&changes);
	vector_for_each(change, &changes) {
		change->lacks_names = change_is_ambiguous(&changes, change);
		change->kind =
			change->lacks_names ? CHANGE_UNKNOWN : change_judge(change, old, new);
	}
	vector_for_each(change, &changes) {
		if (change->old.costliest && change->new.costliest)
			separation_find(change, new);
		if (change->old.costliest &&
		    (!change->new.costliest || change->kind == CHANGE_BETTER))
			successors_find(&changes, change);
	}
	vector_sort(&changes, change_compare);
	return changes;
}
