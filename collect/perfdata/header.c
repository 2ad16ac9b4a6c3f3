#include "collect/perfdata/reader.h"

void perf_header_free(struct perf_header *header)
{
	vector_for_each(event, &header->events) {
		free((*event)->name);
		free(*event);
	}
	vector_for_each(pmu, &header->pmus)
		free(pmu->name);
	vector_for_each(binary, &header->binaries)
		free(binary->path);
	free(header->hostname);
	free(header->os_release);
	free(header->perf_version);
	free(header->architecture);
	free(header->cpu_description);
	free(header->cpu_id);
	string_list_free(&header->command_line);
	free(header->events.items);
	free(header->cpus.items);
	free(header->nodes.items);
	free(header->memory.items);
	free(header->pmus.items);
	free(header->binaries.items);
	*header = (struct perf_header){0};
}

const char *perf_header_pmu_name(const struct perf_header *header, uint32_t type)
{
	vector_for_each(pmu, &header->pmus)
		if (pmu->type == type)
			return pmu->name;
	return NULL;
}
