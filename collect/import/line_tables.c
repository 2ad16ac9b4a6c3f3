/* The columns here are those of sql/tables.sql, in its order. */
#include "collect/import/line_tables.h"

struct error *line_tables_start(struct line_tables *tables, sqlite3 *db, int descriptor)
{
	TRY(bulk_file_start(&tables->file, descriptor));
	TRY(bulk_table_start(&tables->samples, &tables->file, db, "sample_rows"));
	TRY(bulk_table_start(&tables->lines, &tables->file, db, "line_rows"));
	return bulk_table_start(&tables->summaries, &tables->file, db, "summary_rows");
}

struct error *line_tables_finish(struct line_tables *tables)
{
	bulk_table_finish(&tables->samples);
	bulk_table_finish(&tables->lines);
	bulk_table_finish(&tables->summaries);
	return bulk_file_finish(&tables->file);
}

void line_tables_free(struct line_tables *tables)
{
	bulk_table_free(&tables->samples);
	bulk_table_free(&tables->lines);
	bulk_table_free(&tables->summaries);
	bulk_file_free(&tables->file);
}

uint32_t line_tables_next_id(const struct line_tables *tables)
{
	return (uint32_t)tables->lines.last_id + 1;
}

void line_tables_add_line(struct line_tables *tables, const struct line_row *line)
{
	BULK_ROW(row);
	bulk_integer(&row, line->page);
	bulk_integer(&row, line->address);
	bulk_integer(&row, line->physical_address);
	bulk_integer(&row, line->mapping);
	bulk_integer(&row, line->kernel);
	bulk_integer(&row, line->read_only);
	bulk_integer(&row, tables->samples.last_id + 1);
	bulk_integer(&row, line->sample_count);
	bulk_table_add(&tables->lines, line_tables_next_id(tables), &row);
}

void line_tables_add_sample(struct line_tables *tables, const struct line_row *line,
                            const struct spooled_sample *sample, uint16_t home_node, unsigned marks)
{
	uint64_t offset = sample->address & (tables->line_size - 1);
	uint64_t cpu = (uint16_t)(sample->cpu + 1), node = (uint16_t)(home_node + 1);
	BULK_ROW(row);
	bulk_integer(&row, sample->time_ns);
	bulk_integer(&row, sample->code);
	bulk_integer(&row, sample->class);
	bulk_integer(&row, sample->thread);
	bulk_integer(&row, offset | cpu << PLACE_CPU_SHIFT | node << PLACE_NODE_SHIFT);
	bulk_integer(&row, sample->latency);
	bulk_integer(&row, sample->period);
	bulk_integer(&row, sample->stack);
	bulk_integer(&row, marks);
	bulk_integer(&row, sample->address - offset - line->address);
	if (sample->physical_address)
		bulk_integer(&row, sample->physical_address - offset - line->physical_address);
	else
		bulk_null(&row);
	bulk_table_add(&tables->samples, tables->samples.last_id + 1, &row);
}

void line_tables_add_summary(struct line_tables *tables, const struct stored_line *line,
                             bool is_pair)
{
	const struct line_summary *summary = &line->summary;
	const uint64_t integers[] = {
		line->last_id,
		line->mapping,
		line->address,
		line->kernel,
		summary->samples,
		summary->loads,
		summary->stores,
		summary->local_hitm,
		summary->remote_hitm,
		summary->local_peer,
		summary->remote_peer,
		summary->store_hitm,
		summary->parties,
		summary->overlap_windows,
		summary->verdict,
		summary->evidence,
		summary->doubt,
		summary->sizes_unknown,
		line->representatives.writer.code,
		line->representatives.writer.page_offset,
		line->representatives.other.code,
		line->representatives.other.page_offset,
	};
	BULK_ROW(row);
	for (size_t i = 0; i < ARRAY_COUNT(integers); i++)
		bulk_integer(&row, integers[i]);
	bulk_real(&row, summary->cost);
	bulk_real(&row, summary->false_share);
	bulk_table_add(&tables->summaries, 2 * (uint64_t)line->id + is_pair, &row);
}
