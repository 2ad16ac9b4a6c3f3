/* What record knows and perf.data has no record for; kept beside it as FILE.c2cdb. */
#pragma once

#include "c2cdb/access.h"
#include "c2cdb/error.h"
#include "c2cdb/vector.h"

/* On the samples' clock. */
struct time_span {
	uint64_t start_ns, end_ns;
};

typedef VECTOR(struct time_span) time_spans; /* in time order */

/* Whether a span holds TIME_NS. Times must rise from call to call, and *NEXT starts at 0. */
static inline bool time_spans_hold(const time_spans *spans, size_t *next, uint64_t time_ns)
{
	while (*next < spans->count && spans->items[*next].end_ns < time_ns)
		++*next;
	return *next < spans->count && spans->items[*next].start_ns <= time_ns;
}

/* Where the kernel said that a page was. */
struct page_home {
	int32_t pid;
	uint16_t node;
	uint64_t address; /* a multiple of PAGE_BYTES */
};

/* Bytes of a process that held one value each time the recorder read them, over a span of time. */
struct steady_word {
	int32_t pid;
	uint8_t size; /* at most 8 */
	uint64_t address, value;
	uint64_t first_ns, last_ns;
};

typedef VECTOR(struct steady_word) steady_words;

/* The part of a thread's contended time at one instruction that a fix would not save, by a trial.
 */
struct discount {
	int32_t tid;
	uint8_t percent; /* at most DISCOUNT_LIMIT */
	uint64_t ip;
	uint64_t start_ns, end_ns; /* of the trial's span */
};

typedef VECTOR(struct discount) discount_list;

/* All zeroes is what a recording without a side file has. */
struct side_file {
	char *command, *source_reason, *label;
	char *gap_reason;         /* why the command's real work may be missing, with the remedy */
	uint64_t cpu_time_ns;     /* 0 if not measured */
	uint64_t windowed_cpu_ns; /* what the ticks stand for, if the timer had a duty cycle */
	bool unfinished;          /* the recorder was killed, or still runs */
	bool kernel_refused; /* kernel code was to be sampled, and the system did not allow it */
	string_list notes;
	time_spans bursts;  /* while watchpoints or breakpoints were armed */
	time_spans starved; /* while ready threads did not get two CPUs */
	VECTOR(struct page_home) page_nodes;
	steady_words words;
	discount_list discounts;
};

/* RECORDING is the path of the perf.data. */
char *side_file_path(const char *recording);

/* By this the files beside a recording are told from those that another one left. */
uint64_t recording_fingerprint(const char *recording);

/* Leaves the empty SIDE so if there is no side file, or one that an earlier recording left. */
MUST_CHECK struct error *side_file_read(const char *recording, struct side_file *side);

/* Replaces the side file in one step. */
MUST_CHECK struct error *side_file_write(const char *recording, const struct side_file *side);

/* What has been appended. */
struct side_file_progress {
	size_t bursts;
	uint64_t starved_until_ns;
};

/*
 * Adds the new spans to the file, without which the ticks of a killed recorder would be misread.
 * A failure is left for the final side_file_write to report.
 */
void side_file_append(const char *recording, const struct side_file *side,
                      struct side_file_progress *progress);

void side_file_free(struct side_file *side);
