#include "analyze/findings/lower_bound.h"

enum {
	/* Ordinary code loses some addresses all over: a few percent of its ticks. */
	USUAL_UNPLACED_PERCENT = 5
};

double lower_bound_margin(const struct analysis *analysis)
{
	double percent = analysis_cost_percent(analysis, analysis->totals.unplaced_cost);
	bool contended = false;
	vector_for_each(line, &analysis->lines)
		contended |= (*line)->stored.summary.verdict != VERDICT_UNKNOWN;
	return contended && percent > USUAL_UNPLACED_PERCENT ? percent : 0;
}
