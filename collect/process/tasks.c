#include "collect/process/tasks.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "c2cdb/dictionary.h"
#include "c2cdb/text.h"

struct shared_object {
	uint32_t region;
	uint64_t generation;
};

struct tasks {
	struct span_pool spans;
	struct address_space kernel, kernel_kept_code;
	struct map threads_by_tid, processes_by_pid;
	thread_list threads;
	VECTOR(struct process *) processes;
	mapping_list mappings;
	struct dictionary files, object_keys;
	VECTOR(struct shared_object) objects; /* by number in object_keys */
	uint32_t last_region;
};

struct tasks *tasks_new(void)
{
	struct tasks *tasks = memory_zeroed(1, sizeof(*tasks));
	tasks->kernel.pool = tasks->kernel_kept_code.pool = &tasks->spans;
	tasks->last_region = REGION_KERNEL;
	return tasks;
}

void tasks_free(struct tasks *tasks)
{
	vector_for_each(thread, &tasks->threads) {
		free((*thread)->comm);
		free(*thread);
	}
	vector_for_each(process, &tasks->processes)
		free(*process);
	vector_for_each(mapping, &tasks->mappings)
		free(*mapping);
	vector_free(&tasks->threads);
	vector_free(&tasks->processes);
	vector_free(&tasks->mappings);
	vector_free(&tasks->objects);
	map_free(&tasks->threads_by_tid);
	map_free(&tasks->processes_by_pid);
	dictionary_free(&tasks->files);
	dictionary_free(&tasks->object_keys);
	span_pool_free(&tasks->spans);
	free(tasks);
}

static struct process *process_start(struct tasks *tasks, int32_t pid, uint64_t time_ns,
                                     struct process *parent)
{
	struct process *process = memory_zeroed(1, sizeof(*process));
	*process = (struct process){pid,
	                            ++tasks->last_region,
	                            time_ns,
	                            parent,
	                            .space = {.pool = &tasks->spans},
	                            .kept_code = {.pool = &tasks->spans}};
	process->code_version = (uint64_t)process->region << 32;
	if (parent)
		process->space = address_space_fork(&parent->space);
	vector_push(&tasks->processes, process);
	map_entry(&tasks->processes_by_pid, (uint32_t)pid)->pointer = process;
	return process;
}

static struct process *process_of(struct tasks *tasks, int32_t pid)
{
	struct process *process = map_get_pointer(&tasks->processes_by_pid, (uint32_t)pid);
	return process ? process : process_start(tasks, pid, 0, NULL);
}

static struct thread *thread_start(struct tasks *tasks, struct process *process, int32_t tid,
                                   const char *comm)
{
	struct thread *thread = memory_zeroed(1, sizeof(*thread));
	*thread = (struct thread){(uint32_t)tasks->threads.count + 1, tid, process,
	                          string_copy(comm)};
	vector_push(&tasks->threads, thread);
	map_entry(&tasks->threads_by_tid, (uint32_t)tid)->pointer = thread;
	return thread;
}

static const char *comm_of(const struct tasks *tasks, int32_t tid)
{
	const struct thread *thread = map_get_pointer(&tasks->threads_by_tid, (uint32_t)tid);
	return thread ? thread->comm : NULL;
}

struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid)
{
	struct thread *thread = map_get_pointer(&tasks->threads_by_tid, (uint32_t)tid);
	if (thread && thread->process->pid == pid)
		return thread;
	return thread_start(tasks, process_of(tasks, pid), tid, comm_of(tasks, pid));
}

static void fork_apply(struct tasks *tasks, const struct perf_record *record)
{
	if (record->misc & PERF_RECORD_MISC_FORK_EXEC) {
		/* Made up for a task that was already running, whose mappings follow. */
		tasks_thread(tasks, record->pid, record->tid);
		return;
	}
	bool is_thread = record->pid == record->task.parent_pid || record->pid != record->tid;
	struct process *process =
		is_thread ? process_of(tasks, record->pid)
			  : process_start(tasks, record->pid, record->time_ns,
	                                  process_of(tasks, record->task.parent_pid));
	thread_start(tasks, process, record->tid, comm_of(tasks, record->task.parent_tid));
}

