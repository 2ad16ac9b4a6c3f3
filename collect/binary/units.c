#include "collect/binary/units.h"

#include <dwarf.h>
#include <inttypes.h>

#include "c2cdb/map.h"
#include "collect/binary/elf_file.h"

/* Code of the unit or the function with that index. */
struct code_range {
	uint64_t start, end;
	size_t index;
};

typedef VECTOR(struct code_range) range_list;

struct unit {
	Dwarf_Die root;
	bool read, skimmed;
	VECTOR(Dwarf_Die) functions;
	range_list ranges;
};

struct units {
	VECTOR(struct unit) all;
	range_list ranges;
	VECTOR(Dwarf_Die) variables;
	struct map variable_numbers; /* address -> index into variables + 1 */
};

/* A linker gives the code that it discards a start of 0 or 1. */
static bool ranges_add(range_list *ranges, Dwarf_Die *entry, size_t index)
{
	size_t before = ranges->count;
	Dwarf_Addr base = 0, start = 0, end = 0;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
		if (start > 1 && start < end)
			vector_push(ranges, {start, end, index});
	return ranges->count > before;
}

/* Units can each describe an inline function; the linker keeps the first, so that sorts last. */
static int range_compare(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->index, a->index);
}

static const struct code_range *ranges_find(const range_list *ranges, uint64_t address)
{
	size_t low = vector_bisect(range, ranges, range->start <= address);
	return low && address < ranges->items[low - 1].end ? &ranges->items[low - 1] : NULL;
}

/* Reads only each unit's first entry. That serves for .debug_aranges, which clang leaves out. */
struct units *units_new(Dwarf *dwarf)
{
	struct units *units = memory_zeroed(1, sizeof(*units));
	Dwarf_Die root;
	uint8_t type = 0;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &root, NULL);) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		ranges_add(&units->ranges, &root, units->all.count);
		vector_add(&units->all)->root = root;
	}
	vector_sort(&units->ranges, range_compare);
	return units;
}

void units_free(struct units *units)
{
	if (!units)
		return;
	vector_for_each(unit, &units->all) {
		vector_free(&unit->functions);
		vector_free(&unit->ranges);
	}
	vector_free(&units->all);
	vector_free(&units->ranges);
	vector_free(&units->variables);
	map_free(&units->variable_numbers);
	free(units);
}

bool expression_address(Dwarf_Attribute *attribute, const Dwarf_Op *operation, uint64_t *address)
{
	Dwarf_Attribute indexed;
	*address = operation->number;
	if (operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index)
		return !dwarf_getlocation_attr(attribute, operation, &indexed) &&
		       !dwarf_formaddr(&indexed, address);
	return operation->atom == DW_OP_addr;
}

static void units_add_variable(struct units *units, Dwarf_Die *variable)
{
	Dwarf_Attribute location;
	Dwarf_Op *operations = NULL;
	size_t count = 0;
	uint64_t address = 0;
	if (!entry_expression(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &operations, &count))
		return;
	if (count == 2 && (operations[1].atom == DW_OP_form_tls_address ||
	                   operations[1].atom == DW_OP_GNU_push_tls_address))
		address = THREAD_LOCALS + operations->number;
	else if (count != 1 || !expression_address(&location, operations, &address))
		return;
	struct map_entry *known = map_entry(&units->variable_numbers, address);
	if (!known->value) {
		vector_push(&units->variables, *variable);
		known->value = units->variables.count;
	}
}

static void unit_read_children(struct units *units, struct unit *unit, Dwarf_Die *parent, int depth)
{
	entry_for_each_child(child, parent) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_variable)
			units_add_variable(units, &child);
		if (tag == DW_TAG_subprogram &&
		    ranges_add(&unit->ranges, &child, unit->functions.count))
			vector_push(&unit->functions, child);
		if (tag != DW_TAG_inlined_subroutine && depth < DWARF_DEPTH_LIMIT)
			unit_read_children(units, unit, &child, depth + 1);
	}
}

/* With split DWARF, the unit's entries are in a file of their own. */
static Dwarf_Die unit_entries(struct unit *unit)
{
	Dwarf_Die split = {0};
	dwarf_cu_info(unit->root.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	return split.addr ? split : unit->root;
}

/* Finds the variables outside functions and types, which is much less work than reading all. */
static void unit_skim_children(struct units *units, Dwarf_Die *parent, int depth)
{
	entry_for_each_child(child, parent) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_variable)
			units_add_variable(units, &child);
		else if (tag == DW_TAG_namespace && depth < DWARF_DEPTH_LIMIT)
			unit_skim_children(units, &child, depth + 1);
	}
}

static void unit_skim(struct units *units, struct unit *unit)
{
	if (unit->read || unit->skimmed)
		return;
	unit->skimmed = true;
	Dwarf_Die root = unit_entries(unit);
	unit_skim_children(units, &root, 0);
}

