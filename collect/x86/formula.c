#include "collect/x86/formula.h"

enum {
	CARRY = 1 << 0,
	PARITY = 1 << 2,
	ZERO = 1 << 6,
	SIGN = 1 << 7,
	OVERFLOW = 1 << 11,
};

static uint64_t extend_sign(uint64_t value, unsigned size)
{
	unsigned spare = 64 - 8 * size;
	return (uint64_t)((int64_t)(value << spare) >> spare);
}

static uint64_t compare_flags(uint64_t left, uint64_t right, unsigned size)
{
	uint64_t difference = extend_sign(left - right, size);
	left = extend_sign(left, size);
	right = extend_sign(right, size);
	return (left < right ? CARRY : 0U) | (__builtin_parity((uint8_t)difference) ? 0U : PARITY) |
	       (difference ? 0U : ZERO) | (difference >> 63 ? SIGN : 0U) |
	       (((left ^ right) & (left ^ difference)) >> 63 ? OVERFLOW : 0U);
}

/* Conditions come in pairs, of which the odd one is the negation. */
static bool condition_holds(uint64_t flags, unsigned condition)
{
	bool less = !(flags & SIGN) != !(flags & OVERFLOW);
	const bool holds[] = {
		flags & OVERFLOW, flags & CARRY,  flags & ZERO, flags & (CARRY | ZERO),
		flags & SIGN,     flags & PARITY, less,         less || flags & ZERO};
	return holds[condition / 2] != (condition & 1);
}

static uint64_t compute(const struct x86_node *node, uint64_t left, uint64_t right)
{
	switch (node->kind) {
	case TERM_ADD:
		return left + right;
	case TERM_MULTIPLY:
		return left * right;
	case TERM_AND:
		return left & right;
	case TERM_OR:
		return left | right;
	case TERM_XOR:
		return left ^ right;
	case TERM_SUBTRACT:
		return left - right;
	case TERM_SHIFT_LEFT:
		return left << (right & 63);
	case TERM_SHIFT_RIGHT:
		return left >> (right & 63);
	case TERM_SHIFT_SIGNED:
		return (uint64_t)((int64_t)left >> (right & 63));
	case TERM_EXTEND_SIGN:
		return extend_sign(left, node->detail);
	case TERM_MERGE:
		return left ^ ((left ^ right) & low_mask(8U * node->detail));
	case TERM_COMPARE:
		return compare_flags(left, right, node->detail);
	case TERM_CONDITION:
		return condition_holds(left, node->detail);
	default:
		return right;
	}
}

static unsigned width_of(const struct x86_formula *formula, const struct x86_node *node)
{
	const struct x86_node *left = &formula->nodes.items[node->left];
	const struct x86_node *right = &formula->nodes.items[node->right];
	unsigned shift = right->value & 63;
	switch (node->kind) {
	case TERM_CONSTANT:
		return node->value ? 64U - (unsigned)__builtin_clzll(node->value) : 0;
	case TERM_UNKNOWN:
	case TERM_MEMORY:
	case TERM_SLOT:
	case TERM_STEADY:
		return 8U * node->detail;
	case TERM_AND:
		return MINIMUM(left->width, right->width);
	case TERM_OR:
	case TERM_XOR:
		return MAXIMUM(left->width, right->width);
	case TERM_ADD:
		return MAXIMUM(left->width, right->width) + 1U;
	case TERM_SHIFT_LEFT:
		return right->kind == TERM_CONSTANT ? left->width + shift : 64;
	case TERM_SHIFT_RIGHT:
		return left->width -
		       (right->kind == TERM_CONSTANT ? MINIMUM(left->width, shift) : 0);
	default:
		return 64;
	}
}

static x86_term append(struct x86_formula *formula, struct x86_node node)
{
	if (!formula->nodes.count)
		vector_push(&formula->nodes, (struct x86_node){.width = 64});
	unsigned width = width_of(formula, &node);
	node.width = (uint8_t)MINIMUM(width, 64);
	vector_push(&formula->nodes, node);
	return (x86_term)formula->nodes.count - 1;
}

