/* The tables read here are the loaded program's own, trusted as its exception handling does. */
#include "collect/heap/frame_rule.h"

#include <dwarf.h>
#include <stdbool.h>
#include <stddef.h>

#include "collect/heap/objects.h"

/* DWARF's register numbers. */
#if defined(__x86_64__)
enum {
	FRAME_POINTER = 6,
	STACK_POINTER = 7,
	RETURN_ADDRESS = 16
};
#else
enum {
	FRAME_POINTER = 29,
	STACK_POINTER = 31,
	RETURN_ADDRESS = 30
};
#endif

struct interpreter {
	const uint8_t *at, *end;
	uint64_t code_unit;
	int64_t data_unit;
	uint64_t location, target; /* from the start of the function */
	struct frame_rule rule, initial, remembered[4];
	size_t remembered_count;
};

static uint64_t read_fixed(struct interpreter *in, size_t size)
{
	uint64_t value = 0;
	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)*in->at++ << 8 * i;
	return value;
}

static uint64_t read_unsigned(struct interpreter *in)
{
	uint64_t value = 0;
	unsigned shift = 0;
	do {
		value |= (uint64_t)(*in->at & 0x7f) << shift % 64;
		shift += 7;
	} while (*in->at++ & 0x80);
	return value;
}

static int64_t read_signed(struct interpreter *in)
{
	const uint8_t *start = in->at;
	uint64_t value = read_unsigned(in);
	ptrdiff_t bits = 7 * (in->at - start);
	return (int64_t)(bits < 64 && in->at[-1] & 0x40 ? value | UINT64_MAX << bits : value);
}

static void skip_block(struct interpreter *in)
{
	uint64_t size = read_unsigned(in);
	in->at += size;
}

static enum frame_base base_of(uint64_t number)
{
	return number == STACK_POINTER   ? BASE_STACK_POINTER
	       : number == FRAME_POINTER ? BASE_FRAME_POINTER
	                                 : BASE_NONE;
}

static void register_save(struct interpreter *in, uint64_t number, int64_t units)
{
	if (number == RETURN_ADDRESS)
		in->rule.return_address = (int32_t)(units * in->data_unit);
	else if (number == FRAME_POINTER)
		in->rule.frame_pointer = (int32_t)(units * in->data_unit);
}

static void register_restore(struct interpreter *in, uint64_t number)
{
	if (number == RETURN_ADDRESS)
		in->rule.return_address = in->initial.return_address;
	else if (number == FRAME_POINTER)
		in->rule.frame_pointer = in->initial.frame_pointer;
}

/* False for an instruction that compilers do not use in ordinary functions. */
static bool instruction_run(struct interpreter *in, uint8_t code)
{
	uint64_t operand = code & 0x3f;
	switch (code & 0xc0 ? code & 0xc0 : code) {
	case DW_CFA_nop:
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		operand = read_fixed(in, (size_t)1 << (code - DW_CFA_advance_loc1));
		__attribute__((fallthrough));
	case DW_CFA_advance_loc:
		in->location += operand * in->code_unit;
		return true;
	case DW_CFA_offset_extended:
		operand = read_unsigned(in);
		__attribute__((fallthrough));
	case DW_CFA_offset:
		register_save(in, operand, (int64_t)read_unsigned(in));
		return true;
	case DW_CFA_restore_extended:
		operand = read_unsigned(in);
		__attribute__((fallthrough));
	case DW_CFA_restore:
		register_restore(in, operand);
		return true;
	case DW_CFA_def_cfa:
		in->rule.base = base_of(read_unsigned(in));
		__attribute__((fallthrough));
	case DW_CFA_def_cfa_offset:
		in->rule.size = (int32_t)read_unsigned(in);
		return true;
	case DW_CFA_def_cfa_register:
		in->rule.base = base_of(read_unsigned(in));
		return true;
	case DW_CFA_remember_state:
		if (in->remembered_count == sizeof(in->remembered) / sizeof(in->remembered[0]))
			return false;
		in->remembered[in->remembered_count++] = in->rule;
		return true;
	case DW_CFA_restore_state:
		if (!in->remembered_count)
			return false;
		in->rule = in->remembered[--in->remembered_count];
		return true;
	case DW_CFA_GNU_args_size:
		read_unsigned(in);
		return true;
	default:
		return false;
	}
}

