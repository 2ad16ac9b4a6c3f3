/* Each pass against perf c2c, against SQL on the samples view, or against a crafted answer. */
#include "tests/support/report_fixture.h"

enum {
	LINES = 12,
	CPUS = 16
};

/* Only encodings on which perf and we agree by design; c2cdb-recordings(7) lists the others. */
static void random_import(uint64_t seed)
{
	static const uint64_t sources[] = {LOAD_L1,          LOAD_LFB,        LOAD_L2,
	                                   LOAD_L3,          LOAD_LOCAL_HITM, LOAD_LOCAL_HITM,
	                                   LOAD_REMOTE_HITM, LOAD_LOCAL_DRAM, LOAD_REMOTE_DRAM,
	                                   STORE_L1,         STORE_L1,        STORE_L1_MISS};
	struct builder *builder = fixture_new(.cpus = CPUS, .nodes = 4);
	for (int i = 0; i < 6000; i++) {
		uint64_t line = random_next(&seed) % LINES, other = random_next(&seed) % LINES;
		uint64_t offset = 4160 * MINIMUM(line, other) + 8 * (random_next(&seed) % 3);
		uint64_t source = sources[random_next(&seed) % ARRAY_COUNT(sources)];
		int cpu = (int)(random_next(&seed) % CPUS);
		uint32_t latency = (uint32_t)(30 + random_next(&seed) % (i % 50 ? 400 : 90000));
		builder_sample(
			builder, .tid = FIRST_TID + cpu, .cpu = cpu,
			.ip = CODE + 8 * (random_next(&seed) % 6), .address = DATA + offset,
			.physical = NODE_MEMORY_BYTES * (offset / 4096 % 4) + 0x100000 + offset,
			.data_src = source, .weight = source & PERF_MEM_OP_STORE ? 0 : latency,
			.period = 1 + random_next(&seed) % 5000);
	}
	fixture_import(builder);
}

/* Rewrites perf's text as "L|address|local|remote|loads|stores" and, for the rows within a line,
 * "R|address|offset|ip|local|remote|three mean latencies|samples|CPUs". */
static const char perf_to_rows[] =
	"/Shared Data Cache Line Table/ { part = 1 }\n"
	"/Pareto/ { part = 2 }\n"
	"part == 1 && $2 ~ /^0x/ { print \"L|\" $2 \"|\" $7 \"|\" $8 \"|\" $10 \"|\" $11 }\n"
	"part == 2 && NF == 7 && $7 ~ /^0x/ { line = $7; remote = $2; local = $3 }\n"
	"part == 2 && $1 ~ /%$/ { printf \"R|%s|%s|%s|%.0f|%.0f|%d|%d|%d|%d|%d\\n\", line, $6, "
	"$9,\n"
	"  $2 * local / 100, $1 * remote / 100, $11, $10, $12, $13, $14 }\n";

/* Prints the rows that differ. perf rounds its means, and an exact half may go either way. */
static const char rows_to_differences[] =
	"{ key = $2 $3 $4; counts = $5 \" \" $6 \" \" $10 \" \" $11 }\n"
	"FILENAME == \"ours\" && /^R/ { ours[key] = $0; our_counts[key] = counts }\n"
	"FILENAME == \"theirs\" && /^R/ {\n"
	"  split(ours[key], our); same = our_counts[key] == counts\n"
	"  for (i = 7; i <= 9; i++) same = same && (our[i] - $i) ^ 2 <= 0.25\n"
	"  if (!same) print ours[key], \"is not\", $0\n"
	"  delete ours[key] }\n"
	"END { for (key in ours) print \"perf lacks\", ours[key] }\n";

