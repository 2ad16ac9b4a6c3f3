#include "collect/x86/trace.h"

/* One instruction while it is run. */
struct step {
	struct x86_trace *trace;
	struct x86_formula *formula;
	const struct x86_instruction *instruction;
	struct x86_access access; /* of its memory operand */
	uint32_t modelled;        /* the registers that have been given their new values */
};

void x86_trace_start(struct x86_trace *trace, const struct x86_function *function)
{
	*trace = (struct x86_trace){.function = function};
	for (unsigned reg = 0; reg < X86_BIAS; reg++)
		trace->registers[reg] = x86_term_unknown(&trace->formula, 8);
	memcpy(trace->first_registers, trace->registers, sizeof(trace->first_registers));
	trace->registers[X86_BIAS] = x86_term_make(&trace->formula, TERM_REGISTER, 0, 0, X86_BIAS);
}

void x86_trace_free(struct x86_trace *trace)
{
	x86_formula_free(&trace->formula);
	vector_free(&trace->accesses);
	vector_free(&trace->facts);
}

static bool may_overlap(const struct x86_trace *trace, const struct x86_access *one,
                        const struct x86_access *other)
{
	uint64_t one_offset = 0, other_offset = 0;
	x86_term one_base = x86_term_split(&trace->formula, one->address, &one_offset);
	x86_term other_base = x86_term_split(&trace->formula, other->address, &other_offset);
	if (one_base == other_base)
		return other_offset - one_offset < one->size ||
		       one_offset - other_offset < other->size;
	if (one->in_frame == other->in_frame)
		return true;
	x86_term outer_base = one->in_frame ? other_base : one_base;
	bool is_global = !outer_base || outer_base == trace->registers[X86_BIAS];
	return trace->function->frame_escapes && !is_global;
}

static bool overwrites(const struct x86_trace *trace, const struct x86_access *store,
                       const struct x86_access *access)
{
	return store->op & OP_STORE && may_overlap(trace, store, access);
}

bool x86_trace_is_current(const struct x86_trace *trace, size_t index)
{
	const struct x86_access *accesses = trace->accesses.items;
	bool earlier = index < trace->sampled_at;
	size_t end = earlier ? trace->sampled_at : index + 1;
	for (size_t other = earlier ? index + 1 : trace->sampled_at; other < end; other++)
		if (overwrites(trace, &accesses[other], &accesses[index]))
			return false;
	return true;
}

/* A frame slot holds what the path last saw there; other threads can change any other memory. */
static x86_term load(struct x86_trace *trace, const struct x86_access *access)
{
	bool is_kept = access->in_frame || trace->memory_is_still;
	for (size_t index = trace->accesses.count; is_kept && index-- > 0;) {
		const struct x86_access *earlier = &trace->accesses.items[index];
		if (earlier->address == access->address && earlier->size >= access->size)
			return x86_term_low_bits(&trace->formula, earlier->value,
			                         8U * access->size);
		if (access->in_frame && overwrites(trace, earlier, access))
			break;
	}
	return x86_term_unknown(&trace->formula, MINIMUM(access->size, 8));
}

static x86_term address_of(struct x86_trace *trace, const struct x86_instruction *instruction)
{
	const struct x86_memory *memory = &instruction->memory;
	struct x86_formula *formula = &trace->formula;
	if (memory->opaque)
		return x86_term_unknown(formula, 8);
	x86_term address = x86_term_constant(formula, (uint64_t)memory->displacement);
	if (memory->base != X86_NO_REGISTER)
		address = x86_term_make(formula, TERM_ADD, trace->registers[memory->base], address,
		                        0);
	if (memory->index != X86_NO_REGISTER) {
		x86_term scaled =
			x86_term_make(formula, TERM_MULTIPLY, trace->registers[memory->index],
		                      x86_term_constant(formula, memory->scale), 0);
		address = x86_term_make(formula, TERM_ADD, address, scaled, 0);
	}
	if (!memory->in_thread)
		return address;
	if (x86_instruction_is_kernel(instruction))
		address = x86_term_low_bits(formula, address, CPU_AREA_BITS);
	x86_term base = x86_term_make(formula, TERM_THREAD_POINTER, 0, 0, 0);
	return x86_term_make(formula, TERM_ADD, base, address, 0);
}

static void set_register(struct step *step, enum x86_register reg, x86_term value)
{
	step->trace->registers[reg] = value;
	step->modelled |= X86_BIT(reg);
}

static x86_term read_operand(struct step *step, const struct x86_operand *operand)
{
	switch (operand->kind) {
	case X86_OPERAND_REGISTER:
		return x86_term_low_bits(step->formula, step->trace->registers[operand->reg],
		                         8U * operand->size);
	case X86_OPERAND_IMMEDIATE:
		return x86_term_constant(step->formula, (uint64_t)step->instruction->immediate);
	case X86_OPERAND_MEMORY:
		return step->access.value;
	default:
		return x86_term_unknown(step->formula, MINIMUM(operand->size, 8));
	}
}

