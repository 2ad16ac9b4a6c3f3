/* Threads that come and go, each taking over the bytes of the last, share nothing by that. */
#pragma once

#include "analyze/contention/ranges.h"

/* Gives a party's USES, which are in order of time, to the earlier party whose seat it took. */
void writer_succession_merge(range_uses *uses, size_t party_count);
