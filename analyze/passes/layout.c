/* A line as pahole would show it: members, holes and boundaries, with readers and writers. */
#include "analyze/passes/cells.h"

static const struct column columns[] = {
	COLUMN("offset"),
	COLUMN("size"),
	COLUMN("kind", NULL, COLUMN_DATA),
	COLUMN("field", NULL, COLUMN_DATA),
	COLUMN("member", NULL, COLUMN_DISPLAY | COLUMN_SHRINK),
	COLUMN("type", NULL, COLUMN_SPARSE | COLUMN_SHRINK),
	COLUMN("object_offset", "in object", COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("writers", "written by", COLUMN_DISPLAY | COLUMN_SHRINK),
	COLUMN("readers", "read by", COLUMN_DISPLAY | COLUMN_SHRINK),
	COLUMN("writer_tids", NULL, COLUMN_DATA),
	COLUMN("reader_tids", NULL, COLUMN_DATA),
};

struct drawing {
	const struct analysis *analysis;
	const struct line_detail *detail;
	struct table *table;
};

/* Adds the bytes from OFFSET, which are MEMBER's or, if that is NULL, nobody's. */
static void range_add(const struct drawing *drawing, int64_t offset, uint64_t size,
                      const struct layout_member *member)
{
	AUTO_VECTOR id_set writers = {0};
	AUTO_VECTOR id_set readers = {0};
	vector_for_each(group, &drawing->detail->groups) {
		int64_t last = group->offset + MAXIMUM(group->size, 1) - 1;
		if (last >= offset &&
		    (group->offset < offset || (uint64_t)group->offset - (uint64_t)offset < size))
			id_set_merge(group->op & OP_STORE ? &writers : &readers, &group->threads);
	}
	const struct layout_object *object =
		layout_object_at(&drawing->detail->layout, MAXIMUM(offset, 0));
	bool is_hole = object && object->type && !writers.count && !readers.count;
	const char *kind = member ? "member" : is_hole ? "hole" : "unknown";
	const struct analysis *analysis = drawing->analysis;
	table_add(drawing->table, cell_integer(offset), cell_integer(size), cell_text(kind),
	          cell_if(member, cell_text(member->path)),
	          member ? cell_text(member->path)
	                 : cell_toned(TONE_FAINT, cell_format("(%s)", kind)),
	          cell_if(member, cell_text(member->type)),
	          cell_if(object, cell_integer((uint64_t)offset - (uint64_t)object->offset)),
	          cell_toned(TONE_WARNING, cell_thread_names(analysis, &writers)),
	          cell_thread_names(analysis, &readers), cell_tids(analysis, &writers),
	          cell_tids(analysis, &readers));
}

static void boundary_add(const struct drawing *drawing, int64_t offset)
{
	table_add(drawing->table, cell_integer(offset), cell_null(), cell_text("boundary"),
	          cell_null(), cell_toned(TONE_FAINT, cell_text("--- line boundary ---")));
}

/* Where the bytes from OFFSET that no member covers change in kind, before END. */
static int64_t gap_end(const struct drawing *drawing, int64_t offset, int64_t end)
{
	vector_for_each(object, &drawing->detail->layout.objects) {
		int64_t edges[] = {object->offset,
		                   (int64_t)((uint64_t)object->offset + object->size)};
		for (size_t i = 0; i < ARRAY_COUNT(edges); i++)
			if (edges[i] > offset)
				end = MINIMUM(end, edges[i]);
	}
	vector_for_each(group, &drawing->detail->groups) {
		int64_t edge = group->offset + (group->offset > offset ? 0 : group->size);
		if (edge > offset)
			end = MINIMUM(end, edge);
	}
	return end;
}

static struct error *layout_run(struct analysis *analysis, const struct line *line,
                                struct table **table)
{
	const struct layout *layout = &line->detail->layout;
	if (!layout->objects.count) {
		*table = table_absent("nothing in this line has a name.");
		return NULL;
	}
	struct drawing drawing = {analysis, line->detail, *table = table_new(columns)};
	int64_t size = analysis->line_size;
	for (int64_t offset = 0, next_boundary = 0; offset < size;) {
		if (offset >= next_boundary) {
			boundary_add(&drawing, next_boundary);
			next_boundary += analysis->recording.rules.recorded_line_size;
		}
		const struct layout_member *member = layout_member_at(layout, offset);
		if (member) {
			range_add(&drawing, member->offset, member->size, member);
			uint64_t rest =
				member->size - ((uint64_t)offset - (uint64_t)member->offset);
			offset += (int64_t)MINIMUM(rest, (uint64_t)size);
			continue;
		}
		int64_t end = offset + 1, limit = gap_end(&drawing, offset, next_boundary);
		while (end < limit && !layout_member_at(layout, end))
			end++;
		range_add(&drawing, offset, (uint64_t)(end - offset), NULL);
		offset = end;
	}
	boundary_add(&drawing, size);
	return NULL;
}

const struct pass layout_pass = {"layout", "Layout of each line", .line_title = "Layout",
                                 .run_line = layout_run};
