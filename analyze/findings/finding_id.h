/* A name for a finding that lasts from one run, build or host to the next. */
#pragma once

#include "analyze/findings/findings.h"

enum {
	FINDING_ID_DIGITS = 12
};

struct finding_id {
	char text[FINDING_ID_DIGITS + 1];
};

struct finding_id finding_identify(const struct recording *recording,
                                   const struct finding *finding);

/* Users keep ids in files, so this can never change. */
uint64_t lasting_hash(const char *text);
