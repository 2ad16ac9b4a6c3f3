#include "analyze/passes/kernel_entry.h"

struct kernel_entry kernel_entry_find(const struct recording *recording, uint32_t stack)
{
	uint32_t innermost = 0, outermost = 0;
	for (; stack; stack = recording_frame(recording, stack)->caller) {
		uint32_t id = recording_frame(recording, stack)->code;
		const struct recorded_code *code = recording_code(recording, id);
		if (code->kernel)
			continue;
		if (!code->is_library)
			return (struct kernel_entry){outermost, id};
		innermost = innermost ?: id;
		outermost = id;
	}
	return (struct kernel_entry){.call = innermost};
}
