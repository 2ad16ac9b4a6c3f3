#include "collect/heap/objects.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "collect/heap/libc.h"

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers

enum {
	FIRST_OBJECT_LIMIT = 512, /* a desktop program starts with about 200 */
};

static struct object_code first_objects[FIRST_OBJECT_LIMIT];
static size_t first_object_count;

static struct object_code object_describe(const struct dl_phdr_info *object)
{
	struct object_code code = {0};
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_GNU_EH_FRAME)
			code.unwind_index = (const uint8_t *)start;
		if (segment->p_type != PT_LOAD)
			continue;
		if (!code.size)
			code.start = start;
		code.size = start + segment->p_memsz - code.start;
	}
	return code;
}

static bool code_holds(struct object_code code, const void *address)
{
	return (uintptr_t)address - code.start < code.size;
}

/* As much of the loader's own description as a search for symbols needs. */
static struct link_map object_link_map(const struct dl_phdr_info *object)
{
	struct link_map map = {.l_addr = object->dlpi_addr};
	for (size_t i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
			map.l_ld = (void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
	return map;
}

/* The loader has relocated these addresses, or not, depending on the C library and its version. */
static void *object_table(const struct link_map *object, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag; entry++) {
		uintptr_t address = entry->d_un.d_ptr;
		if (entry->d_tag == tag)
			return (void *)(address + (address < object->l_addr ? object->l_addr : 0));
	}
	return NULL;
}

/* The symbols that may be NAME: its chain of a GNU hash table, else all of them. */
static void candidates_find(const struct link_map *object, const char *name, uint32_t *first,
                            uint32_t *end)
{
	const uint32_t *table = object_table(object, DT_GNU_HASH);
	if (!table) {
		table = object_table(object, DT_HASH);
		*first = 0;
		*end = table ? table[1] : 0;
		return;
	}
	uint32_t hash = 5381;
	for (; *name; name++)
		hash = hash * 33 + (uint8_t)*name;
	uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
	const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)&table[4] + filter_words);
	const uint32_t *chains = buckets + bucket_count;
	*first = *end = bucket_count ? buckets[hash % bucket_count] : 0;
	while (*first && !(chains[(*end)++ - first_hashed] & 1))
		continue;
}

/* Not strcmp, which a sanitizer replaces with one that needs the allocator to be ready. */
static bool names_equal(const char *left, const char *right)
{
	for (; *left && *left == *right; left++)
		right++;
	return *left == *right;
}

/* In any version: libc_malloc_debug.so has no default one, and no name of ours has two meanings. */
static ElfW(Sym) * object_symbol(const struct link_map *object, const char *name)
{
	ElfW(Sym) *symbols = object_table(object, DT_SYMTAB);
	const char *names = object_table(object, DT_STRTAB);
	uint32_t index = 0, end = 0;
	for (candidates_find(object, name, &index, &end); index < end; index++)
		if (symbols[index].st_shndx != SHN_UNDEF &&
		    names_equal(names + symbols[index].st_name, name))
			return &symbols[index];
	return NULL;
}

#pragma weak _r_debug /* musl has none */

/* By glibc's own dl_iterate_phdr: a sanitizer replaces it, and allocates before it is ready. */
static int objects_visit(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
	__typeof__(dl_iterate_phdr) *iterate = dl_iterate_phdr;
	for (struct link_map *object = &_r_debug ? _r_debug.r_map : NULL; object;
	     object = object->l_next) {
		const ElfW(Sym) *symbol = object_symbol(object, "dl_iterate_phdr");
		if (symbol)
			iterate = (__typeof__(iterate))(object->l_addr + symbol->st_value);
		if (symbol && object_symbol(object, "gnu_get_libc_version"))
			break;
	}
	return iterate(visit, data);
}

struct search {
	const char *name;
	const void *inside; /* an object */
	bool after;         /* search those that follow it, and not that one */
	bool passed;
	ElfW(Sym) * symbol;
	uintptr_t bias;
};

static int search_step(struct dl_phdr_info *object, size_t size __attribute__((unused)), void *data)
{
	struct search *search = data;
	bool here = code_holds(object_describe(object), search->inside);
	struct link_map map = object_link_map(object);
	if (search->after ? search->passed : here)
		search->symbol = object_symbol(&map, search->name);
	search->passed |= here;
	search->bias = object->dlpi_addr;
	return search->symbol != NULL;
}

static void *search_run(struct search *search)
{
	if (!objects_visit(search_step, search))
		return NULL;
	void *address = (void *)(search->bias + search->symbol->st_value);
	if (ELF64_ST_TYPE(search->symbol->st_info) == STT_GNU_IFUNC)
		return ((void *(*)(uint64_t, void *))address)(0, NULL);
	return address;
}

void *objects_find_next(const char *name)
{
	return search_run(&(struct search){.name = name, .inside = first_objects, .after = true});
}

void *objects_find_beside(const char *name, const void *inside)
{
	return search_run(&(struct search){.name = name, .inside = inside});
}

/* Loaders pass over a symbol that has no value. The table is on pages that hold no code. */
void objects_withdraw(const char *name)
{
	struct search search = {.name = name, .inside = first_objects};
	if (!search_run(&search))
		return;
	uintptr_t page = (uintptr_t)&search.symbol->st_value & -libc.page_size;
	if (libc.syscall(SYS_mprotect, page, libc.page_size, PROT_READ | PROT_WRITE))
		return;
	search.symbol->st_value = 0;
	libc.syscall(SYS_mprotect, page, libc.page_size, PROT_READ);
}

static int object_note(struct dl_phdr_info *object, size_t size __attribute__((unused)),
                       void *data __attribute__((unused)))
{
	first_objects[first_object_count++] = object_describe(object);
	return first_object_count == FIRST_OBJECT_LIMIT;
}

void objects_start(void)
{
	objects_visit(object_note, NULL);
}

struct object_code objects_find_code(const void *address)
{
	struct found_object found;
	if (libc.find_object && !libc.find_object(address, &found))
		return (struct object_code){found.start, found.end - found.start,
		                            found.unwind_index};
	for (size_t i = 0; i < first_object_count; i++)
		if (code_holds(first_objects[i], address))
			return first_objects[i];
	return (struct object_code){0};
}

// NOLINTEND(performance-no-int-to-ptr)
