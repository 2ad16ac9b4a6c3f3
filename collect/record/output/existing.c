#include "collect/record/output/existing.h"

#include <sys/mman.h>

#include "c2cdb/text.h"
#include "collect/binary/elf_file.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* Reads a number and the separator after it. */
static uint64_t number_take(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);
	*text += **text != '\0';
	return number;
}

/* LINE is "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". */
static bool mapping_parse(char *line, struct perf_mapping *mapping)
{
	mapping->start = number_take(&line, 16);
	mapping->size = number_take(&line, 16) - mapping->start;
	const char *mode = strsep(&line, " ");
	if (!line || strlen(mode) != strlen("rwxp"))
		return false;
	mapping->protection = (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
	                      (mode[2] == 'x' ? PROT_EXEC : 0);
	mapping->flags = mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->file_offset = number_take(&line, 16);
	mapping->major = (uint32_t)number_take(&line, 16);
	mapping->minor = (uint32_t)number_take(&line, 16);
	mapping->inode = number_take(&line, 10);
	line += strspn(line, " ");
	mapping->path = *line && !text_starts_with(line, "[anon:") ? line : "//anon";
	mapping->detailed = true;
	return true;
}

static void mappings_describe(struct output *output, int32_t pid, char *maps)
{
	while (maps) {
		struct perf_record record = {.type = PERF_RECORD_MMAP2,
		                             .misc = PERF_RECORD_MISC_USER,
		                             .pid = pid,
		                             .tid = pid};
		if (!mapping_parse(strsep(&maps, "\n"), &record.mapping))
			continue;
		if (!(record.mapping.protection & PROT_EXEC))
			record.misc |= PERF_RECORD_MISC_MMAP_DATA;
		output_synthesize(output, &record);
	}
}

void existing_process_describe(struct output *output, int32_t pid)
{
	AUTO_STRINGS string_list threads = host_list(output->host, "/proc/%d/task", pid);
	AUTO_FREE char *maps = NULL;
	vector_for_each(tid, &threads) {
		AUTO_FREE char *comm = host_read(output->host, "/proc/%d/task/%s/comm", pid, *tid);
		if (comm)
			output_synthesize(output, &(struct perf_record){
							  .type = PERF_RECORD_COMM,
							  .pid = pid,
							  .tid = (int32_t)strtol(*tid, NULL, 10),
							  .comm = comm,
						  });
		/* A main thread that has exited lists no mappings. */
		if (!maps)
			maps = host_read(output->host, "/proc/%d/task/%s/maps", pid, *tid);
	}
	mappings_describe(output, pid, maps);
}

static void kernel_mapping_add(struct output *output, struct perf_mapping mapping)
{
	/* kernel.kptr_restrict shows every address as 0. */
	if (mapping.start)
		output_synthesize(output, &(struct perf_record){.type = PERF_RECORD_MMAP,
		                                                .misc = PERF_RECORD_MISC_KERNEL,
		                                                .pid = -1,
		                                                .mapping = mapping});
}

/* SYMBOLS has lines of "ADDRESS TYPE NAME". */
static uint64_t symbol_find(const char *symbols, const char *name)
{
	AUTO_FREE char *ending = string_format(" %s\n", name);
	const char *line = symbols ? strstr(symbols, ending) : NULL;
	if (!line)
		return 0;
	while (line > symbols && line[-1] != '\n')
		line--;
	return strtoull(line, NULL, 16);
}

/* LINE is "NAME SIZE USES USERS STATE ADDRESS". */
static void module_describe(struct output *output, char *line)
{
	AUTO_FREE char *name = string_format("[%s]", strsep(&line, " "));
	const char *address = line ? strstr(line, " 0x") : NULL;
	if (address)
		kernel_mapping_add(output,
		                   (struct perf_mapping){.start = strtoull(address, NULL, 16),
		                                         .size = strtoull(line, NULL, 10),
		                                         .path = name});
}

void existing_kernel_describe(struct output *output)
{
	AUTO_FREE char *symbols = host_read(output->host, "/proc/kallsyms");
	uint64_t start = symbol_find(symbols, "_text");
	uint64_t end = symbol_find(symbols, "_end") ?: symbol_find(symbols, "_etext");
	kernel_mapping_add(output, (struct perf_mapping){.start = start,
	                                                 .size = end > start ? end - start : ~start,
	                                                 .file_offset = start,
	                                                 .path = KERNEL_NAME "_text"});
	AUTO_FREE char *modules = host_read(output->host, "/proc/modules");
	for (char *rest = modules; rest;)
		module_describe(output, strsep(&rest, "\n"));
	struct build_id id = running_kernel_build_id(output->host->root);
	if (id.size)
		vector_push(&output->header.binaries,
		            {.path = string_copy(KERNEL_NAME), .build_id = id, .kernel = true});
}
