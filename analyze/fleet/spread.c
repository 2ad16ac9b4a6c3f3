#include "analyze/fleet/spread.h"

#include "analyze/diff/changes.h"

/* Runs that agree by chance must not make a trifle a change: it is at least this part of the cost.
 */
static const double least_part = 0.1;

static int real_compare(const void *first, const void *second)
{
	return COMPARE(*(const double *)first, *(const double *)second);
}

struct spread spread_of(const struct fleet *fleet, enum cost_basis basis,
                        const struct fleet_finding *finding, bool only_false)
{
	AUTO_VECTOR VECTOR(double) costs = {0};
	struct spread spread = {0};
	for (size_t number = 0, next = 0; number < fleet->recordings.count; number++) {
		const struct fleet_recording *recording = &fleet->recordings.items[number];
		const struct occurrence *seen = NULL;
		if (finding && next < finding->occurrences.count &&
		    finding->occurrences.items[next].recording == number)
			seen = &finding->occurrences.items[next++];
		if (recording->basis != basis || recording->weight <= 0 ||
		    (!seen && recording->doubt))
			continue;
		double cost = !seen ? 0 : only_false ? seen->false_percent : seen->cost_percent;
		vector_push(&costs, cost);
		spread.mean += cost;
		if (seen && cost > 0) {
			spread.access_percent += seen->access_percent * cost / seen->cost_percent;
			spread.cost_samples += seen->cost_samples;
		}
	}
	if (!costs.count)
		return (struct spread){0, NAN, NAN, NAN, NAN, NAN, NAN, 0};
	vector_sort(&costs, real_compare);
	spread.runs = costs.count;
	spread.least = costs.items[0];
	spread.median = (costs.items[(costs.count - 1) / 2] + costs.items[costs.count / 2]) / 2;
	spread.most = costs.items[costs.count - 1];
	spread.mean /= (double)costs.count;
	spread.access_percent /= (double)costs.count;
	vector_for_each(cost, &costs)
		spread.variance +=
			pow(*cost - spread.mean, 2) / (double)MAXIMUM(costs.count - 1, 1);
	return spread;
}

/* Student's t for 95% on both sides; the formula is within 2% from 3 degrees of freedom on. */
static double t_critical(size_t freedom)
{
	return freedom == 1 ? 12.71 : freedom == 2 ? 4.30 : 1.96 + 2.4 / ((double)freedom - 1);
}

int spread_compare(const struct spread *old, const struct spread *new)
{
	if (!old->runs || !new->runs)
		return 0;
	if (old->runs == 1 && new->runs == 1) {
		struct change_side before = {.access_percent = old->access_percent,
		                             .cost_samples = old->cost_samples};
		struct change_side after = {.access_percent = new->access_percent,
		                            .cost_samples = new->cost_samples};
		return change_sides_differ(&before, &after)
		               ? COMPARE(new->access_percent, old->access_percent)
		               : 0;
	}
	size_t freedom = old->runs + new->runs - 2;
	double pooled = ((double)(old->runs - 1) * old->variance +
	                 (double)(new->runs - 1) * new->variance) /
	                (double)freedom;
	double error = sqrt(pooled * (1 / (double)old->runs + 1 / (double)new->runs));
	double gap = fabs(new->mean - old->mean);
	return gap > t_critical(freedom) * error && gap > least_part * fmax(old->mean, new->mean)
	               ? COMPARE(new->mean, old->mean)
	               : 0;
}