static void rows_compare_with_perf(void)
{
	const char *ours =
		sql(":memory:",
	            "SELECT 'R', line.value ->> 'address', printf('0x%%x', r.value ->> 'offset'),"
	            " r.value ->> 'ip', r.value ->> 'local_hitm', r.value ->> 'remote_hitm',"
	            " coalesce(r.value ->> 'local_hitm_cycles', 0),"
	            " coalesce(r.value ->> 'remote_hitm_cycles', 0),"
	            " coalesce(r.value ->> 'other_load_cycles', 0),"
	            " r.value ->> 'samples', r.value ->> 'cpu_count'"
	            " FROM json_each('%s') AS line, json_each(line.value, '$.rows') AS r"
	            /* perf leaves out readers that took no HITM. */
	            " WHERE r.value ->> 'stores' OR r.value ->> 'local_hitm'"
	            " OR r.value ->> 'remote_hitm'",
	            json(report_json("--section offsets --top 0"), "$.offsets"));
	file_write("ours", ours, strlen(ours));
	file_write("differ.awk", rows_to_differences, strlen(rows_to_differences));
	assert_string_equal(run_ok("awk -F'|' -f differ.awk ours theirs"), "");
	/* Rows with equal counts may come in any order. */
	static const char order[] = "awk -F'|' '/^R/ { print $2, $3, $5 + $6 }' %s | sort -s -k1,1";
	assert_string_equal(run_ok(order, "ours"), run_ok(order, "theirs"));
}

TEST(lines_and_offsets_agree_with_perf)
{
	need_program("perf");
	file_write("rows.awk", perf_to_rows, strlen(perf_to_rows));
	for (uint64_t seed = 1; seed <= 4; seed++) {
		random_import(seed);
		run_ok("perf c2c report --stdio --no-source -f -i perf.data > perf.txt && awk -f "
		       "rows.awk perf.txt > theirs");
		const char *ours = json_rows(report_json("--top 0"), "$.lines",
		                             "address,local_hitm,remote_hitm,loads,stores");
		file_write("lines", ours, strlen(ours));
		assert_string_equal(run_ok("sort lines"),
		                    run_ok("sed -n 's/^L|//p' theirs | sort"));
		assert_string_equal(run_ok("awk -F'|' '{ print $2 + $3 }' lines"),
		                    run_ok("awk -F'|' '/^L/ { print $3 + $4 }' theirs"));
		rows_compare_with_perf();
	}
}

static void latencies_compare(const char *rows, const char *level, const char *condition)
{
	const char *ours = sql(
		":memory:",
		"SELECT value ->> 'count', value ->> 'min', value ->> 'median', round(value ->> "
		"'mean', 4), value ->> 'p90',"
		" value ->> 'p99', value ->> 'max', round(value ->> 'stddev', 4)"
		" FROM json_each('%s') WHERE value ->> 'level' = '%s' AND value ->> 'op' = 'load'",
		rows, level);
	const char *theirs =
		sql("c2c.db",
	            "WITH ranked AS (SELECT latency, cume_dist() OVER (ORDER BY latency) AS share, "
	            "avg(latency) OVER () AS mean"
	            "  FROM samples WHERE op = 'load' AND '%s' IN (level, 'all') AND %s)"
	            " SELECT count(*), min(latency), min(latency) FILTER (WHERE share >= 0.5), "
	            "round(mean, 4),"
	            "  min(latency) FILTER (WHERE share >= 0.9), min(latency) FILTER (WHERE share "
	            ">= 0.99), max(latency),"
	            "  round(sqrt(sum((latency - mean) * (latency - mean)) / (count(*) - 1)), 4) "
	            "FROM ranked",
	            level, condition);
	assert_string_equal(ours, theirs);
}

TEST(latencies_agree_with_sql)
{
	random_import(7);
	const char *report = report_json("--section latency,line_latency,histogram,extremes");
	static const char *const levels[] = {"l1",         "lfb",         "l2",
	                                     "l3",         "local_hitm",  "remote_hitm",
	                                     "local_dram", "remote_dram", "all"};
	for (size_t i = 0; i < ARRAY_COUNT(levels); i++) {
		latencies_compare(json(report, "$.latency"), levels[i], "true");
		latencies_compare(json(report, "$.line_latency[1].rows"), levels[i],
		                  text("line_id = %s", json(report, "$.line_latency[1].line_id")));
	}
	assert_string_equal(
		json_rows(report, "$.extremes",
	                  "latency,level,line_id,address,tid,cpu,function,location"),
		sql("c2c.db",
	            "SELECT latency, level, line_id, address, tid, cpu, function, location"
	            " FROM samples ORDER BY latency DESC, time_ns LIMIT 10"));
	assert_contains(json_rows(report, "$.histogram", "from,to,loads,transfers"),
	                sql("c2c.db", "SELECT 64, 127, count(*), sum(level LIKE '%%hitm') FROM "
	                              "samples WHERE latency BETWEEN 64 AND 127"));
}