static void write_destination(struct step *step, x86_term value)
{
	const struct x86_operand *operand = &step->instruction->operands[0];
	value = x86_term_low_bits(step->formula, value, 8U * operand->size);
	if (operand->kind == X86_OPERAND_MEMORY) {
		step->access.value = value;
	} else if (operand->kind == X86_OPERAND_REGISTER) {
		if (operand->size < 4)
			value = x86_term_make(step->formula, TERM_MERGE,
			                      step->trace->registers[operand->reg], value,
			                      operand->size);
		set_register(step, operand->reg, value);
	}
}

static void compare(struct step *step, x86_term left, x86_term right)
{
	set_register(step, X86_FLAGS,
	             x86_term_make(step->formula, TERM_COMPARE, left, right,
	                           step->instruction->operands[0].size));
}

static void run_arithmetic(struct step *step, enum x86_term_kind kind)
{
	struct x86_formula *formula = step->formula;
	const struct x86_instruction *instruction = step->instruction;
	const struct x86_operand *sources = instruction->operands;
	unsigned size = sources[0].size;
	if (sources[2].kind)
		sources++;
	x86_term left = read_operand(step, &sources[0]), right = read_operand(step, &sources[1]);
	if (kind >= TERM_SHIFT_LEFT)
		right = x86_term_low_bits(formula, right, size == 8 ? 6 : 5);
	if (kind == TERM_SHIFT_SIGNED && size < 8)
		left = x86_term_make(formula, TERM_EXTEND_SIGN, left, 0, size);
	x86_term result = x86_term_make(formula, kind, left, right, 0);
	if (kind == TERM_SUBTRACT)
		compare(step, left, right);
	else if (kind == TERM_AND || kind == TERM_OR || kind == TERM_XOR)
		compare(step, result, x86_term_constant(formula, 0));
	if (instruction->operation != X86_COMPARE && instruction->operation != X86_TEST)
		write_destination(step, result);
}

static void access_stack(struct step *step, x86_term address, enum access_op op)
{
	step->access.address = address;
	step->access.size = 8;
	step->access.op = (uint8_t)op;
	step->access.in_frame = true;
}

static void run_push(struct step *step)
{
	x86_term value = read_operand(step, &step->instruction->operands[0]);
	x86_term top = x86_term_offset(step->formula, step->trace->registers[X86_RSP], -8);
	if (step->access.op)
		vector_push(&step->trace->accesses, step->access);
	access_stack(step, top, OP_STORE);
	step->access.value = value;
	set_register(step, X86_RSP, top);
}

static void run_pop(struct step *step, enum x86_register top, enum x86_register destination)
{
	access_stack(step, step->trace->registers[top], OP_LOAD);
	step->access.value = load(step->trace, &step->access);
	set_register(step, X86_RSP, x86_term_offset(step->formula, step->access.address, 8));
	set_register(step, destination, step->access.value);
}

/* Before the sample its last element counts, after it the next. The ABI has strings run upwards. */
static void run_string(struct step *step)
{
	const struct x86_instruction *instruction = step->instruction;
	struct x86_trace *trace = step->trace;
	x86_term end = x86_term_offset(step->formula, step->access.address, step->access.size);
	if (instruction->repeated) {
		x86_term count = trace->registers[X86_RCX];
		end = x86_term_unknown(step->formula, 8);
		if (!trace->sampled)
			step->access.address =
				x86_term_offset(step->formula, end, -step->access.size);
		step->access.provided = trace->provided
		                                ? x86_term_make(step->formula, TERM_PROVIDED,
		                                                trace->provided, count, 0)
		                                : count;
	}
	set_register(step, instruction->memory.base, end);
}

static void run_operation(struct step *step)
{
	static const uint8_t arithmetic[] = {
		[X86_ADD] = TERM_ADD,
		[X86_SUBTRACT] = TERM_SUBTRACT,
		[X86_COMPARE] = TERM_SUBTRACT,
		[X86_MULTIPLY] = TERM_MULTIPLY,
		[X86_AND] = TERM_AND,
		[X86_TEST] = TERM_AND,
		[X86_OR] = TERM_OR,
		[X86_XOR] = TERM_XOR,
		[X86_SHIFT_LEFT] = TERM_SHIFT_LEFT,
		[X86_SHIFT_RIGHT] = TERM_SHIFT_RIGHT,
		[X86_SHIFT_SIGNED] = TERM_SHIFT_SIGNED,
	};
	struct x86_formula *formula = step->formula;
	const struct x86_operand *operands = step->instruction->operands;
	enum x86_operation operation = step->instruction->operation;
	if (operation < ARRAY_COUNT(arithmetic) && arithmetic[operation]) {
		run_arithmetic(step, arithmetic[operation]);
	} else if (operation == X86_MOVE) {
		write_destination(step, read_operand(step, &operands[1]));
	} else if (operation == X86_MOVE_SIGNED) {
		write_destination(step, x86_term_make(formula, TERM_EXTEND_SIGN,
		                                      read_operand(step, &operands[1]), 0,
		                                      operands[1].size));
	} else if (operation == X86_LEA) {
		write_destination(step, address_of(step->trace, step->instruction));
	} else if (operation == X86_NEGATE || operation == X86_NOT) {
		x86_term start = x86_term_constant(formula, operation == X86_NOT ? UINT64_MAX : 0);
		write_destination(step, x86_term_make(formula, TERM_SUBTRACT, start,
		                                      read_operand(step, &operands[0]), 0));
	} else if (operation == X86_PUSH && operands[0].size != 2) {
		run_push(step);
	} else if (operation == X86_POP && operands[0].kind == X86_OPERAND_REGISTER &&
	           operands[0].size == 8) {
		run_pop(step, X86_RSP, operands[0].reg);
	} else if (operation == X86_LEAVE) {
		run_pop(step, X86_RBP, X86_RBP);
	} else if (operation == X86_STRING) {
		run_string(step);
	}
}

