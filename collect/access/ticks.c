#include "collect/access/ticks.h"

#include <linux/futex.h>

#include "collect/x86/counter.h"
#include "collect/x86/origin.h"
#include "collect/x86/tick_recipe.h"

enum {
	X86_64_FUTEX_CALL = 202
};

/* One instruction of one binary. */
struct site {
	const struct x86_function *function;
	const struct binary *binary;
	size_t index;
	struct tick_recipe *recipes[2]; /* for ticks and for watchpoint hits */
	int64_t counter_step;
	bool knows_counter_step;
};

/* What has been decoded of one binary. */
struct binary_code {
	struct map functions; /* by their own address */
	struct map sites;     /* by file offset */
};

struct tick_resolver {
	struct binaries *binaries;
	struct tasks *tasks;
	struct tick_memory memory; /* read is NULL without any */
	struct map code_by_binary, code_by_mapping;
	struct map
		loop_addresses; /* by thread and ip: what the end of a loop's body last accessed */
};

/* One sample while it is resolved. */
struct moment {
	struct tick_resolver *resolver;
	const struct thread *thread;
	const struct perf_sample *sample;
	const struct perf_record *record; /* NULL unless it is a tick */
	struct site *site;
	struct x86_state state;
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

static void site_free(struct site *site)
{
	for (size_t kind = 0; kind < ARRAY_COUNT(site->recipes); kind++)
		if (site->recipes[kind])
			tick_recipe_free(site->recipes[kind]);
	free(site);
}

static void binary_code_free(struct binary_code *code)
{
	map_for_each(entry, &code->sites)
		site_free(entry->pointer);
	map_for_each(entry, &code->functions)
		x86_function_free(entry->pointer);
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
	free(resolver);
}

static const uint8_t *read_constant(const void *binary, uint64_t address, size_t size)
{
	return binary_constant_bytes(binary, address, size);
}

static struct x86_function *decode_function(struct binary_code *code,
                                            const struct function_code *found)
{
	uint64_t address = found->start - found->bias;
	struct x86_function *function = map_get_pointer(&code->functions, address);
	if (function)
		return function;
	function = x86_function_decode(found->bytes, found->size, address,
	                               &(struct x86_constants){read_constant, found->binary});
	if (function)
		map_entry(&code->functions, address)->pointer = function;
	return function;
}

static struct site *add_site(struct tick_resolver *resolver, const struct code_place *place)
{
	struct function_code found;
	if (!binaries_function_code(resolver->binaries, place, &found))
		return NULL;
	struct map_entry *entry = map_entry(&resolver->code_by_binary, (uintptr_t)found.binary);
	if (!entry->pointer)
		entry->pointer = memory_zeroed(1, sizeof(struct binary_code));
	struct binary_code *code = entry->pointer;
	map_entry(&resolver->code_by_mapping, (uintptr_t)place->mapping)->pointer = code;

