#include "analyze/advice/member_groups.h"

enum {
	/* With fewer reads than this, a member may have writes that no sample caught. */
	SURELY_READ_ONLY = 20,
	/* A write seen this seldom, beside RARE_RATIO times as many, is not worth a line. */
	RARE_WRITES = 2,
	RARE_RATIO = 200,
};

struct member_pair {
	uint32_t first, second;
};

/* Disjoint sets of members. */
struct grouping {
	const member_evidence_list *evidence;
	VECTOR(uint32_t) parents;
	VECTOR(bool) is_written;
	VECTOR(struct member_pair) conflicts;
};

static void grouping_free(struct grouping *grouping)
{
	vector_free(&grouping->parents);
	vector_free(&grouping->is_written);
	vector_free(&grouping->conflicts);
}

static uint32_t member_root(const struct grouping *grouping, uint32_t member)
{
	uint32_t *parents = grouping->parents.items;
	while (parents[member] != member)
		member = parents[member] = parents[parents[member]];
	return member;
}

static void members_join(struct grouping *grouping, uint32_t first, uint32_t second)
{
	first = member_root(grouping, first);
	second = member_root(grouping, second);
	grouping->parents.items[MAXIMUM(first, second)] = MINIMUM(first, second);
}

static bool groups_conflict(const struct grouping *grouping, uint32_t first, uint32_t second)
{
	first = member_root(grouping, first);
	second = member_root(grouping, second);
	vector_for_each(pair, &grouping->conflicts) {
		uint32_t one = member_root(grouping, pair->first);
		uint32_t other = member_root(grouping, pair->second);
		if ((one == first && other == second) || (one == second && other == first))
			return true;
	}
	return false;
}

static bool evidence_is_judged_together(const struct member_evidence *first,
                                        const struct member_evidence *second)
{
	return first->line != LINE_NONE && first->line == second->line;
}

static void conflicts_note(struct grouping *grouping)
{
	AUTO_MAP struct map known = {0};
	vector_for_each(first, grouping->evidence)
		vector_for_each(second, grouping->evidence) {
			if (first->member >= second->member || first->instance != second->instance)
				continue;
			bool conflict = evidence_is_judged_together(first, second)
			                        ? fields_conflict(first->field, second->field,
			                                          first->kernel)
			                        : first->field->is_lock && second->field->is_lock;
			if (conflict &&
			    !map_entry(&known, (uint64_t)first->member << 32 | second->member)
			             ->value++)
				vector_push(&grouping->conflicts, {first->member, second->member});
		}
}

static bool share_group(const struct member_evidence *first, const struct member_evidence *second)
{
	return evidence_is_judged_together(first, second) &&
	       first->field->group == second->field->group;
}

/* Sparse samples show different subsets of one crowd of writers. */
static bool share_writers(const struct member_evidence *first, const struct member_evidence *second)
{
	const id_set *one = use_parties(&first->field->writes, first->kernel);
	const id_set *other = use_parties(&second->field->writes, first->kernel);
	return id_set_common(one, other) && (one->count > 1) == (other->count > 1) &&
	       (first->field->role == RANGE_COMMON) == (second->field->role == RANGE_COMMON);
}

static void written_members_join(struct grouping *grouping,
                                 bool (*belong)(const struct member_evidence *,
                                                const struct member_evidence *))
{
	vector_for_each(first, grouping->evidence)
		vector_for_each(second, grouping->evidence)
			if (first->member < second->member && first->instance == second->instance &&
			    grouping->is_written.items[first->member] &&
			    grouping->is_written.items[second->member] &&
			    member_root(grouping, first->member) !=
			            member_root(grouping, second->member) &&
			    belong(first, second) &&
			    !groups_conflict(grouping, first->member, second->member))
				members_join(grouping, first->member, second->member);
}

/* A written member of the one party that uses MEMBER; MEMBER itself if there is none. */
static uint32_t sole_users_member(const struct grouping *grouping, uint32_t member)
{
	uint32_t found = member;
	vector_for_each(read, grouping->evidence) {
		if (read->member != member)
			continue;
		AUTO_VECTOR id_set users = {0};
		id_set_merge(&users, use_parties(&read->field->reads, read->kernel));
		id_set_merge(&users, use_parties(&read->field->writes, read->kernel));
		if (users.count != 1)
			return member;
		vector_for_each(written, grouping->evidence)
			if (found == member && written->instance == read->instance &&
			    written->field->role == RANGE_OWNED &&
			    id_set_equal(&users,
			                 use_parties(&written->field->writes, read->kernel)))
				found = written->member;
	}
	return groups_conflict(grouping, member, found) ? member : found;
}

/* What one party alone reads goes with what it writes, unless it surely fits among the read. */
static void read_members_join(struct grouping *grouping, const struct struct_usage *usage)
{
	AUTO_VECTOR VECTOR(uint32_t) homes = {0};
	bool has_read_group = false;
	for (uint32_t i = 0; i < grouping->parents.count; i++) {
		bool is_read = usage->members[i].reads + usage->members[i].writes &&
		               !grouping->is_written.items[i];
		vector_push(&homes, is_read ? sole_users_member(grouping, i) : i);
		has_read_group |= is_read && usage->members[i].reads && homes.items[i] == i;
	}
	for (uint32_t i = 0; i < homes.count; i++)
		if (!has_read_group || usage->members[i].writes ||
		    usage->members[i].reads < SURELY_READ_ONLY)
			members_join(grouping, i, homes.items[i]);
}

static void groups_number(const struct grouping *grouping, struct struct_usage *usage)
{
	size_t count = grouping->parents.count;
	AUTO_FREE uint64_t *writes = memory_zeroed(count, sizeof(*writes));
	AUTO_FREE uint64_t *reads = memory_zeroed(count, sizeof(*reads));
	uint64_t all_writes = 0;
	for (uint32_t i = 0; i < count; i++) {
		uint64_t own =
			grouping->is_written.items[i] ? MAXIMUM(usage->members[i].writes, 1) : 0;
		writes[member_root(grouping, i)] += own;
		reads[member_root(grouping, i)] += usage->members[i].reads;
		all_writes += own;
	}
	usage->last_group = GROUP_READ_MOSTLY;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t root = member_root(grouping, i);
		bool is_rare =
			writes[i] + reads[i] <= RARE_WRITES && writes[i] * RARE_RATIO < all_writes;
		usage->members[i].group = root != i                ? usage->members[root].group
		                          : writes[i] && !is_rare  ? ++usage->last_group
		                          : reads[i] && !writes[i] ? GROUP_READ_MOSTLY
		                                                   : GROUP_NONE;
	}
}

void member_groups_assign(const member_evidence_list *evidence, struct struct_usage *usage)
{
	CLEANUP(grouping_free) struct grouping grouping = {.evidence = evidence};
	for (uint32_t i = 0; i < usage->type->members.count; i++) {
		vector_push(&grouping.parents, i);
		vector_push(&grouping.is_written, false);
	}
	if (!grouping.parents.count)
		return;
	vector_for_each(each, evidence)
		grouping.is_written.items[each->member] |= !field_is_read_mostly(each->field);
	conflicts_note(&grouping);
	written_members_join(&grouping, share_group);
	written_members_join(&grouping, share_writers);
	read_members_join(&grouping, usage);
	groups_number(&grouping, usage);
}
