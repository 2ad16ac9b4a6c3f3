/* Ticks in a real kernel, with its code from /proc/kcore and its types from BTF. */
#include "collect/binary/elf_file.h"
#include "tests/guest/guest.h"
#include "tests/support/builder.h"

#define RECORD "c2cdb record --no-watch -- " PROGRAMS "system_calls "
/* Of the lines whose accessed fields match a pattern. */
#define VERDICTS                                                                                   \
	"SELECT group_concat(DISTINCT verdict) FROM cachelines WHERE shared AND line_id IN "       \
	"(SELECT line_id FROM sightings WHERE field GLOB '%s')"
#define FILE_ACCESSES "FROM sightings WHERE field = 'struct file.f_count' AND op <> 'load'"

/* The same instructions and addresses as hardware would sample them, on another machine. */
static void pebs_recording_make(void)
{
	uint64_t start = strtoull(run_ok("grep -m1 ' _text$' /proc/kallsyms"), NULL, 16);
	struct builder *builder = builder_new("pebs.data");
	builder_exec(builder, DEFAULT_PID, "main");
	builder_mmap(builder, .pid = -1, .start = start, .offset = start, .size = 1 << 26,
	             .executable = true, .path = "[kernel.kallsyms]_text");
	vector_push(&builder_header(builder)->binaries,
	            {string_copy("[kernel.kallsyms]"), running_kernel_build_id(""), true});
	char *rest =
		(char *)sql("c2c.db", "SELECT cpu || ' ' || ip || ' ' || address " FILE_ACCESSES);
	while (*rest) {
		int32_t cpu = (int32_t)strtol(rest, &rest, 10);
		uint64_t ip = strtoull(rest, &rest, 16), address = strtoull(rest, &rest, 16);
		builder_sample(builder, .tid = DEFAULT_PID + cpu, .cpu = cpu, .ip = ip,
		               .address = address, .data_src = LOAD_LOCAL_HITM | ACCESS_LOCKED);
	}
	builder_finish(builder);
}

TEST(threads_that_duplicate_one_descriptor_share_its_file_and_their_table)
{
	run_ok(RECORD "shared 3");
	/* Each also has constants in its line, such as f_mode, whose reads are falsely shared. */
	static const char *const fields[] = {"struct file.f_count",
	                                     "struct files_struct.file_lock"};
	for (size_t i = 0; i < ARRAY_COUNT(fields); i++)
		assert_contains("<true> <mixed>", text("<%s>", sql("c2c.db", VERDICTS, fields[i])));
	const char *calls = run_ok("c2cdb report --section kernel_sharing");
	assert_contains(calls, "dup");
	assert_contains(calls, "close");
	assert_contains(calls, "system_calls.c:");

	pebs_recording_make();
	run_ok("c2cdb doctor --save-kernel saved && c2cdb import --kernel saved -o pebs.db "
	       "pebs.data");
	assert_string_equal(
		sql("pebs.db", "SELECT DISTINCT ip, field FROM samples ORDER BY 1"),
		sql("c2c.db", "SELECT DISTINCT ip, field " FILE_ACCESSES " ORDER BY 1"));
}

TEST(threads_with_tables_of_their_own_share_nothing)
{
	run_ok(RECORD "own 2");
	assert_string_equal(sql("c2c.db",
	                        "SELECT count(*) > 100 FROM sightings WHERE address > '0xf' "
	                        "AND function IN ('alloc_fd', 'filp_close', 'fput')"),
	                    "1");
	assert_string_equal(sql("c2c.db", VERDICTS, "struct file*"), "NULL");
}

TEST(a_module_gets_both_fields_of_its_false_sharing)
{
	run_ok("insmod $BUILD/tests/guest/modules/planted.ko && " RECORD "planted 2");
	assert_string_equal(sql("c2c.db", VERDICTS, "struct planted_counters.received"), "false");
	assert_string_equal(sql("c2c.db", VERDICTS, "struct planted_counters.sent"), "false");
}

TEST(most_ticks_at_an_access_get_an_address)
{
	run_ok("c2cdb record --no-watch -F 250 -- stepwise " PROGRAMS "system_calls mixed 4");
	const char *percent = sql("c2c.db", "SELECT 100 * count(address) / count(*) FROM samples "
	                                    "WHERE binary GLOB '[[]kernel*' AND op IS NOT NULL");
	assert_in_range(strtol(percent, NULL, 10), 80, 100);
}

SUITE(GUEST_CASE(threads_that_duplicate_one_descriptor_share_its_file_and_their_table),
      GUEST_CASE(threads_with_tables_of_their_own_share_nothing),
      GUEST_CASE(a_module_gets_both_fields_of_its_false_sharing),
      GUEST_CASE(most_ticks_at_an_access_get_an_address))
