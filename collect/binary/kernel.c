#include "collect/binary/kernel.h"

#include <link.h>
#include <sys/auxv.h>

#include "c2cdb/text.h"
#include "collect/binary/architectures.h"
#include "collect/binary/binaries.h"

static const char image_name[] = KERNEL_MAPPING_NAME;

void kernel_free(struct kernel *kernel)
{
	if (kernel->image != kernel->listing)
		binary_free(kernel->image);
	binary_free(kernel->listing);
	kernel_files_free(&kernel->files);
	free(kernel->warning);
	free(kernel->vdso);
}

bool mapping_is_kernel_image(const struct mapping *mapping)
{
	return mapping->kernel && mapping->announced.path &&
	       text_starts_with(mapping->announced.path, image_name);
}

static struct build_id recorded_build_id(const struct kernel *kernel, const struct mapping *mapping)
{
	if (mapping_is_kernel_image(mapping) && mapping->announced.build_id.size)
		return mapping->announced.build_id;
	vector_for_each(binary, &kernel->search.header->binaries)
		if (binary->kernel && (text_starts_with(binary->path, image_name) ||
		                       text_starts_with(path_base_name(binary->path), "vmlinux")))
			return binary->build_id;
	return (struct build_id){0};
}

/* The listing's addresses are those of the core file. */
static void listing_attach_code(struct binary *listing, const struct kernel_file *code)
{
	binary_attach(listing, elf_image_open((const uint8_t *)code->bytes, code->size));
	listing->kept_architecture = binary_architecture(listing);
	elf_end(TAKE(listing->elf));
	/* perf copies only code too, but leaves it marked as writable. */
	vector_for_each(segment, &listing->segments)
		segment->p_flags = PF_R | PF_X;
}

static struct binary *kernel_listing(struct kernel *kernel, const struct mapping *mapping)
{
	if (kernel->listing_sought)
		return kernel->listing;
	kernel->listing_sought = true;
	kernel->search.build_id = recorded_build_id(kernel, mapping);
	kernel->warning = kernel_search_files(&kernel->search, &kernel->files);
	const struct kernel_file *symbols = kernel_files_find(&kernel->files, KERNEL_SYMBOLS);
	const struct kernel_file *code = kernel_files_find(&kernel->files, KERNEL_CODE);
	if (!symbols)
		return NULL;
	struct binary *listing = kernel->listing = memory_zeroed(1, sizeof(*listing));
	listing->kernel_files = &kernel->files;
	symbols_parse_kallsyms(&listing->symbols, symbols->bytes, symbols->size);
	if (code)
		listing_attach_code(listing, code);
	return listing;
}

/* A vmlinux that was stripped of its DWARF may still have BTF. */
static void image_adopt(struct kernel *kernel, struct binary *image)
{
	Elf_Data *types = elf_rawdata(elf_section(image->elf, ".BTF"), NULL);
	if (types && !kernel_files_find(&kernel->files, KERNEL_TYPES KERNEL_IMAGE))
		kernel_files_add(&kernel->files, KERNEL_TYPES KERNEL_IMAGE, types->d_buf,
		                 types->d_size);
	image->kernel_files = &kernel->files;
	/* Its per-CPU variables have small addresses, which a constant is seldom meant as. */
	image->is_fixed = false;
	kernel->image = image;
}

/* Returns the address of LABEL in the vmlinux, or 0 if there is none to use. */
static uint64_t image_open_vmlinux(struct kernel *kernel, const struct build_id *id,
                                   const char *label)
{
	const char *chosen = kernel->search.options->vmlinux;
	struct binary *image = memory_zeroed(1, sizeof(*image));
	image->search = (struct binary_locator){.path = chosen ? chosen : image_name,
	                                        .build_id = *id,
	                                        .symfs = kernel->search.options->symfs,
	                                        .offline = kernel->search.options->offline};
	if (chosen)
		binary_attach(image, elf_file_open_identified(chosen, id));
	else if (!kernel->search.options->kallsyms)
		binary_attach(image, kernel_search_vmlinux(kernel->search.header->os_release,
		                                           &image->search));
	uint64_t address = image->elf ? elf_label_address(image->elf, label) : 0;
	if (address) {
		image_adopt(kernel, image);
		return address;
	}
	if (chosen && !kernel->warning)
		kernel->warning =
			string_format("no names from %s (not the kernel that was recorded); give "
		                      "the vmlinux with the recording's build id",
		                      chosen);
	binary_free(image);
	return 0;
}

