#include "collect/x86/function.h"

#include "collect/x86/kernel.h"

enum {
	TABLE_ENTRY_LIMIT = 4096,
	TABLE_JUMP_LIMIT = 12, /* with more computed jumps, a table's targets are simply open */
	COLD_INSTRUCTION_LIMIT = 64,
	PROLOGUE_INSTRUCTION_LIMIT = 4,
};

struct edge {
	uint32_t to, from;
};

struct graph_builder {
	struct x86_function *function;
	const struct constant_memory *constants;
	VECTOR(struct edge) edges;
	VECTOR(uint32_t) computed_jumps;
	bool *is_target, *in_table;
};

static int instruction_compare(const void *address, const void *instruction)
{
	return COMPARE(*(const uint64_t *)address,
	               ((const struct x86_instruction *)instruction)->address);
}

bool x86_function_find(const struct x86_function *function, uint64_t address, size_t *index)
{
	const struct x86_instruction *found =
		bsearch(&address, function->instructions.items, function->instructions.count,
	                sizeof(*found), instruction_compare);
	if (found)
		*index = (size_t)(found - function->instructions.items);
	return found;
}

static void add_edge(struct graph_builder *graph, size_t from, size_t to)
{
	vector_push(&graph->edges, (struct edge){(uint32_t)to, (uint32_t)from});
	graph->is_target[to] = true;
}

/* Compilers move unlikely blocks out of a function; they jump back into its middle. */
static void follow_cold_part(struct graph_builder *graph, uint64_t address)
{
	const struct constant_memory *constants = graph->constants;
	uint64_t reach = address;
	for (int count = 0; count < COLD_INSTRUCTION_LIMIT; count++) {
		const uint8_t *bytes =
			constants->read(constants->binary, address, X86_INSTRUCTION_BYTES);
		struct x86_instruction cold;
		size_t index = 0;
		if (!bytes || !x86_instruction_decode(bytes, X86_INSTRUCTION_BYTES, address, &cold))
			return;
		if (x86_function_find(graph->function, cold.target, &index))
			graph->function->entries[index].open = true;
		else if (cold.flow == X86_FLOW_BRANCH)
			reach = MAXIMUM(reach, cold.target);
		address = x86_instruction_end(&cold);
		if ((cold.flow == X86_FLOW_JUMP || cold.flow == X86_FLOW_STOP) && address > reach)
			return;
	}
}

static void add_jump(struct graph_builder *graph, size_t from)
{
	struct x86_function *function = graph->function;
	const struct x86_instruction *jump = &function->instructions.items[from];
	size_t to = 0;
	if (!jump->target) {
		vector_push(&graph->computed_jumps, (uint32_t)from);
		if (jump->operands[0].kind == X86_OPERAND_REGISTER)
			function->computed_jumps |= X86_BIT(jump->operands[0].reg);
	} else if (x86_function_find(function, jump->target, &to)) {
		add_edge(graph, from, to);
	} else {
		follow_cold_part(graph, jump->target);
	}
}

/* Entries of 4 bytes count from the table; those of 8 are addresses. */
static void mark_table(struct graph_builder *graph, uint64_t table, size_t entry_size)
{
	const struct constant_memory *constants = graph->constants;
	for (size_t number = 0; number < TABLE_ENTRY_LIMIT; number++) {
		const uint8_t *bytes =
			constants->read(constants->binary, table + number * entry_size, entry_size);
		if (!bytes)
			return;
		uint64_t target = 0;
		memcpy(&target, bytes, entry_size);
		if (entry_size == 4)
			target = table + (uint64_t)(int32_t)target;
		size_t index = 0;
		if (x86_function_find(graph->function, target, &index))
			graph->in_table[index] = true;
		else if (target >= table || !constants->read(constants->binary, target, 1))
			return;
	}
}

/* Takes every constant that could be a jump table for one: a needless edge only loses answers. */
static void add_table_edges(struct graph_builder *graph)
{
	struct x86_function *function = graph->function;
	vector_for_each(instruction, &function->instructions) {
		const struct x86_memory *memory = &instruction->memory;
		if (instruction->operation == X86_LEA && memory->base == X86_BIAS)
			mark_table(graph, (uint64_t)memory->displacement, 4);
		else if (memory->op == OP_LOAD && memory->size == 8 &&
		         memory->base == X86_NO_REGISTER)
			mark_table(graph, (uint64_t)memory->displacement, 8);
	}
	for (size_t index = 0; index < function->instructions.count; index++) {
		if (graph->in_table[index] && graph->computed_jumps.count > TABLE_JUMP_LIMIT)
			function->entries[index].open = true;
		else if (graph->in_table[index])
			vector_for_each(jump, &graph->computed_jumps)
				add_edge(graph, *jump, index);
	}
}

