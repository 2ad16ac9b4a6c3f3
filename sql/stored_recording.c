#include "c2cdb/recording.h"

#include <inttypes.h>

#include "c2cdb/dictionary.h"
#include "c2cdb/stored.h"

typedef void row_reader(struct recording *recording, sqlite3_stmt *row);

static struct error *rows_read(sqlite3 *db, const char *sql, row_reader *read,
                               struct recording *recording)
{
	AUTO_STMT sqlite3_stmt *row = NULL;
	struct error *error = db_prepare(db, sql, &row);
	while (!error && db_next(row, &error))
		read(recording, row);
	return error;
}

static char *text_at(sqlite3_stmt *row, int column)
{
	return string_copy(db_text(row, column));
}

static int64_t integer_or_unknown(sqlite3_stmt *row, int column)
{
	return db_is_null(row, column) ? -1 : sqlite3_column_int64(row, column);
}

static const char facts_sql[] =
	"SELECT source, source_reason, label, command, hostname, kernel, architecture, cpu_model,"
	" events, line_size, reports_transfers, samples_stores, start_ns, end_ns, cpu_time_ns,"
	" rate_hz, lost, throttled, parallel_windows, ticks_at_access, ticks_recovered,"
	" ticks_unreadable, rules_version, kernel_sampling, gap_reason, windowed_cpu_ns,"
	" (SELECT total(count) FROM census_rows WHERE kind <= 1)"
	" FROM recording_row LIMIT 1";
_Static_assert(KIND_HARDWARE == 0 && KIND_TICK == 1, "facts_sql counts these two kinds");

static void facts_read(struct recording *recording, sqlite3_stmt *row)
{
	int column = 0;
	const char *source = db_text(row, column++);
	for (enum source known = 0; source && known < SOURCE_COUNT; known++)
		if (!strcmp(source, source_names[known]))
			recording->rules.source = known;
	recording->source_reason = text_at(row, column++);
	recording->label = text_at(row, column++);
	recording->command = text_at(row, column++);
	recording->hostname = text_at(row, column++);
	recording->kernel = text_at(row, column++);
	recording->architecture = text_at(row, column++);
	recording->cpu_model = text_at(row, column++);
	recording->events = text_at(row, column++);
	recording->rules.recorded_line_size = db_u32(row, column++);
	recording->rules.reports_transfers = db_u64(row, column++);
	recording->samples_stores = db_u64(row, column++);
	recording->start_ns = db_u64(row, column++);
	recording->end_ns = db_u64(row, column++);
	recording->cpu_time_ns = integer_or_unknown(row, column++);
	recording->rate_hz = sqlite3_column_double(row, column++);
	recording->lost = db_u64(row, column++);
	recording->throttled = db_u64(row, column++);
	recording->parallel_windows = integer_or_unknown(row, column++);
	recording->ticks_at_access = db_u64(row, column++);
	recording->ticks_recovered = db_u64(row, column++);
	recording->ticks_unreadable = db_u64(row, column++);
	recording->rules_version = db_u32(row, column++);
	uint64_t kernel_sampling = db_u64(row, column++);
	if (kernel_sampling < KERNEL_SAMPLING_COUNT)
		recording->kernel_sampling = (enum kernel_sampling)kernel_sampling;
	recording->gap_reason = text_at(row, column++);
	recording->windowed_cpu_ns = db_u64(row, column++);
	recording->samples = db_u64(row, column++);
	recording->end_ns = MAXIMUM(recording->end_ns, recording->start_ns);
}

static void note_read(struct recording *recording, sqlite3_stmt *row)
{
	if (!db_is_null(row, 0))
		vector_push(&recording->notes, text_at(row, 0));
}

static void node_read(struct recording *recording, sqlite3_stmt *row)
{
	uint64_t node = db_u64(row, 0);
	if (node < NODE_LIMIT)
		vector_push(&recording->nodes,
		            (struct recorded_node){(uint16_t)node, integer_or_unknown(row, 1)});
}

static void cpu_read(struct recording *recording, sqlite3_stmt *row)
{
	uint64_t cpu = db_u64(row, 0), node = (uint64_t)integer_or_unknown(row, 1);
	if (cpu >= CPU_LIMIT || node >= NODE_LIMIT)
		return;
	while (recording->cpu_nodes.count <= cpu)
		vector_push(&recording->cpu_nodes, NODE_UNKNOWN);
	recording->cpu_nodes.items[cpu] = (uint16_t)node;
}

static void thread_read(struct recording *recording, sqlite3_stmt *row)
{
	vector_push(&recording->threads,
	            (struct recorded_thread){(int32_t)integer_or_unknown(row, 0),
	                                     (int32_t)integer_or_unknown(row, 1), text_at(row, 2),
	                                     db_u64(row, 3), db_u64(row, 4), db_u64(row, 5)});
}