static void comm_apply(struct tasks *tasks, const struct perf_record *record)
{
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		thread_start(tasks, process_start(tasks, record->pid, record->time_ns, NULL),
		             record->tid, record->comm);
		return;
	}
	struct thread *thread = tasks_thread(tasks, record->pid, record->tid);
	free(thread->comm);
	thread->comm = string_copy(record->comm);
}

static bool path_is_file(const char *path)
{
	return path[0] == '/' && path[1] != '/' && !text_starts_with(path, "/dev/zero") &&
	       !text_starts_with(path, "/anon_hugepage");
}

static char *file_key(const struct perf_mapping *announced, const struct process *process)
{
	uint32_t owner = path_is_file(announced->path) || !process ? 0 : process->region;
	return string_format(
		"%x %x:%x %" PRIx64 " %" PRIx64 " %" PRIx64 " %s", owner, announced->major,
		announced->minor, announced->inode, announced->generation,
		hash_bytes(announced->build_id.bytes, announced->build_id.size), announced->path);
}

static char *shared_object_key(const struct mapping *mapping)
{
	const struct perf_mapping *announced = &mapping->announced;
	/* A SysV segment's inode is its id: it can be 0, and equal another file's on that device.
	 */
	bool is_segment = text_starts_with(announced->path, "/SYSV");
	if (announced->inode || (is_segment && announced->detailed))
		return string_format("%s %x:%x %" PRIx64, is_segment ? "segment" : "inode",
		                     announced->major, announced->minor, announced->inode);
	if (path_is_file(announced->path))
		return string_format("path %s", announced->path);
	return string_format("place %x %" PRIx64, mapping->file,
	                     announced->start - announced->file_offset);
}

static uint32_t shared_object_region(struct tasks *tasks, const struct mapping *mapping)
{
	AUTO_FREE char *key = shared_object_key(mapping);
	uint32_t number = dictionary_number_text(&tasks->object_keys, key, NULL);
	struct shared_object *object = number < tasks->objects.count ? &tasks->objects.items[number]
	                                                             : vector_add(&tasks->objects);
	/* Another generation is a reused inode. Mappings read from /proc have none. */
	uint64_t generation = mapping->announced.generation;
	if (!object->region ||
	    (generation && object->generation && generation != object->generation))
		object->region = ++tasks->last_region;
	if (generation)
		object->generation = generation;
	return object->region;
}

static bool mapping_is_shared(const struct perf_mapping *announced)
{
	if (announced->detailed)
		return announced->flags & MAP_SHARED;
	return text_starts_with(announced->path, "/dev/shm/") ||
	       text_starts_with(announced->path, "/SYSV");
}

static void mapping_apply(struct tasks *tasks, const struct perf_record *record)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	size_t path_size = strlen(record->mapping.path) + 1;
	struct mapping *mapping = memory_zeroed(1, sizeof(*mapping) + path_size);
	vector_push(&tasks->mappings, mapping);
	*mapping = (struct mapping){
		.id = (uint32_t)tasks->mappings.count,
		.pid = record->pid,
		.time_ns = record->time_ns,
		.announced = record->mapping,
		.kernel = mode == PERF_RECORD_MISC_KERNEL,
	};
	mapping->announced.path = memcpy(mapping + 1, record->mapping.path, path_size);

	struct process *process = mapping->kernel ? NULL : process_of(tasks, record->pid);
	AUTO_FREE char *file = file_key(&mapping->announced, process);
	mapping->file = dictionary_number_text(&tasks->files, file, NULL) + 1;
	mapping->shared = process && mapping_is_shared(&mapping->announced);
	if (mapping->shared)
		mapping->object = shared_object_region(tasks, mapping);

	if (process && !(record->misc & PERF_RECORD_MISC_MMAP_DATA))
		process->code_version++;

	uint64_t start = record->mapping.start, end = 0;
	if (__builtin_add_overflow(start, record->mapping.size, &end))
		end = UINT64_MAX;
	address_space_map(process ? &process->space : &tasks->kernel, start, end, mapping);
}

