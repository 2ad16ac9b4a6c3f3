#include "analyze/contention/ranges.h"

#include <math.h>

#include "analyze/contention/thresholds.h"

enum {
	LOCK_BYTES = 40,       /* a pthread_mutex_t */
	OWN_LOCK_ACCESSES = 3, /* enough to believe that only one party takes a lock */
	READ_MOSTLY_RATIO = 10,
	SEVERAL_PARTIES = INT32_MAX,
};

/* The accesses that start at one offset. */
struct slot {
	uint32_t reads, writes;
	uint32_t party; /* or SEVERAL_PARTIES */
	uint32_t size_votes;
	uint16_t range; /* that holds this byte, counted from 1; 0 if it is only read */
	uint8_t size;   /* of most writes, so that a rare memset does not join all fields */
	bool in_lock;
};

/* Bytes that are written together. */
struct range {
	uint32_t start, end;
	bool is_lock;
	struct range_use *first_use; /* in ranges.grouped */
	uint32_t uses, writes;
	double weight;
	uint32_t owner; /* the party that writes it most */
	uint32_t owner_uses, owner_writes;
	double owner_weight;
	uint32_t lone_writes;    /* by parties seen writing it just once */
	uint32_t writers_writes; /* what its writers write in the whole line */
};

struct role {
	uint32_t uses, writes;
	uint32_t owned_writes; /* to ranges that only it writes */
	uint32_t guest_uses;   /* by other parties, of those ranges */
	uint32_t hub_writes;
	uint32_t tally; /* 0 between ranges */
};

struct ranges {
	const range_uses *uses;
	uint32_t line_size;
	VECTOR(struct slot) slots;
	VECTOR(struct range) written;
	VECTOR(struct role) roles;
	range_uses grouped; /* by range */
	uint32_t writes, owned_writes;
	const struct range *hub; /* the busiest range that parties write in common */
};

#define range_for_each_use(use, range)                                                             \
	for (const struct range_use *(use) = (range)->first_use;                                   \
	     (use) < (range)->first_use + (range)->uses; (use)++)

struct ranges *ranges_new(void)
{
	return memory_zeroed(1, sizeof(struct ranges));
}

void ranges_free(struct ranges *ranges)
{
	vector_free(&ranges->slots);
	vector_free(&ranges->written);
	vector_free(&ranges->roles);
	vector_free(&ranges->grouped);
	free(ranges);
}

static bool is_stray(uint32_t part, uint32_t whole)
{
	return 100 * (uint64_t)part < STRAY_PERCENT * (uint64_t)whole || !part;
}

static void slot_add(struct slot *slot, const struct range_use *use)
{
	bool is_first = !slot->reads && !slot->writes;
	slot->party = is_first || slot->party == use->party ? use->party : SEVERAL_PARTIES;
	slot->in_lock |= use->in_lock;
	if (!use->writes) {
		slot->reads++;
		return;
	}
	slot->writes++;
	if (!slot->size_votes)
		slot->size = use->size;
	if (slot->size == use->size)
		slot->size_votes++;
	else
		slot->size_votes--;
}

static bool slot_is_written(const struct slot *slot, uint32_t line_writes)
{
	bool read_mostly = is_stray(slot->writes, line_writes) &&
	                   slot->reads > (uint64_t)READ_MOSTLY_RATIO * slot->writes;
	return slot->in_lock || (slot->writes && !read_mostly);
}

static bool slot_is_own_lock(const struct slot *slot)
{
	return slot->party != SEVERAL_PARTIES && slot->reads + slot->writes >= OWN_LOCK_ACCESSES;
}

/* Words of locks that lie close are one lock, unless each is clearly another party's own. */
static bool range_takes(const struct ranges *ranges, const struct range *range, uint32_t offset)
{
	if (offset < range->end)
		return true;
	const struct slot *first = &ranges->slots.items[range->start];
	const struct slot *slot = &ranges->slots.items[offset];
	return first->in_lock && slot->in_lock && offset - range->start < LOCK_BYTES &&
	       !(slot_is_own_lock(first) && slot_is_own_lock(slot) && first->party != slot->party);
}

static void ranges_form(struct ranges *ranges)
{
	uint32_t line_writes = 0;
	vector_for_each(use, ranges->uses) {
		slot_add(&ranges->slots.items[use->offset], use);
		line_writes += use->writes;
	}
	struct range *range = NULL;
	for (uint32_t offset = 0; offset < ranges->line_size; offset++) {
		const struct slot *slot = &ranges->slots.items[offset];
		if (!slot_is_written(slot, line_writes))
			continue;
		if (!range || !range_takes(ranges, range, offset)) {
			range = vector_add(&ranges->written);
			range->start = range->end = offset;
		}
		range->is_lock |= slot->in_lock;
		uint32_t end = MINIMUM(offset + MAXIMUM(slot->size, 1U), ranges->line_size);
		while (range->end < end)
			ranges->slots.items[range->end++].range = (uint16_t)ranges->written.count;
	}
}

/* The first written range that it overlaps, or NULL. */
static struct range *use_range(const struct ranges *ranges, const struct range_use *use)
{
	uint32_t end = MINIMUM(use->offset + MAXIMUM(use->size, 1U), ranges->line_size);
	for (uint32_t offset = use->offset; offset < end; offset++)
		if (ranges->slots.items[offset].range)
			return &ranges->written.items[ranges->slots.items[offset].range - 1];
	return NULL;
}

/* Whoever touches a lock goes on to write it. */
static bool use_writes(const struct range_use *use, const struct range *range)
{
	return use->writes | range->is_lock;
}

