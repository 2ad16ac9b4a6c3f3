#include "collect/host/pmu_sysfs.h"

#include "c2cdb/command.h"
#include "c2cdb/text.h"

bool pmu_has(const struct host *host, const char *pmu, const char *file)
{
	return host_has(host, PMU_FOLDER "/%s/%s", pmu, file);
}

int64_t pmu_capability(const struct host *host, const char *pmu, const char *name)
{
	return host_number(host, 0, PMU_FOLDER "/%s/caps/%s", pmu, name);
}

void pmu_cpus(const struct host *host, const char *pmu, cpu_list *cpus)
{
	AUTO_FREE char *cores = host_read(host, PMU_FOLDER "/%s/cpus", pmu);
	AUTO_FREE char *mask = host_read(host, PMU_FOLDER "/%s/cpumask", pmu);
	cpu_list_parse(cores ? cores : mask, cpus);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return !strcmp(name, "config2") ? &attr->config2 : NULL;
}

/* FORMAT is such as "config:0-7,32-35"; its bits take those of VALUE from the lowest up. */
static struct error *field_set(struct perf_event_attr *attr, char *format, uint64_t value)
{
	__u64 *word = config_word(attr, strsep(&format, ":"));
	AUTO_VECTOR cpu_list bits = {0};
	if (!word || !cpu_list_parse(format, &bits) || bits.items[bits.count - 1] > 63)
		return error_new("its format is not supported");
	vector_for_each(bit, &bits) {
		*word = (*word & ~(UINT64_C(1) << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	return value ? error_new("the value does not fit in %zu bits", bits.count) : NULL;
}

/* TERM is "name=value", or "name" for the value 1. */
static struct error *term_apply(const struct host *host, const char *pmu, char *term,
                                struct perf_event_attr *attr)
{
	const char *name = strsep(&term, "=");
	uint64_t value = 1;
	if (term)
		TRY(option_integer(name, term, 0, UINT64_MAX, &value));
	__u64 *word = config_word(attr, name);
	if (word) {
		*word = value;
		return NULL;
	}
	AUTO_FREE char *format = host_read(host, PMU_FOLDER "/%s/format/%s", pmu, name);
	if (!format)
		return error_new("the PMU %s has no event or field '%s'", pmu, name);
	return error_wrap(field_set(attr, format, value), "%s/%s", pmu, name);
}

struct error *pmu_encode(const struct host *host, const char *pmu, const char *terms,
                         struct perf_event_attr *attr)
{
	int64_t type = host_number(host, -1, PMU_FOLDER "/%s/type", pmu);
	if (type < 0)
		return error_new("there is no PMU '%s' in " PMU_FOLDER, pmu);
	attr->type = (uint32_t)type;
	AUTO_FREE char *copy = string_copy(terms);
	for (char *rest = copy, *term; rest && *rest && (term = text_next_item(&rest));) {
		AUTO_FREE char *named = host_read(host, PMU_FOLDER "/%s/events/%s", pmu, term);
		for (char *fields = named ? named : term; fields;)
			TRY(term_apply(host, pmu, strsep(&fields, ","), attr));
	}
	return NULL;
}