static char *image_missing_warning(const struct kernel *kernel)
{
	if (kernel->search.options->kallsyms)
		return string_format("no kernel names: %s lists no addresses in plain text; copy "
		                     "/proc/kallsyms as root",
		                     kernel->search.options->kallsyms);
	return string_copy(
		"no kernel names; give the recorded kernel's --kernel DIR, --vmlinux FILE or "
		"--kallsyms FILE");
}

/* The mapping's name ends in a label, and its file offset is where that label was. */
static void image_open(struct kernel *kernel, const struct mapping *mapping)
{
	const char *label = mapping->announced.path + strlen(image_name);
	label = *label ? label : "_text";
	uint64_t recorded = mapping->announced.file_offset;
	recorded = recorded ? recorded : mapping->announced.start;
	struct build_id id = recorded_build_id(kernel, mapping);

	uint64_t in_listing = 0;
	if (recorded && kernel_listing(kernel, mapping))
		in_listing = kallsyms_label_address(
			kernel_files_find(&kernel->files, KERNEL_SYMBOLS)->bytes, label);
	kernel->listing_has_image = in_listing;
	kernel->listing_bias = recorded - in_listing;
	uint64_t listed = recorded ? image_open_vmlinux(kernel, &id, label) : 0;
	if (!listed && in_listing) {
		listed = in_listing;
		kernel->image = kernel->listing;
	}
	kernel->bias = recorded - listed;
	if (!recorded && !kernel->warning)
		kernel->warning = string_copy("no kernel names: the recording does not say where "
		                              "the kernel was loaded; record as root");
	else if (!listed && !kernel->warning)
		kernel->warning = image_missing_warning(kernel);
}

/* PATH is "[name]" or ".../name.ko", perhaps compressed and with dashes for underscores. */
static bool module_is_at(const char *module, const char *path)
{
	path = path_base_name(path);
	path += *path == '[';
	for (; *module; module++, path++)
		if (*module != *path && (*module != '_' || *path != '-'))
			return false;
	return *path == ']' || *path == '.';
}

/* Modules move at each boot, so the listing counts only where it agrees with the mapping. */
static struct binary *module_listing(struct kernel *kernel, const struct mapping *mapping,
                                     uint64_t address)
{
	struct binary *listing = kernel_listing(kernel, mapping);
	const struct symbol *symbol =
		listing ? symbols_find(&listing->symbols.functions, address) : NULL;
	return symbol && symbol->origin && symbol->address >= mapping->announced.start &&
	                       module_is_at(symbol->origin, mapping->announced.path)
	               ? listing
	               : NULL;
}

struct binary *kernel_binary(struct kernel *kernel, const struct mapping *mapping, uint64_t address,
                             uint64_t *bias)
{
	*bias = 0;
	if (!mapping_is_kernel_image(mapping))
		return module_listing(kernel, mapping, address);
	if (!kernel->image_sought)
		image_open(kernel, mapping);
	kernel->image_sought = true;
	*bias = kernel->bias;
	return kernel->image;
}

struct binary *kernel_code(struct kernel *kernel, const struct mapping *mapping, uint64_t address,
                           uint64_t *bias)
{
	struct binary *binary = kernel_binary(kernel, mapping, address, bias);
	if (!mapping_is_kernel_image(mapping) || !kernel->listing_has_image ||
	    !binary_constant_bytes(kernel->listing, address - kernel->listing_bias, 1))
		return binary;
	*bias = kernel->listing_bias;
	return kernel->listing;
}

void kernel_warnings_add(const struct kernel *kernel, string_list *warnings)
{
	if (kernel->warning)
		vector_push(warnings, string_copy(kernel->warning));
	if ((kernel->image && kernel->image->has_unreadable_btf) ||
	    (kernel->listing && kernel->listing->has_unreadable_btf))
		vector_push(
			warnings,
			string_copy(
				"some kernel fields have no names: their BTF is damaged, or "
				"newer than libbpf; give the recorded kernel's --vmlinux FILE"));
}

Elf *kernel_vdso(struct kernel *kernel, const struct build_id *recorded)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number. */
	const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!own || (!recorded->size && !kernel_release_is_running(kernel->search.header)))
		return NULL;
	size_t size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
	if (!kernel->vdso)
		kernel->vdso = memcpy(memory_zeroed(size, 1), own, size);
	elf_version(EV_CURRENT);
	CLEANUP(elf_end_at_exit) Elf *elf = elf_memory(kernel->vdso, size);
	struct build_id found = elf_build_id(elf);
	return !recorded->size || build_id_equal(recorded, &found) ? TAKE(elf) : NULL;
}
