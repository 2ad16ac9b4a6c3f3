/* The one question: would these waits go away if their bytes had a line to themselves? */
#pragma once

#include "analyze/contention/usage.h"

/* How often one side of a line needs a range, from 0 to 1 for the range that it needs most. */
struct need {
	double use, write;
};

/* What the verdict found for one range. */
struct range_verdict {
	double wait, false_wait;
	double samples,
		lasting_samples; /* the second, each by the share of a wait that would stay */
	bool read_mostly;
	struct need own, others; /* of the party being judged */
	uint32_t last_user;      /* the last party to be judged that uses it, plus 1 */
};

/* All zeroes is an empty one; it keeps its memory from one use to the next. */
struct verdict_stage {
	weighted_accesses accesses; /* the input */
	range_list ranges;
	struct usage_table table;
	VECTOR(struct range_verdict) verdicts; /* one for each range */
};

/* Returns the share of the waits of stage->accesses that would go away. */
double verdict_false_share(struct verdict_stage *stage, size_t party_count, uint32_t line_size);

void verdict_stage_free(struct verdict_stage *stage);
