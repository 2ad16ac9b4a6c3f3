#include "collect/binary/binary.h"

#include <dwarf.h>

#include "collect/binary/binaries.h"
#include "collect/binary/units.h"

void binary_attach(struct binary *binary, Elf *elf)
{
	GElf_Ehdr header;
	binary->elf = elf;
	if (!gelf_getehdr(elf, &header))
		return;
	binary->is_fixed = header.e_type == ET_EXEC;
	binary->go_table = go_table_find(elf);
	binary->bytes = (const uint8_t *)elf_rawfile(elf, &binary->size);
	GElf_Phdr segment;
	for (int i = 0; i < header.e_phnum && gelf_getphdr(elf, i, &segment); i++)
		vector_push(&binary->segments, segment);
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	symbols_free(&binary->symbols);
	map_free(&binary->slots);
	if (binary->types)
		binary->types_free(binary->types);
	units_free(binary->units);
	dwarf_cfi_end(binary->cfi);
	dwarf_end(binary->dwarf);
	dwarf_end(binary->shared_dwarf);
	elf_end(binary->shared_debug_file);
	elf_end(binary->debug_file);
	elf_end(binary->elf);
	vector_free(&binary->segments);
	binary_locator_free(&binary->search);
	free(binary->kept);
	free(binary);
}

bool binary_bias(const struct binary *binary, const struct mapping *mapping, uint64_t *bias)
{
	const struct perf_mapping *mapped = &mapping->announced;
	vector_for_each(segment, &binary->segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    mapped->file_offset >= segment->p_offset + segment->p_filesz ||
		    mapped->file_offset + mapped->size <= segment->p_offset)
			continue;
		*bias = mapped->start - mapped->file_offset + segment->p_offset - segment->p_vaddr;
		return true;
	}
	return false;
}

bool binary_occupies(const struct binary *binary, uint64_t address, uint64_t size)
{
	vector_for_each(segment, &binary->segments)
		if (segment->p_type == PT_LOAD && address + size > segment->p_vaddr &&
		    address < segment->p_vaddr + segment->p_memsz)
			return true;
	return false;
}

const uint8_t *binary_constant_bytes(const struct binary *binary, uint64_t address, size_t size)
{
	vector_for_each(segment, &binary->segments) {
		uint64_t into = address - segment->p_vaddr;
		if (segment->p_type != PT_LOAD || segment->p_flags & PF_W ||
		    into >= segment->p_filesz || size > segment->p_filesz - into)
			continue;
		uint64_t offset = segment->p_offset + into;
		if (offset <= binary->size && size <= binary->size - offset)
			return binary->bytes + offset;
	}
	return NULL;
}

static bool has_dwarf(Elf *elf)
{
	return elf_section(elf, ".debug_info") || elf_section(elf, ".zdebug_info");
}

/* The separate debug file, where the binary lacks DWARF and has one; else the binary. */
static Elf *binary_debug_elf(struct binary *binary)
{
	if (binary->elf && !binary->debug_file_sought && !has_dwarf(binary->elf))
		binary->debug_file = binary_locator_debug_file(&binary->search, binary->elf);
	binary->debug_file_sought = true;
	return binary->debug_file ? binary->debug_file : binary->elf;
}

/* They take the place of the few that a stripped program exports. */
static void go_functions_read(struct binary *binary)
{
	if (binary->go_table.function_count)
		binary->symbols.functions.count = 0;
	go_table_list(&binary->go_table, &binary->symbols.functions);
}

const struct symbols *binary_symbols(struct binary *binary)
{
	if (binary->elf && !binary->symbols_read) {
		Elf *source = binary->elf;
		if (!elf_section(source, ".symtab") &&
		    elf_section(binary_debug_elf(binary), ".symtab"))
			source = binary_debug_elf(binary);
		symbols_read_elf(&binary->symbols, source);
		if (!elf_section(source, ".symtab"))
			go_functions_read(binary);
		binary->symbols_read = true;
	}
	return &binary->symbols;
}

/* dwz moves what binaries have in common to a shared file, without which the rest is no use. */
static bool binary_join_shared_dwarf(struct binary *binary)
{
	if (!elf_section(binary_debug_elf(binary), ".gnu_debugaltlink"))
		return true;
	binary->shared_debug_file =
		binary_locator_shared_debug_file(&binary->search, binary->dwarf);
	if (binary->shared_debug_file)
		binary->shared_dwarf =
			dwarf_begin_elf(binary->shared_debug_file, DWARF_C_READ, NULL);
	if (binary->shared_dwarf)
		dwarf_setalt(binary->dwarf, binary->shared_dwarf);
	return binary->shared_dwarf;
}

Dwarf *binary_dwarf(struct binary *binary)
{
	if (binary->elf && !binary->dwarf_sought) {
		binary->dwarf_sought = true;
		binary->dwarf = dwarf_begin_elf(binary_debug_elf(binary), DWARF_C_READ, NULL);
		if (binary->dwarf && !binary_join_shared_dwarf(binary))
			dwarf_end(TAKE(binary->dwarf));
	}
	return binary->dwarf;
}

struct units *binary_units(struct binary *binary)
{
	if (!binary->units && binary_dwarf(binary))
		binary->units = units_new(binary->dwarf);
	return binary->units;
}

Dwarf_CFI *binary_cfi(struct binary *binary)
{
	if (binary->elf && !binary->cfi_sought) {
		binary->cfi_sought = true;
		binary->cfi = dwarf_getcfi_elf(binary->elf);
	}
	return binary->cfi;
}

/* The 32-bit signed number at ADDRESS; 0 if it cannot be read. */
static uint64_t signed_word(const struct binary *binary, uint64_t address)
{
	int32_t word = 0;
	const uint8_t *bytes = binary_constant_bytes(binary, address, sizeof(word));
	if (bytes)
		memcpy(&word, bytes, sizeof(word));
	return (uint64_t)(int64_t)word;
}

/* Searches .eh_frame_hdr, at HEADER, in the one encoding that linkers write. */
static bool unwind_range(const struct binary *binary, uint64_t header, uint64_t address,
                         uint64_t *start, uint64_t *size)
{
	static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
	                                DW_EH_PE_datarel | DW_EH_PE_sdata4};
	const uint8_t *encodings = binary_constant_bytes(binary, header, sizeof(usual));
	if (!encodings || memcmp(encodings, usual, sizeof(usual)) != 0)
		return false;
	uint64_t table = header + 12, low = 0, high = (uint32_t)signed_word(binary, header + 8);
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (header + signed_word(binary, table + 8 * middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	*start = header + signed_word(binary, table + 8 * (low - 1));
	/* An FDE repeats the start after its length and CIE, which confirms how it is encoded. */
	uint64_t range = header + signed_word(binary, table + 8 * (low - 1) + 4) + 8;
	*size = (uint32_t)signed_word(binary, range + 4);
	return range + signed_word(binary, range) == *start && address - *start < *size;
}

bool binary_function_range(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *size)
{
	if (binary->kept) {
		*start = binary->kept->first_address;
		*size = binary->kept->byte_count;
		return address - *start < *size;
	}
	const struct symbol *symbol = symbols_find(&binary_symbols(binary)->functions, address);
	if (symbol) {
		*start = symbol->address;
		*size = symbol->size;
		return true;
	}
	vector_for_each(segment, &binary->segments)
		if (segment->p_type == PT_GNU_EH_FRAME)
			return unwind_range(binary, segment->p_vaddr, address, start, size);
	return false;
}
