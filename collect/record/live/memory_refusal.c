#include "collect/record/live/memory_refusal.h"

#include <inttypes.h>

#include "c2cdb/message.h"

/* Yama's levels: 1 allows only our descendants, 2 only root, and 3 nobody. */
static char *refusal_words(const struct host *host, int32_t pid)
{
	static const char *const remedies[] = {
		"Record with sudo, or in a container with CAP_SYS_PTRACE",
		"Record with sudo, or start the program with 'c2cdb record -- COMMAND'",
		"Record with sudo", "Only a reboot can lower that setting"};
	uint64_t scope = (uint64_t)host_number(host, 0, "/proc/sys/kernel/yama/ptrace_scope");
	char *text = string_format("The memory of process %d may not be read", pid);
	if (scope)
		string_append(&text, " (kernel.yama.ptrace_scope is %" PRIu64 ")", scope);
	string_append(&text,
	              ", so it gets no trials and fewer addresses, and its costs are rougher. %s.",
	              remedies[MINIMUM(scope, ARRAY_COUNT(remedies) - 1)]);
	return text;
}

/* The kernel checks the permission before the address. */
static void sample_observe(void *context, const struct live_sample *sample)
{
	struct memory_refusal *refusal = context;
	int32_t pid = sample->record->pid;
	uint64_t value = 0;
	if (!sample->is_tick || refusal->noted ||
	    map_entry(&refusal->tried, (uint32_t)pid)->value++ ||
	    refusal->host->memory_read(pid, 0, 1, &value) || errno != EPERM)
		return;
	refusal->noted = true;
	char *note = refusal_words(refusal->host, pid);
	message_warn("%s", note);
	vector_push(refusal->notes, note);
}

void memory_refusal_start(struct memory_refusal *refusal, const struct host *host,
                          struct live_resolver *resolver, string_list *notes)
{
	*refusal = (struct memory_refusal){.host = host, .notes = notes};
	vector_push(&resolver->observers, {sample_observe, .context = refusal});
}

void memory_refusal_free(struct memory_refusal *refusal)
{
	map_free(&refusal->tried);
}
