/* Bytes that change hands, as a task's do when it changes threads, are not shared by that. */
#pragma once

#include "analyze/contention/usage.h"

/*
 * Sets each range's handed_over. While one party writes such a range, a sample or hit of another
 * that is close in time finds it there much less often than its share of the whole run would give.
 */
void hand_overs_find(const weighted_accesses *accesses, const struct usage_table *table,
                     range_list *ranges);
