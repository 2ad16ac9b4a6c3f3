#include "collect/binary/symbols.h"

#include <ctype.h>
#include <libiberty/demangle.h>

#include "c2cdb/access.h"

static int symbol_compare(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return a->rank != b->rank ? COMPARE(b->rank, a->rank) : strcmp(a->name, b->name);
}

static void list_sort(symbol_list *list)
{
	vector_sort(list, symbol_compare);
	size_t kept = 0;
	vector_for_each(symbol, list)
		if (!kept || symbol->address != list->items[kept - 1].address)
			list->items[kept++] = *symbol;
	list->count = kept;
}

/* Of aliases, the public name is the one that users know: few underscores, then not local. */
static uint32_t alias_rank(const char *name, bool local)
{
	return 2 * (8 - (uint32_t)MINIMUM(strspn(name, "_"), 8)) + !local;
}

struct elf_symbols {
	Elf *elf;
	Elf_Data *data;
	size_t names;
	int next;
};

/* The table of the WANTED type, or else the dynamic one. */
static struct elf_symbols elf_symbols_begin(Elf *elf, GElf_Word wanted)
{
	struct elf_symbols table = {.elf = elf};
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_type == wanted || (header.sh_type == SHT_DYNSYM && !table.data)) {
			table.data = elf_getdata(section, NULL);
			table.names = header.sh_link;
		}
	}
	return table;
}

/* The next defined symbol's name, or NULL at the end. */
static const char *elf_symbols_next(struct elf_symbols *table, GElf_Sym *entry)
{
	while (gelf_getsym(table->data, table->next++, entry)) {
		const char *name = elf_strptr(table->elf, table->names, entry->st_name);
		if (name && entry->st_shndx != SHN_UNDEF)
			return name;
	}
	return NULL;
}

void symbols_read_elf(struct symbols *symbols, Elf *elf)
{
	struct elf_symbols table = elf_symbols_begin(elf, SHT_SYMTAB);
	const char *source_file = NULL;
	GElf_Sym entry;
	for (const char *name; (name = elf_symbols_next(&table, &entry));) {
		int type = GELF_ST_TYPE(entry.st_info);
		bool local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
		if (type == STT_FILE)
			source_file = *name ? name : NULL;
		if (!*name || !entry.st_size || entry.st_size > UINT64_MAX - entry.st_value)
			continue;
		bool file_static = local && GELF_ST_VISIBILITY(entry.st_other) == STV_DEFAULT;
		struct symbol symbol = {entry.st_value, entry.st_size, name,
		                        file_static ? source_file : NULL, alias_rank(name, local)};
		symbol.address += type == STT_TLS ? THREAD_LOCALS : 0;
		if (type == STT_FUNC || type == STT_GNU_IFUNC)
			vector_push(&symbols->functions, symbol);
		else if (type == STT_OBJECT || type == STT_TLS)
			vector_push(&symbols->variables, symbol);
	}
	list_sort(&symbols->functions);
	list_sort(&symbols->variables);
}

static uint64_t elf_symbols_address(struct elf_symbols table, const char *label)
{
	GElf_Sym entry;
	for (const char *name; (name = elf_symbols_next(&table, &entry));)
		if (!strcmp(name, label))
			return entry.st_value;
	return 0;
}

uint64_t elf_label_address(Elf *elf, const char *label)
{
	return elf_symbols_address(elf_symbols_begin(elf, SHT_SYMTAB), label);
}

uint64_t elf_export_address(Elf *elf, const char *name)
{
	return elf_symbols_address(elf_symbols_begin(elf, SHT_DYNSYM), name);
}

/* The next line of a listing, without the blanks around it or a byte order mark; NULL at the end.
 */
static char *listing_take_line(char **rest)
{
	char *line = strsep(rest, "\r\n");
	if (!line)
		return NULL;
	line += strspn(line, "\xef\xbb\xbf \t");
	for (size_t end = strlen(line); end && isblank((unsigned char)line[end - 1]);)
		line[--end] = '\0';
	return line;
}

/* Reads a hexadecimal number and the blanks after it. */
static bool line_take_number(char **line, uint64_t *number)
{
	if (!isxdigit((unsigned char)**line))
		return false;
	*number = strtoull(*line, line, 16);
	size_t blanks = strspn(*line, " \t");
	*line += blanks;
	return blanks;
}

void symbols_parse_jit_map(struct symbols *symbols, const char *bytes, size_t size)
{
	char *rest = symbols->text = memory_checked(strndup(bytes, size));
	uint32_t order = 0;
	for (char *line; (line = listing_take_line(&rest));) {
		struct symbol symbol = {.rank = order++};
		if (!line_take_number(&line, &symbol.address) ||
		    !line_take_number(&line, &symbol.size) || !*line || !symbol.size ||
		    symbol.size > UINT64_MAX - symbol.address)
			continue;
		symbol.name = line;
		vector_push(&symbols->functions, symbol);
	}
	list_sort(&symbols->functions);
}