static x86_term intern(struct x86_formula *formula, struct x86_node node)
{
	uint64_t shape = (uint64_t)node.left << 40 | (uint64_t)node.right << 16 |
	                 (uint64_t)node.kind << 8 | node.detail;
	struct map_entry *entry = map_entry(&formula->terms, hash_mix(node.value) ^ shape);
	const struct x86_node *old = entry->value ? &formula->nodes.items[entry->value] : NULL;
	if (!old || old->kind != node.kind || old->value != node.value)
		entry->value = append(formula, node);
	return (x86_term)entry->value;
}

x86_term x86_term_constant(struct x86_formula *formula, uint64_t value)
{
	return intern(formula, (struct x86_node){.kind = TERM_CONSTANT, .value = value});
}

x86_term x86_term_unknown(struct x86_formula *formula, unsigned size)
{
	return append(formula, (struct x86_node){.kind = TERM_UNKNOWN, .detail = (uint8_t)size});
}

static bool is_constant(const struct x86_formula *formula, x86_term term)
{
	return formula->nodes.items[term].kind == TERM_CONSTANT;
}

x86_term x86_term_split(const struct x86_formula *formula, x86_term term, uint64_t *offset)
{
	const struct x86_node *node = &formula->nodes.items[term];
	bool has_offset = node->kind == TERM_ADD && is_constant(formula, node->right);
	*offset = has_offset ? formula->nodes.items[node->right].value : 0;
	if (node->kind != TERM_CONSTANT)
		return has_offset ? node->left : term;
	*offset = node->value;
	return 0;
}

/* Keeps the constant outermost, so that two addresses from one base can be compared. */
static x86_term make_sum(struct x86_formula *formula, x86_term left, x86_term right)
{
	uint64_t left_offset = 0, right_offset = 0;
	left = x86_term_split(formula, left, &left_offset);
	right = x86_term_split(formula, right, &right_offset);
	struct x86_node sum = {
		.kind = TERM_ADD, .left = MAXIMUM(left, right), .right = MINIMUM(left, right)};
	if (sum.right)
		sum.left = intern(formula, sum);
	if (left_offset + right_offset == 0)
		return sum.left;
	sum.right = x86_term_constant(formula, left_offset + right_offset);
	return intern(formula, sum);
}

/* 0 if there is no simpler way to write LEFT KIND VALUE. */
static x86_term simplify_with_constant(struct x86_formula *formula, enum x86_term_kind kind,
                                       x86_term left, uint64_t value)
{
	struct x86_node inner = formula->nodes.items[left];
	if (kind == TERM_SUBTRACT)
		return x86_term_offset(formula, left, (int64_t)-value);
	if (kind == TERM_MULTIPLY && __builtin_popcountll(value) == 1)
		return x86_term_make(formula, TERM_SHIFT_LEFT, left,
		                     x86_term_constant(formula, (uint64_t)__builtin_ctzll(value)),
		                     0);
	if ((kind == TERM_SHIFT_LEFT && !value) ||
	    (kind == TERM_AND && !(low_mask(inner.width) & ~value)))
		return left;
	if (kind == TERM_AND && inner.kind == TERM_AND && is_constant(formula, inner.right)) {
		value &= formula->nodes.items[inner.right].value;
		return x86_term_make(formula, kind, inner.left, x86_term_constant(formula, value),
		                     0);
	}
	return 0;
}