static const char *sorted(const char *rows)
{
	file_write("unsorted", rows, strlen(rows));
	return run_ok("sort unsorted");
}

/* Each contended sample, with the last write to its line by another thread. */
static const char handovers[] =
	"WITH writes AS MATERIALIZED (SELECT * FROM samples WHERE op <> 'load'),"
	" handovers AS (SELECT reader.line_id, reader.function AS reader, reader.tid AS reader_tid,"
	"  writer.function AS writer, writer.tid AS writer_tid, max(writer.time_ns)"
	"  FROM samples AS reader JOIN writes AS writer USING (line_id)"
	"  WHERE reader.contended AND writer.tid <> reader.tid AND writer.time_ns < reader.time_ns"
	"  GROUP BY reader.time_ns) ";

TEST(functions_pairs_and_threads_agree_with_sql)
{
	random_import(8);
	const char *report =
		report_json("--section functions,pairs,threads,traffic,timeline --top 0");
	assert_string_equal(
		sorted(json_rows(report, "$.functions",
	                         "function,contended,local_hitm,remote_hitm,lines")),
		sorted(sql("c2c.db",
	                   "SELECT function, count(*), sum(level = 'local_hitm'), sum(level = "
	                   "'remote_hitm'),"
	                   " count(DISTINCT line_id) FROM samples WHERE contended GROUP BY 1")));
	assert_string_equal(json(report, "$.functions[0].contended"),
	                    sql("c2c.db", "SELECT sum(contended) FROM samples GROUP BY function "
	                                  "ORDER BY 1 DESC LIMIT 1"));
	assert_string_equal(sorted(json_rows(report, "$.pairs", "writer,reader,contended,lines")),
	                    sorted(sql("c2c.db",
	                               "%s SELECT writer, reader, count(*), count(DISTINCT "
	                               "line_id) FROM handovers GROUP BY 1, 2",
	                               handovers)));
	assert_string_equal(
		sorted(json_rows(report, "$.threads", "tid,comm,samples,contended")),
		sorted(sql(
			"c2c.db",
			"SELECT tid, comm, count(*), sum(contended) FROM samples GROUP BY tid")));
	assert_contains(json_rows(report, "$.traffic", "writer_tid,reader_tid,contended"),
	                sql("c2c.db",
	                    "%s SELECT 103, 110, count(*) || char(10) FROM handovers WHERE "
	                    "writer_tid = 103 AND reader_tid = 110",
	                    handovers));
	assert_string_equal(
		sql(":memory:", "SELECT sum(value ->> 'contended') FROM json_each('%s')",
	            json(report, "$.timeline")),
		sql("c2c.db", "SELECT sum(contended) FROM samples"));
}

TEST(a_section_is_the_same_alone_and_among_others)
{
	random_import(9);
	static const char *const sections[] = {"functions", "pairs", "traffic", "timeline"};
	static const char *const choices[] = {"", "--line-size 128", "--tid 101-108"};
	for (size_t i = 0; i < ARRAY_COUNT(choices); i++) {
		const char *all = report_json(text("--section all %s", choices[i]));
		for (size_t j = 0; j < ARRAY_COUNT(sections); j++) {
			const char *alone =
				report_json(text("--section %s %s", sections[j], choices[i]));
			const char *path = text("$.%s", sections[j]);
			assert_contains(json(alone, path), "contended");
			assert_string_equal(json(alone, path), json(all, path));
		}
	}
}

