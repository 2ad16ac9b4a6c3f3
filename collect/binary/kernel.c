#include "collect/binary/kernel.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "c2cdb/file.h"
#include "c2cdb/text.h"

static const char image_name[] = "[kernel.kallsyms]";

void kernel_free(struct kernel *kernel)
{
	if (kernel->image != kernel->listing)
		binary_free(kernel->image);
	binary_free(kernel->listing);
	free(kernel->listing_text);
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
	vector_for_each(binary, &kernel->header->binaries)
		if (binary->kernel && (text_starts_with(binary->path, image_name) ||
		                       text_starts_with(path_base_name(binary->path), "vmlinux")))
			return binary->build_id;
	return (struct build_id){0};
}

static bool release_is_running(const struct kernel *kernel)
{
	struct utsname running;
	return recorded_on_this_host(kernel->header) && kernel->header->os_release &&
	       !uname(&running) && !strcmp(kernel->header->os_release, running.release);
}

static bool kernel_is_running(const struct kernel *kernel, const struct build_id *recorded)
{
	struct build_id running = running_kernel_build_id("");
	return recorded->size ? build_id_equal(recorded, &running) : release_is_running(kernel);
}

static char *listing_read(const struct kernel *kernel, const struct build_id *id)
{
	if (kernel->options->kallsyms)
		return file_text(kernel->options->kallsyms);
	AUTO_FREE char *cache = build_id_cache_directory();
	AUTO_FREE char *digits = build_id_text(id);
	AUTO_FREE char *cached = string_format("%s/%s/%s/kallsyms", cache, image_name, digits);
	AUTO_FREE char *text =
		kernel_is_running(kernel, id) ? regular_file_text("/proc/kallsyms") : NULL;
	/* To those who may not see them, the kernel shows every address as 0. */
	if (text && kallsyms_label_address(text, "_stext"))
		return TAKE(text);
	return id->size ? regular_file_text(cached) : NULL;
}

static struct binary *kernel_listing(struct kernel *kernel, const struct build_id *id)
{
	if (!kernel->listing_sought && (kernel->listing_text = listing_read(kernel, id))) {
		kernel->listing = memory_zeroed(1, sizeof(*kernel->listing));
		symbols_parse_kallsyms(&kernel->listing->symbols, kernel->listing_text,
		                       strlen(kernel->listing_text));
	}
	kernel->listing_sought = true;
	return kernel->listing;
}

static Elf *vmlinux_search(const struct kernel *kernel, struct binary_locator *search)
{
	static const char *const around[][2] = {{"/usr/lib/debug/boot/vmlinux-", ""},
	                                        {"/usr/lib/debug/lib/modules/", "/vmlinux"},
	                                        {"/lib/modules/", "/build/vmlinux"},
	                                        {"/boot/vmlinux-", ""}};
	const char *release = kernel->header->os_release, *root = search->symfs;
	for (size_t i = 0; release && search->build_id.size && i < ARRAY_COUNT(around); i++) {
		AUTO_FREE char *path = string_format("%s%s%s%s", root ? root : "", around[i][0],
		                                     release, around[i][1]);
		Elf *elf = elf_file_open_identified(path, &search->build_id);
		if (elf)
			return elf;
	}
	return binary_locator_build_id(search, &search->build_id);
}

/* Returns the address of LABEL in the vmlinux, or 0 if there is none to use. */
static uint64_t image_open_vmlinux(struct kernel *kernel, const struct build_id *id,
                                   const char *label)
{
	const char *chosen = kernel->options->vmlinux;
	struct binary *image = memory_zeroed(1, sizeof(*image));
	image->search = (struct binary_locator){.path = chosen ? chosen : image_name,
	                                        .build_id = *id,
	                                        .symfs = kernel->options->symfs,
	                                        .offline = kernel->options->offline};
	if (chosen)
		binary_attach(image, elf_file_open_identified(chosen, id));
	else if (!kernel->options->kallsyms)
		binary_attach(image, vmlinux_search(kernel, &image->search));
	uint64_t address = image->elf ? elf_label_address(image->elf, label) : 0;
	if (address) {
		kernel->image = image;
		return address;
	}
	if (chosen)
		kernel->warning =
			string_format("no names from %s (not the kernel that was recorded); give "
		                      "the vmlinux with the recording's build id",
		                      chosen);
	binary_free(image);
	return 0;
}

static char *image_missing_warning(const struct kernel *kernel)
{
	if (kernel->options->kallsyms)
		return string_format("no kernel names: %s lists no addresses in plain text; copy "
		                     "/proc/kallsyms as root",
		                     kernel->options->kallsyms);
	return string_copy(
		"no kernel names; give the recorded kernel's --vmlinux FILE or --kallsyms FILE");
}

/* The mapping's name ends in a label, and its file offset is where that label was. */
static void image_open(struct kernel *kernel, const struct mapping *mapping)
{
	const char *label = mapping->announced.path + strlen(image_name);
	label = *label ? label : "_text";
	uint64_t recorded = mapping->announced.file_offset;
	recorded = recorded ? recorded : mapping->announced.start;
	struct build_id id = recorded_build_id(kernel, mapping);

	uint64_t listed = recorded ? image_open_vmlinux(kernel, &id, label) : 0;
	if (recorded && !listed && kernel_listing(kernel, &id)) {
		listed = kallsyms_label_address(kernel->listing_text, label);
		kernel->image = listed ? kernel->listing : NULL;
	}
	kernel->bias = recorded - listed;
	if (!recorded)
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
	struct build_id id = recorded_build_id(kernel, mapping);
	struct binary *listing = kernel_listing(kernel, &id);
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

Elf *kernel_vdso(struct kernel *kernel, const struct build_id *recorded)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number. */
	const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!own || (!recorded->size && !release_is_running(kernel)))
		return NULL;
	size_t size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
	if (!kernel->vdso)
		kernel->vdso = memcpy(memory_zeroed(size, 1), own, size);
	elf_version(EV_CURRENT);
	CLEANUP(elf_end_at_exit) Elf *elf = elf_memory(kernel->vdso, size);
	struct build_id found = elf_build_id(elf);
	return !recorded->size || build_id_equal(recorded, &found) ? TAKE(elf) : NULL;
}