x86_term x86_term_make(struct x86_formula *formula, enum x86_term_kind kind, x86_term left,
                       x86_term right, unsigned detail)
{
	struct x86_node node = {
		.kind = (uint8_t)kind, .left = left, .right = right, .detail = (uint8_t)detail};
	if (kind < TERM_ADD || kind == TERM_PROVIDED)
		return intern(formula, node);
	const struct x86_node *nodes = formula->nodes.items;
	if (is_constant(formula, left) && (!right || is_constant(formula, right)))
		return x86_term_constant(formula,
		                         compute(&node, nodes[left].value, nodes[right].value));
	if (kind == TERM_ADD)
		return make_sum(formula, left, right);
	if (kind <= TERM_XOR && is_constant(formula, left))
		return x86_term_make(formula, kind, right, left, detail);
	if (left == right && (kind == TERM_XOR || kind == TERM_SUBTRACT))
		return x86_term_constant(formula, 0);
	if ((left == right && kind == TERM_AND) ||
	    (kind == TERM_EXTEND_SIGN && nodes[left].width < 8 * detail))
		return left;
	x86_term simpler = is_constant(formula, right)
	                           ? simplify_with_constant(formula, kind, left, nodes[right].value)
	                           : 0;
	return simpler ? simpler : intern(formula, node);
}

x86_term x86_term_offset(struct x86_formula *formula, x86_term term, int64_t offset)
{
	return x86_term_make(formula, TERM_ADD, term, x86_term_constant(formula, (uint64_t)offset),
	                     0);
}

x86_term x86_term_low_bits(struct x86_formula *formula, x86_term term, unsigned bits)
{
	if (formula->nodes.items[term].width <= bits)
		return term;
	return x86_term_make(formula, TERM_AND, term, x86_term_constant(formula, low_mask(bits)),
	                     0);
}

x86_term x86_term_copy(const struct x86_formula *from, x86_term term, struct x86_formula *to,
                       struct map *copies)
{
	x86_term copy = (x86_term)map_get(copies, term);
	if (copy || !term)
		return copy;
	struct x86_node node = from->nodes.items[term];
	node.left = x86_term_copy(from, node.left, to, copies);
	node.right = x86_term_copy(from, node.right, to, copies);
	copy = intern(to, node);
	map_entry(copies, term)->value = copy;
	return copy;
}

static bool evaluate_node(struct x86_formula *formula, struct x86_node *node,
                          const struct x86_state *state)
{
	static const enum memory_kind memory_kinds[] = {[TERM_MEMORY] = MEMORY_AT_SAMPLE,
	                                                [TERM_SLOT] = MEMORY_IN_FRAME,
	                                                [TERM_STEADY] = MEMORY_STEADY};
	if (node->kind == TERM_ARGUMENT)
		return state->argument && state->argument(state->entry, node->detail, &node->value);
	if (node->kind == TERM_THREAD_POINTER)
		return state->read(state->context, MEMORY_THREAD_POINTER, 0, 0, &node->value);
	uint64_t left = 0, right = 0;
	if (!x86_term_evaluate(formula, node->left, state, &left) ||
	    (node->right && !x86_term_evaluate(formula, node->right, state, &right)))
		return false;
	if (node->kind < TERM_ADD)
		return state->read(state->context, memory_kinds[node->kind], left, node->detail,
		                   &node->value);
	node->value = compute(node, left, right);
	return node->kind != TERM_PROVIDED || left;
}

bool x86_term_evaluate(struct x86_formula *formula, x86_term term, const struct x86_state *state,
                       uint64_t *value)
{
	if (!term)
		return false;
	struct x86_node *node = &formula->nodes.items[term];
	if (node->kind == TERM_REGISTER) {
		*value = state->registers[node->detail];
		if (node->detail == X86_FLAGS)
			*value &= CARRY | PARITY | ZERO | SIGN | OVERFLOW;
		return state->known & X86_BIT(node->detail);
	}
	if (node->evaluated != formula->round) {
		node->evaluated = formula->round;
		node->has_value =
			node->kind == TERM_CONSTANT || evaluate_node(formula, node, state);
	}
	*value = node->value;
	return node->has_value;
}

void x86_formula_free(struct x86_formula *formula)
{
	vector_free(&formula->nodes);
	map_free(&formula->terms);
}
