/* The one definition of sharing: accesses in, per-line summaries and verdicts out. No I/O. */
#pragma once

#include "c2cdb/access.h"
#include "c2cdb/map.h"
#include "c2cdb/vector.h"

/* The numbers of these three enums are stored in databases: add to their ends only. */
enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_FALSE,
	VERDICT_TRUE,
	VERDICT_MIXED,
	VERDICT_COUNT
};

enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_HITM,
	EVIDENCE_PEER,
	EVIDENCE_WATCH,
	EVIDENCE_OVERLAP,
	EVIDENCE_COUNT
};

/* Why a shared line's verdict is unknown. */
enum doubt {
	DOUBT_NONE,
	DOUBT_NO_WRITER,     /* transfers, or stalled readers, but no write was seen */
	DOUBT_ONE_PARTY,     /* transfers and a write, all by one party */
	DOUBT_PHASES,        /* the parties used the line one after another */
	DOUBT_READ_ONLY,     /* the mapping cannot be written */
	DOUBT_PAIRED_WRITER, /* transfers, and a writer only in the other line of its aligned pair
	                      */
	DOUBT_COUNT
};

static const char *const verdict_names[VERDICT_COUNT] = {"unknown", "false", "true", "mixed"};
static const char *const evidence_names[EVIDENCE_COUNT] = {0, "hitm", "peer", "watch", "overlap"};

/* Raise this with each release whose judge can give another answer for the same accesses. */
enum {
	JUDGE_RULES_VERSION = 2
};

/* What a recording's source can show. */
struct judge_rules {
	enum source source;
	uint32_t recorded_line_size;
	bool reports_transfers; /* if not, contention is inferred from overlap */
};

/* The accesses to one page, in order of recorded line and then of time. */
struct page {
	struct access *accesses;
	size_t count;
	bool kernel;    /* the parties are CPUs, not threads */
	bool read_only; /* every mapping that it was reached through is read-only */
};

/* What line_summary_add keeps of a group, so that lines with no verdict add no evidence. */
struct line_group {
	uint64_t lines, judged_transfers, judged_windows;
	double judged_weight;
};

struct line_summary {
	uint64_t samples, loads, stores;
	uint64_t local_hitm, remote_hitm, local_peer, remote_peer; /* loads only */
	uint64_t store_hitm;
	double cost;        /* what cost_percent is made of, in the unit of access_cost */
	double false_share; /* 0 to 1; meaningless while the verdict is unknown */
	uint32_t parties;   /* on a line that is not shared, 2 may stand for more */
	uint32_t overlap_windows;
	enum verdict verdict;
	enum evidence evidence;
	enum doubt doubt;
	bool shared;             /* it has a transfer, an overlap or a doubt, so reports list it */
	bool sizes_unknown;      /* start offsets were compared */
	struct line_group group; /* all zeroes for a single line */
};

struct judged_line {
	uint16_t page_offset; /* of the line's first byte */
	size_t first, count;  /* its run of page.accesses */
	struct line_summary summary;
};

typedef VECTOR(struct judged_line) judged_lines;

enum range_role {
	RANGE_READ_ONLY,
	RANGE_POLLED, /* read often and written seldom, so it belongs with what is only read */
	RANGE_OWNED,  /* it has one user at a time */
	RANGE_COMMON, /* the parties need it from each other */
};

/* Bytes of a line that could move. Those of one group belong together, and away from the rest. */
struct byte_range {
	uint16_t offset, size;
	uint16_t group;
	enum range_role role;
	double cost, false_share;
};

typedef VECTOR(struct byte_range) byte_ranges;

/* Holds the rules and scratch space. One for each thread that judges. */
struct judge;

struct judge *judge_new(const struct judge_rules *rules);
void judge_free(struct judge *judge);
DEFINE_CLEANUP(struct judge, judge_free)

/*
 * Replaces LINES by every line of the page that has an access, by rising offset, and sets each
 * access's contended. LINE_SIZE is a power of two from the recorded size up to PAGE_BYTES.
 */
void judge_page(struct judge *judge, const struct page *page, uint32_t line_size,
                judged_lines *lines);

/* The same lines with their counts alone; it leaves each access's contended as it is. */
void judge_page_count(struct judge *judge, const struct page *page, uint32_t line_size,
                      judged_lines *lines);

/* Fills the empty RANGES by rising offset, from all accesses to one LINE that has been judged. */
void judge_ranges(struct judge *judge, const struct page *line, uint32_t line_size,
                  byte_ranges *ranges);

/* False, true or mixed, for a line or a group of lines. */
enum verdict verdict_from_share(double false_share);

/* Its HITM and peer samples, those of stores included. */
uint64_t line_summary_transfers(const struct line_summary *summary);

/* Adds a line's counts and cost to those of a group with one cause, and updates its verdict. */
void line_summary_add(struct line_summary *group, const struct line_summary *line);

/* Whether a line or group is worth acting on. COST_PERCENT is NAN where cost is unknown. */
bool line_summary_is_finding(const struct line_summary *summary, double cost_percent);

/* Whether a line or group that is no finding costs so much that "clean" would be a guess. */
bool line_summary_is_suspect(const struct line_summary *summary, double cost_percent);
