/* What ticks in the kernel must carry to get addresses and names. */
#include "collect/binary/architectures.h"
#include "collect/binary/kcore.h"
#include "collect/binary/kernel_search.h"
#include "collect/record/sources/sources.h"

enum {
	/* The ip, and enough callers to get from a lock's slow path to the code that takes it. */
	KERNEL_FRAMES = 5
};

void kernel_ticks_plan(const struct host *host, const struct sampling *sampling, struct plan *plan)
{
	const struct architecture *architecture = architecture_native();
	if (plan->source != SOURCE_TIMER || plan->events.items[0].attr.exclude_kernel ||
	    !architecture || !architecture->decoder)
		return;
	/* Without code the registers are of no use; one who asks for the kernel may have a vmlinux.
	 */
	if (sampling->privilege != PRIVILEGE_KERNEL && !kcore_is_readable(host->root) &&
	    !running_kernel_has_vmlinux(host->root))
		return;
	int64_t deepest = host_number(host, KERNEL_FRAMES, "/proc/sys/kernel/perf_event_max_stack");
	vector_for_each(event, &plan->events) {
		struct perf_event_attr *attr = &event->attr;
		if (attr->config != PERF_COUNT_SW_CPU_CLOCK)
			continue;
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = architecture->sampled_registers;
		if (sampling->call_chains)
			continue;
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->exclude_callchain_user = true;
		attr->sample_max_stack = (uint16_t)MINIMUM(deepest, KERNEL_FRAMES);
	}
}
