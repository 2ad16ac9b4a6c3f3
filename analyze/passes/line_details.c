#include "analyze/passes/line_details.h"

#include "analyze/passes/cells.h"

enum {
	/* Of one line. With long C++ names that is some 100 KB. */
	SEARCHED_NAME_LIMIT = 1000,
};

static id_set line_threads(const struct line *line)
{
	id_set threads = {0};
	vector_for_each(group, &line->detail->groups)
		id_set_merge(&threads, &group->threads);
	return threads;
}

static void name_gather(string_list *names, const char *name)
{
	if (names->count < SEARCHED_NAME_LIMIT)
		name_set_add(names, name);
}

/* Its fields, functions and threads, also those of the rows that its tables leave out. */
static struct cell cell_line_names(const struct analysis *analysis, const struct line *line,
                                   const id_set *threads)
{
	CLEANUP(string_list_free) string_list names = {0};
	vector_for_each(member, &line->detail->layout.members)
		name_gather(&names, member->path);
	vector_for_each(id, threads)
		name_gather(&names, recording_thread(&analysis->recording, *id)->comm);
	vector_for_each(group, &line->detail->groups)
		name_gather(&names, recording_code(&analysis->recording, group->code)->name);
	vector_for_each(id, threads) {
		AUTO_FREE char *tid =
			string_format("%d", recording_thread(&analysis->recording, *id)->tid);
		name_gather(&names, tid);
	}
	return cell_texts(names.items, names.count);
}

/* Nests in each row of LINES the table that PASS makes of that line. */
static struct error *lines_nest(struct table *lines, struct analysis *analysis,
                                const struct pass *pass)
{
	table_add_column(
		lines, (struct column){pass->name, pass_line_title(pass), .flags = COLUMN_DETAIL});
	for (size_t row = 0; row < lines->row_count; row++) {
		struct table *nested = NULL;
		TRY(pass_run(pass, analysis, analysis->lines.items[row], &nested));
		if (pass == &callchains_pass && analysis->options.line_rows)
			table_keep_busiest(nested, "samples", analysis->options.line_rows);
		table_set(lines, row, pass->name, cell_table(nested));
	}
	return NULL;
}

static struct error *lines_deepen(struct table *lines, struct analysis *analysis, bool to_explore)
{
	TRY(lines_nest(lines, analysis, &accesses_pass));
	/* The page says once what the source cannot measure, but call chains are asked for. */
	for (const struct pass *const *pass = passes; to_explore && *pass; pass++)
		if ((*pass)->run_line && *pass != &offsets_pass &&
		    (*pass == &callchains_pass || !pass_obstacle(*pass, analysis)))
			TRY(lines_nest(lines, analysis, *pass));
	if (to_explore)
		table_add_column(
			lines, (struct column){"names", .flags = COLUMN_SEARCHED | COLUMN_DISPLAY});
	for (size_t row = 0; row < lines->row_count; row++) {
		const struct line *line = analysis->lines.items[row];
		AUTO_VECTOR id_set threads = line_threads(line);
		table_set(lines, row, "pids", cell_pids(analysis, &threads));
		if (to_explore)
			table_set(lines, row, "names", cell_line_names(analysis, line, &threads));
	}
	return NULL;
}

struct error *lines_in_depth(struct analysis *analysis, enum line_depth depth, struct table **table)
{
	bool to_explore = depth == LINES_WITH_ALL;
	AUTO_TABLE struct table *lines = NULL;
	TRY(lines_list(analysis, to_explore ? PAGE_BLOCK_LIMIT : SIZE_MAX, &lines));
	if (to_explore && lines->row_count < analysis_top(analysis, analysis->lines.count, 0))
		string_append(&lines->caption,
		              " A page holds no more; JSON and CSV have them all.");
	if (depth != LINES_FLAT)
		TRY(lines_deepen(lines, analysis, to_explore));
	*table = TAKE(lines);
	return NULL;
}
