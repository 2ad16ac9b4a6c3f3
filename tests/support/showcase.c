#include "tests/support/showcase.h"

#include "c2cdb/layout.h"
#include "tests/support/builder.h"
#include "tests/support/harness.h"

enum {
	DATA = 0x600000,
	THREADS = 4,
	ROUNDS = 400,
	ROUND_NS = 2000000,
	MAIN = 0x402000
};

static void round_add(struct builder *builder, int line, uint64_t *seed)
{
	for (int side = 0; side < 2; side++) {
		int thread = (line + side * (1 + line % 2)) % THREADS;
		uint64_t address = DATA + 64 * (uint64_t)line + 8 * (uint64_t)side;
		uint64_t ip =
			DEFAULT_IP + 0x100 * (uint64_t)side + 0x1000 * (uint64_t)(line % 3 + 2);
		bool remote = thread >= THREADS / 2;
		struct sample_spec sample = {
			.tid = DEFAULT_PID + 1 + thread,
			.cpu = thread,
			.ip = ip,
			.address = address,
			.physical = address,
			.data_src = remote ? LOAD_REMOTE_HITM : LOAD_LOCAL_HITM,
			.weight = (remote ? 250U : 80U) + (uint32_t)(random_next(seed) % 200),
			CALLCHAIN(ip, MAIN),
		};
		builder_add_sample(builder, &sample);
		sample.data_src = STORE_L1;
		sample.weight = 0;
		builder_add_sample(builder, &sample);
	}
}

static void recording_write(int lines, const char *name)
{
	struct builder *builder = builder_new("perf.data", .cpus = THREADS, .nodes = 2,
	                                      .command = name, .with = PERF_SAMPLE_CALLCHAIN);
	builder_exec(builder, DEFAULT_PID, "server");
	builder_mmap(builder, .start = DATA, .size = 0x100000,
	             .path = name ? text("/%s", name) : NULL);
	for (int thread = 0; thread < THREADS; thread++)
		builder_thread(builder, DEFAULT_PID, DEFAULT_PID + 1 + thread,
		               name && !thread ? name : text("worker-%d", thread));
	uint64_t seed = 1;
	for (int round = 0; round < ROUNDS; round++) {
		builder_at(builder, (uint64_t)(round + 1000) * ROUND_NS);
		for (int line = 0; line < lines; line++)
			if (random_next(&seed) % (uint64_t)(line + 1) == 0)
				round_add(builder, line, &seed);
	}
	builder_finish(builder);
}

/* There is no binary to find names in, so they are written where the importer would put them. */
static void names_write(const char *name)
{
	static const char statements[] =
		"UPDATE code_rows SET"
		" function = CASE ip %% 4096 WHEN 256 THEN coalesce(%Q, 'consume') WHEN 0 THEN"
		"  'produce' ELSE 'main' END, location = coalesce(%Q, 'queue.c') || ':21';"
		"INSERT INTO object_rows (line, number, kind, name, type, offset, size, alignment)"
		" SELECT id, 0, %d, 'queue' || ((address - %d) / 64), coalesce(%Q, 'struct queue'),"
		"  0, 64, 64 FROM line_rows WHERE id;"
		"INSERT INTO member_rows (line, offset, size, object, path, pattern, type, is_lock)"
		" SELECT line, column1, 8, 0, name || '.' || column2, name || '.' || column2, "
		"'long', 0"
		" FROM object_rows, (VALUES (0, 'head'), (8, coalesce(%Q, 'tail')), (16, "
		"'capacity'))";
	char *filled = sqlite3_mprintf(statements, name, name, OBJECT_GLOBAL, DATA, name, name);
	AUTO_DB sqlite3 *db = NULL;
	assert_int_equal(sqlite3_open("c2c.db", &db), SQLITE_OK);
	assert_int_equal(sqlite3_exec(db, filled, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_free(filled);
}

void showcase_import(int lines, const char *name)
{
	recording_write(lines, name);
	run_ok("c2cdb import");
	names_write(name);
}