TEST(wide_tables_lose_nothing_that_was_asked_for)
{
	random_import(10);
	const char *offsets = run_ok("c2cdb report -N -c pid,iaddr --section offsets --top 1");
	assert_fits(offsets);
	assert_lacks(offsets, "..");
	assert_contains(offsets, "work.c:41");
	assert_contains(offsets, "3{4 ");
	const char *traffic = run_ok("c2cdb report --section traffic --top 0 | tr -s ' '");
	assert_contains(traffic, "\n writer \\ reader worker0 worker1 ");
	assert_contains(traffic, " worker14 worker15\n");
}

TEST(totals_count_the_shared_lines_apart)
{
	struct builder *builder = fixture_new();
	fixture_fight(builder, DATA, DATA + 8, 10);
	builder_sample(builder, .address = DATA, .data_src = LOAD_LFB | ACCESS_LOCKED);
	builder_sample(builder, .address = DATA + 64, .data_src = STORE_L1_MISS);
	builder_sample(builder, .address = 0x5000, .data_src = LOAD_LOCAL_DRAM);
	builder_sample(builder, .data_src = LOAD_L2);
	fixture_import(builder);
	const char *totals = text("\n%s\n", json_rows(report_json("--stats"), "$.totals",
	                                              "counter,recording,shared_lines"));
	static const char *const rows[] = {"cachelines|3|1",
	                                   "samples|44|41",
	                                   "locked|1|1",
	                                   "loads|23|21",
	                                   "loads_no_address|1|0",
	                                   "loads_lfb|1|1",
	                                   "loads_local_hitm|20|20",
	                                   "loads_llc_miss|1|0",
	                                   "stores_l1_hit|20|20",
	                                   "stores_l1_miss|1|0",
	                                   "address_in_no_mapping|1|0"};
	for (size_t i = 0; i < ARRAY_COUNT(rows); i++)
		assert_contains(totals, text("\n%s\n", rows[i]));
}

TEST(offsets_coalesce_by_the_chosen_keys)
{
	struct builder *builder = fixture_new(.nodes = 2);
	for (int i = 0; i < 12; i++)
		builder_sample(builder, .tid = FIRST_TID + i % 4, .cpu = i % 4,
		               .ip = CODE + 16 * (uint64_t)(i % 2), .address = DATA,
		               .data_src = i % 4 == 3 ? STORE_L1 : LOAD_LOCAL_HITM,
		               .weight = 10 * (uint32_t)(1 + i % 4));
	fixture_import(builder);
	static const char *const cases[][2] = {
		{"--section offsets", "NULL|NULL|f0|6|20|[0,1]|NULL\nNULL|NULL|f1|3|20|[0,1]|NULL"},
		{"-c dso -N", "NULL|NULL|NULL|9|20|[0,1]|[\"0{2 67% 0%}\",\"1{2 33% 100%}\"]"},
		{"-c pid -NN", "100|NULL|NULL|9|20|[0,1]|[\"0{0-1}\",\"1{2-3}\"]"},
		{"-c tid,iaddr", "NULL|103|f0|3|30|[1]|NULL\nNULL|102|f1|3|20|[0]|NULL\n"
	                         "NULL|101|f0|3|10|[0]|NULL\nNULL|104|f1|0|NULL|[1]|NULL"},
	};
	static const char keys[] =
		"pid,tid,function,local_hitm,local_hitm_cycles,nodes,node_detail";
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
		assert_string_equal(json_rows(report_json(cases[i][0]), "$.offsets[0].rows", keys),
		                    cases[i][1]);
	assert_string_equal(json_rows(report_json("-N"), "$.offsets[0].rows", "contended_percent"),
	                    "66.6667\n33.3333");
}

