/* Which trial speaks for a tick. No I/O. */
#pragma once

#include "collect/perfdata/side_file.h"

void discounts_sort(discount_list *discounts);

/* The percentage to take off a contended tick; 0 if no trial covers it. DISCOUNTS are sorted. */
uint8_t discount_at(const discount_list *discounts, int32_t tid, uint64_t ip, uint64_t time_ns);
