#include "collect/keep/objects.h"

#include "collect/binary/architectures.h"
#include "collect/binary/kept_code.h"

enum {
	ROUND_READ_NS_LIMIT = 1000000, /* a read takes about 10 microseconds */
	/* Enough to learn an instruction's field. More are read only on lines that come up again.
	 */
	READS_PER_INSTRUCTION = 2,
	SEEN_LIMIT = 1 << 16,
	LINE_BYTES = 64,
};

static void seen_forget(struct object_keeper *keeper)
{
	map_free(&keeper->accesses);
	map_free(&keeper->lines);
	map_free(&keeper->reads_by_ip);
}

/* Returns whether objects have stayed in place since the last poll. */
static bool collections_poll(struct object_keeper *keeper, const struct runtime *runtime)
{
	uint64_t before_ns = runtime->context->host->now_ns();
	uint32_t count = 0;
	bool idle = hotspot_collections(runtime->vm, &count);
	if (idle && count == keeper->collections && keeper->stable_ns != UINT64_MAX) {
		keeper->polled_ns = before_ns;
		return true;
	}
	keeper->moved = true;
	keeper->stable_ns = idle ? runtime->context->host->now_ns() : UINT64_MAX;
	if (idle) {
		kept_write_collection(runtime->context->writer,
		                      &(struct kept_collection){runtime->process->pid,
		                                                keeper->polled_ns,
		                                                keeper->stable_ns});
		keeper->collections = count;
		keeper->polled_ns = keeper->stable_ns;
		seen_forget(keeper);
	}
	return false;
}

static bool heap_open(struct object_keeper *keeper, const struct runtime *runtime)
{
	if (keeper->opened || !runtime->runs_java)
		return keeper->readable;
	keeper->opened = true;
	struct error *error = hotspot_heap_open(runtime->vm);
	if (error)
		keeper_note(
			runtime->context,
			string_format("Java fields are shown as offsets, since the JVM's objects "
		                      "cannot be named: %s.",
		                      error->message));
	keeper->readable = !error;
	error_free(error);
	return keeper->readable;
}

/* The displacement of the compiled instruction at IP; 0 if there is none. */
static uint64_t displacement_at(const struct kept_code *code, uint64_t ip)
{
	const struct architecture *architecture = architecture_native();
	struct instruction_facts facts = {0};
	uint64_t offset = code ? ip - code->first_address : 0;
	if (code && offset < code->byte_count && architecture && architecture->decoder)
		architecture->decoder->describe(&(struct machine_code){code->bytes + offset,
		                                                       code->byte_count - offset,
		                                                       .address = ip},
		                                &facts);
	return (uint64_t)facts.displacement;
}

static uint32_t class_index(struct object_keeper *keeper, struct kept_writer *writer,
                            const struct jvm_class *class)
{
	struct map_entry *entry = map_entry(&keeper->classes, (uintptr_t) class);
	if (!entry->value)
		entry->value = kept_write_class(writer, class) + 1;
	return (uint32_t)entry->value - 1;
}

static void access_read(struct object_keeper *keeper, const struct runtime *runtime,
                        const struct sampled_access *access)
{
	const struct kept_code *code = mapping_kept_code(
		tasks_mapping(runtime->context->tasks, runtime->process, access->ip));
	/* A load may have overwritten its base register, and hardware samples have no registers. */
	uint64_t displacement = displacement_at(code, access->ip);
	uint64_t bases[1 + ARRAY_COUNT(access->registers->values)] = {access->address -
	                                                              displacement};
	size_t count = 1;
	for (size_t reg = 0; access->registers && reg < ARRAY_COUNT(bases) - 1; reg++)
		if (access->registers->mask >> reg & 1)
			bases[count++] = access->registers->values[reg];
	struct hotspot_object object;
	if (!hotspot_object_find(runtime->vm, access->address, bases, count, &object) ||
	    !collections_poll(keeper, runtime))
		return;
	struct kept_writer *writer = runtime->context->writer;
	/* Every object has a header, so an access to that does not tell the class of the next. */
	bool is_field = displacement >= sizeof(uint64_t) && !object.class->element_size &&
	                access->address - object.start == displacement;
	kept_write_access(writer,
	                  &(struct kept_access){runtime->process->pid, access->time_ns, access->ip,
	                                        access->address, object.start, object.size,
	                                        class_index(keeper, writer, object.class), is_field,
	                                        code ? code->time_ns : 0});
}

void object_keeper_note(struct object_keeper *keeper, struct runtime *runtime,
                        const struct sampled_access *access)
{
	uint64_t key = hash_mix(access->ip) ^ access->address;
	if (!heap_open(keeper, runtime) || access->time_ns < keeper->stable_ns ||
	    keeper->read_ns >= ROUND_READ_NS_LIMIT || map_get(&keeper->accesses, key))
		return;
	bool is_again = map_entry(&keeper->lines, access->address / LINE_BYTES)->value++;
	if (map_entry(&keeper->reads_by_ip, access->ip)->value++ >= READS_PER_INSTRUCTION &&
	    !is_again)
		return;
	map_entry(&keeper->accesses, key)->value = true;
	uint64_t start_ns = runtime->context->host->now_ns();
	access_read(keeper, runtime, access);
	keeper->read_ns += runtime->context->host->now_ns() - start_ns;
}

bool object_keeper_end_round(struct object_keeper *keeper, struct runtime *runtime)
{
	if (!heap_open(keeper, runtime))
		return false;
	collections_poll(keeper, runtime);
	if (keeper->lines.count > SEEN_LIMIT)
		seen_forget(keeper);
	/* Every other one at most, which also bounds the cost of a JVM that has ended. */
	keeper->is_short_round = keeper->moved && !keeper->is_short_round;
	keeper->moved = false;
	keeper->read_ns = 0;
	return keeper->is_short_round;
}

void object_keeper_close(struct object_keeper *keeper, const struct runtime *runtime)
{
	if (keeper->readable)
		kept_write_collection(runtime->context->writer,
		                      &(struct kept_collection){runtime->process->pid,
		                                                keeper->polled_ns, UINT64_MAX});
	seen_forget(keeper);
	map_free(&keeper->classes);
}
