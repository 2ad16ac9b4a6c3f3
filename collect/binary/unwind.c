#include "collect/binary/unwind.h"

#include <endian.h>

#include "c2cdb/map.h"
#include "collect/binary/unwind_rule.h"
#include "collect/perfdata/format.h"

enum {
	RECENT_COUNT = 1 << 14,
	UNWOUND_LIMIT = 256,
	FILE_OFFSET_BITS = 36,
};

/* What is known of an instruction. */
struct step {
	const struct architecture *machine; /* NULL if its binary is of no use */
	struct unwind_rule rule;
};

/* A step by its address in a process, which holds until anything more is mapped. */
struct recent_step {
	const struct process *process;
	uint64_t ip;
	size_t mapping_count;
	const struct step *step;
};

struct unwinder {
	struct binaries *binaries;
	struct tasks *tasks;
	const mapping_list *mappings;
	struct map steps; /* file and offset -> struct step */
	struct recent_step recent[RECENT_COUNT];
	VECTOR(uint64_t) callers;
};

/* The registers in one frame of a sample's stack. */
struct walk {
	const struct perf_sample *sample;
	uint64_t dump_start, ip;
	uint64_t values[UNWIND_VALUE_COUNT];
};

struct unwinder *unwinder_new(struct binaries *binaries, struct tasks *tasks)
{
	struct unwinder *unwinder = memory_zeroed(1, sizeof(*unwinder));
	unwinder->binaries = binaries;
	unwinder->tasks = tasks;
	unwinder->mappings = tasks_mappings(tasks);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	map_for_each(entry, &unwinder->steps)
		free(entry->pointer);
	map_free(&unwinder->steps);
	vector_free(&unwinder->callers);
	free(unwinder);
}

static const struct step *step_load(struct unwinder *unwinder, const struct process *process,
                                    uint64_t ip)
{
	struct code_place place = {process, tasks_mapping(unwinder->tasks, process, ip), ip};
	if (!place.mapping || place.mapping->kernel)
		return NULL;
	uint64_t key = ((uint64_t)place.mapping->file << FILE_OFFSET_BITS) ^
	               mapping_file_offset(place.mapping, ip);
	struct map_entry *entry = map_entry(&unwinder->steps, key);
	if (!entry->pointer) {
		struct step *step = entry->pointer = memory_zeroed(1, sizeof(*step));
		uint64_t bias = 0;
		step->machine = binary_architecture(binaries_at(unwinder->binaries, &place, &bias));
		step->rule = unwind_rule_at(unwinder->binaries, &place);
	}
	return entry->pointer;
}

/* NULL if nothing is mapped at IP. */
static const struct step *step_find(struct unwinder *unwinder, const struct process *process,
                                    uint64_t ip)
{
	struct recent_step *recent =
		&unwinder->recent[hash_mix(ip ^ (uint64_t)process->region << 40) % RECENT_COUNT];
	if (recent->ip != ip || recent->process != process ||
	    recent->mapping_count != unwinder->mappings->count)
		*recent = (struct recent_step){process, ip, unwinder->mappings->count,
		                               step_load(unwinder, process, ip)};
	return recent->step;
}

static bool dump_read(const struct walk *walk, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - walk->dump_start;
	if (offset >= walk->sample->stack_size || walk->sample->stack_size - offset < sizeof(*word))
		return false;
	memcpy(word, walk->sample->stack + offset, sizeof(*word));
	*word = le64toh(*word);
	return true;
}

static bool term_evaluate(const struct walk *walk, struct unwind_term term, uint64_t *value)
{
	*value = walk->values[term.base] + (uint64_t)term.offset;
	return !term.in_memory || dump_read(walk, *value, value);
}

/* Moves to the caller's frame; false, with the registers unchanged, if the dump does not reach. */
static bool walk_step(struct walk *walk, const struct step *step)
{
	const struct unwind_rule *rule = &step->rule;
	uint64_t frame_address = 0, return_address = 0, frame_pointer = 0;
	if (!term_evaluate(walk, rule->frame_address, &frame_address) ||
	    frame_address < walk->values[UNWIND_STACK_POINTER])
		return false;
	walk->values[UNWIND_FRAME_ADDRESS] = frame_address;
	if (!term_evaluate(walk, rule->return_address, &return_address))
		return false;
	/* An epilogue's table still places the frame pointer in a slot that has been popped. */
	if (term_evaluate(walk, rule->frame_pointer, &frame_pointer))
		walk->values[UNWIND_FRAME_POINTER] = frame_pointer;
	walk->values[UNWIND_STACK_POINTER] = frame_address;
	walk->values[UNWIND_LINK_REGISTER] = 0;
	walk->ip = return_address & step->machine->code_mask;
	return true;
}

static uint64_t register_value(const struct perf_registers *registers, uint8_t number)
{
	return number < 64 && registers->mask >> number & 1 ? registers->values[number] : 0;
}