TEST(sparse_nodes_keep_their_ids)
{
	struct builder *builder = fixture_new(.cpus = 8, .nodes = 5, .nodes_with_cpus = 4,
	                                      .node_ids = {0, 2, 8, 9, 250});
	/* A line at home on node 8, written from node 0 and read from nodes 2 and 9. */
	for (int i = 0; i < 30; i++) {
		int cpu = (const int[]){1, 2, 3, 7, 7, 7}[i % 6];
		builder_sample(builder, .tid = FIRST_TID + cpu, .cpu = cpu,
		               .address = DATA + (cpu == 1 ? 0 : 8),
		               .physical = 2 * NODE_MEMORY_BYTES + 0x1000,
		               .data_src = cpu == 1 ? STORE_L1 : LOAD_REMOTE_HITM);
	}
	builder_mmap(builder, .start = 0x20000000, .size = 0x2000, .path = "/missing/table");
	for (int i = 0; i < 16; i++)
		builder_sample(builder, .tid = FIRST_TID + 4, .cpu = 4,
		               .address = i < 10 ? 0x20000040 : 0x20001000,
		               .physical = (uint64_t)(i < 10 ? 4 : 2) * NODE_MEMORY_BYTES + 0x5000,
		               .data_src = LOAD_L3);
	fixture_import(builder);
	const char *report =
		report_json("--section nodes,line_nodes,node_matrix,remote_mappings,remote_pages");
	assert_string_equal(json_rows(report, "$.nodes", "node,cpus"),
	                    "0|[0,1]\n2|[2,3]\n8|[4,5]\n9|[6,7]\n250|[]");
	assert_string_equal(json_rows(report, "$.line_nodes[0].rows",
	                              "node,home,remote_hitm,reading_cpus,writing_cpus"),
	                    "0|0|0|[]|[1]\n2|0|10|[2,3]|[]\n8|1|0|[]|[]\n9|0|15|[7]|[]");
	assert_string_equal(sql(":memory:",
	                        "SELECT count(*), group_concat((value ->> 'node') || '>' || (value "
	                        "->> 'home_node') || '=' ||"
	                        " nullif(value ->> 'samples', 0), ' ') FROM json_each('%s')",
	                        json(report, "$.node_matrix")),
	                    "20|0>8=5 2>8=10 8>8=6 8>250=10 9>8=15");
	assert_string_equal(json_rows(report, "$.remote_mappings",
	                              "mapping,samples,remote_percent,home_node,advice"),
	                    "//anon|30|100|8|interleave or copy "
	                    "it\n/missing/table|16|62.5|NULL|move it to node 8");
	assert_string_equal(json_rows(report, "$.remote_pages", "address,home_node,busiest_node"),
	                    "0x10000000|8|9\n0x20000000|250|8");
}

TEST(call_chains_fold)
{
	struct builder *builder = fixture_new(.with = PERF_SAMPLE_CALLCHAIN);
	for (uint64_t i = 0; i < 30; i++)
		builder_sample(
			builder, .tid = FIRST_TID, .ip = CODE, .address = DATA,
			.data_src = i < 20 ? LOAD_LOCAL_HITM : LOAD_L1,
			CALLCHAIN(CODE, CODE + (i < 25 ? 0x18U : 0x28U) + i % 2, CODE + 0x38));
	fixture_import(builder);
	assert_string_equal(
		json_rows(report_json("-g"), "$.callchains[0].rows", "offset,samples,chain"),
		"0|25|f0 < f1 < f3\n0|5|f0 < f2 < f3");
	fixture_edit("UPDATE code_rows SET function = 'a;b' || char(10) WHERE function = 'f2'");
	assert_string_equal(
		run_ok("c2cdb report --folded | sort"),
		"worker0;f3;a:b\\x0a;f0 5\nworker0;f3;f1;f0 5\nworker0;f3;f1;f0;[contended] 20\n");
}

SUITE(CASE(lines_and_offsets_agree_with_perf), CASE(latencies_agree_with_sql),
      CASE(functions_pairs_and_threads_agree_with_sql), CASE(totals_count_the_shared_lines_apart),
      CASE(offsets_coalesce_by_the_chosen_keys), CASE(sparse_nodes_keep_their_ids),
      CASE(call_chains_fold), CASE(a_section_is_the_same_alone_and_among_others),
      CASE(wide_tables_lose_nothing_that_was_asked_for))
