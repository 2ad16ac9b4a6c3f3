/* Keeps, beside the recording, what only the running processes have: see kept_file.h. */
#pragma once

#include "collect/keep/runtime.h"

struct keeper;

/* CONTEXT is copied, all but its writer. RECORDING is the path of the started perf.data. */
struct keeper *keeper_new(const struct keeper_context *context, const char *recording);

/* Call once the recording has its header, and before the workload can remove it. */
void keeper_identify_recording(struct keeper *keeper);

/* Takes any record, in the order of the rings. */
void keeper_observe(struct keeper *keeper, const struct perf_record *record);

/* The sample RECORD showed that the instruction at IP accessed ADDRESS. */
void keeper_note_access(struct keeper *keeper, const struct perf_record *record, uint64_t ip,
                        uint64_t address);

/* Call when the round's records have been applied to the tasks. Returns the longest next round. */
uint64_t keeper_end_round(struct keeper *keeper);

/* A failure to write becomes a note, since the samples are still good. */
void keeper_close(struct keeper *keeper);
