/* Call chains as the kernel gives them, with no stack dump to improve on them. */
#include "collect/binary/unwind.h"
#include "tests/support/harness.h"

#define KERNEL_IP UINT64_C(0xffffffff81000010)
#define USER ((uint64_t)PERF_CONTEXT_USER)
#define KERNEL ((uint64_t)PERF_CONTEXT_KERNEL)
#define CHAIN(...)                                                                                 \
	.callchain = (const uint64_t[]){__VA_ARGS__},                                              \
	.callchain_count = ARRAY_COUNT(((const uint64_t[]){__VA_ARGS__}))

static const char *callers_of(struct perf_sample sample)
{
	const struct perf_header header = {0};
	CLEANUP(tasks_free_at_exit) struct tasks *tasks = tasks_new();
	CLEANUP(binaries_free_at_exit) struct binaries *binaries = binaries_new(NULL, &header);
	CLEANUP(unwinder_free_at_exit) struct unwinder *unwinder = unwinder_new(binaries, tasks);
	tasks_apply(tasks,
	            &(struct perf_record){PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, .pid = 1,
	                                  .mapping = {.size = 0x1000, .path = "/no/such/binary"}});
	const uint64_t *callers = NULL;
	size_t count = unwinder_callers(unwinder, tasks_thread(tasks, 1, 1), &sample, &callers);
	const char *listed = "";
	for (size_t i = 0; i < count; i++)
		listed = text("%s%s%" PRIx64, listed, i ? " " : "", callers[i]);
	return listed;
}

#define assert_callers(expected, ...)                                                              \
	assert_string_equal(callers_of((struct perf_sample){__VA_ARGS__}), expected)

TEST(markers_and_the_sampled_ip_are_left_out)
{
	assert_callers("", .ip = 0x10);
	assert_callers("", .ip = 0x10, CHAIN(USER));
	assert_callers("20 30", .ip = 0x10, CHAIN(USER, 0x10, 0x20, 0x30));
	assert_callers("ffffffff81000020 10 20", .ip = KERNEL_IP,
	               CHAIN(KERNEL, KERNEL_IP, KERNEL_IP + 0x10, USER, 0x10, 0x20));
}

TEST(the_user_ip_is_a_caller_of_a_sample_in_the_kernel)
{
	assert_callers("10 20", .ip = KERNEL_IP, CHAIN(USER, 0x10, 0x20));
}

TEST(a_deferred_chains_cookie_is_no_caller)
{
	assert_callers("", .ip = KERNEL_IP, CHAIN(KERNEL, KERNEL_IP, (uint64_t)-640, 0x77));
}

TEST(without_the_binary_a_stack_dump_changes_nothing)
{
	const uint8_t stack[64] = {0x44};
	const struct perf_registers registers = {
		PERF_SAMPLE_REGS_ABI_64, 0xff0fff, {[6] = 0x7010, 0x7000, 0x10}};
	assert_callers("20 30", .ip = 0x10, CHAIN(USER, 0x10, 0x20, 0x30), .stack = stack,
	               .stack_size = sizeof(stack), .user_registers = &registers);
}

SUITE(CASE(markers_and_the_sampled_ip_are_left_out),
      CASE(the_user_ip_is_a_caller_of_a_sample_in_the_kernel),
      CASE(a_deferred_chains_cookie_is_no_caller),
      CASE(without_the_binary_a_stack_dump_changes_nothing))