static bool instructions_run(struct interpreter *in)
{
	while (in->at < in->end && in->location <= in->target)
		if (!instruction_run(in, *in->at++))
			return false;
	return true;
}

/* Moves to the entry at START, and returns its id: how far back its common entry lies. */
static uint64_t entry_enter(struct interpreter *in, const uint8_t *start)
{
	in->at = start;
	uint64_t length = read_fixed(in, 4);
	in->end = in->at + length;
	return read_fixed(in, 4);
}

/* 0 for the variable-length encodings, which no linker uses here. */
static size_t pointer_size(uint8_t encoding)
{
	static const uint8_t sizes[8] = {[DW_EH_PE_absptr] = sizeof(void *),
	                                 [DW_EH_PE_udata2] = 2,
	                                 [DW_EH_PE_udata4] = 4,
	                                 [DW_EH_PE_udata8] = 8};
	return sizes[encoding & 7];
}

/* Reads a common entry up to its instructions. Returns the size of code pointers, or 0. */
static size_t common_entry_read(struct interpreter *in)
{
	in->at++; /* the version */
	const char *augmentation = (const char *)in->at;
	while (*in->at++)
		continue;
	in->code_unit = read_unsigned(in);
	in->data_unit = read_signed(in);
	if (read_unsigned(in) != RETURN_ADDRESS || *augmentation++ != 'z')
		return 0;
	read_unsigned(in); /* the length of what follows */
	size_t size = sizeof(void *);
	for (; *augmentation; augmentation++) {
		if (*augmentation != 'L' && *augmentation != 'P' && *augmentation != 'R')
			return 0;
		size_t encoded_size = pointer_size(*in->at++);
		if (*augmentation == 'R')
			size = encoded_size;
		else if (*augmentation == 'P')
			in->at += encoded_size;
	}
	return size;
}

/* .eh_frame_hdr, in the one form that linkers write. Offsets are from its start. */
struct unwind_index {
	uint8_t version, pointer_encoding, count_encoding, row_encoding;
	int32_t descriptions;
	uint32_t count;
	struct {
		int32_t function, description;
	} rows[];
};

/* The description of the last function that starts at or before CODE; NULL if there is none. */
static const uint8_t *description_find(const uint8_t *code, const uint8_t **function)
{
	const uint8_t *start = objects_find_code(code).unwind_index;
	const struct unwind_index *index = (const void *)start;
	if (!index || index->version != 1 || pointer_size(index->pointer_encoding) != 4 ||
	    index->count_encoding != DW_EH_PE_udata4 ||
	    index->row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return NULL;
	size_t low = 0, high = index->count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (start + index->rows[middle].function <= code)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	*function = start + index->rows[low - 1].function;
	return start + index->rows[low - 1].description;
}

static struct frame_rule rule_checked(struct frame_rule rule)
{
	const int32_t word = sizeof(void *);
	if (rule.return_address > -word || (rule.frame_pointer && rule.frame_pointer > -word))
		return (struct frame_rule){.base = BASE_NONE};
	rule.saved_size = rule.return_address < rule.frame_pointer ? -rule.return_address
	                                                           : -rule.frame_pointer;
	return rule;
}

struct frame_rule frame_rule_find(const void *return_address)
{
	const struct frame_rule none = {.base = BASE_NONE};
	const uint8_t *call = (const uint8_t *)return_address - 1, *function = NULL;
	const uint8_t *description = description_find(call, &function);
	if (!description)
		return none;

	struct interpreter in = {.target = (uint64_t)(call - function)};
	entry_enter(&in, description + 4 - entry_enter(&in, description));
	size_t code_pointer_size = common_entry_read(&in);
	if (!code_pointer_size || !instructions_run(&in))
		return none;
	in.initial = in.rule;

	entry_enter(&in, description);
	in.at += code_pointer_size; /* the function's start */
	if (in.target >= read_fixed(&in, code_pointer_size))
		return none;
	skip_block(&in);
	return instructions_run(&in) ? rule_checked(in.rule) : none;
}
