#include "collect/binary/kcore.h"

#include <elf.h>

#include "c2cdb/access.h"
#include "c2cdb/file.h"

enum {
	RUN_BYTES_LIMIT = 256 << 20 /* more is a wrong symbol, not code */
};

typedef VECTOR(Elf64_Phdr) segment_list;

void page_runs_add(page_runs *runs, uint64_t address, uint64_t size)
{
	uint64_t start = address - address % PAGE_BYTES;
	uint64_t end = address + size + -(address + size) % PAGE_BYTES;
	struct page_run *last = runs->count ? &runs->items[runs->count - 1] : NULL;
	if (last && start <= last->end)
		last->end = MAXIMUM(last->end, end);
	else
		vector_push(runs, {start, end});
}

static int kcore_open(const char *root)
{
	AUTO_FREE char *path = string_format("%s/proc/kcore", root);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool kcore_is_readable(const char *root)
{
	AUTO_CLOSE int kcore = kcore_open(root);
	char first = 0;
	/* A container's runtime mounts /dev/null on it. */
	errno = kcore < 0 ? errno : EPERM;
	return kcore >= 0 && read(kcore, &first, 1) == 1;
}

static bool bytes_read(int kcore, void *bytes, size_t size, uint64_t offset)
{
	struct error *error = file_read_at(kcore, bytes, size, offset);
	bool read = !error;
	error_free(error);
	return read;
}

static bool run_read(int kcore, const segment_list *segments, const struct page_run *run,
                     void *bytes)
{
	vector_for_each(segment, segments)
		if (segment->p_type == PT_LOAD && run->start >= segment->p_vaddr &&
		    run->end - segment->p_vaddr <= segment->p_filesz)
			return bytes_read(kcore, bytes, run->end - run->start,
			                  segment->p_offset + (run->start - segment->p_vaddr));
	return false;
}

void *kcore_copy(const char *root, const page_runs *runs, size_t *size)
{
	AUTO_CLOSE int kcore = kcore_open(root);
	Elf64_Ehdr header;
	*size = 0;
	if (!bytes_read(kcore, &header, sizeof(header), 0) ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	AUTO_VECTOR segment_list segments = {0};
	vector_extend(&segments, header.e_phnum);
	if (!bytes_read(kcore, segments.items, segments.count * sizeof(Elf64_Phdr), header.e_phoff))
		return NULL;

	AUTO_VECTOR VECTOR(uint8_t) image = {0};
	vector_extend(&image, sizeof(header) + runs->count * sizeof(Elf64_Phdr));
	header.e_phoff = sizeof(header);
	header.e_shoff = header.e_phnum = header.e_shnum = header.e_shstrndx = 0;
	vector_for_each(run, runs) {
		uint64_t length = run->end - run->start;
		if (length > RUN_BYTES_LIMIT || header.e_phnum == PN_XNUM - 1)
			continue;
		vector_reserve(&image, image.count + length);
		if (!run_read(kcore, &segments, run, image.items + image.count))
			continue;
		Elf64_Phdr copy = {PT_LOAD,    PF_R | PF_X,        image.count,
		                   run->start, .p_filesz = length, .p_memsz = length};
		memcpy(image.items + sizeof(header) + header.e_phnum++ * sizeof(copy), &copy,
		       sizeof(copy));
		image.count += length;
	}
	if (!header.e_phnum)
		return NULL;
	memcpy(image.items, &header, sizeof(header));
	*size = image.count;
	return TAKE(image.items);
}
