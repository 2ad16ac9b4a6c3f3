#include "collect/import/discounts.h"

enum {
	/* How far a thread's first and last trials reach, in lengths of their own span. */
	REACH_SPANS = 8
};

static int discount_compare(const void *left, const void *right)
{
	const struct discount *one = left, *other = right;
	return COMPARE(one->tid, other->tid)
	       ?: COMPARE(one->ip, other->ip)
	       ?: COMPARE(one->start_ns, other->start_ns);
}

void discounts_sort(discount_list *discounts)
{
	vector_sort(discounts, discount_compare);
}

/* The one at INDEX, if there is one and it is for the thread and instruction of TICK. */
static const struct discount *discount_like(const discount_list *discounts, size_t index,
                                            const struct discount *tick)
{
	const struct discount *found = index < discounts->count ? &discounts->items[index] : NULL;
	return found && found->tid == tick->tid && found->ip == tick->ip ? found : NULL;
}

static uint8_t percent_at_distance(const struct discount *discount, uint64_t distance_ns)
{
	bool reaches = distance_ns / REACH_SPANS <= discount->end_ns - discount->start_ns;
	return reaches ? discount->percent : 0;
}

uint8_t discount_at(const discount_list *discounts, int32_t tid, uint64_t ip, uint64_t time_ns)
{
	struct discount tick = {.tid = tid, .ip = ip, .start_ns = time_ns};
	size_t next = vector_bisect(each, discounts, discount_compare(each, &tick) <= 0);
	const struct discount *earlier = discount_like(discounts, next - 1, &tick);
	const struct discount *later = discount_like(discounts, next, &tick);
	if (earlier && time_ns <= earlier->end_ns)
		return earlier->percent;
	/* The work may have changed in between, and too high a cost hides nothing. */
	if (earlier && later)
		return MINIMUM(earlier->percent, later->percent);
	if (earlier)
		return percent_at_distance(earlier, time_ns - earlier->end_ns);
	return later ? percent_at_distance(later, later->start_ns - time_ns) : 0;
}
