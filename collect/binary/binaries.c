/* Which binary a mapping holds. */
#include "collect/binary/binaries.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "c2cdb/dictionary.h"
#include "c2cdb/text.h"
#include "collect/binary/architectures.h"
#include "collect/binary/kept_code.h"
#include "collect/binary/kernel.h"
#include "collect/binary/warnings.h"

struct binaries {
	const struct symbol_options *options;
	const struct perf_header *header;
	struct dictionary identities; /* numbers them as in all */
	binary_list all;
	struct map jit_maps;          /* pid -> struct binary */
	const struct kept_file *kept; /* may be NULL */
	binary_list kept_code;
	struct kernel kernel;
	bool kernel_needed;
	string_list warnings;
};

struct error *symbol_options_check(const struct symbol_options *options)
{
	struct stat status;
	if (!options)
		return NULL;
	if (options->symfs && stat(options->symfs, &status))
		return error_errno("--symfs %s", options->symfs);
	if (options->symfs && !S_ISDIR(status.st_mode))
		return error_new("--symfs %s: not a directory", options->symfs);
	if (options->kallsyms && access(options->kallsyms, R_OK))
		return error_errno("--kallsyms %s", options->kallsyms);
	if (options->kernel)
		TRY(kernel_folder_check(options->kernel));
	if (!options->vmlinux)
		return NULL;
	if (access(options->vmlinux, R_OK))
		return error_errno("--vmlinux %s", options->vmlinux);
	CLEANUP(elf_end_at_exit) Elf *elf = elf_file_open(options->vmlinux);
	return elf ? NULL
	           : error_new("--vmlinux %s: not an ELF file; a compressed vmlinuz will not do",
	                       options->vmlinux);
}

struct binaries *binaries_new(const struct symbol_options *options,
                              const struct perf_header *header)
{
	static const struct symbol_options defaults;
	struct binaries *binaries = memory_zeroed(1, sizeof(*binaries));
	binaries->options = binaries->kernel.search.options = options ? options : &defaults;
	binaries->header = binaries->kernel.search.header = header;
	return binaries;
}

void binaries_free(struct binaries *binaries)
{
	vector_for_each(binary, &binaries->all)
		binary_free(*binary);
	vector_for_each(binary, &binaries->kept_code)
		binary_free(*binary);
	vector_free(&binaries->kept_code);
	map_for_each(entry, &binaries->jit_maps)
		binary_free(entry->pointer);
	kernel_free(&binaries->kernel);
	dictionary_free(&binaries->identities);
	vector_free(&binaries->all);
	map_free(&binaries->jit_maps);
	string_list_free(&binaries->warnings);
	free(binaries);
}

void binaries_use_kept(struct binaries *binaries, const struct kept_file *kept,
                       const char *recording)
{
	binaries->kept = binaries->kernel.search.kept = kept;
	binaries->kernel.search.recording = recording;
}

const struct mapping *binaries_map_code(struct binaries *binaries, struct tasks *tasks,
                                        const struct kept_code *code)
{
	const char *machine = binaries->header->architecture;
	struct mapping *mapping = tasks_map_kept_code(tasks, code->pid, code->time_ns, code->start,
	                                              code->size, jit_mapping_path(code->language));
	mapping->binary = kept_binary_new(code, machine ? architecture_named(machine) : NULL);
	mapping->binary_known = true;
	vector_push(&binaries->kept_code, mapping->binary);
	return mapping;
}

const struct symbol_options *binaries_options(const struct binaries *binaries)
{
	return binaries->options;
}

/* Where the header has several builds for one path, it does not say which was mapped. */
static struct build_id recorded_build_id(const struct binaries *binaries,
                                         const struct perf_mapping *mapped)
{
	if (mapped->build_id.size)
		return mapped->build_id;
	struct build_id id = {0};
	vector_for_each(binary, &binaries->header->binaries) {
		if (strcmp(binary->path, mapped->path) != 0)
			continue;
		if (id.size && !build_id_equal(&id, &binary->build_id))
			return (struct build_id){0};
		id = binary->build_id;
	}
	return id;
}

static struct binary *binary_open(struct binaries *binaries, const struct perf_mapping *mapped)
{
	struct binary *binary = memory_zeroed(1, sizeof(*binary));
	binary->search =
		(struct binary_locator){.path = mapped->path,
	                                .build_id = recorded_build_id(binaries, mapped),
	                                .inode = mapped->inode,
	                                .generation = mapped->generation,
	                                .this_host = recorded_on_this_host(binaries->header),
	                                .symfs = binaries->options->symfs,
	                                .offline = binaries->options->offline,
	                                .kept = binaries->kept};
	/* A 32-bit process has another vDSO than ours. */
	bool vdso = !strcmp(mapped->path, "[vdso]") && mapped->start > UINT32_MAX;
	Elf *elf = vdso ? kernel_vdso(&binaries->kernel, &binary->search.build_id) : NULL;
	binary_attach(binary, elf ? elf : binary_locator_file(&binary->search));
	return binary;
}