/* An EXIT changes nothing: samples of the exiting thread can still follow it. */
void tasks_apply(struct tasks *tasks, const struct perf_record *record)
{
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		mapping_apply(tasks, record);
	else if (record->type == PERF_RECORD_COMM)
		comm_apply(tasks, record);
	else if (record->type == PERF_RECORD_FORK)
		fork_apply(tasks, record);
}

static bool address_is_kernel(uint64_t address)
{
	return address >> 63;
}

static bool mapping_holds_file(const struct mapping *mapping)
{
	return mapping->announced.inode && path_is_file(mapping->announced.path) &&
	       !text_starts_with(mapping->announced.path, "/memfd:");
}

/* A JIT's memory is announced again whenever its protection changes, and still holds its code. */
static bool mapping_replaces(const struct mapping *mapping, const struct mapping *kept)
{
	return mapping->time_ns > kept->time_ns && mapping_holds_file(mapping);
}

static struct mapping *announced_mapping(struct tasks *tasks, const struct process *process,
                                         uint64_t address)
{
	if (address_is_kernel(address))
		return address_space_find(&tasks->kernel, address);
	struct mapping *mapping = address_space_find(&process->space, address);
	if (mapping || address > UINT32_MAX)
		return mapping;
	/* A 32-bit kernel. Old perf starts a 64-bit kernel's mapping at 0, which this must not hit.
	 */
	mapping = address_space_find(&tasks->kernel, address);
	return mapping && mapping->announced.start > INT32_MAX ? mapping : NULL;
}

struct mapping *tasks_mapping(struct tasks *tasks, const struct process *process, uint64_t address)
{
	struct mapping *mapping = announced_mapping(tasks, process, address);
	const struct address_space *space =
		address_is_kernel(address) ? &tasks->kernel_kept_code : &process->kept_code;
	struct mapping *kept = space->root ? address_space_find(space, address) : NULL;
	return kept && !(mapping && mapping_replaces(mapping, kept)) ? kept : mapping;
}

struct mapping *tasks_map_kept_code(struct tasks *tasks, int32_t pid, uint64_t time_ns,
                                    uint64_t start, uint64_t size, const char *jit_path)
{
	struct process *process = address_is_kernel(start) ? NULL : process_of(tasks, pid);
	struct mapping *mapping = memory_zeroed(1, sizeof(*mapping));
	vector_push(&tasks->mappings, mapping);
	*mapping = (struct mapping){
		.id = (uint32_t)tasks->mappings.count,
		.pid = process ? pid : -1,
		.time_ns = time_ns,
		.announced = {start, size, start, .protection = PROT_READ | PROT_EXEC,
	                      .path = jit_path, .detailed = true},
		.kernel = !process,
		.beneath = announced_mapping(tasks, process, start),
	};
	const struct mapping *beneath = mapping->beneath;
	if (beneath && (beneath->kernel || mapping_holds_file(beneath))) {
		mapping->announced.path = beneath->announced.path;
		mapping->announced.file_offset = mapping_file_offset(beneath, start);
	}
	mapping->file =
		dictionary_number(&tasks->files, &mapping->id, sizeof(mapping->id), NULL) + 1;
	if (process)
		process->code_version++;
	address_space_map(process ? &process->kept_code : &tasks->kernel_kept_code, start,
	                  start + size, mapping);
	return mapping;
}

struct memory_place memory_place_in(const struct process *process, struct mapping *mapping,
                                    uint64_t address)
{
	if (address_is_kernel(address) || (mapping && mapping->kernel))
		return (struct memory_place){REGION_KERNEL, address, mapping};
	if (mapping && mapping->shared)
		return (struct memory_place){mapping->object, mapping_file_offset(mapping, address),
		                             mapping};
	return (struct memory_place){process->region, address, mapping};
}

struct memory_place tasks_place(struct tasks *tasks, const struct process *process,
                                uint64_t address)
{
	return memory_place_in(process, announced_mapping(tasks, process, address), address);
}

const thread_list *tasks_threads(const struct tasks *tasks)
{
	return &tasks->threads;
}

const mapping_list *tasks_mappings(const struct tasks *tasks)
{
	return &tasks->mappings;
}
