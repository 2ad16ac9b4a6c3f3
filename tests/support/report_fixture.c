#include "tests/support/report_fixture.h"

struct builder *fixture_open(const struct machine_spec *machine)
{
	struct builder *builder = builder_open("perf.data", machine);
	builder_exec(builder, DEFAULT_PID, "workload");
	builder_mmap(builder, .start = CODE, .size = 0x10000, .path = "/missing/workload",
	             .executable = true, .read_only = true);
	builder_mmap(builder, .start = DATA, .size = DATA_SIZE);
	for (int i = 0; i < (machine->cpus ? (int)machine->cpus : 4); i++)
		builder_thread(builder, DEFAULT_PID, FIRST_TID + i, text("worker%d", i));
	return builder;
}

void fixture_import(struct builder *builder)
{
	builder_finish(builder);
	run_ok("c2cdb import perf.data");
	fixture_edit(
		"UPDATE code_rows SET function = 'f' || ((ip - %d) / 16),"
		" location = 'src/work.c:' || (ip - %d + 1) WHERE ip >= %d; DELETE FROM note_rows",
		CODE, CODE, CODE);
}

void fixture_add_fight(struct builder *builder, struct fight fight)
{
	for (int turn = 0; turn < 2 * fight.rounds; turn++) {
		int thread = turn % 2;
		struct sample_spec sample = {
			.tid = FIRST_TID + thread,
			.cpu = thread,
			.ip = (uint64_t)(CODE + 16 * (fight.function + thread)),
			.address = thread ? fight.second : fight.first,
			.data_src = LOAD_LOCAL_HITM,
			.weight = fight.latency ? fight.latency : 100};
		builder_add_sample(builder, &sample);
		sample.data_src = STORE_L1;
		sample.weight = 0;
		sample.ip += 4;
		builder_add_sample(builder, &sample);
	}
}

void fixture_calm(struct builder *builder, int count)
{
	for (int i = 0; i < count; i++)
		builder_sample(builder, .tid = FIRST_TID + i % 2, .cpu = i % 2,
		               .ip = CODE + 16 * 99,
		               .address = DATA + DATA_SIZE - 4096 * (uint64_t)(1 + i % 2),
		               .data_src = LOAD_L3, .weight = 100);
}

void fixture_edit(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *statements = string_vformat(format, arguments);
	va_end(arguments);
	AUTO_DB sqlite3 *db = NULL;
	assert_int_equal(sqlite3_open("c2c.db", &db), SQLITE_OK);
	assert_ok(db_execute(db, statements));
}

const char *report_json(const char *options)
{
	return run_ok("c2cdb report --format json %s", options);
}

const char *json_rows(const char *document, const char *path, const char *keys)
{
	AUTO_FREE char *copy = string_copy(keys);
	AUTO_FREE char *columns = NULL;
	for (char *rest = copy, *key; (key = strsep(&rest, ","));)
		string_append(&columns, "%sjson_extract(value, '$.%s')", columns ? ", " : "", key);
	char *items = sqlite3_mprintf("%Q", json(document, path));
	const char *rows = sql(":memory:", "SELECT %s FROM json_each(%s)", columns, items);
	sqlite3_free(items);
	return rows;
}

void assert_fits(const char *report)
{
	for (const char *line = report; *line; line += strcspn(line, "\n") + 1)
		if (strcspn(line, "\n") > 100)
			fail_msg("too wide: %.*s", (int)strcspn(line, "\n"), line);
}
