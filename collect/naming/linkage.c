#include "collect/naming/linkage.h"

#include "collect/binary/library_names.h"

static bool section_holds(Elf *elf, const char *name, uint64_t address)
{
	GElf_Shdr header;
	return gelf_getshdr(elf_section(elf, name), &header) &&
	       address - header.sh_addr < header.sh_size;
}

static struct link_target relocation_target(const struct binary *binary, Elf_Scn *section,
                                            int index)
{
	Elf *elf = binary->elf;
	GElf_Shdr header;
	GElf_Rela relocation;
	if (!gelf_getshdr(section, &header) ||
	    !gelf_getrela(elf_getdata(section, NULL), index, &relocation))
		return (struct link_target){0};
	if (GELF_R_TYPE(relocation.r_info) == binary_architecture(binary)->relative_relocation)
		return (struct link_target){NULL, (uint64_t)relocation.r_addend};
	Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
	GElf_Sym symbol;
	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation.r_info), &symbol))
		return (struct link_target){0};
	return (struct link_target){elf_strptr(elf, header.sh_link, symbol.st_name),
	                            symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value};
}

static bool address_is_slot(Elf *elf, uint64_t address)
{
	return section_holds(elf, ".got", address) || section_holds(elf, ".got.plt", address);
}

/* A large program has a million relocations, so they are gone through once. */
static void slots_index(struct binary *binary)
{
	GElf_Shdr tables[2] = {0};
	gelf_getshdr(elf_section(binary->elf, ".got"), &tables[0]);
	gelf_getshdr(elf_section(binary->elf, ".got.plt"), &tables[1]);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Rela relocation;
		for (int i = 0; gelf_getrela(data, i, &relocation); i++)
			if (relocation.r_offset - tables[0].sh_addr < tables[0].sh_size ||
			    relocation.r_offset - tables[1].sh_addr < tables[1].sh_size)
				map_entry(&binary->slots, relocation.r_offset)->value =
					(uint64_t)elf_ndxscn(section) << 32 | (uint32_t)i;
	}
	binary->slots_indexed = true;
}

struct link_target link_slot_target(struct binary *binary, uint64_t address)
{
	Elf *elf = binary->elf;
	if (!address_is_slot(elf, address))
		return (struct link_target){0};
	if (!binary->slots_indexed)
		slots_index(binary);
	uint64_t place = map_get(&binary->slots, address);
	if (place)
		return relocation_target(binary, elf_getscn(elf, place >> 32),
		                         (int)(uint32_t)place);
	/* The linker itself fills the table of a program with a fixed address. */
	Elf_Scn *table = section_holds(elf, ".got", address) ? elf_section(elf, ".got") : NULL;
	Elf_Data *slots = elf_rawdata(table, NULL);
	GElf_Shdr header;
	struct link_target target = {0};
	if (slots && gelf_getshdr(table, &header) &&
	    address - header.sh_addr + sizeof(uint64_t) <= slots->d_size)
		memcpy(&target.address, (char *)slots->d_buf + (address - header.sh_addr),
		       sizeof(uint64_t));
	return target;
}

static struct link_target operand_target(struct binary *binary,
                                         const struct flow_instruction *instruction)
{
	uint64_t address = (uint64_t)instruction->memory.displacement;
	if (instruction->memory.base != BASE_BINARY)
		return (struct link_target){0};
	return instruction->effect == EFFECT_ADDRESS ? (struct link_target){NULL, address}
	                                             : link_slot_target(binary, address);
}

static struct link_target stub_target(const struct traced_function *caller, uint64_t address)
{
	struct constant_memory constants = binary_constant_memory(caller->binary);
	uint64_t slot = caller->architecture->decoder->stub_slot(&constants, address);
	return slot ? link_slot_target(caller->binary, slot) : (struct link_target){0};
}

struct link_target link_call_target(const struct traced_function *caller, size_t index)
{
	const struct flow_instruction *call = &caller->code.instructions.items[index];
	if (call->target) {
		struct link_target stub = stub_target(caller, call->target);
		return stub.name ? stub : (struct link_target){NULL, call->target};
	}
	if (call->left.kind != OPERAND_REGISTER)
		return operand_target(caller->binary, call);
	/* Rust loads the address into a register, then the arguments. */
	for (const struct flow_instruction *before = call;
	     index && caller->code.entries[index].count == 1; index--)
		if (instruction_changes(--before, call->left.reg))
			return operand_target(caller->binary, before);
	return (struct link_target){0};
}

bool link_call_enters(const struct traced_function *caller, size_t index,
                      const struct traced_function *callee)
{
	enum flow flow = caller->code.instructions.items[index].flow;
	if (flow != FLOW_CALL && flow != FLOW_JUMP)
		return false;
	struct link_target target = link_call_target(caller, index);
	uint64_t start = callee->code.instructions.items[0].address;
	if (caller->binary == callee->binary && target.address)
		return target.address == start;
	return target.name && elf_label_address(callee->binary->elf, target.name) == start;
}

static const char *target_name(struct binary *binary, struct link_target target)
{
	const struct symbol *symbol =
		symbols_find(&binary_symbols(binary)->functions, target.address);
	return target.name ?: symbol ? symbol->name : NULL;
}

uint64_t link_tail_call_to_lock(const struct traced_function *caller, size_t index)
{
	uint64_t address = link_call_target(caller, index).address;
	const struct traced_function *callee =
		traced_function_at(caller->known, caller->binary, address);
	if (!callee || traced_instruction(callee, 0)->address != address)
		return 0;
	for (size_t at = 0, inside = 0; at < callee->code.instructions.count; at++) {
		const struct flow_instruction *jump = traced_instruction(callee, at);
		if (jump->flow == FLOW_JUMP &&
		    !flow_graph_find(&callee->code, jump->target, &inside) &&
		    is_lock_function(target_name(callee->binary, link_call_target(callee, at)),
		                     false))
			return jump->address + jump->length;
	}
	return 0;
}