static void mapping_read(struct recording *recording, sqlite3_stmt *row)
{
	vector_push(&recording->mappings,
	            (struct recorded_mapping){(int32_t)integer_or_unknown(row, 0), db_u64(row, 1),
	                                      db_u64(row, 2), text_at(row, 3)});
}

static char *code_name(const struct recorded_code *code)
{
	if (code->function)
		return string_copy(code->function);
	if (code->object && code->object_offset && code->object[0] != '[')
		return string_format("%s+0x%" PRIx64, basename(code->object), code->object_offset);
	return string_format("0x%" PRIx64, code->ip);
}

static void code_read(struct recording *recording, sqlite3_stmt *row)
{
	struct recorded_code *code = vector_add(&recording->code);
	code->ip = db_u64(row, 0);
	code->object_offset = db_u64(row, 1);
	code->object = text_at(row, 2);
	code->function = text_at(row, 3);
	code->location = text_at(row, 4);
	code->instruction = text_at(row, 5);
	code->kernel = db_u64(row, 6);
	code->is_library = db_u64(row, 7);
	code->name = code_name(code);
}

static void code_number(struct recording *recording)
{
	AUTO_DICTIONARY struct dictionary names = {0};
	AUTO_DICTIONARY struct dictionary objects = {0};
	vector_for_each(code, &recording->code) {
		code->name_number = dictionary_number_text(&names, code->name, NULL);
		code->object_number =
			dictionary_number_text(&objects, code->object ? code->object : "", NULL);
	}
}

static void frame_read(struct recording *recording, sqlite3_stmt *row)
{
	/* A caller that is not older could close a loop. */
	uint32_t caller = db_u64(row, 0) < recording->frames.count ? db_u32(row, 0) : 0;
	vector_push(&recording->frames, (struct recorded_frame){caller, db_u32(row, 1)});
}

static void extras_note(struct recording *recording, sqlite3_stmt *row)
{
	recording->has_stacks = db_u64(row, 0);
	recording->has_wall_times = db_u64(row, 1);
}

struct error *recording_load(sqlite3 *db, struct recording *recording)
{
	static const struct {
		const char *sql;
		row_reader *read;
	} parts[] = {
		{facts_sql, facts_read},
		{"SELECT note FROM note_rows ORDER BY id", note_read},
		{"SELECT node, memory_kib FROM node_rows ORDER BY node", node_read},
		{"SELECT cpu, node FROM cpu_rows", cpu_read},
		{"SELECT pid, tid, comm, running_ns, asleep_ns, preempted_ns"
	         " FROM thread_rows ORDER BY id",
	         thread_read},
		{"SELECT pid, start, size, path FROM mapping_rows ORDER BY id", mapping_read},
		{"SELECT ip, object_offset, object, function, location, instruction, kernel, "
	         "is_library"
	         " FROM code_rows ORDER BY id",
	         code_read},
		{"SELECT EXISTS (SELECT 1 FROM stack_rows, recording_row WHERE call_chains),"
	         " EXISTS (SELECT 1 FROM thread_rows WHERE running_ns NOT NULL)",
	         extras_note},
	};
	vector_push(&recording->threads, (struct recorded_thread){.pid = -1, .tid = -1});
	vector_push(&recording->mappings, (struct recorded_mapping){.pid = -1});
	vector_add(&recording->code)->name = string_copy("[unknown]");
	for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
		TRY(rows_read(db, parts[i].sql, parts[i].read, recording));
	code_number(recording);
	uint32_t size = recording->rules.recorded_line_size;
	if (!line_size_is_valid(size))
		return error_new("the database is damaged: its line size is %u", size);
	return NULL;
}

struct error *recording_frames_load(sqlite3 *db, struct recording *recording)
{
	if (recording->frames.count)
		return NULL;
	vector_add(&recording->frames);
	return rows_read(db, "SELECT caller, code FROM stack_rows ORDER BY id", frame_read,
	                 recording);
}

void recording_free(struct recording *recording)
{
	free(recording->source_reason);
	free(recording->label);
	free(recording->command);
	free(recording->hostname);
	free(recording->kernel);
	free(recording->architecture);
	free(recording->cpu_model);
	free(recording->events);
	free(recording->gap_reason);
	string_list_free(&recording->notes);
	vector_for_each(thread, &recording->threads)
		free(thread->comm);
	vector_for_each(mapping, &recording->mappings)
		free(mapping->path);
	vector_for_each(code, &recording->code) {
		free(code->object);
		free(code->function);
		free(code->location);
		free(code->instruction);
		free(code->name);
	}
	vector_free(&recording->nodes);
	vector_free(&recording->cpu_nodes);
	vector_free(&recording->threads);
	vector_free(&recording->code);
	vector_free(&recording->mappings);
	vector_free(&recording->frames);
}