/* Returns the weight of the uses that lie in no written range. */
static double uses_assign(struct ranges *ranges)
{
	double read_only_weight = 0;
	vector_for_each(use, ranges->uses) {
		struct role *role = &ranges->roles.items[use->party];
		struct range *range = use_range(ranges, use);
		role->uses++;
		if (!range) {
			read_only_weight += use->weight;
			continue;
		}
		range->uses++;
		range->weight += use->weight;
		bool writes = use_writes(use, range);
		range->writes += writes;
		role->writes += writes;
		ranges->writes += writes;
	}
	return read_only_weight;
}

static void uses_group(struct ranges *ranges)
{
	struct range_use *end = ranges->grouped.items;
	vector_for_each(range, &ranges->written)
		range->first_use = end += range->uses;
	vector_for_each(use, ranges->uses) {
		struct range *range = use_range(ranges, use);
		if (range)
			*--range->first_use = *use;
	}
}

static void range_find_writers(struct ranges *ranges, struct range *range)
{
	range_for_each_use(use, range) {
		struct role *role = &ranges->roles.items[use->party];
		if (use_writes(use, range) && ++role->tally > range->owner_writes) {
			range->owner_writes = role->tally;
			range->owner = use->party;
		}
	}
	range_for_each_use(use, range) {
		struct role *role = &ranges->roles.items[use->party];
		range->lone_writes += role->tally == 1;
		range->writers_writes += role->tally ? role->writes : 0;
		role->tally = 0;
		if (use->party == range->owner) {
			range->owner_uses++;
			range->owner_weight += use->weight;
		}
	}
}

static bool range_is_common(const struct range *range)
{
	return !is_stray(range->writes - range->owner_writes, range->writes);
}

static void roles_find(struct ranges *ranges)
{
	vector_for_each(range, &ranges->written) {
		range_find_writers(ranges, range);
		if (!range_is_common(range)) {
			struct role *owner = &ranges->roles.items[range->owner];
			owner->owned_writes += range->writes;
			owner->guest_uses += range->uses - range->owner_uses;
			ranges->owned_writes += range->writes;
		} else if (!ranges->hub || range->writes > ranges->hub->writes) {
			ranges->hub = range;
		}
	}
	if (ranges->hub)
		range_for_each_use(use, ranges->hub)
			ranges->roles.items[use->party].hub_writes += use_writes(use, ranges->hub);
}

/* The Good-Turing estimate of the share of its writes that come from parties not seen there. */
static double range_unseen_share(const struct range *range)
{
	return (double)range->lone_writes / range->writes;
}

/* Common bytes suffer falsely only from parties that write elsewhere in the line and not here. */
static double common_false_share(const struct ranges *ranges, const struct range *range)
{
	double elsewhere = ranges->writes - range->writes;
	double foreign = ranges->writes - range->writers_writes;
	return fmax(0, foreign - range_unseen_share(range) * elsewhere) / ranges->writes;
}

/* Whether a range with one writer is guarded by the hub, or may have its writers but for chance. */
static bool range_follows_hub(const struct ranges *ranges, const struct range *range)
{
	const struct range *hub = ranges->hub;
	if (!hub)
		return false;
	uint32_t hub_writes = ranges->roles.items[range->owner].hub_writes;
	if (hub_writes && hub->is_lock && !range->is_lock)
		return true;
	double share = hub_writes ? (double)hub_writes / hub->writes : range_unseen_share(hub);
	return !is_stray(hub->writes, range->writes) &&
	       100 * pow(share, range->writes) > CHANCE_PERCENT;
}

static double owned_false_weight(const struct ranges *ranges, const struct range *range)
{
	const struct role *owner = &ranges->roles.items[range->owner];
	if (range_follows_hub(ranges, range))
		return 0;
	/* Per-thread slots, or a ring's head and tail. */
	if (!is_stray(ranges->owned_writes - owner->owned_writes, ranges->writes))
		return range->weight;
	if (!is_stray(ranges->writes - owner->writes, ranges->writes))
		return is_stray(range->uses - range->owner_uses, range->uses) ? range->weight : 0;
	/* The line's only writer suffers falsely as far as the others come for other bytes. */
	size_t other_uses = ranges->uses->count - owner->uses;
	return other_uses ? range->owner_weight * (1 - owner->guest_uses / (double)other_uses) : 0;
}

static void ranges_reset(struct ranges *ranges, const range_uses *uses, size_t party_count,
                         uint32_t line_size)
{
	ranges->uses = uses;
	ranges->line_size = line_size;
	ranges->written.count = ranges->writes = ranges->owned_writes = 0;
	ranges->hub = NULL;
	vector_reserve(&ranges->slots, line_size);
	memset(ranges->slots.items, 0, line_size * sizeof(struct slot));
	vector_reserve(&ranges->roles, party_count);
	memset(ranges->roles.items, 0, party_count * sizeof(struct role));
	vector_reserve(&ranges->grouped, uses->count);
}

double ranges_false_share(struct ranges *ranges, const range_uses *uses, size_t party_count,
                          uint32_t line_size)
{
	ranges_reset(ranges, uses, party_count, line_size);
	ranges_form(ranges);
	double false_weight = uses_assign(ranges), weight = false_weight;
	uses_group(ranges);
	roles_find(ranges);
	vector_for_each(range, &ranges->written) {
		weight += range->weight;
		false_weight += range_is_common(range)
		                        ? range->weight * common_false_share(ranges, range)
		                        : owned_false_weight(ranges, range);
	}
	return weight > 0 ? false_weight / weight : 0;
}
