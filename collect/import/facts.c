#include "collect/import/facts.h"

#include <math.h>

#include "collect/binary/elf_file.h"

static char *words_join(const string_list *words)
{
	char *joined = NULL;
	vector_for_each(word, words)
		string_append(&joined, "%s%s", joined ? " " : "", *word);
	return joined;
}

/* Of perf's own command line, the workload follows "--". */
static char *command_of(const struct import_input *input)
{
	if (input->side.command)
		return string_copy(input->side.command);
	string_list words = input->header->command_line;
	for (size_t i = 0; i + 1 < words.count; i++)
		if (!strcmp(words.items[i], "--"))
			return words_join(
				&(string_list){words.items + i + 1, words.count - i - 1, 0});
	return words_join(&words);
}

static char *event_names_of(const struct import_input *input)
{
	char *names = NULL;
	for (size_t i = 0; i < input->events.traits.count; i++) {
		const char *name = input->header->events.items[i]->name;
		if (name && input->events.traits.items[i].role != ROLE_IGNORED)
			string_append(&names, "%s%s", names ? ", " : "", name);
	}
	return names;
}

static enum kernel_sampling kernel_sampling_of(const struct import_input *input)
{
	for (size_t i = 0; i < input->events.traits.count; i++) {
		enum event_role role = input->events.traits.items[i].role;
		if (role != ROLE_IGNORED && role != ROLE_SWITCH &&
		    !input->header->events.items[i]->attr.exclude_kernel)
			return KERNEL_SAMPLED;
	}
	return input->side.kernel_refused ? KERNEL_REFUSED : KERNEL_NOT_ASKED;
}

static struct error *recording_store(const struct import_input *input,
                                     const struct import_tally *tally, sqlite3 *db)
{
	const struct perf_header *header = input->header;
	const struct side_file *side = &input->side;
	struct judge_rules rules = events_rules(&input->events, header);
	bool samples_stores = false;
	vector_for_each(event, &input->events.traits)
		samples_stores |= event->samples_stores;
	bool call_chains = false;
	vector_for_each(event, &header->events)
		call_chains |= (*event)->attr.sample_type & PERF_SAMPLE_CALLCHAIN &&
		               !(*event)->attr.exclude_callchain_user;
	AUTO_FREE char *command = command_of(input);
	AUTO_FREE char *events = event_names_of(input);

	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(db, "recording_row", &insert));
	return db_run(
		insert, "tttttttttuuuiindiiniiiuuuti", source_names[rules.source],
		side->source_reason, side->label, command, header->hostname, header->os_release,
		header->architecture, header->cpu_description, events, rules.recorded_line_size,
		rules.reports_transfers, samples_stores, tally->start_ns, tally->end_ns,
		side->cpu_time_ns ? (int64_t)side->cpu_time_ns : -1,
		input->events.tick_rate_hz > 0 ? input->events.tick_rate_hz : NAN, tally->lost,
		tally->throttled, tally->end_ns ? (int64_t)tally->parallel_windows : -1,
		tally->ticks_at_access, tally->ticks_recovered, tally->ticks_unreadable,
		(uint32_t)JUDGE_RULES_VERSION, (uint32_t)kernel_sampling_of(input), call_chains,
		side->gap_reason, side->windowed_cpu_ns);
}

static struct error *notes_store(const string_list *notes, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(db, "note_rows", &insert));
	vector_for_each(note, notes)
		TRY(db_run(insert, "t", *note));
	return NULL;
}

static struct error *unfinished_note_store(const struct import_input *input, sqlite3 *db)
{
	char *note =
		"The recorder did not finish, so what its trials and its reads of pointers had "
		"shown is lost: costs are rougher, and fewer ticks have an address.";
	bool matters = input->side.unfinished && input->events.tick_rate_hz > 0;
	return notes_store(&(string_list){.items = &note, .count = matters}, db);
}

