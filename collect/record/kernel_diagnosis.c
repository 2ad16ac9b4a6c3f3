#include "collect/record/kernel_diagnosis.h"

#include "collect/binary/kcore.h"
#include "collect/binary/kernel_search.h"
#include "collect/record/diagnosis.h"
#include "collect/record/sources/refusal.h"

#define VMLINUX_REMEDY "its debug package's vmlinux can stand in"

static const char *code_obstacle(const struct host *host)
{
	if (kcore_is_readable(host->root))
		return NULL;
	if (errno == ENOENT)
		return "this kernel has no /proc/kcore (CONFIG_PROC_KCORE); " VMLINUX_REMEDY;
	AUTO_FREE char *lockdown = host_read(host, "/sys/kernel/security/lockdown");
	if (lockdown && strstr(lockdown, "[confidentiality]"))
		return "the kernel's lockdown closes /proc/kcore; " VMLINUX_REMEDY;
	return "/proc/kcore takes root, and in a container CAP_SYS_RAWIO; " VMLINUX_REMEDY;
}

static void row_print(FILE *stream, const char *topic, const char *obstacle, const char *benefit)
{
	diagnosis_row_print(stream, topic, obstacle ? "no" : "yes", obstacle ?: benefit);
}

void kernel_diagnosis_print(const struct host *host, FILE *stream)
{
	fputs("\nThe kernel\n", stream);
	struct error *refusal = paranoid_level_check(host, PERMISSION_KERNEL);
	row_print(stream, "samples", refusal ? refusal->message : NULL,
	          "where its time goes, and from which calls; also physical addresses, and what a "
	          "thread sleeps on with --wall");
	error_free(refusal);

	CLEANUP(kernel_files_free) kernel_files files = {0};
	kernel_files_read_running_symbols(&files, host->root);
	row_print(stream, "symbols",
	          files.count ? NULL
	                      : "/proc/kallsyms shows no addresses; run as root, with "
	                        "kernel.kptr_restrict at 0 or 1",
	          "names for its functions and global variables");

	bool has_vmlinux = running_kernel_has_vmlinux(host->root);
	const char *obstacle = code_obstacle(host);
	row_print(stream, "code", has_vmlinux ? NULL : obstacle,
	          obstacle ? "from its vmlinux: ticks in the kernel get addresses"
	                   : "from /proc/kcore: ticks in the kernel get addresses");

	bool has_btf = host_has(host, "/sys/kernel/btf/vmlinux");
	row_print(stream, "types",
	          has_btf || has_vmlinux
	                  ? NULL
	                  : "this kernel has no BTF (CONFIG_DEBUG_INFO_BTF); " VMLINUX_REMEDY,
	          has_vmlinux ? "from its vmlinux: names for struct fields"
	          : obstacle  ? "from BTF; but naming a field takes the code too"
	                      : "from BTF: names for struct fields");
}