/* The step at the user registers' instruction; NULL if the sample cannot be unwound. */
static const struct step *walk_start(struct unwinder *unwinder, const struct process *process,
                                     struct walk *walk)
{
	const struct perf_registers *registers = walk->sample->user_registers;
	if (!registers || registers->abi != PERF_SAMPLE_REGS_ABI_64 || !walk->sample->stack_size)
		return NULL;
	const struct architecture *machine = architecture_of_registers(registers);
	for (enum unwind_value i = 0; i < UNWIND_FRAME_ADDRESS; i++)
		walk->values[i] = register_value(registers, unwind_register(machine, i).perf);
	walk->dump_start = walk->values[UNWIND_STACK_POINTER];
	walk->ip = register_value(registers, machine->perf_ip);
	const struct step *step = step_find(unwinder, process, walk->ip);
	return step && step->machine == machine && walk->dump_start ? step : NULL;
}

/* Adds the callers that the unwind tables give. True if there may be more. */
static bool walk_run(struct unwinder *unwinder, const struct process *process,
                     const struct step *step, struct walk *walk)
{
	for (size_t depth = 0; depth < UNWOUND_LIMIT; depth++) {
		if (step->rule.kind == RULE_OUTERMOST)
			return false;
		if (step->rule.kind == RULE_UNKNOWN || !walk_step(walk, step))
			return true;
		uint64_t caller = walk->ip + (step->rule.kind == RULE_SIGNAL);
		step = step_find(unwinder, process, caller - 1);
		if (!step)
			return false;
		vector_push(&unwinder->callers, caller);
	}
	return false;
}

/*
 * The kernel's chain has a return address for each frame record from the sampled frame pointer on.
 * Returns how many of those the walk has passed; SIZE_MAX if the two do not meet.
 */
static size_t walk_records_passed(const struct walk *walk, uint64_t record, size_t limit)
{
	size_t passed = 0;
	for (; record < walk->values[UNWIND_STACK_POINTER]; passed++)
		if (passed == limit || !dump_read(walk, record, &record))
			return SIZE_MAX;
	return record == walk->values[UNWIND_FRAME_POINTER] ? passed : SIZE_MAX;
}

/* A run of addresses in a call chain. */
struct chain_part {
	const uint64_t *addresses;
	size_t count;
};

static bool word_is_marker(uint64_t word)
{
	return word >= (uint64_t)PERF_CONTEXT_MAX;
}

/* What follows the user marker: the user's ip, then its callers. */
static struct chain_part chain_user_part(const struct perf_sample *sample)
{
	for (size_t i = 0; i < sample->callchain_count; i++)
		if (sample->callchain[i] == (uint64_t)PERF_CONTEXT_USER)
			return (struct chain_part){&sample->callchain[i + 1],
			                           sample->callchain_count - i - 1};
	return (struct chain_part){0};
}

static void callers_add_chain(struct unwinder *unwinder, const uint64_t *words, size_t count)
{
	vector_reserve(&unwinder->callers, unwinder->callers.count + count);
	/* The cookie after the marker of a deferred chain is no address. */
	for (size_t i = 0; i < count && words[i] != CONTEXT_USER_DEFERRED; i++)
		if (words[i] && !word_is_marker(words[i]))
			unwinder->callers.items[unwinder->callers.count++] = words[i];
}

/* Code without frame pointers leaves junk in the chain, which ends it. */
static void callers_add_rest(struct unwinder *unwinder, const struct process *process,
                             struct chain_part user, size_t passed)
{
	for (size_t i = passed; i < user.count && i + 1 < user.count; i++) {
		if (!step_find(unwinder, process, user.addresses[i + 1] - 1))
			break;
		vector_push(&unwinder->callers, user.addresses[i + 1]);
	}
}

size_t unwinder_callers(struct unwinder *unwinder, const struct thread *thread,
                        const struct perf_sample *sample, const uint64_t **callers)
{
	struct chain_part user = chain_user_part(sample);
	struct walk walk = {.sample = sample};
	const struct step *step = walk_start(unwinder, thread->process, &walk);
	unwinder->callers.count = 0;
	callers_add_chain(unwinder, sample->callchain,
	                  sample->callchain_count - (step ? user.count : 0));
	if (step) {
		vector_push(&unwinder->callers, walk.ip);
		uint64_t first_record = walk.values[UNWIND_FRAME_POINTER];
		if (walk_run(unwinder, thread->process, step, &walk))
			callers_add_rest(unwinder, thread->process, user,
			                 walk_records_passed(&walk, first_record, user.count));
	}
	/* The list starts with the sampled instruction, unless the kernel's part was left out. */
	const uint64_t *first = unwinder->callers.items;
	size_t count = unwinder->callers.count;
	size_t skipped = count && *first >> 63 == sample->ip >> 63;
	*callers = first + skipped;
	return count - skipped;
}