	struct site site = {.function = decode_function(code, &found), .binary = found.binary};
	if (!site.function ||
	    !x86_function_find(site.function, place->ip - found.bias, &site.index))
		return NULL;
	entry = map_entry(&code->sites, mapping_file_offset(place->mapping, place->ip));
	if (!entry->pointer)
		entry->pointer = memcpy(memory_zeroed(1, sizeof(site)), &site, sizeof(site));
	return entry->pointer;
}

/* NULL if the code cannot be read. */
static struct site *find_site(struct tick_resolver *resolver, const struct code_place *place)
{
	if (!place->mapping)
		return NULL;
	struct binary_code *code =
		map_get_pointer(&resolver->code_by_mapping, (uintptr_t)place->mapping);
	uint64_t offset = mapping_file_offset(place->mapping, place->ip);
	struct site *site = code ? map_get_pointer(&code->sites, offset) : NULL;
	return site ? site : add_site(resolver, place);
}

static struct site *find_site_at(struct tick_resolver *resolver, const struct thread *thread,
                                 uint64_t ip)
{
	struct code_place place = {thread->process,
	                           tasks_mapping(resolver->tasks, thread->process, ip), ip};
	return find_site(resolver, &place);
}

static const struct x86_instruction *site_instruction(const struct site *site)
{
	return &site->function->instructions.items[site->index];
}

static bool read_stack(const struct moment *moment, uint64_t address, size_t size, uint64_t *value)
{
	uint64_t offset = address - moment->state.registers[X86_RSP];
	size_t dumped = moment->state.known & X86_BIT(X86_RSP) ? moment->sample->stack_size : 0;
	if (offset >= dumped || size > dumped - offset)
		return false;
	*value = 0;
	memcpy(value, moment->sample->stack + offset, size);
	return true;
}

static bool read_memory(void *context, enum x86_term_kind kind, uint64_t address, size_t size,
                        uint64_t *value)
{
	const struct moment *moment = context;
	if (kind != TERM_STEADY && read_stack(moment, address, size, value))
		return true;
	const uint8_t *constant = binary_constant_bytes(
		moment->site->binary, address - moment->state.registers[X86_BIAS], size);
	*value = 0;
	if (constant)
		return memcpy(value, constant, size);
	const struct tick_memory *memory = &moment->resolver->memory;
	struct tick_question question = {moment->record, address, (uint8_t)size, kind == TERM_SLOT};
	return moment->record && memory->read && memory->read(memory->context, &question, value);
}

/* False unless the sample has 64-bit user registers and code that can be read at IP. */
static bool moment_start(struct moment *moment, uint64_t ip)
{
	static const uint8_t perf_numbers[X86_BIAS] = {0,  2,  3,  1,  7,  6,  4,  5, 16,
	                                               17, 18, 19, 20, 21, 22, 23, 9};
	const struct perf_registers *registers = moment->sample->user_registers;
	if (!registers || registers->abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	moment->site = find_site_at(moment->resolver, moment->thread, ip);
	if (!moment->site)
		return false;
	struct x86_state *state = &moment->state;
	for (unsigned reg = 0; reg < X86_BIAS; reg++) {
		state->registers[reg] = registers->values[perf_numbers[reg]];
		state->known |= (uint32_t)(registers->mask >> perf_numbers[reg] & 1) << reg;
	}
	state->registers[X86_BIAS] = ip - site_instruction(moment->site)->address;
	state->known |= X86_BIT(X86_BIAS);
	state->read = read_memory;
	state->context = moment;
	return true;
}

/* User registers say nothing of a sample in the kernel. */
static bool moment_start_at_sample(struct moment *moment)
{
	return (int64_t)moment->sample->ip > 0 && moment_start(moment, moment->sample->ip);
}

static bool apply_recipe(struct moment *moment, bool after_write, struct tick *tick)
{
	struct site *site = moment->site;
	if (!site->recipes[after_write])
		site->recipes[after_write] =
			tick_recipe_new(site->function, site->index, after_write);
	return tick_recipe_apply(site->recipes[after_write], &moment->state, tick);
}

/* On entering a loop the registers hold leftovers, which do not repeat the body's last address. */
static void confirm_loop_access(const struct moment *moment, struct tick *tick)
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

void tick_resolve(struct tick_resolver *resolver, const struct thread *thread,
                  const struct perf_record *record, struct tick *tick)
{
	struct moment moment = {resolver, thread, &record->sample, .record = record};
	tick->outcome = TICK_UNREADABLE;
	tick->stalled = (struct recovered_access){0};
	tick->sighting_count = 0;
	if (moment_start_at_sample(&moment) && apply_recipe(&moment, false, tick))
		confirm_loop_access(&moment, tick);
}

bool tick_resolve_hit(struct tick_resolver *resolver, const struct thread *thread,
                      const struct perf_sample *sample, struct recovered_access *write)
{
	struct moment moment = {.resolver = resolver, .thread = thread, .sample = sample};
	struct tick tick;
	if (!moment_start_at_sample(&moment))
		return false;
	apply_recipe(&moment, true, &tick);
	if (tick.outcome == TICK_NO_ACCESS)
		return false;
	*write = tick.stalled;
	/* A watchpoint covers up to 8 bytes; a string instruction is past them when it is stopped.
	 */
	if (write->address >= sample->address + 8 ||
	    write->address + write->size <= sample->address) {
		write->address = sample->address;
		write->size = 0;
	}
	return true;
}

/* The C library's syscall() has its number from the caller, whose return address tops the stack. */
static bool find_argument_origin(struct moment *moment, struct x86_origin *origin)
{
	const struct site *site = moment->site;
	uint64_t return_address = 0;
	for (size_t index = 0; index < site->index; index++)
		if (site->function->instructions.items[index].written & X86_BIT(X86_RSP))
			return false;
	if (!read_stack(moment, moment->state.registers[X86_RSP], 8, &return_address))
		return false;
	site = find_site_at(moment->resolver, moment->thread, return_address);
	return site && site->index && site_instruction(site)[-1].flow == X86_FLOW_CALL &&
	       x86_origin_find(site->function, site->index - 1, origin->argument, origin);
}

static bool futex_operation_waits(uint64_t operation)
{
	int command = (int)operation & FUTEX_CMD_MASK;
	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
	       command == FUTEX_LOCK_PI2 || command == FUTEX_WAIT_REQUEUE_PI;
}

/* The kernel has overwritten the call's number, so that is read from the code. */
bool tick_resolve_futex(struct tick_resolver *resolver, const struct thread *thread,
                        const struct perf_sample *sample, uint64_t *address)
{
	enum {
		PERF_IP = 8,
		NEEDED = X86_BIT(X86_RDI) | X86_BIT(X86_RSI)
	};
	struct moment moment = {.resolver = resolver, .thread = thread, .sample = sample};
	const struct perf_registers *registers = sample->user_registers;
	if (!registers || !(registers->mask >> PERF_IP & 1) ||
	    !moment_start(&moment, registers->values[PERF_IP]))
		return false;
	const struct site *site = moment.site;
	struct x86_origin number;
	if (!site->index || site_instruction(site)[-1].operation != X86_SYSCALL ||
	    (moment.state.known & NEEDED) != NEEDED ||
	    !futex_operation_waits(moment.state.registers[X86_RSI]) ||
	    !x86_origin_find(site->function, site->index - 1, X86_RAX, &number) ||
	    (number.argument != X86_NO_REGISTER && !find_argument_origin(&moment, &number)))
		return false;
	*address = moment.state.registers[X86_RDI];
	return number.argument == X86_NO_REGISTER && number.constant == X86_64_FUTEX_CALL;
}

int64_t tick_resolve_counter_step(struct tick_resolver *resolver, const struct thread *thread,
                                  uint64_t ip)
{
	struct site *site = find_site_at(resolver, thread, ip);
	if (!site)
		return 0;
	if (!site->knows_counter_step)
		site->counter_step = x86_counter_step(site->function, site->index);
	site->knows_counter_step = true;
	return site->counter_step;
}

bool tick_resolver_describe(struct tick_resolver *resolver, const struct code_place *place,
                            struct instruction_facts *facts)
{
	*facts = (struct instruction_facts){0};
	struct function_code code;
	if (!place->mapping || !binaries_function_code(resolver->binaries, place, &code))
		return false;
	size_t offset = place->ip - code.start;
	const uint8_t *bytes = code.bytes + offset;
	uint64_t address = place->ip - code.bias;
	struct x86_instruction instruction;
	if (!x86_instruction_decode(bytes, code.size - offset, address, &instruction))
		return false;
	bool also_uses_stack = instruction.operation == X86_PUSH ||
	                       instruction.operation == X86_POP ||
	                       instruction.flow == X86_FLOW_CALL;
	if (instruction.memory.op && !also_uses_stack && instruction.operation != X86_STRING) {
		facts->size = (uint8_t)MINIMUM(instruction.memory.size, UINT8_MAX);
		facts->op = instruction.memory.op;
	}
	return x86_instruction_format(bytes, code.size - offset, address, facts->text,
	                              sizeof(facts->text));
}
