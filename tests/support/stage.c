#include "tests/support/stage.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "collect/binary/elf_file.h"

void stage_free(struct stage *stage)
{
	layout_free(&stage->layout);
	code_name_free(&stage->name);
	data_namer_free_at_exit(&stage->namer);
	binaries_free_at_exit(&stage->binaries);
	tasks_free_at_exit(&stage->tasks);
}

void stage_map(struct stage *stage, struct perf_mapping mapping)
{
	if (!stage->tasks) {
		stage->tasks = tasks_new();
		stage->binaries = binaries_new(&stage->options, &stage->header);
	}
	bool kernel = mapping.start >> 63;
	tasks_apply(stage->tasks, &(struct perf_record){.type = PERF_RECORD_MMAP2,
	                                                .misc = kernel ? PERF_RECORD_MISC_KERNEL
	                                                               : PERF_RECORD_MISC_USER,
	                                                .pid = kernel ? -1 : STAGE_PID,
	                                                .mapping = mapping});
}

struct perf_mapping program_mapping(const char *path, uint64_t bias)
{
	AUTO_FREE char *absolute = realpath(path, NULL);
	CLEANUP(elf_end_at_exit) Elf *elf = elf_file_open(path);
	assert_non_null(elf);
	GElf_Phdr segment = {0};
	for (int i = 0; segment.p_type != PT_LOAD || !(segment.p_flags & PF_X); i++)
		assert_non_null(gelf_getphdr(elf, i, &segment));
	return (struct perf_mapping){.start = bias + segment.p_vaddr,
	                             .size = segment.p_memsz,
	                             .file_offset = segment.p_offset,
	                             .protection = PROT_READ | PROT_EXEC,
	                             .build_id = elf_build_id(elf),
	                             .path = text("%s", absolute),
	                             .detailed = true};
}

uint64_t program_symbol(const char *path, const char *name)
{
	uint64_t address = strtoull(run_ok("nm '%s' | grep ' %s$'", path, name), NULL, 16);
	assert_true(address);
	return address;
}

struct code_place stage_place(struct stage *stage, uint64_t ip)
{
	const struct process *process = tasks_thread(stage->tasks, STAGE_PID, STAGE_PID)->process;
	return (struct code_place){process, tasks_mapping(stage->tasks, process, ip), ip};
}

const struct code_name *stage_name(struct stage *stage, uint64_t ip)
{
	struct code_place place = stage_place(stage, ip);
	code_name_free(&stage->name);
	binaries_name_code(stage->binaries, &place, &stage->name);
	return &stage->name;
}

const struct layout *stage_describe(struct stage *stage, uint64_t address,
                                    const struct line_touch *touches, size_t count)
{
	if (!stage->namer)
		stage->namer = data_namer_new(stage->binaries, stage->tasks, NULL, NULL);
	struct code_place place = stage_place(stage, address);
	layout_free(&stage->layout);
	data_namer_describe(
		stage->namer,
		&(struct line_question){place.process, place.mapping, address, 64, touches, count},
		&stage->layout);
	return &stage->layout;
}

const char *stage_members(struct stage *stage, uint64_t address, const struct line_touch *touches,
                          size_t count)
{
	const char *list = "";
	const struct layout *layout = stage_describe(stage, address, touches, count);
	vector_for_each(member, &layout->members)
		list = text("%s%" PRId64 " %" PRIu64 " %s\n", list, member->offset, member->size,
		            member->path);
	return list;
}

const char *stage_warnings(struct stage *stage)
{
	const char *list = "";
	const string_list *warnings = binaries_warnings(stage->binaries, true);
	vector_for_each(warning, warnings)
		list = text("%s%s\n", list, *warning);
	return list;
}
