#include "collect/access/ticks.h"

#include <linux/futex.h>

#include "collect/binary/architectures.h"

/*
 * Where a CPU's own variables are is known only to the kernel's data, which is never read. They
 * get addresses of their own in this range, which Linux leaves unused.
 */
#define CPU_AREAS UINT64_C(0xfffffc0000000000)

/* What has been decoded of one binary. */
struct binary_code {
	const struct binary *binary;
	const struct architecture *architecture;
	struct map functions; /* by their own address */
	struct map sites;     /* by file offset */
};

/* One instruction of one binary. */
struct site {
	const struct binary_code *code;
	struct code_site *decoded;
	uint64_t address; /* the binary's own */
};

struct tick_resolver {
	struct binaries *binaries;
	struct tasks *tasks;
	struct tick_memory memory; /* read is NULL without any */
	struct map code_by_binary, code_by_mapping;
	/* By thread and ip: what the end of a loop's body last accessed. */
	struct map loop_addresses;
	struct map locked_addresses; /* by thread: of its last locked access */
};

/* One sample while it is resolved. */
struct moment {
	struct tick_resolver *resolver;
	const struct thread *thread;
	const struct perf_sample *sample;
	const struct perf_record *record; /* NULL unless it is a tick */
	const struct binary_code *code;
	const struct decoder *decoder;
	struct thread_state state;
};

struct tick_resolver *tick_resolver_new(struct binaries *binaries, struct tasks *tasks)
{
	struct tick_resolver *resolver = memory_zeroed(1, sizeof(*resolver));
	resolver->binaries = binaries;
	resolver->tasks = tasks;
	return resolver;
}

void tick_resolver_use_memory(struct tick_resolver *resolver, struct tick_memory memory)
{
	resolver->memory = memory;
}

static void binary_code_free(struct binary_code *code)
{
	map_for_each(entry, &code->sites)
		free(entry->pointer);
	map_for_each(entry, &code->functions)
		code->architecture->decoder->function_free(entry->pointer);
	map_free(&code->sites);
	map_free(&code->functions);
	free(code);
}

void tick_resolver_free(struct tick_resolver *resolver)
{
	if (!resolver)
		return;
	map_for_each(entry, &resolver->code_by_binary)
		binary_code_free(entry->pointer);
	map_free(&resolver->code_by_binary);
	map_free(&resolver->code_by_mapping);
	map_free(&resolver->loop_addresses);
	map_free(&resolver->locked_addresses);
	free(resolver);
}

static struct machine_code machine_code_from(const struct function_code *found, uint64_t ip)
{
	size_t offset = ip - found->start;
	return (struct machine_code){found->bytes + offset, found->size - offset, ip - found->bias,
	                             binary_constant_memory(found->binary)};
}

static struct binary_code *binary_code_of(struct tick_resolver *resolver,
                                          const struct binary *binary)
{
	struct map_entry *entry = map_entry(&resolver->code_by_binary, (uintptr_t)binary);
	if (!entry->pointer) {
		struct binary_code *code = entry->pointer = memory_zeroed(1, sizeof(*code));
		code->binary = binary;
		code->architecture = binary_architecture(binary);
	}
	return entry->pointer;
}

static struct decoded_function *function_decode(struct binary_code *code,
                                                const struct function_code *found)
{
	struct machine_code bytes = machine_code_from(found, found->start);
	struct decoded_function *function = map_get_pointer(&code->functions, bytes.address);
	if (function)
		return function;
	function = code->architecture->decoder->function_new(&bytes);
	if (function)
		map_entry(&code->functions, bytes.address)->pointer = function;
	return function;
}

static struct site *site_add(struct tick_resolver *resolver, const struct code_place *place)
{
	struct function_code found;
	if (!binaries_function_code(resolver->binaries, place, &found))
		return NULL;
	struct binary_code *code = binary_code_of(resolver, found.binary);
	map_entry(&resolver->code_by_mapping, (uintptr_t)place->mapping)->pointer = code;

	struct site site = {.code = code, .address = place->ip - found.bias};
	struct decoded_function *function = function_decode(code, &found);
	if (function)
		site.decoded = code->architecture->decoder->site_find(function, site.address);
	if (!site.decoded)
		return NULL;
	struct map_entry *entry =
		map_entry(&code->sites, mapping_file_offset(place->mapping, place->ip));
	if (!entry->pointer)
		entry->pointer = memcpy(memory_zeroed(1, sizeof(site)), &site, sizeof(site));
	return entry->pointer;
}

