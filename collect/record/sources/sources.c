#include "collect/record/sources/sources.h"

#include "collect/record/sources/refusal.h"

enum source source_native(const struct host *host)
{
	AUTO_FREE char *cpus = host_read(host, "/proc/cpuinfo");
	AUTO_FREE char *vendor = text_field(cpus, "vendor_id");
	AUTO_FREE char *implementer = text_field(cpus, "CPU implementer");
	AUTO_FREE char *cpu = text_field(cpus, "cpu");
	if (vendor && !strcmp(vendor, "GenuineIntel"))
		return SOURCE_PEBS;
	if (vendor && (!strcmp(vendor, "AuthenticAMD") || !strcmp(vendor, "HygonGenuine")))
		return SOURCE_IBS;
	if (implementer)
		return SOURCE_SPE;
	return cpu && !strncasecmp(cpu, "POWER", strlen("POWER")) ? SOURCE_POWER : SOURCE_OTHER;
}

struct error *source_absent(const struct host *host, enum source source)
{
	static const struct {
		const char *name, *maker, *remedy;
	} sources[SOURCE_COUNT] = {
		[SOURCE_PEBS] =
			{"PEBS", "an Intel",
	                 "it needs a kernel that knows this CPU, and the PMU enabled in the "
	                 "firmware"},
		[SOURCE_IBS] = {"IBS", "an AMD", "enable it in the firmware's setup"},
		[SOURCE_SPE] = {"SPE", "an Arm",
	                        "if the CPU has it, run 'sudo modprobe arm_spe_pmu' and boot with "
	                        "kpti=off; in a virtual machine, use a bare-metal instance"},
		[SOURCE_POWER] = {"memory sampling", "a POWER", "it needs POWER9 or later"},
	};
	if (source != source_native(host))
		return error_new("this is not %s CPU", sources[source].maker);
	if (host_is_virtual(host))
		return error_new("this virtual machine has no %s; a bare-metal instance would",
		                 sources[source].name);
	return error_new("the kernel offers no %s; %s", sources[source].name,
	                 sources[source].remedy);
}
