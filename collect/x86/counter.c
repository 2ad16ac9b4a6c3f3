#include "collect/x86/counter.h"

#include "collect/x86/origin.h"
#include "collect/x86/trace.h"

enum {
	REACH = 48 /* instructions; at -O0 an index takes dozens to compute */
};

/* The first of the instructions that always run, one after another, up to INDEX. */
static size_t run_start(const struct x86_function *function, size_t index)
{
	size_t start = index;
	for (; start && index - start < REACH; start--)
		if (function->entries[start].open || function->entries[start].count != 1 ||
		    function->instructions.items[start - 1].flow != X86_FLOW_NEXT)
			break;
	return start;
}

static void trace_straight(struct x86_trace *trace, size_t first, size_t end)
{
	const struct x86_instruction *instructions = trace->function->instructions.items;
	for (size_t index = first; index < end && instructions[index].flow == X86_FLOW_NEXT;
	     index++)
		x86_trace_run(trace, &instructions[index],
		              x86_instruction_end(&instructions[index]));
}

/* A step is small, so its low 4 bytes tell it. */
static int64_t source_constant(const struct x86_trace *trace, size_t index)
{
	const struct x86_instruction *instruction = &trace->function->instructions.items[index];
	const struct x86_operand *source = &instruction->operands[1];
	if (source->kind != X86_OPERAND_REGISTER)
		return source->kind == X86_OPERAND_IMMEDIATE ? instruction->immediate : 0;
	uint64_t constant = 0;
	if (!x86_term_split(&trace->formula, trace->registers[source->reg], &constant))
		return (int32_t)constant;
	struct x86_origin origin;
	bool hoisted = x86_origin_find(trace->function, index, source->reg, &origin) &&
	               origin.argument == X86_NO_REGISTER;
	return hoisted ? (int32_t)origin.constant : 0;
}

static int64_t pair_step(const struct x86_formula *formula, const struct x86_access *load,
                         const struct x86_access *store)
{
	if (load->op != OP_LOAD || store->op != OP_STORE || load->address != store->address ||
	    load->size != store->size)
		return 0;
	const struct x86_node *stored = &formula->nodes.items[store->value];
	bool is_cut_to_size =
		stored->kind == TERM_AND &&
		formula->nodes.items[stored->right].value == low_mask(8U * store->size);
	uint64_t step = 0;
	x86_term base =
		x86_term_split(formula, is_cut_to_size ? stored->left : store->value, &step);
	return base == load->value ? (int32_t)step : 0;
}

static int64_t pair_find(const struct x86_trace *trace, const struct x86_instruction *instruction)
{
	vector_for_each(load, &trace->accesses) {
		vector_for_each(store, &trace->accesses) {
			bool is_part = load->instruction == instruction ||
			               store->instruction == instruction;
			int64_t step = is_part ? pair_step(&trace->formula, load, store) : 0;
			if (step)
				return step;
		}
	}
	return 0;
}

int64_t x86_counter_step(const struct x86_function *function, size_t index)
{
	const struct x86_instruction *instruction = &function->instructions.items[index];
	if (instruction->memory.size != 4 && instruction->memory.size != 8)
		return 0;
	CLEANUP(x86_trace_free) struct x86_trace trace;
	x86_trace_start(&trace, function);
	trace_straight(&trace, run_start(function, index), index);
	if (instruction->memory.op != OP_RMW) {
		trace_straight(&trace, index, MINIMUM(index + REACH, function->instructions.count));
		return pair_find(&trace, instruction);
	}
	if (instruction->operation == X86_ADD || instruction->operation == X86_EXCHANGE_ADD)
		return source_constant(&trace, index);
	return instruction->operation == X86_SUBTRACT ? -source_constant(&trace, index) : 0;
}