/* NULL if the code cannot be read. */
static struct site *site_find(struct tick_resolver *resolver, const struct thread *thread,
                              uint64_t ip)
{
	struct code_place place = {thread->process,
	                           tasks_mapping(resolver->tasks, thread->process, ip), ip};
	if (!place.mapping)
		return NULL;
	struct binary_code *code =
		map_get_pointer(&resolver->code_by_mapping, (uintptr_t)place.mapping);
	uint64_t offset = mapping_file_offset(place.mapping, ip);
	struct site *site = code ? map_get_pointer(&code->sites, offset) : NULL;
	return site ? site : site_add(resolver, &place);
}

static struct code_site *moment_site_at(void *context, uint64_t ip)
{
	const struct moment *moment = context;
	const struct site *site = site_find(moment->resolver, moment->thread, ip);
	return site && site->code->architecture == moment->code->architecture ? site->decoded
	                                                                      : NULL;
}

static bool stack_read(const struct moment *moment, uint64_t address, size_t size, uint64_t *value)
{
	const struct perf_registers *registers = moment->state.registers;
	uint8_t top = moment->code->architecture->stack_pointer.perf;
	uint64_t offset = address - registers->values[top];
	size_t dumped = registers->mask >> top & 1 ? moment->sample->stack_size : 0;
	if (offset >= dumped || size > dumped - offset)
		return false;
	memcpy(value, moment->sample->stack + offset, size);
	return true;
}

static bool moment_read(void *context, enum memory_kind kind, uint64_t address, size_t size,
                        uint64_t *value)
{
	const struct moment *moment = context;
	*value = 0;
	const struct tick_memory *memory = &moment->resolver->memory;
	bool can_ask = moment->record && memory->read;
	if (kind == MEMORY_THREAD_POINTER) {
		struct tick_question question = {moment->record, (uint32_t)moment->thread->tid,
		                                 THREAD_POINTER_SIZE, false};
		return can_ask && memory->read(memory->context, &question, value);
	}
	if (kind != MEMORY_STEADY && stack_read(moment, address, size, value))
		return true;
	const uint8_t *constant =
		binary_constant_bytes(moment->code->binary, address - moment->state.bias, size);
	if (constant)
		return memcpy(value, constant, size);
	struct tick_question question = {moment->record, address, (uint8_t)size,
	                                 kind == MEMORY_IN_FRAME};
	return can_ask && memory->read(memory->context, &question, value);
}

/* Even the kernel's read-only data is written at boot, so none of its memory is known. */
static bool moment_read_kernel(void *context, enum memory_kind kind,
                               uint64_t address __attribute__((unused)),
                               size_t size __attribute__((unused)), uint64_t *value)
{
	uint32_t cpu = (uint32_t)((const struct moment *)context)->record->cpu;
	*value = CPU_AREAS + ((uint64_t)cpu << CPU_AREA_BITS);
	return kind == MEMORY_THREAD_POINTER && cpu < CPU_LIMIT;
}