/* Before the sample the path's direction is a fact; after it, a condition. */
static void follow_branch(struct step *step, uint64_t next)
{
	struct x86_trace *trace = step->trace;
	const struct x86_instruction *branch = step->instruction;
	if (branch->target == x86_instruction_end(branch))
		return;
	x86_term followed =
		branch->condition == X86_NO_CONDITION
			? x86_term_unknown(step->formula, 1)
			: x86_term_make(step->formula, TERM_CONDITION, trace->registers[X86_FLAGS],
	                                0, branch->condition ^ (next != branch->target));
	if (!trace->sampled)
		vector_push(&trace->facts,
		            (struct x86_fact){followed, x86_term_constant(step->formula, 1)});
	else if (trace->provided)
		trace->provided =
			x86_term_make(step->formula, TERM_AND, trace->provided, followed, 0);
	else
		trace->provided = followed;
}

static void follow_computed_jump(struct step *step, uint64_t next)
{
	struct x86_trace *trace = step->trace;
	struct x86_fact fact = {
		read_operand(step, &step->instruction->operands[0]),
		x86_term_offset(step->formula, trace->registers[X86_BIAS], (int64_t)next)};
	vector_push(&trace->facts, fact);
}

static void forget_registers(struct x86_trace *trace, uint32_t registers)
{
	for (; registers; registers &= registers - 1)
		trace->registers[__builtin_ctz(registers)] = x86_term_unknown(&trace->formula, 8);
}

static void forget_memory(struct x86_trace *trace, bool in_frame, x86_term address, uint16_t size)
{
	struct x86_access store = {.address =
	                                   address ? address : x86_term_unknown(&trace->formula, 8),
	                           .value = x86_term_unknown(&trace->formula, 8),
	                           .size = size,
	                           .op = OP_STORE,
	                           .in_frame = in_frame};
	vector_push(&trace->accesses, store);
}

void x86_trace_run(struct x86_trace *trace, const struct x86_instruction *instruction,
                   uint64_t next)
{
	const struct x86_memory *memory = &instruction->memory;
	struct step step = {trace, &trace->formula, instruction,
	                    .access = {instruction, .provided = trace->provided}};
	if (memory->op) {
		step.access.address = address_of(trace, instruction);
		step.access.size = memory->size;
		step.access.op = memory->op;
		step.access.in_frame = x86_function_is_frame_access(trace->function, instruction);
		bool is_modelled = instruction->operation != X86_OTHER &&
		                   instruction->operation != X86_STRING &&
		                   instruction->operation != X86_EXCHANGE_ADD;
		step.access.value =
			memory->op == OP_LOAD || (memory->op == OP_RMW && is_modelled)
				? load(trace, &step.access)
				: x86_term_unknown(step.formula, MINIMUM(memory->size, 8));
	}
	run_operation(&step);
	if (instruction->flow == X86_FLOW_BRANCH)
		follow_branch(&step, next);
	else if (instruction->flow == X86_FLOW_JUMP && !instruction->target)
		follow_computed_jump(&step, next);
	forget_registers(trace, instruction->written & ~step.modelled);
	if (instruction->operation == X86_SYSCALL ||
	    (instruction->repeated && memory->op & OP_STORE && !trace->sampled))
		forget_memory(trace, false, 0, 8);
	if (step.access.op)
		vector_push(&trace->accesses, step.access);
}

void x86_trace_forget(struct x86_trace *trace, const struct x86_instruction *instruction)
{
	const struct x86_memory *memory = &instruction->memory;
	bool in_frame = x86_function_is_frame_access(trace->function, instruction);
	bool is_slot = in_frame && memory->base == X86_RBP && memory->index == X86_NO_REGISTER;
	if (memory->op & OP_STORE || instruction->flow == X86_FLOW_CALL)
		forget_memory(trace, in_frame, is_slot ? address_of(trace, instruction) : 0,
		              memory->size);
	forget_registers(trace, instruction->written);
}

void x86_trace_sample(struct x86_trace *trace, uint32_t lost)
{
	for (unsigned reg = 0; reg < X86_BIAS; reg++) {
		struct x86_fact fact = {trace->registers[reg],
		                        x86_term_make(&trace->formula, TERM_REGISTER, 0, 0, reg)};
		if (!(lost & X86_BIT(reg)))
			vector_push(&trace->facts, fact);
	}
	trace->sampled = true;
	trace->sampled_at = trace->accesses.count;
}
