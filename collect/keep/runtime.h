/* A running process that makes code as it goes, and the ways to learn what that code is. */
#pragma once

#include "collect/binary/binaries.h"
#include "collect/host/host.h"
#include "collect/hotspot/hotspot.h"
#include "collect/keep/perf_map.h"
#include "collect/perfdata/kept_file.h"

/* What the parts of the keeper share. It all outlives them. */
struct keeper_context {
	const struct host *host;
	struct tasks *tasks;
	struct binaries *binaries;
	struct kept_writer *writer;
	string_list *notes;
};

/* Adds NOTE, which it takes, unless it is there already. */
void keeper_note(const struct keeper_context *context, char *note);

struct runtime {
	const struct keeper_context *context;
	const struct process *process;
	enum language language;
	struct hotspot *vm; /* NULL unless it is a JVM that can be read */
	bool runs_java;     /* a compiled method was seen, so the JVM is past its start */
	struct perf_map perf_map;
	uint64_t perf_map_round; /* in which that was last updated */
};

/* Recognizes the runtime by the binaries that PROCESS has mapped. RUNTIME must not move. */
void runtime_open(struct runtime *runtime, const struct keeper_context *context,
                  const struct process *process);
void runtime_close(struct runtime *runtime);

/* False if the memory is not there; a refusal is noted. */
bool runtime_read(const struct runtime *runtime, uint64_t address, void *bytes, size_t size);
