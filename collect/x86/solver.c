#include "collect/x86/solver.h"

static const struct x86_solution unsolved = {0};

static x86_term make(struct x86_solver *solver, enum x86_term_kind kind, x86_term left,
                     x86_term right)
{
	return x86_term_make(&solver->trace->formula, kind, left, right, 0);
}

static struct x86_node node_of(const struct x86_solver *solver, x86_term term)
{
	return solver->trace->formula.nodes.items[term];
}

static bool improves(const struct x86_solver *solver, x86_term term, unsigned bits)
{
	return bits > solver->solutions[term].bits;
}

static void learn(struct x86_solver *solver, x86_term term, x86_term value, unsigned bits)
{
	if (!improves(solver, term, bits))
		return;
	unsigned width = node_of(solver, term).width;
	if (bits < 64 && bits >= width) {
		value = x86_term_low_bits(&solver->trace->formula, value, width);
		bits = 64;
	}
	solver->solutions[term] = (struct x86_solution){value, bits};
	solver->progressed = true;
}

/* How many low bits of a node's result follow from those known of its operands. */
static unsigned bits_from_operands(const struct x86_solver *solver, const struct x86_node *node)
{
	unsigned left = solver->solutions[node->left].bits;
	unsigned right = node->right ? solver->solutions[node->right].bits : 64;
	unsigned both = MINIMUM(left, right), size_bits = 8U * node->detail;
	struct x86_node count = node_of(solver, node->right);
	switch (node->kind) {
	case TERM_SHIFT_LEFT:
		if (!left || right < 64)
			return 0;
		return count.kind == TERM_CONSTANT ? (unsigned)MINIMUM(left + count.value, 64)
		                                   : left;
	case TERM_EXTEND_SIGN:
		return left >= size_bits ? 64 : left;
	case TERM_MERGE:
		return right >= size_bits ? MAXIMUM(left, size_bits) : right;
	case TERM_COMPARE:
		return both >= size_bits ? 64 : 0;
	default:
		return node->kind <= TERM_SUBTRACT || both == 64 ? both : 0;
	}
}

/* Unsolved if it would have no more than BEATEN bits. */
static struct x86_solution from_operands(struct x86_solver *solver, x86_term term, unsigned beaten)
{
	struct x86_node node = node_of(solver, term);
	unsigned bits = node.kind >= TERM_ADD ? bits_from_operands(solver, &node) : 0;
	if (bits <= beaten)
		return unsolved;
	x86_term left = solver->solutions[node.left].value;
	x86_term right = solver->solutions[node.right].value;
	if (!left)
		return (struct x86_solution){right, bits};
	return (struct x86_solution){
		x86_term_make(&solver->trace->formula, node.kind, left, right, node.detail), bits};
}

/* TERM is FIRST KIND SECOND. */
static void learn_difference(struct x86_solver *solver, x86_term term, enum x86_term_kind kind,
                             struct x86_solution first, struct x86_solution second)
{
	unsigned bits = MINIMUM(first.bits, second.bits);
	if (improves(solver, term, bits))
		learn(solver, term, make(solver, kind, first.value, second.value), bits);
}

static void undo(struct x86_solver *solver, x86_term term)
{
	struct x86_node node = node_of(solver, term), constant = node_of(solver, node.right);
	struct x86_solution result = solver->solutions[term], left = solver->solutions[node.left],
			    right = solver->solutions[node.right];
	if (node.kind == TERM_ADD || node.kind == TERM_XOR) {
		enum x86_term_kind inverse = node.kind == TERM_ADD ? TERM_SUBTRACT : TERM_XOR;
		learn_difference(solver, node.left, inverse, result, right);
		learn_difference(solver, node.right, inverse, result, left);
	} else if (node.kind == TERM_SUBTRACT) {
		learn_difference(solver, node.left, TERM_ADD, result, right);
		learn_difference(solver, node.right, TERM_SUBTRACT, left, result);
	} else if (node.kind == TERM_EXTEND_SIGN || node.kind == TERM_MERGE) {
		learn(solver, node.kind == TERM_MERGE ? node.right : node.left, result.value,
		      MINIMUM(result.bits, 8U * node.detail));
	} else if (node.kind == TERM_AND && constant.kind == TERM_CONSTANT) {
		unsigned kept = (unsigned)__builtin_ctzll(~constant.value);
		learn(solver, node.left, result.value, MINIMUM(result.bits, kept));
	} else if (node.kind == TERM_SHIFT_LEFT && constant.kind == TERM_CONSTANT &&
	           result.bits > constant.value) {
		result.bits -= (unsigned)constant.value;
		learn_difference(solver, node.left, TERM_SHIFT_RIGHT, result, right);
	}
}

