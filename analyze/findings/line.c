#include "analyze/findings/line.h"

void line_detail_free(struct line_detail *detail)
{
	layout_free(&detail->layout);
	access_group_list_free(&detail->groups);
	free(detail);
}

struct error *line_detail_load(struct scanner *scanner, struct line *line)
{
	if (line->detail)
		return NULL;
	CLEANUP(line_detail_free_at_exit)
	struct line_detail *detail = memory_zeroed(1, sizeof(*detail));
	TRY(stored_layout_load(scanner->reader, &line->stored, &detail->layout));
	TRY(scanner_line_groups(scanner, &line->stored, false, COALESCE_CODE | COALESCE_OP,
	                        &detail->groups));
	line->detail = TAKE(detail);
	return NULL;
}
