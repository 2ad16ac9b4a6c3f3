/* Evidence from hardware that sees a line come from another core's cache. */
#pragma once

#include "analyze/contention/evidence.h"

/* Why a line that has transfers can get no verdict; DOUBT_NONE if it can. */
enum doubt transfers_doubt(const struct subject *subject);

/* Adds the hardware's samples to ACCESSES. */
void transfers_weigh(const struct subject *subject, weighted_accesses *accesses);
