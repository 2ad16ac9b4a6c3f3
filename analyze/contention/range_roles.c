#include "analyze/contention/range_roles.h"

enum {
	READ_GROUP,
	COMMON_GROUP,
	FIRST_OWNED_GROUP,
};

/* The party that writes the range most, or else uses it most. */
static uint32_t range_owner(const struct usage_table *table, size_t range)
{
	uint32_t owner = 0;
	struct usage most = {0};
	for (uint32_t party = 0; party < table->parties.count; party++) {
		struct usage usage = usage_table_get(table, party, range);
		if ((COMPARE(usage.writes, most.writes) ?: COMPARE(usage.pace, most.pace)
		                                        ?: COMPARE(usage.uses, most.uses)) > 0) {
			owner = party;
			most = usage;
		}
	}
	return owner;
}

static bool range_is_ever_written(const struct verdict_stage *stage, size_t range)
{
	vector_for_each(access, &stage->accesses)
		if (access->writes && access->first_range == range)
			return true;
	return false;
}

static enum range_role range_role(const struct verdict_stage *stage, size_t range, uint32_t owner)
{
	const struct range_verdict *verdict = &stage->verdicts.items[range];
	double uses = stage->table.ranges.items[range].usage.uses;
	if (2 * verdict->lasting_samples > verdict->samples)
		return RANGE_COMMON;
	if (!verdict->read_mostly)
		return RANGE_OWNED;
	if (!range_is_ever_written(stage, range))
		return RANGE_READ_ONLY;
	struct usage own = usage_table_get(&stage->table, owner, range);
	bool others_read = uses > own.uses && !stage->ranges.items[range].handed_over;
	return others_read || !(own.writes > 0) ? RANGE_POLLED : RANGE_OWNED;
}

/* The fields of one task are seen in the same samples. */
static bool range_goes_with_previous(const struct verdict_stage *stage, size_t range)
{
	uint32_t visits[2] = {0, 0}; /* the last to use the previous range and this one, plus 1 */
	vector_for_each(access, &stage->accesses) {
		size_t side = access->first_range + 1U - range;
		if (side > 1 || !access->writes)
			continue;
		visits[side] = access->visit + 1;
		if (visits[0] == visits[1])
			return true;
	}
	return false;
}

void range_roles_find(const struct verdict_stage *stage, byte_ranges *ranges)
{
	AUTO_MAP struct map owners_groups = {0};
	uint16_t group_count = FIRST_OWNED_GROUP;
	for (size_t index = 0; index < stage->ranges.count; index++) {
		const struct range *range = &stage->ranges.items[index];
		uint32_t owner = range_owner(&stage->table, index);
		double wait = stage->verdicts.items[index].wait;
		struct byte_range found = {
			.offset = range->offset,
			.size = range->size,
			.role = range_role(stage, index, owner),
			.cost = wait,
			.false_share =
				wait > 0 ? stage->verdicts.items[index].false_wait / wait : 0,
		};
		if (found.role != RANGE_OWNED) {
			found.group = found.role == RANGE_COMMON ? COMMON_GROUP : READ_GROUP;
		} else if (!range->handed_over) {
			struct map_entry *group = map_entry(&owners_groups, owner);
			group->value = group->value ?: group_count++;
			found.group = (uint16_t)group->value;
		} else if (index && ranges->items[index - 1].role == RANGE_OWNED &&
		           range_goes_with_previous(stage, index)) {
			found.group = ranges->items[index - 1].group;
		} else {
			found.group = group_count++;
		}
		vector_push(ranges, found);
	}
}
