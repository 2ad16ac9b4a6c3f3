#include "analyze/passes/cells.h"

#include "analyze/passes/titles.h"
#include "analyze/table/display.h"
#include "c2cdb/text.h"

enum {
	/* Two threads are named only if that takes no more than one long name. */
	NAMES_WIDTH = 16,
	COMMAND_WIDTH = 48
};

bool pass_is_always_default(const struct analysis *analysis)
{
	(void)analysis;
	return true;
}

const char *obstacle_to_addresses(const struct analysis *analysis)
{
	return analysis->totals.with_address || analysis->lines.count
	               ? NULL
	               : "no sample has a data address.";
}

const char *obstacle_to_latencies(const struct analysis *analysis)
{
	if (recording_is_timer(&analysis->recording))
		return "the timer source measures no latencies.";
	return analysis->census.latencies.count ? NULL : "no sample has a latency.";
}

const char *obstacle_to_topology(const struct analysis *analysis)
{
	return analysis->recording.nodes.count
	               ? NULL
	               : "the recording does not say which NUMA nodes there are.";
}

const char *obstacle_to_numa(const struct analysis *analysis)
{
	return analysis->recording.nodes.count == 1 ? "the machine has one node."
	                                            : obstacle_to_topology(analysis);
}

struct cell cell_level_count(const struct analysis *analysis, uint64_t count)
{
	return cell_if(analysis->totals.has_levels, cell_count(count));
}

struct cell cell_cost(const struct analysis *analysis, double cost)
{
	return cell_percent(analysis_cost_percent(analysis, cost));
}

struct cell cell_share(uint64_t part, uint64_t whole)
{
	return cell_if(whole, cell_percent(100.0 * (double)part / (double)whole));
}

enum tone verdict_tone(enum verdict verdict)
{
	return verdict == VERDICT_FALSE     ? TONE_BAD
	       : verdict == VERDICT_UNKNOWN ? TONE_FAINT
	                                    : TONE_WARNING;
}

struct cell cell_verdict(enum verdict verdict)
{
	/* Alone, "false" and "true" would read as booleans. */
	AUTO_FREE char *words = string_format("%s%s", verdict_names[verdict],
	                                      verdict == VERDICT_UNKNOWN ? "" : " sharing");
	return cell_toned(verdict_tone(verdict), cell_term(verdict_names[verdict], words));
}

static const char *location_of(const struct analysis *analysis, uint32_t code)
{
	return analysis->options.no_source ? NULL
	                                   : recording_code(&analysis->recording, code)->location;
}

struct cell cell_location(const struct analysis *analysis, uint32_t code)
{
	return cell_text(location_of(analysis, code));
}

struct cell cell_short_location(const struct analysis *analysis, uint32_t code)
{
	const char *location = location_of(analysis, code);
	return cell_if(location, cell_text(basename(location)));
}

struct cell cell_ids(const id_set *ids)
{
	return cell_integers(ids->items, ids->count);
}

static struct cell cell_task_ids(const struct analysis *analysis, const id_set *threads, bool pids)
{
	AUTO_VECTOR id_set ids = {0};
	vector_for_each(id, threads) {
		const struct recorded_thread *thread = recording_thread(&analysis->recording, *id);
		int32_t task = pids ? thread->pid : thread->tid;
		if (task >= 0)
			id_set_add(&ids, (uint32_t)task);
	}
	return cell_ids(&ids);
}

struct cell cell_tids(const struct analysis *analysis, const id_set *threads)
{
	return cell_task_ids(analysis, threads, false);
}

struct cell cell_pids(const struct analysis *analysis, const id_set *threads)
{
	return cell_task_ids(analysis, threads, true);
}

char *command_shorten(const struct recording *recording)
{
	const char *command = recording->command ? recording->command : "";
	const char *slash = memrchr(command, '/', strcspn(command, " "));
	AUTO_FREE char *printable = text_printable(slash ? slash + 1 : command);
	return text_abridge(printable, COMMAND_WIDTH);
}

char *thread_label(const struct recording *recording, uint32_t thread)
{
	const struct recorded_thread *self = recording_thread(recording, thread);
	bool distinct = self->comm && *self->comm;
	vector_for_each(other, &recording->threads)
		if (distinct && other->tid != self->tid && other->comm)
			distinct = strcmp(other->comm, self->comm) != 0;
	return distinct ? string_copy(self->comm) : string_format("%d", self->tid);
}

struct cell cell_thread_names(const struct analysis *analysis, const id_set *threads)
{
	AUTO_FREE char *names = NULL;
	for (size_t i = 0; i < MINIMUM(threads->count, 2); i++) {
		AUTO_FREE char *label = thread_label(&analysis->recording, threads->items[i]);
		string_append(&names, "%s%s", names ? ", " : "", label);
	}
	if (threads->count > 2 || (threads->count == 2 && strlen(names) > NAMES_WIDTH))
		return cell_format("%zu %s", threads->count,
		                   threads_are_processes(&analysis->recording, threads)
		                           ? "processes"
		                           : "threads");
	return cell_text(names);
}

