/* A file that is written under a temporary name, and removed unless it is published. */
#pragma once

#include "c2cdb/error.h"

struct draft {
	char *path; /* NULL if there is no draft */
	int descriptor;
};

/* Creates BESIDE.partial-XXXXXX with mode 0600. SIGINT, SIGTERM and SIGHUP remove it. */
MUST_CHECK struct error *draft_create(const char *beside, struct draft *draft);

/* Renames it to PATH; what was there becomes PATH.old. */
MUST_CHECK struct error *draft_publish(struct draft *draft, const char *path);

void draft_discard(struct draft *draft);
#define AUTO_DRAFT CLEANUP(draft_discard)
