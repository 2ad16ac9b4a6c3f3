/* From the savings that trials measured to discounts on the stalls of their spans. No I/O. */
#pragma once

#include "collect/perfdata/side_file.h"
#include "collect/record/trial/stall_log.h"

struct trial_result;

/* Starts as zeroes. */
struct trial_savings {
	VECTOR(struct trial_result)
	unsettled; /* the log keeps its stalls from the first of them on */
	discount_list discounts;
};

/* Without its rivals, the group's MEASURED thread would have saved this part of LOG's span. */
void trial_savings_add(struct trial_savings *savings, struct stall_log *log,
                       const struct trial_group *group, size_t measured, double saving);

/* Starts LOG's next span. */
void trial_savings_end_span(struct trial_savings *savings, struct stall_log *log);

/* Frees SAVINGS, and fills the empty DISCOUNTS. */
void trial_savings_finish(struct trial_savings *savings, struct stall_log *log,
                          discount_list *discounts);
