/* The last step of an import: the small tables that describe the recording and its machine. */
#include "collect/import/importer.h"

static char *words_join(const string_list *words)
{
	char *joined = NULL;
	vector_for_each(word, words)
		string_append(&joined, "%s%s", joined ? " " : "", *word);
	return joined;
}

/* Of perf's own command line, the workload follows "--". */
static char *command_of(const struct importer *importer)
{
	if (importer->side.command)
		return string_copy(importer->side.command);
	string_list words = importer->header->command_line;
	for (size_t i = 0; i + 1 < words.count; i++)
		if (!strcmp(words.items[i], "--"))
			return words_join(
				&(string_list){words.items + i + 1, words.count - i - 1, 0});
	return words_join(&words);
}

static char *event_names_of(const struct importer *importer)
{
	char *names = NULL;
	for (size_t i = 0; i < importer->events.count; i++) {
		const char *name = importer->header->events.items[i]->name;
		if (name && importer->events.items[i].role != ROLE_IGNORED)
			string_append(&names, "%s%s", names ? ", " : "", name);
	}
	return names;
}

static struct error *recording_store(const struct importer *importer, sqlite3 *db)
{
	const struct perf_header *header = importer->header;
	const struct import_tally *tally = &importer->tally;
	const struct side_file *side = &importer->side;
	struct judge_rules rules = importer_rules(importer);
	bool samples_stores = false;
	vector_for_each(event, &importer->events)
		samples_stores |= event->samples_stores;
	AUTO_FREE char *command = command_of(importer);
	AUTO_FREE char *events = event_names_of(importer);

	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare(
		db,
		"INSERT INTO recording_row VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
		"nullif(?, 0), nullif(?, 0), ?, ?, ?, ?, ?, ?)",
		&insert));
	return db_run(insert, "tttttttttuuuiiidiiniii", source_names[rules.source],
	              side->source_reason, side->label, command, header->hostname,
	              header->os_release, header->architecture, header->cpu_description, events,
	              rules.recorded_line_size, rules.reports_transfers, samples_stores,
	              tally->start_ns, tally->end_ns, side->cpu_time_ns, importer->tick_rate_hz,
	              importer_lost(importer), tally->throttled,
	              tally->end_ns ? (int64_t)tally->parallel_windows : -1, tally->ticks_at_access,
	              tally->ticks_recovered, tally->ticks_unreadable);
}

static struct error *notes_store(const string_list *notes, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare(db, "INSERT INTO note_rows (note) VALUES (?)", &insert));
	vector_for_each(note, notes)
		TRY(db_run(insert, "t", *note));
	return NULL;
}

static struct error *topology_store(const struct perf_header *header, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert_node = NULL;
	AUTO_STMT sqlite3_stmt *insert_cpu = NULL;
	TRY(db_prepare(db, "INSERT OR IGNORE INTO node_rows VALUES (?, ?)", &insert_node));
	TRY(db_prepare(db, "INSERT INTO cpu_rows VALUES (?, ?, ?, ?)", &insert_cpu));
	vector_for_each(node, &header->nodes)
		TRY(db_run(insert_node, "ui", node->id, node->memory_kib));
	vector_for_each(cpu, &header->cpus)
		TRY(db_run(insert_cpu, "innn", (int64_t)(cpu - header->cpus.items),
		           (int64_t)cpu->node, (int64_t)cpu->core, (int64_t)cpu->socket));
	return NULL;
}

static struct error *threads_store(const struct tasks *tasks, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare(db, "INSERT INTO thread_rows (pid, tid, comm) VALUES (?, ?, ?)", &insert));
	vector_for_each(thread, tasks_threads(tasks))
		TRY(db_run(insert, "iit", (int64_t)(*thread)->process->pid, (int64_t)(*thread)->tid,
		           (*thread)->comm));
	return NULL;
}

static struct error *mappings_store(const struct tasks *tasks, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare(db,
	               "INSERT INTO mapping_rows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
	               "nullif(lower(hex(?)), ''))",
	               &insert));
	vector_for_each(item, tasks_mappings(tasks)) {
		const struct mapping *mapping = *item;
		const struct perf_mapping *announced = &mapping->announced;
		sqlite3_bind_blob(insert, 12, announced->build_id.bytes, announced->build_id.size,
		                  SQLITE_STATIC);
		TRY(db_run(insert, "iiiiitnuuui", (int64_t)mapping->pid, mapping->time_ns,
		           announced->start, announced->size, announced->file_offset,
		           announced->path,
		           announced->detailed ? (int64_t)announced->protection : -1,
		           mapping->shared, announced->major, announced->minor, announced->inode));
	}
	return NULL;
}

static struct error *census_store(const struct census *census, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert_row = NULL;
	AUTO_STMT sqlite3_stmt *insert_latency = NULL;
	TRY(db_prepare(db, "INSERT INTO census_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)", &insert_row));
	TRY(db_prepare(db, "INSERT INTO latency_rows VALUES (?, ?, ?, ?)", &insert_latency));
	vector_for_each(row, &census->rows)
		TRY(db_run(insert_row, "uuuuuiid", row->class.kind, row->class.op, row->class.level,
		           row->class.flags, row->class.has_address, row->count, row->costed,
		           row->cost));
	vector_for_each(row, &census->latencies)
		TRY(db_run(insert_latency, "uuui", row->level, row->store, row->latency,
		           row->count));
	return NULL;
}

struct error *importer_store_facts(const struct importer *importer, sqlite3 *db)
{
	TRY(db_execute(db, "BEGIN"));
	TRY(recording_store(importer, db));
	TRY(notes_store(&importer->side.notes, db));
	TRY(notes_store(&importer->notes, db));
	TRY(topology_store(importer->header, db));
	TRY(threads_store(importer->tasks, db));
	TRY(sleeps_store(&importer->sleeps, db));
	TRY(mappings_store(importer->tasks, db));
	TRY(catalog_store(&importer->catalog, db));
	TRY(census_store(&importer->census, db));
	return db_execute(db, "COMMIT");
}