struct cell cell_field(const struct layout *layout, uint32_t offset)
{
	const struct layout_member *member = layout_member_at(layout, offset);
	return cell_if(member, cell_text(member->path));
}

const struct layout_object *line_main_object(const struct analysis *analysis,
                                             const struct line *line, const struct layout *layout)
{
	const struct representative_accesses *sides = &line->stored.representatives;
	uint32_t mask = analysis->line_size - 1;
	const struct layout_object *object =
		layout_object_at(layout, sides->writer.page_offset & mask);
	return object ? object : layout_object_at(layout, sides->other.page_offset & mask);
}

struct cell cell_object(const struct layout_object *object)
{
	if (!object)
		return cell_null();
	AUTO_FREE char *words = type_in_words(layout_object_label(object));
	return cell_term(layout_object_label(object), words);
}

void table_hide_zeroes(struct table *table)
{
	for (size_t column = 0; column < table->column_count; column++) {
		unsigned *flags = &table_own_column(table, column)->flags;
		bool blank = (*flags & (COLUMN_SPARSE | COLUMN_DISPLAY)) == COLUMN_SPARSE;
		for (size_t row = 0; blank && row < table->row_count; row++) {
			const struct cell *cell = table_cell(table, row, column);
			blank = cell->type == CELL_NULL ||
			        (cell->type == CELL_COUNT && !cell->count);
		}
		*flags |= blank ? COLUMN_DATA : 0;
	}
}

void table_keep_top(struct table *table, const struct analysis *analysis, const char *key,
                    size_t usual)
{
	table_sort(table, table_find(table, key), true);
	size_t shown = analysis_top(analysis, table->row_count, usual);
	if (shown < table->row_count)
		string_append(&table->caption, "%sThe first %zu of %zu.", table->caption ? " " : "",
		              shown, table->row_count);
	table_truncate(table, shown);
	table_hide_zeroes(table);
}

struct ranked_row {
	double weight;
	bool writes;
	size_t row;
};

typedef VECTOR(struct ranked_row) ranked_rows;

static int ranked_row_compare(const void *left, const void *right)
{
	const struct ranked_row *first = left, *second = right;
	int order = COMPARE(second->weight, first->weight);
	return order ? order : COMPARE(first->row, second->row);
}

/* Marks LIMIT of the ROWS, which are more, and says so in TABLE's caption. Allocated. */
static bool *busiest_mark(ranked_rows *rows, size_t limit, struct table *table)
{
	string_append(&table->caption, "%sThe main %zu of %zu rows.", table->caption ? " " : "",
	              limit, rows->count);
	vector_sort(rows, ranked_row_compare);
	bool *kept = memory_zeroed(rows->count, sizeof(*kept));
	size_t count = 0;
	for (size_t i = 0; i < rows->count && count < limit / 2; i++) {
		kept[rows->items[i].row] = rows->items[i].writes;
		count += rows->items[i].writes;
	}
	for (size_t i = 0; count < limit; i++) {
		count += !kept[rows->items[i].row];
		kept[rows->items[i].row] = true;
	}
	return kept;
}

void table_keep_busiest(struct table *table, const char *key, size_t limit)
{
	if (table->row_count <= limit)
		return;
	AUTO_VECTOR ranked_rows rows = {0};
	for (size_t row = 0; row < table->row_count; row++) {
		const struct cell *op = table_get(table, row, "op");
		bool writes = op->type == CELL_TEXT && strcmp(op->text, op_names[OP_LOAD]) != 0;
		vector_push(&rows, {cell_number(table_get(table, row, key)), writes, row});
	}
	AUTO_FREE bool *kept = busiest_mark(&rows, limit, table);
	table_filter(table, kept);
}

shown_groups groups_choose(const struct analysis *analysis, const access_group_list *groups,
                           struct table *table)
{
	size_t limit = analysis->options.line_rows;
	AUTO_FREE bool *kept = NULL;
	if (limit && groups->count > limit) {
		AUTO_VECTOR ranked_rows rows = {0};
		for (size_t i = 0; i < groups->count; i++)
			vector_push(&rows, {(double)groups->items[i].tally.samples,
			                    groups->items[i].op & OP_STORE, i});
		kept = busiest_mark(&rows, limit, table);
	}
	shown_groups shown = {0};
	for (size_t i = 0; i < groups->count; i++)
		if (!kept || kept[i])
			vector_push(&shown, &groups->items[i]);
	return shown;
}

struct cell cell_group_nodes(const struct access_group *group)
{
	AUTO_VECTOR id_set nodes = {0};
	vector_for_each(share, &group->nodes)
		vector_push(&nodes, share->node);
	return cell_ids(&nodes);
}