/* Padding that nothing reaches leads nowhere; other such code is entered from somewhere unseen. */
static void add_fall_through_edges(struct graph_builder *graph)
{
	struct x86_function *function = graph->function;
	for (size_t index = 0; index < function->instructions.count; index++) {
		const struct x86_instruction *instruction = &function->instructions.items[index];
		if (!graph->is_target[index] && !function->entries[index].open) {
			function->entries[index].open = true;
			if (instruction->operation == X86_NOP)
				continue;
		}
		if (instruction->flow != X86_FLOW_JUMP && instruction->flow != X86_FLOW_STOP &&
		    index + 1 < function->instructions.count)
			add_edge(graph, index, index + 1);
	}
}

static void store_edges(const struct graph_builder *graph)
{
	struct x86_function *function = graph->function;
	function->predecessors = memory_zeroed(graph->edges.count, sizeof(uint32_t));
	vector_for_each(edge, &graph->edges)
		function->entries[edge->to].count++;
	uint32_t end = 0;
	for (size_t index = 0; index < function->instructions.count; index++) {
		end += function->entries[index].count;
		function->entries[index].first = end;
	}
	vector_for_each(edge, &graph->edges)
		function->predecessors[--function->entries[edge->to].first] = edge->from;
}

static void find_predecessors(struct x86_function *function,
                              const struct constant_memory *constants)
{
	size_t count = function->instructions.count;
	AUTO_FREE bool *is_target = memory_zeroed(count, sizeof(bool));
	AUTO_FREE bool *in_table = memory_zeroed(count, sizeof(bool));
	struct graph_builder graph = {function, constants, .is_target = is_target,
	                              .in_table = in_table};
	function->entries = memory_zeroed(count, sizeof(*function->entries));
	function->entries[0].open = true;
	for (size_t index = 0; index < count; index++) {
		enum x86_flow flow = function->instructions.items[index].flow;
		if (flow == X86_FLOW_BRANCH || flow == X86_FLOW_JUMP)
			add_jump(&graph, index);
	}
	if (graph.computed_jumps.count)
		add_table_edges(&graph);
	add_fall_through_edges(&graph);
	store_edges(&graph);
	vector_free(&graph.edges);
	vector_free(&graph.computed_jumps);
}

static bool reuses_frame_register(const struct x86_function *function, size_t first)
{
	for (size_t index = first; index < function->instructions.count; index++) {
		const struct x86_instruction *instruction = &function->instructions.items[index];
		if (instruction->written & X86_BIT(X86_RBP) && instruction->operation != X86_POP &&
		    instruction->operation != X86_LEAVE)
			return true;
	}
	return false;
}

static size_t find_frame_start(const struct x86_function *function)
{
	size_t limit = MINIMUM(function->instructions.count, PROLOGUE_INSTRUCTION_LIMIT);
	for (size_t index = 0; index < limit; index++) {
		const struct x86_instruction *instruction = &function->instructions.items[index];
		if (instruction->operation == X86_MOVE &&
		    x86_operand_is(&instruction->operands[0], X86_RBP) &&
		    x86_operand_is(&instruction->operands[1], X86_RSP))
			return reuses_frame_register(function, index + 1) ? 0 : index + 1;
	}
	return 0;
}

static bool points_to_frame(const struct x86_function *function, enum x86_register reg)
{
	return reg == X86_RSP || (reg == X86_RBP && function->frame_start);
}

static bool leaks_frame(const struct x86_function *function,
                        const struct x86_instruction *instruction)
{
	if (points_to_frame(function, instruction->operands[0].reg) &&
	    instruction->operands[0].kind == X86_OPERAND_REGISTER)
		return false;
	if (instruction->operation == X86_LEA)
		return x86_function_is_frame_access(function, instruction);
	return instruction->operands[1].kind == X86_OPERAND_REGISTER &&
	       points_to_frame(function, instruction->operands[1].reg);
}

bool x86_function_is_frame_access(const struct x86_function *function,
                                  const struct x86_instruction *instruction)
{
	return points_to_frame(function, instruction->memory.base) &&
	       !instruction->memory.in_thread;
}

struct x86_function *x86_function_decode(const uint8_t *bytes, size_t size, uint64_t address,
                                         const struct constant_memory *constants)
{
	if (!size || size > X86_FUNCTION_BYTES_LIMIT)
		return NULL;
	struct x86_function *function = memory_zeroed(1, sizeof(*function));
	for (size_t offset = 0; offset < size;) {
		struct x86_instruction *instruction = vector_add(&function->instructions);
		x86_instruction_decode(bytes + offset, size - offset, address + offset,
		                       instruction);
		offset += instruction->length;
	}
	if (x86_instruction_is_kernel(function->instructions.items))
		x86_kernel_skip_tracer(function);
	find_predecessors(function, constants);
	function->frame_start = find_frame_start(function);
	vector_for_each(instruction, &function->instructions)
		function->frame_escapes |= leaks_frame(function, instruction);
	return function;
}

void x86_function_free(struct x86_function *function)
{
	if (!function)
		return;
	vector_free(&function->instructions);
	free(function->entries);
	free(function->predecessors);
	free(function);
}
