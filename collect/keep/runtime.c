#include "collect/keep/runtime.h"

#include <sys/mman.h>

#include "collect/binary/binary.h"
#include "collect/binary/library_names.h"

void keeper_note(const struct keeper_context *context, char *note)
{
	vector_for_each(known, context->notes) {
		if (!strcmp(*known, note)) {
			free(note);
			return;
		}
	}
	vector_push(context->notes, note);
}

bool runtime_read(const struct runtime *runtime, uint64_t address, void *bytes, size_t size)
{
	if (runtime->context->host->memory_copy(runtime->process->pid, address, bytes, size))
		return true;
	if (errno == EPERM)
		keeper_note(runtime->context,
		            string_copy("JIT code could not be read from a process: that needs the "
		                        "right to trace it. Record as root, or start the program "
		                        "with 'c2cdb record -- COMMAND'."));
	return false;
}

static bool vm_read(void *runtime, uint64_t address, void *bytes, size_t size)
{
	return runtime_read(runtime, address, bytes, size);
}

/* The mapping of the code of the process's runtime, such as libjvm.so; NULL if none is known. */
static struct mapping *runtime_mapping(const struct runtime *runtime)
{
	struct tasks *tasks = runtime->context->tasks;
	vector_for_each(mapping, tasks_mappings(tasks)) {
		const struct perf_mapping *mapped = &(*mapping)->announced;
		if (mapped->protection & PROT_EXEC &&
		    tasks_mapping(tasks, runtime->process, mapped->start) == *mapping &&
		    runtime_language(mapped->path))
			return *mapping;
	}
	return NULL;
}

static uint64_t vm_symbol_address(void *context, const char *name)
{
	const struct runtime *runtime = context;
	struct mapping *mapping = runtime_mapping(runtime);
	if (!mapping)
		return 0;
	uint64_t bias = 0;
	struct code_place place = {runtime->process, mapping, mapping->announced.start};
	const struct binary *binary = binaries_peek_at(runtime->context->binaries, &place, &bias);
	uint64_t address = binary && binary->elf ? elf_export_address(binary->elf, name) : 0;
	return address ? address + bias : 0;
}

void runtime_open(struct runtime *runtime, const struct keeper_context *context,
                  const struct process *process)
{
	*runtime = (struct runtime){.context = context, .process = process};
	const struct mapping *mapping = runtime_mapping(runtime);
	runtime->language = mapping ? runtime_language(mapping->announced.path) : LANGUAGE_UNKNOWN;
	/* The process may have ended, which says nothing of its JVM. */
	if (runtime->language != LANGUAGE_JAVA ||
	    !runtime_read(runtime, mapping->announced.start, &(char){0}, 1))
		return;
	struct error *error = hotspot_open(
		(struct hotspot_target){vm_read, vm_symbol_address, runtime}, &runtime->vm);
	if (error)
		keeper_note(context, string_format("Java methods and fields have no names, since "
		                                   "the JVM is unknown: %s.",
		                                   error->message));
	error_free(error);
}

void runtime_close(struct runtime *runtime)
{
	hotspot_close(runtime->vm);
	perf_map_free(&runtime->perf_map);
}
