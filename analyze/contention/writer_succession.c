#include "analyze/contention/writer_succession.h"

#include "analyze/contention/thresholds.h"

/* A party's time on the line, as indexes of uses. */
struct stay {
	size_t first, end;
	size_t seat_end; /* of all who took its seat */
	double weight;
	uint32_t seat; /* the party that had it first */
};

/* With fewer samples, parties that run together can seem to follow each other. */
static bool stay_is_long(const struct stay *stay)
{
	return stay->weight >= SHORT_TURN_VISITS + 1;
}

void writer_succession_merge(range_uses *uses, size_t party_count)
{
	if (party_count <= 2)
		return;
	AUTO_FREE struct stay *stays = memory_zeroed(party_count, sizeof(*stays));
	for (size_t index = 0; index < uses->count; index++) {
		const struct range_use *use = &uses->items[index];
		struct stay *stay = &stays[use->party];
		stay->first = stay->end ? stay->first : index;
		stay->end = stay->seat_end = index + 1;
		stay->weight += use->weight;
		stay->seat = use->party;
	}
	AUTO_MAP struct map last_writers = {0}; /* offset -> party + 1 */
	vector_for_each(use, uses) {
		struct stay *stay = &stays[use->party];
		if (!use->writes || !stay_is_long(stay))
			continue;
		struct map_entry *writer = map_entry(&last_writers, use->offset);
		uint32_t seat = writer->value ? stays[writer->value - 1].seat : use->party;
		if (stay->seat == use->party && stays[seat].seat_end <= stay->first) {
			stay->seat = seat;
			stays[seat].seat_end = stay->end;
		}
		writer->value = use->party + 1U;
	}
	vector_for_each(use, uses)
		use->party = stays[use->party].seat;
}
