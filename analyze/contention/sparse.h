/* Tells false from true on lines that have too few samples each, by pooling those of a page. */
#pragma once

#include "c2cdb/contention.h"

/*
 * Two samples of a line that all parties use all over, such as a histogram's or a buffer's, mostly
 * fall on different bytes and look false. Where the page shows that, makes such lines true.
 */
void sparse_lines_reconsider(const struct page *page, judged_lines *lines);