/* Until the sizes are known, a symbol's size holds its type letter. */
static bool kallsyms_parse_line(char *line, struct symbol *symbol)
{
	if (!line_take_number(&line, &symbol->address) || !symbol->address || !line[0] ||
	    !isblank((unsigned char)line[1]) || !strchr("tTwWdDbBrRA", line[0]))
		return false;
	unsigned char type = (unsigned char)line[0];
	line += 1 + strspn(line + 1, " \t");
	symbol->size = (uint64_t)tolower(type);
	symbol->name = strsep(&line, "\t ");
	symbol->rank = alias_rank(symbol->name, islower(type));
	if (line && strsep(&line, "[") && line)
		symbol->origin = strsep(&line, "]");
	return *symbol->name;
}

static bool symbol_is_code(const struct symbol *unsized)
{
	return unsized->size == 't' || unsized->size == 'w';
}

/* NEXT is where the module's data starts, or 0. */
static uint64_t last_function_end(uint64_t start, uint64_t next)
{
	uint64_t page_end = (start | (PAGE_BYTES - 1)) + 1;
	return next && next < page_end ? next : page_end;
}

void symbols_parse_kallsyms(struct symbols *symbols, const char *bytes, size_t size)
{
	char *rest = symbols->text = memory_checked(strndup(bytes, size));
	AUTO_VECTOR symbol_list all = {0};
	for (char *line; (line = listing_take_line(&rest));) {
		struct symbol symbol = {0};
		if (kallsyms_parse_line(line, &symbol))
			vector_push(&all, symbol);
	}
	list_sort(&all);
	for (size_t i = 0; i < all.count; i++) {
		struct symbol symbol = all.items[i];
		const struct symbol *next = i + 1 < all.count ? &all.items[i + 1] : NULL;
		bool code = symbol_is_code(&symbol);
		if (next && strcmp(symbol.origin ?: "", next->origin ?: "") != 0)
			next = NULL;
		/* The last symbol of the kernel or of a module has no known end. */
		if ((!next && !(code && symbol.origin)) || !strcmp(symbol.name, KALLSYMS_GAP))
			continue;
		uint64_t end = next ? next->address : 0;
		/* A module's code has pages of its own, which may be far from its data. */
		if (code && symbol.origin && !(next && symbol_is_code(next)))
			end = last_function_end(symbol.address, end);
		symbol.size = end - symbol.address;
		vector_push(code ? &symbols->functions : &symbols->variables, symbol);
	}
}

uint64_t kallsyms_label_address(const char *text, const char *label)
{
	AUTO_FREE char *copy = string_copy(text);
	for (char *rest = copy, *line; (line = listing_take_line(&rest));) {
		struct symbol symbol = {0};
		if (kallsyms_parse_line(line, &symbol) && !strcmp(symbol.name, label))
			return symbol.address;
	}
	return 0;
}

void symbols_free(struct symbols *symbols)
{
	vector_free(&symbols->functions);
	vector_free(&symbols->variables);
	free(TAKE(symbols->text));
}

size_t symbols_first_reaching(const symbol_list *list, uint64_t address)
{
	size_t low = vector_bisect(symbol, list, symbol->address <= address);
	bool covered = low && address - list->items[low - 1].address < list->items[low - 1].size;
	return low - covered;
}

const struct symbol *symbols_find(const symbol_list *list, uint64_t address)
{
	size_t index = symbols_first_reaching(list, address);
	return index < list->count && list->items[index].address <= address ? &list->items[index]
	                                                                    : NULL;
}

char *symbol_readable_name(const char *name)
{
	static const char *const marks[] = {"@",     ".constprop.", ".isra.",    ".part.",
	                                    ".cold", ".llvm.",      ".lto_priv."};
	/* The C library calls its own functions by such aliases. */
	AUTO_FREE char *plain = string_copy(strncmp(name, "__GI_", 5) ? name : name + 5);
	for (size_t i = 0; i < ARRAY_COUNT(marks); i++) {
		char *mark = strstr(plain, marks[i]);
		/* Rust's older mangling writes "::" as "..", which is no mark. */
		if (mark && mark > plain && mark[-1] != '.')
			*mark = '\0';
	}
	char *demangled = cplus_demangle(plain, DMGL_AUTO | DMGL_ANSI);
	if (!demangled)
		return TAKE(plain);
	static const char unnamed[] = "(anonymous namespace)::";
	for (char *found; (found = strstr(demangled, unnamed));)
		memmove(found, found + strlen(unnamed), strlen(found + strlen(unnamed)) + 1);
	return demangled;
}