static void propagate(struct x86_solver *solver)
{
	while (solver->progressed) {
		solver->progressed = false;
		for (x86_term term = 1; term < solver->count; term++) {
			struct x86_solution found =
				from_operands(solver, term, solver->solutions[term].bits);
			learn(solver, term, found.value, found.bits);
		}
		for (x86_term term = (x86_term)solver->count - 1; term > 0; term--)
			if (solver->solutions[term].bits)
				undo(solver, term);
	}
}

void x86_solver_start(struct x86_solver *solver, struct x86_trace *trace)
{
	size_t count = trace->formula.nodes.count;
	*solver = (struct x86_solver){trace, memory_zeroed(count, sizeof(*solver->solutions)),
	                              count, true};
	for (x86_term term = 1; term < count; term++) {
		enum x86_term_kind kind = node_of(solver, term).kind;
		if (kind == TERM_CONSTANT || kind == TERM_REGISTER || kind == TERM_THREAD_POINTER)
			learn(solver, term, term, 64);
	}
	vector_for_each(fact, &trace->facts)
		learn(solver, fact->term, fact->value, 64);
	propagate(solver);
}

void x86_solver_free(struct x86_solver *solver)
{
	free(solver->solutions);
}

x86_term x86_solver_answer(const struct x86_solver *solver, x86_term term)
{
	return solver->solutions[term].bits == 64 ? solver->solutions[term].value : 0;
}

/* The access's value as read from memory at the sample; 0 if it cannot be. */
static x86_term read_back(struct x86_solver *solver, size_t index)
{
	const struct x86_access *access = &solver->trace->accesses.items[index];
	x86_term address = x86_solver_answer(solver, access->address);
	if (!address || access->size > 8 || !access->instruction || access->instruction->repeated)
		return 0;
	bool current = x86_trace_is_current(solver->trace, index);
	if (access->in_frame ? !current
	                     : access->op != OP_LOAD || index < solver->trace->recent_from)
		return 0;
	enum x86_term_kind kind = current ? TERM_MEMORY : TERM_STEADY;
	return x86_term_make(&solver->trace->formula, access->in_frame ? TERM_SLOT : kind, address,
	                     0, access->size);
}

void x86_solver_use_memory(struct x86_solver *solver, bool frame_only)
{
	for (size_t index = 0; index < solver->trace->accesses.count; index++) {
		const struct x86_access *access = &solver->trace->accesses.items[index];
		if ((frame_only && !access->in_frame) || !improves(solver, access->value, 64))
			continue;
		x86_term value = read_back(solver, index);
		if (value) {
			learn(solver, access->value, value, 64);
			propagate(solver);
		}
	}
}

void x86_solver_use_arguments(struct x86_solver *solver)
{
	struct x86_trace *trace = solver->trace;
	if (!trace->starts_at_entry)
		return;
	for (unsigned reg = 0; reg < X86_FLAGS; reg++)
		if (improves(solver, trace->first_registers[reg], 64))
			learn(solver, trace->first_registers[reg],
			      x86_term_make(&trace->formula, TERM_ARGUMENT, 0, 0, reg), 64);
	propagate(solver);
	x86_solver_use_memory(solver, false);
}

static void add_check(struct x86_solver *solver, struct x86_solution expected, x86_term seen,
                      x86_terms *checks)
{
	if (expected.bits && seen && expected.value != seen)
		vector_push(checks, x86_term_low_bits(&solver->trace->formula,
		                                      make(solver, TERM_XOR, expected.value, seen),
		                                      expected.bits));
}

static void add_checks(struct x86_solver *solver, x86_term term, x86_term seen, x86_terms *checks)
{
	struct x86_solution expected = solver->solutions[term];
	if (expected.value == seen)
		expected = from_operands(solver, term, 0);
	if (!expected.bits)
		expected = (struct x86_solution){x86_term_low_bits(&solver->trace->formula, seen,
		                                                   node_of(solver, term).width),
		                                 64};
	add_check(solver, expected, seen, checks);
}

void x86_solver_list_checks(struct x86_solver *solver, x86_terms *checks)
{
	const struct x86_trace *trace = solver->trace;
	vector_for_each(fact, &trace->facts)
		add_checks(solver, fact->term, fact->value, checks);
	for (size_t index = 0; index < trace->sampled_at; index++) {
		const struct x86_access *access = &trace->accesses.items[index];
		x86_term seen = access->in_frame ? read_back(solver, index) : 0;
		if (seen)
			add_checks(solver, access->value, seen, checks);
	}
}
