#include "collect/binary/go_table.h"

#include <limits.h>
#include <stddef.h>

#include "collect/binary/elf_file.h"

#define MAGIC_GO_1_18 0xfffffff0U
#define MAGIC_GO_1_20 0xfffffff1U

struct table_header {
	uint32_t magic;
	uint8_t zeroes[2], instruction_unit, pointer_size;
	uint64_t function_count, file_count, text_start;
	uint64_t names, units, files, values, functions;
};

/* The 32-bit words of a function's description. */
enum {
	FUNCTION_NAME = 1,
	FUNCTION_FILES = 5,
	FUNCTION_LINES = 6,
	FUNCTION_UNIT = 8,
};

enum {
	TEXT_PADDING_LIMIT = 64 /* with more, C code is linked in and may come first */
};

/* 0 past the table's end. */
static uint32_t word_at(const struct go_table *table, uint64_t base, uint64_t index)
{
	uint32_t word = 0;
	if (base <= table->size && index < (table->size - base) / sizeof(word))
		memcpy(&word, table->bytes + base + index * sizeof(word), sizeof(word));
	return word;
}

static const char *text_at(const struct go_table *table, uint64_t base, uint32_t offset)
{
	if (base >= table->size || offset >= table->size - base)
		return NULL;
	const char *text = (const char *)table->bytes + base + offset;
	return memchr(text, 0, MINIMUM(table->size - base - offset, PATH_MAX)) ? text : NULL;
}

/* From the text's start. One more entry than there are functions gives the end of the last. */
static uint32_t function_start(const struct go_table *table, uint64_t index)
{
	return word_at(table, table->functions, 2 * index);
}

static uint32_t function_word(const struct go_table *table, uint64_t index, unsigned word)
{
	return word_at(table, table->functions + word_at(table, table->functions, 2 * index + 1),
	               word);
}

struct go_table go_table_parse(const uint8_t *bytes, size_t size, uint64_t text_start,
                               uint64_t text_size)
{
	struct table_header header = {0};
	if (size >= sizeof(header))
		memcpy(&header, bytes, sizeof(header));
	if ((header.magic != MAGIC_GO_1_18 && header.magic != MAGIC_GO_1_20) ||
	    header.pointer_size != 8 || header.function_count > size / 8)
		return (struct go_table){0};
	struct go_table table = {bytes,
	                         size,
	                         header.text_start ?: text_start,
	                         header.function_count,
	                         header.names,
	                         header.units,
	                         header.files,
	                         header.values,
	                         header.functions};
	bool is_placed =
		header.text_start ||
		text_size - function_start(&table, table.function_count) < TEXT_PADDING_LIMIT;
	return is_placed && !(table.text_start >> 62) ? table : (struct go_table){0};
}

struct go_table go_table_find(Elf *elf)
{
	Elf_Scn *section =
		elf_section(elf, ".gopclntab") ?: elf_section(elf, ".data.rel.ro.gopclntab");
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	GElf_Shdr text;
	if (!data || !data->d_buf || !gelf_getshdr(elf_section(elf, ".text"), &text))
		return (struct go_table){0};
	return go_table_parse(data->d_buf, data->d_size, text.sh_addr, text.sh_size);
}

void go_table_list(const struct go_table *table, symbol_list *functions)
{
	for (uint64_t index = 0; index < table->function_count; index++) {
		uint32_t start = function_start(table, index),
			 end = function_start(table, index + 1);
		const char *name =
			text_at(table, table->names, function_word(table, index, FUNCTION_NAME));
		if (end < start)
			return;
		if (name && end > start)
			vector_push(functions,
			            {table->text_start + start, end - start, .name = name});
	}
}

/* Seven bits a byte, the lowest first; 0 past the table's end. */
static uint32_t varint_take(const struct go_table *table, uint64_t *position)
{
	uint32_t number = 0;
	for (unsigned shift = 0; shift < 32 && *position < table->size; shift += 7) {
		uint8_t byte = table->bytes[(*position)++];
		number |= (byte & 0x7fU) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

/* A list of pairs: a signed change of the value, and for how much code it holds. -1 if none. */
static int32_t value_at(const struct go_table *table, uint32_t list, uint64_t offset)
{
	uint8_t unit = table->bytes[offsetof(struct table_header, instruction_unit)];
	uint64_t position = table->values + list, end = 0;
	uint32_t value = UINT32_MAX;
	for (bool first = true; list; first = false) {
		uint32_t change = varint_take(table, &position);
		if (!change && !first)
			break;
		value += -(change & 1) ^ change >> 1;
		end += (uint64_t)unit * varint_take(table, &position);
		if (offset < end)
			return (int32_t)value;
	}
	return -1;
}

const char *go_table_source(const struct go_table *table, uint64_t address, int *line)
{
	uint64_t offset = address - table->text_start, low = 0, high = table->function_count;
	if (!high || offset >= function_start(table, high))
		return NULL;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;
		*(function_start(table, middle) <= offset ? &low : &high) = middle;
	}
	offset -= function_start(table, low);
	int32_t file = value_at(table, function_word(table, low, FUNCTION_FILES), offset);
	*line = value_at(table, function_word(table, low, FUNCTION_LINES), offset);
	if (file < 0 || *line <= 0)
		return NULL;
	uint64_t number = (uint64_t)function_word(table, low, FUNCTION_UNIT) + (uint32_t)file;
	return text_at(table, table->files, word_at(table, table->units, number));
}
