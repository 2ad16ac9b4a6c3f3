#include "collect/x86/sample.h"

#include "collect/x86/counter.h"
#include "collect/x86/kernel.h"
#include "collect/x86/origin.h"
#include "collect/x86/tick_recipe.h"

enum {
	FUTEX_CALL_NUMBER = 202
};

struct decoded_function {
	struct x86_function *code;
	struct map sites; /* by index */
};

struct decoded_function *x86_decoded_new(const struct machine_code *code)
{
	struct x86_function *decoded =
		x86_function_decode(code->bytes, code->size, code->address, &code->constants);
	if (!decoded)
		return NULL;
	struct decoded_function *function = memory_zeroed(1, sizeof(*function));
	function->code = decoded;
	return function;
}

void x86_decoded_free(struct decoded_function *function)
{
	map_for_each(entry, &function->sites) {
		struct code_site *site = entry->pointer;
		for (size_t kind = 0; kind < ARRAY_COUNT(site->recipes); kind++)
			if (site->recipes[kind])
				tick_recipe_free(site->recipes[kind]);
		x86_call_recipes_free(site->call_recipes);
		free(site);
	}
	map_free(&function->sites);
	x86_function_free(function->code);
	free(function);
}

struct code_site *x86_site_find(struct decoded_function *function, uint64_t address)
{
	size_t index = 0;
	if (!x86_function_find(function->code, address, &index))
		return NULL;
	struct map_entry *entry = map_entry(&function->sites, index);
	if (!entry->pointer) {
		struct code_site *site = entry->pointer = memory_zeroed(1, sizeof(*site));
		*site = (struct code_site){.function = function->code, .index = index};
	}
	return entry->pointer;
}

static void state_read(const struct thread_state *thread, struct x86_state *state)
{
	static const uint8_t perf_numbers[] = {0,  2,  3,  1,  7,  6,  4,  5, 16,
	                                       17, 18, 19, 20, 21, 22, 23, 9};
	*state = (struct x86_state){
		.known = X86_BIT(X86_BIAS), .read = thread->read, .context = thread->context};
	state->registers[X86_BIAS] = thread->bias;
	for (unsigned reg = 0; reg < ARRAY_COUNT(perf_numbers); reg++) {
		state->registers[reg] = thread->registers->values[perf_numbers[reg]];
		state->known |= (uint32_t)(thread->registers->mask >> perf_numbers[reg] & 1) << reg;
	}
}

static bool recipe_apply(const struct thread_state *thread, bool after_write, struct tick *tick)
{
	struct code_site *site = thread->site;
	struct x86_state state;
	state_read(thread, &state);
	if (!site->recipes[after_write])
		site->recipes[after_write] =
			tick_recipe_new(site->function, site->index, after_write);
	struct x86_callers callers = {thread->site_at, thread->context, 0};
	return tick_recipe_apply(site->recipes[after_write], &state, &callers, tick);
}

static bool site_follows_system_call(const struct code_site *site)
{
	return site->index && x86_site_instruction(site)[-1].operation == X86_SYSCALL;
}

bool x86_resolve_tick(const struct thread_state *thread, struct tick *tick)
{
	const struct code_site *site = thread->site;
	tick->follows_system_call = site_follows_system_call(site);
	if (x86_instruction_is_kernel(x86_site_instruction(site)) &&
	    x86_kernel_tick_may_be_late(site->function, site->index))
		return false;
	return recipe_apply(thread, false, tick);
}

void x86_resolve_write(const struct thread_state *thread, struct tick *tick)
{
	recipe_apply(thread, true, tick);
}

/* The C library's syscall() has its number from the caller, whose return address tops the stack. */
static bool find_argument_origin(const struct thread_state *thread, const struct x86_state *state,
                                 struct x86_origin *origin)
{
	const struct code_site *site = thread->site;
	uint64_t return_address = 0;
	for (size_t index = 0; index < site->index; index++)
		if (site->function->instructions.items[index].written & X86_BIT(X86_RSP))
			return false;
	if (!thread->read(thread->context, MEMORY_IN_FRAME, state->registers[X86_RSP], 8,
	                  &return_address))
		return false;
	site = thread->site_at(thread->context, return_address);
	return site && site->index && x86_site_instruction(site)[-1].flow == X86_FLOW_CALL &&
	       x86_origin_find(site->function, site->index - 1, origin->argument, origin);
}

/* The kernel has overwritten the call's number, so that is read from the code. */
bool x86_resolve_futex(const struct thread_state *thread, struct futex_call *call)
{
	enum {
		NEEDED = X86_BIT(X86_RDI) | X86_BIT(X86_RSI)
	};
	const struct code_site *site = thread->site;
	struct x86_state state;
	struct x86_origin number;
	state_read(thread, &state);
	if (!site_follows_system_call(site) || (state.known & NEEDED) != NEEDED ||
	    !x86_origin_find(site->function, site->index - 1, X86_RAX, &number) ||
	    (number.argument != X86_NO_REGISTER && !find_argument_origin(thread, &state, &number)))
		return false;
	*call = (struct futex_call){state.registers[X86_RDI], state.registers[X86_RSI]};
	return number.argument == X86_NO_REGISTER && number.constant == FUTEX_CALL_NUMBER;
}

int64_t x86_site_counter_step(struct code_site *site)
{
	if (!site->knows_counter_step)
		site->counter_step = x86_counter_step(site->function, site->index);
	site->knows_counter_step = true;
	return site->counter_step;
}