static struct error *topology_store(const struct perf_header *header, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert_node = NULL;
	AUTO_STMT sqlite3_stmt *insert_cpu = NULL;
	TRY(db_prepare_insert(db, "node_rows", &insert_node));
	TRY(db_prepare_insert(db, "cpu_rows", &insert_cpu));
	vector_for_each(node, &header->nodes)
		TRY(db_run(insert_node, "ui", node->id, node->memory_kib));
	vector_for_each(cpu, &header->cpus)
		TRY(db_run(insert_cpu, "innn", (int64_t)(cpu - header->cpus.items),
		           (int64_t)cpu->node, (int64_t)cpu->core, (int64_t)cpu->socket));
	return NULL;
}

static struct error *threads_store(const struct tasks *tasks, const struct sleeps *sleeps,
                                   sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(db, "thread_rows", &insert));
	vector_for_each(thread, tasks_threads(tasks)) {
		struct thread_times times = sleeps_thread_times(sleeps, *thread);
		TRY(db_run(insert, "iitnnn", (int64_t)(*thread)->process->pid,
		           (int64_t)(*thread)->tid, (*thread)->comm, times.running_ns,
		           times.asleep_ns, times.preempted_ns));
	}
	return NULL;
}

static struct error *mappings_store(const struct import_input *input, sqlite3 *db)
{
	/* A recording has build ids either in its mappings or, by path, in its header. */
	AUTO_MAP struct map listed = {0};
	AUTO_DICTIONARY struct dictionary paths = {0};
	vector_for_each(binary, &input->header->binaries) {
		bool added = false;
		struct map_entry *entry =
			map_entry(&listed, dictionary_number_text(&paths, binary->path, &added));
		static struct build_id ambiguous;
		entry->pointer = added ? &binary->build_id : &ambiguous;
	}
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(db, "mapping_rows", &insert));
	vector_for_each(item, tasks_mappings(input->tasks)) {
		const struct mapping *mapping = *item;
		const struct perf_mapping *announced = &mapping->announced;
		const struct build_id *id = &announced->build_id;
		if (!id->size && announced->path)
			id = map_get_pointer(&listed,
			                     dictionary_number_text(&paths, announced->path, NULL));
		AUTO_FREE char *build_id = id && id->size ? build_id_text(id) : NULL;
		TRY(db_run(
			insert, "iiiiitnuuuit", (int64_t)mapping->pid, mapping->time_ns,
			announced->start, announced->size, announced->file_offset, announced->path,
			announced->detailed ? (int64_t)announced->protection : -1, mapping->shared,
			announced->major, announced->minor, announced->inode, build_id));
	}
	return NULL;
}

static struct error *census_store(const struct census *census, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert_row = NULL;
	AUTO_STMT sqlite3_stmt *insert_latency = NULL;
	TRY(db_prepare_insert(db, "census_rows", &insert_row));
	TRY(db_prepare_insert(db, "latency_rows", &insert_latency));
	vector_for_each(row, &census->rows)
		TRY(db_run(insert_row, "uuuuuiid", row->class.kind, row->class.op, row->class.level,
		           row->class.flags, row->class.has_address, row->count, row->costed,
		           row->cost));
	vector_for_each(row, &census->latencies)
		TRY(db_run(insert_latency, "uuui", row->level, row->store, row->latency,
		           row->count));
	return NULL;
}

struct error *facts_store(const struct import_input *input, const struct spooled_recording *spooled,
                          const struct census *census, const string_list *notes, sqlite3 *db)
{
	TRY(db_begin(db));
	TRY(recording_store(input, &spooled->tally, db));
	TRY(notes_store(&input->side.notes, db));
	TRY(unfinished_note_store(input, db));
	TRY(notes_store(notes, db));
	TRY(topology_store(input->header, db));
	TRY(threads_store(input->tasks, &spooled->sleeps, db));
	TRY(mappings_store(input, db));
	TRY(catalog_store(&spooled->catalog, db));
	TRY(census_store(census, db));
	return db_commit(db);
}