/* False unless the sample has 64-bit registers and code that can be read at IP. */
static bool moment_start(struct moment *moment, uint64_t ip)
{
	bool in_kernel = ip >> 63;
	if (in_kernel && (!moment->record || ip != moment->sample->ip))
		return false;
	const struct perf_registers *registers =
		in_kernel ? moment->sample->interrupted_registers : moment->sample->user_registers;
	if (!registers || registers->abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	const struct site *site = site_find(moment->resolver, moment->thread, ip);
	if (!site)
		return false;
	moment->code = site->code;
	moment->decoder = site->code->architecture->decoder;
	moment->state = (struct thread_state){.site = site->decoded,
	                                      .bias = ip - site->address,
	                                      .registers = registers,
	                                      .read = in_kernel ? moment_read_kernel : moment_read,
	                                      .site_at = moment_site_at,
	                                      .context = moment};
	return true;
}

static bool moment_start_at_sample(struct moment *moment)
{
	return moment->sample->ip && moment_start(moment, moment->sample->ip);
}

/* Where the thread left user code, for a sample in the kernel. */
static bool moment_start_at_user_ip(struct moment *moment)
{
	const struct perf_registers *registers = moment->sample->user_registers;
	if (!registers)
		return false;
	uint8_t ip = architecture_of_registers(registers)->perf_ip;
	return registers->mask >> ip & 1 && moment_start(moment, registers->values[ip]);
}

/* On entering a loop the registers hold leftovers, which do not repeat the body's last address. */
static void loop_access_confirm(const struct moment *moment, struct tick *tick)
{
	uint64_t key = hash_mix(moment->sample->ip) ^ moment->thread->id;
	struct map_entry *last = map_entry(&moment->resolver->loop_addresses, key);
	uint64_t seen = tick->stalled.address | 1ULL << 63;
	if (last->value != seen) {
		tick->outcome = TICK_NO_ADDRESS;
		tick->stalled.address = 0;
	}
	last->value = seen;
}

/*
 * An unlock often ends where jumps that skip it land too. Those take far less time, but would leave
 * a leftover address, so it counts only if the thread is known to make locked accesses there.
 */
static void locked_access_confirm(const struct moment *moment, struct tick *tick)
{
	struct map *addresses = &moment->resolver->locked_addresses;
	if (tick->outcome == TICK_RECOVERED && tick->stalled.locked && !tick->stalled.in_frame &&
	    tick->stalled.address) {
		map_entry(addresses, moment->thread->id)->value = tick->stalled.address;
	} else if (tick->outcome == TICK_NO_ADDRESS && tick->likely_address &&
	           tick->likely_address == map_get(addresses, moment->thread->id)) {
		tick->outcome = TICK_RECOVERED;
		tick->stalled.address = tick->likely_address;
	}
}

void tick_resolve(struct tick_resolver *resolver, const struct thread *thread,
                  const struct perf_record *record, struct tick *tick)
{
	struct moment moment = {resolver, thread, &record->sample, .record = record};
	tick->outcome = TICK_UNREADABLE;
	tick->stalled = (struct recovered_access){0};
	tick->sighting_count = 0;
	tick->wait = WAIT_NONE;
	if (moment_start_at_sample(&moment) && moment.decoder->resolve_tick(&moment.state, tick))
		loop_access_confirm(&moment, tick);
	else
		locked_access_confirm(&moment, tick);
}

bool tick_resolve_hit(struct tick_resolver *resolver, const struct thread *thread,
                      const struct perf_sample *sample, struct recovered_access *write)
{
	enum {
		WATCHED_BYTES = 8
	};
	struct moment moment = {.resolver = resolver, .thread = thread, .sample = sample};
	struct tick tick;
	if (!moment_start_at_sample(&moment))
		return false;
	moment.decoder->resolve_write(&moment.state, &tick);
	if (tick.outcome == TICK_NO_ACCESS)
		return false;
	*write = tick.stalled;
	/* A string instruction is past the watched bytes when it is stopped. */
	if (write->address >= sample->address + WATCHED_BYTES ||
	    write->address + write->size <= sample->address) {
		write->address = sample->address;
		write->size = 0;
	}
	return true;
}

bool futex_call_waits(const struct futex_call *call)
{
	int command = (int)call->operation & FUTEX_CMD_MASK;
	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
	       command == FUTEX_LOCK_PI2 || command == FUTEX_WAIT_REQUEUE_PI;
}

bool tick_resolve_futex_call(struct tick_resolver *resolver, const struct thread *thread,
                             const struct perf_sample *sample, struct futex_call *call,
                             uint64_t *user_ip)
{
	struct moment moment = {.resolver = resolver, .thread = thread, .sample = sample};
	if (!moment_start_at_user_ip(&moment))
		return false;
	*user_ip = sample->user_registers->values[moment.code->architecture->perf_ip];
	return moment.decoder->resolve_futex(&moment.state, call);
}

bool tick_resolve_futex(struct tick_resolver *resolver, const struct thread *thread,
                        const struct perf_sample *sample, uint64_t *address)
{
	struct futex_call call;
	uint64_t user_ip = 0;
	if (!tick_resolve_futex_call(resolver, thread, sample, &call, &user_ip) ||
	    !futex_call_waits(&call))
		return false;
	*address = call.address;
	return true;
}

int64_t tick_resolve_counter_step(struct tick_resolver *resolver, const struct thread *thread,
                                  uint64_t ip)
{
	const struct site *site = site_find(resolver, thread, ip);
	return site ? site->code->architecture->decoder->counter_step(site->decoded) : 0;
}

bool tick_resolver_describe(struct tick_resolver *resolver, const struct code_place *place,
                            struct instruction_facts *facts)
{
	*facts = (struct instruction_facts){0};
	struct function_code found;
	if (!place->mapping || !binaries_function_code(resolver->binaries, place, &found))
		return false;
	struct machine_code code = machine_code_from(&found, place->ip);
	return binary_decoder(found.binary)->describe(&code, facts);
}
