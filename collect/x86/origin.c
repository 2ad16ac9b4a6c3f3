#include "collect/x86/origin.h"

#include "c2cdb/map.h"

enum {
	VISIT_LIMIT = 1024
};

struct search {
	const struct x86_function *function;
	struct map visited;
	struct x86_origin *origin;
	bool found;
};

static bool agrees(struct search *search, struct x86_origin origin)
{
	if (search->found)
		return origin.argument == search->origin->argument &&
		       origin.constant == search->origin->constant;
	*search->origin = origin;
	search->found = true;
	return true;
}

static bool search_before(struct search *search, size_t index, enum x86_register reg);

static bool search_after(struct search *search, size_t index, enum x86_register reg)
{
	const struct x86_instruction *instruction = &search->function->instructions.items[index];
	const struct x86_operand *operands = instruction->operands;
	if (!(instruction->written & X86_BIT(reg)))
		return search_before(search, index, reg);
	if (instruction->operation != X86_MOVE || operands[0].size < 4)
		return false;
	if (operands[1].kind == X86_OPERAND_IMMEDIATE)
		return agrees(search, (struct x86_origin){X86_NO_REGISTER, instruction->immediate});
	return operands[1].kind == X86_OPERAND_REGISTER && operands[1].size >= 4 &&
	       search_before(search, index, operands[1].reg);
}

static bool search_before(struct search *search, size_t index, enum x86_register reg)
{
	if (map_entry(&search->visited, index * X86_REGISTER_COUNT + reg)->value++)
		return true;
	if (search->visited.count > VISIT_LIMIT)
		return false;
	if (search->function->entries[index].open &&
	    (index || !agrees(search, (struct x86_origin){.argument = reg})))
		return false;
	size_t count = 0;
	const uint32_t *sources = x86_function_predecessors(search->function, index, &count);
	for (size_t source = 0; source < count; source++)
		if (!search_after(search, sources[source], reg))
			return false;
	return true;
}

bool x86_origin_find(const struct x86_function *function, size_t index, enum x86_register reg,
                     struct x86_origin *origin)
{
	struct search search = {.function = function, .origin = origin};
	bool agreed = search_before(&search, index, reg);
	map_free(&search.visited);
	return agreed && search.found;
}