static struct binary *file_binary(struct binaries *binaries, const struct mapping *mapping)
{
	const struct perf_mapping *mapped = &mapping->announced;
	AUTO_FREE char *digits = build_id_text(&mapped->build_id);
	AUTO_FREE char *identity = string_format("%s %" PRIu64 " %" PRIu64 " %s", digits,
	                                         mapped->inode, mapped->generation, mapped->path);
	uint32_t number = dictionary_number_text(&binaries->identities, identity, NULL);
	if (number == binaries->all.count)
		vector_push(&binaries->all, binary_open(binaries, mapped));
	struct binary *binary = binaries->all.items[number];
	if (!binary->elf)
		binary_attach(binary, binary_locator_namespace(&binary->search, mapping));
	return binary;
}

static char *jit_map_read(const struct binaries *binaries, int32_t pid)
{
	const char *symfs = binaries->options->symfs;
	AUTO_FREE char *path = string_format("%s/tmp/perf-%d.map", symfs ? symfs : "", pid);
	if (symfs)
		return regular_file_text(path);
	if (!recorded_on_this_host(binaries->header))
		return NULL;
	char *text = regular_file_text(path);
	AUTO_FREE char *inside = text ? NULL : perf_map_path("", pid);
	return inside ? regular_file_text(inside) : text;
}

static struct binary *jit_binary(struct binaries *binaries, int32_t pid)
{
	struct map_entry *entry = map_entry(&binaries->jit_maps, (uint32_t)pid);
	if (!entry->pointer) {
		struct binary *binary = entry->pointer = memory_zeroed(1, sizeof(*binary));
		AUTO_FREE char *text = jit_map_read(binaries, pid);
		if (text)
			symbols_parse_jit_map(&binary->symbols, text, strlen(text));
	}
	struct binary *binary = entry->pointer;
	return binary->symbols.functions.count ? binary : NULL;
}

bool mapping_is_file(const struct mapping *mapping)
{
	static const char *const memory[] = {"//anon", "/anon_hugepage", "/dev/zero",
	                                     "/memfd:", "/SYSV"};
	const char *path = mapping->announced.path;
	for (size_t i = 0; path && i < ARRAY_COUNT(memory); i++)
		if (text_starts_with(path, memory[i]))
			return false;
	return path && (path[0] == '/' || !strcmp(path, "[vdso]"));
}

bool mapping_lacks_file(const struct mapping *mapping)
{
	return mapping && mapping->binary && !mapping->binary->bytes &&
	       mapping->announced.path[0] == '/';
}

struct binary *binaries_peek_at(struct binaries *binaries, const struct code_place *place,
                                uint64_t *bias)
{
	struct mapping *mapping = place->mapping;
	*bias = 0;
	const struct kept_code *kept = mapping_kept_code(mapping);
	if (kept && kept->name)
		return mapping->binary;
	if (kept)
		mapping = kept->byte_count ? mapping->beneath : NULL;
	if (!mapping || !mapping->announced.path)
		return NULL;
	if (mapping->kernel)
		return kernel_binary(&binaries->kernel, mapping, place->ip, bias);
	if (!mapping->binary_known && mapping_is_file(mapping))
		mapping->binary = file_binary(binaries, mapping);
	mapping->binary_known = true;
	if (!mapping->binary)
		return jit_binary(binaries, place->process ? place->process->pid : mapping->pid);
	return binary_bias(mapping->binary, mapping, bias) ? mapping->binary : NULL;
}

struct binary *binaries_at(struct binaries *binaries, const struct code_place *place,
                           uint64_t *bias)
{
	struct binary *binary = binaries_peek_at(binaries, place, bias);
	struct mapping *mapping =
		mapping_kept_code(place->mapping) ? place->mapping->beneath : place->mapping;
	if (mapping && mapping->binary)
		mapping->binary->uses++;
	binaries->kernel_needed |= place->mapping && place->mapping->kernel;
	return binary;
}

bool binaries_function_code(struct binaries *binaries, const struct code_place *place,
                            struct function_code *code)
{
	uint64_t bias = 0, start = 0, size = 0;
	struct binary *binary = mapping_kept_code(place->mapping)
	                                ? place->mapping->binary
	                                : binaries_at(binaries, place, &bias);
	if (binary && binary->kernel_files)
		binary = kernel_code(&binaries->kernel, place->mapping, place->ip, &bias);
	if (!binary_decoder(binary) ||
	    !binary_function_range(binary, place->ip - bias, &start, &size))
		return false;
	*code = (struct function_code){binary, binary_constant_bytes(binary, start, size), size,
	                               start + bias, bias};
	return code->bytes;
}

const string_list *binaries_warnings(struct binaries *binaries, bool can_import_again)
{
	string_list_free(&binaries->warnings);
	binary_warnings_add(&binaries->all, can_import_again, &binaries->warnings);
	if (binaries->kernel_needed)
		kernel_warnings_add(&binaries->kernel, &binaries->warnings);
	return &binaries->warnings;
}
