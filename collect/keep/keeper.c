#include "collect/keep/keeper.h"

#include <sys/mman.h>

#include "c2cdb/text.h"
#include "collect/keep/files.h"
#include "collect/keep/jit_code.h"
#include "collect/keep/kernel.h"
#include "collect/keep/objects.h"

enum {
	CALLER_LIMIT = 16 /* of a sample's call chain, whose code is kept for its names */
};

/* Some ticks fit into it, but seldom a collection. */
#define SHORT_ROUND_NS UINT64_C(4000000)

struct visit {
	int32_t pid, tid;
	struct code_visit code;
};

/* A process that has run code from no file. */
struct jit_process {
	struct runtime runtime;
	struct object_keeper objects;
	VECTOR(struct code_visit) visits; /* of this round */
};

struct keeper {
	struct keeper_context context;
	struct kept_writer writer;
	struct file_keeper files;
	struct code_keeper code;
	struct kernel_keeper kernel;
	VECTOR(struct visit) visits; /* of this round */
	struct map processes;        /* struct jit_process, by pid */
};

struct keeper *keeper_new(const struct keeper_context *context, const char *recording)
{
	struct keeper *keeper = memory_zeroed(1, sizeof(*keeper));
	keeper->context = *context;
	keeper->context.writer = &keeper->writer;
	keeper->writer.recording = recording;
	keeper->files =
		(struct file_keeper){.root = context->host->root, .writer = &keeper->writer};
	return keeper;
}

void keeper_identify_recording(struct keeper *keeper)
{
	kept_writer_start(&keeper->writer);
}

static void visit_add(struct keeper *keeper, const struct perf_record *record, uint64_t ip)
{
	if ((int64_t)ip > 0)
		vector_push(&keeper->visits, {record->pid, record->tid, {ip, record->time_ns}});
}

void keeper_observe(struct keeper *keeper, const struct perf_record *record)
{
	if (record->type == PERF_RECORD_MMAP2)
		file_keeper_hold(&keeper->files, record);
	if (record->type == PERF_RECORD_SAMPLE)
		kernel_keeper_observe(&keeper->kernel, record);
	if (record->type != PERF_RECORD_SAMPLE || record->pid <= 0)
		return;
	const struct perf_sample *sample = &record->sample;
	visit_add(keeper, record, sample->ip);
	size_t most = keeper->visits.count + CALLER_LIMIT;
	for (size_t i = 0; i < sample->callchain_count && keeper->visits.count < most; i++)
		visit_add(keeper, record, sample->callchain[i]);
}

void keeper_note_access(struct keeper *keeper, const struct perf_record *record, uint64_t ip,
                        uint64_t address)
{
	struct jit_process *process = map_get_pointer(&keeper->processes, (uint32_t)record->pid);
	if (process && process->runtime.vm)
		object_keeper_note(&process->objects, &process->runtime,
		                   &(struct sampled_access){record->time_ns, ip, address,
		                                            record->sample.user_registers});
}

static void process_close(struct jit_process *process)
{
	object_keeper_close(&process->objects, &process->runtime);
	runtime_close(&process->runtime);
	vector_free(&process->visits);
	free(process);
}

static struct jit_process *process_of(struct keeper *keeper, const struct process *task)
{
	struct map_entry *entry = map_entry(&keeper->processes, (uint32_t)task->pid);
	struct jit_process *process = entry->pointer;
	if (process && process->runtime.process == task)
		return process;
	if (process)
		process_close(process);
	process = entry->pointer = memory_zeroed(1, sizeof(*process));
	runtime_open(&process->runtime, &keeper->context, task);
	return process;
}

/* Only root can open a library that was deleted; its code can still be read from the process. */
static bool mapping_needs_reading(struct keeper *keeper, int32_t pid, const struct mapping *mapping)
{
	const char *path = mapping->announced.path;
	if (!(mapping->announced.protection & PROT_EXEC) || !strcmp(path, "[vdso]"))
		return false;
	if (!mapping_is_file(mapping))
		return true;
	return !file_keeper_use(&keeper->files, pid, mapping) && strstr(path, " (deleted)");
}

static void visits_sort_out(struct keeper *keeper)
{
	struct tasks *tasks = keeper->context.tasks;
	vector_for_each(visit, &keeper->visits) {
		const struct process *task = tasks_thread(tasks, visit->pid, visit->tid)->process;
		const struct mapping *mapping = tasks_mapping(tasks, task, visit->code.ip);
		if (mapping && visit->code.time_ns >= task->start_ns &&
		    mapping_needs_reading(keeper, visit->pid, mapping)) {
			struct jit_process *process = process_of(keeper, task);
			vector_push(&process->visits, visit->code);
		}
	}
	keeper->visits.count = 0;
}

static int visit_compare(const void *left, const void *right)
{
	return COMPARE(((const struct code_visit *)left)->ip,
	               ((const struct code_visit *)right)->ip);
}

uint64_t keeper_end_round(struct keeper *keeper)
{
	bool hurry = false;
	keeper->code.round++;
	visits_sort_out(keeper);
	map_for_each(entry, &keeper->processes) {
		struct jit_process *process = entry->pointer;
		if (!process->visits.count)
			continue;
		vector_sort(&process->visits, visit_compare);
		code_keeper_visit(&keeper->code, &process->runtime, process->visits.items,
		                  process->visits.count);
		process->visits.count = 0;
		if (process->runtime.vm)
			hurry |= object_keeper_end_round(&process->objects, &process->runtime);
	}
	return hurry ? SHORT_ROUND_NS : UINT64_MAX;
}

void keeper_close(struct keeper *keeper)
{
	map_for_each(entry, &keeper->processes)
		process_close(entry->pointer);
	file_keeper_close(&keeper->files);
	code_keeper_free(&keeper->code);
	kernel_keeper_close(&keeper->kernel, &keeper->context);
	struct error *error = kept_writer_close(&keeper->writer);
	if (error)
		keeper_note(&keeper->context,
		            string_format("Some code was not kept: %s.", error->message));
	error_free(error);
	map_free(&keeper->processes);
	vector_free(&keeper->visits);
	free(keeper);
}
