#include "collect/import/sliced_pair.h"

#include "c2cdb/file.h"

void slice_summary_add(struct stored_line *whole, const struct stored_line *slice)
{
	struct line_summary sum = whole->summary;
	/* The first slice that is shared shows best who the line's users are. */
	if (!sum.shared)
		*whole = *slice;
	line_summary_add(&sum, &slice->summary);
	whole->summary = sum;
}

struct error *sliced_line_extend(const struct sliced_pair *pair, struct sliced_line *line,
                                 const struct line_row *row)
{
	if (line->samples) {
		line->row.sample_count += row->sample_count;
		line->row.read_only &= row->read_only;
		return NULL;
	}
	int descriptor = -1;
	TRY(file_open_unnamed(pair->beside, &descriptor));
	line->row = *row;
	line->samples = fdopen(descriptor, "w+");
	return line->samples ? NULL : error_new("%m");
}

static struct error *line_write(struct sliced_line *line, struct line_tables *tables)
{
	line->summary.id = line->summary.last_id = line_tables_next_id(tables);
	line_tables_add_line(tables, &line->row);
	if (ferror(line->samples) || fseek(line->samples, 0, SEEK_SET))
		return error_new("%m");
	for (uint64_t i = 0; i < line->row.sample_count; i++) {
		struct held_sample held;
		if (fread_unlocked(&held, sizeof(held), 1, line->samples) != 1)
			return error_new("%m");
		line_tables_add_sample(tables, &line->row, &held.sample, held.home_node,
		                       held.marks);
	}
	if (line->summary.summary.shared)
		line_tables_add_summary(tables, &line->summary, false);
	return NULL;
}

struct error *sliced_pair_write(struct sliced_pair *pair, struct line_tables *tables)
{
	bool has_both = pair->lines[1].samples;
	pair->summary.id = line_tables_next_id(tables);
	pair->summary.last_id = pair->summary.id + has_both;
	TRY(line_write(&pair->lines[0], tables));
	if (pair->summary.summary.shared)
		line_tables_add_summary(tables, &pair->summary, true);
	if (has_both)
		TRY(line_write(&pair->lines[1], tables));
	sliced_pair_free(pair);
	*pair = (struct sliced_pair){.beside = pair->beside};
	return NULL;
}

void sliced_pair_free(struct sliced_pair *pair)
{
	for (size_t i = 0; i < ARRAY_COUNT(pair->lines); i++)
		if (pair->lines[i].samples)
			fclose(pair->lines[i].samples);
}