static void unit_read(struct units *units, struct unit *unit)
{
	if (unit->read)
		return;
	unit->read = true;
	Dwarf_Die root = unit_entries(unit);
	unit_read_children(units, unit, &root, 0);
	vector_sort(&unit->ranges, range_compare);
}

static struct unit *units_find(struct units *units, uint64_t address)
{
	const struct code_range *range = units ? ranges_find(&units->ranges, address) : NULL;
	return range ? &units->all.items[range->index] : NULL;
}

static bool scope_find_inner(Dwarf_Die *scope, uint64_t address, Dwarf_Die *inner)
{
	entry_for_each_child(child, scope) {
		int tag = dwarf_tag(&child);
		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&child, address) > 0) {
			*inner = child;
			return true;
		}
	}
	return false;
}

void units_scopes(struct units *units, uint64_t address, struct scopes *scopes)
{
	scopes->count = 0;
	struct unit *unit = units_find(units, address);
	if (!unit)
		return;
	unit_read(units, unit);
	const struct code_range *range = ranges_find(&unit->ranges, address);
	if (!range)
		return;
	scopes->entries[scopes->count++] = unit->functions.items[range->index];
	while (scopes->count < ARRAY_COUNT(scopes->entries) &&
	       scope_find_inner(&scopes->entries[scopes->count - 1], address,
	                        &scopes->entries[scopes->count]))
		scopes->count++;
}

struct source_place units_source_place(struct units *units, uint64_t address)
{
	struct unit *unit = units_find(units, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->root, address) : NULL;
	int line = 0;
	if (!row || dwarf_lineno(row, &line))
		return (struct source_place){0};
	return (struct source_place){dwarf_linesrc(row, NULL, NULL), (uint64_t)line};
}

static bool unit_may_define(struct unit *unit, const struct symbol *symbol)
{
	const char *name = dwarf_diename(&unit->root);
	return !symbol->origin || !name ||
	       !strcmp(path_base_name(name), path_base_name(symbol->origin));
}

bool units_variable(struct units *units, const struct symbol *symbol, Dwarf_Die *variable)
{
	/* A symbol with a version is the program's copy of a library's variable: no unit has it. */
	size_t candidates = strchr(symbol->name, '@') ? 0 : units->all.count;
	/* A function's static variable is "name.1" or "function.name" in C, and _ZZ... in C++. */
	bool in_function = strchr(symbol->name, '.') || !strncmp(symbol->name, "_ZZ", 3);
	for (size_t i = 0; i < candidates && !map_get(&units->variable_numbers, symbol->address);
	     i++)
		if (unit_may_define(&units->all.items[i], symbol))
			(in_function ? unit_read : unit_skim)(units, &units->all.items[i]);
	uint64_t number = map_get(&units->variable_numbers, symbol->address);
	if (number)
		*variable = units->variables.items[number - 1];
	return number;
}

size_t units_read_count(const struct units *units)
{
	size_t count = 0;
	vector_for_each(unit, &units->all)
		count += unit->read;
	return count;
}

/* dwarf_decl_file would not do: it takes file 0, which DWARF 5 uses, for no file. */
static struct source_place entry_place(Dwarf_Die *entry, unsigned file_name, unsigned line_name)
{
	struct source_place place = {0};
	Dwarf_Attribute file, line;
	Dwarf_Word index = 0;
	Dwarf_Die root;
	Dwarf_Files *files = NULL;
	if (dwarf_formudata(dwarf_attr_integrate(entry, file_name, &file), &index) ||
	    !dwarf_cu_die(file.cu, &root, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&root, &files, NULL))
		return place;
	place.file = dwarf_filesrc(files, index, NULL, NULL);
	dwarf_formudata(dwarf_attr_integrate(entry, line_name, &line), &place.line);
	return place;
}

struct source_place entry_declared_at(Dwarf_Die *entry)
{
	return entry_place(entry, DW_AT_decl_file, DW_AT_decl_line);
}

struct source_place entry_called_at(Dwarf_Die *entry)
{
	return entry_place(entry, DW_AT_call_file, DW_AT_call_line);
}

char *source_place_text(struct source_place place)
{
	if (!place.file || !place.line)
		return NULL;
	return string_format("%s:%" PRIu64, path_base_name(place.file), place.line);
}

bool entry_is_go(Dwarf_Die *entry)
{
	Dwarf_Die root;
	return dwarf_srclang(dwarf_diecu(entry, &root, NULL, NULL)) == DW_LANG_Go;
}

/* Go writes an expression as a block, which libdw refuses. A short one has the same bytes. */
Dwarf_Attribute *entry_expression(Dwarf_Die *entry, unsigned name, Dwarf_Attribute *attribute)
{
	Dwarf_Block block;
	if (!dwarf_attr(entry, name, attribute))
		return NULL;
	if (attribute->form == DW_FORM_block1 && !dwarf_formblock(attribute, &block) &&
	    block.length <= INT8_MAX)
		attribute->form = DW_FORM_exprloc;
	return attribute;
}
