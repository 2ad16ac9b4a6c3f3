#include "analyze/render/printer.h"

#include "analyze/table/display.h"

void printer_span(struct printer printer, enum tone tone, const char *text)
{
	if (printer.tone_codes && tone != TONE_PLAIN)
		fprintf(printer.stream, "%s%s%s", printer.tone_codes[tone], text,
		        printer.tone_codes[TONE_PLAIN]);
	else
		fputs(text, printer.stream);
}

void printer_pad(struct printer printer, size_t width)
{
	fprintf(printer.stream, "%*s", (int)width, "");
}

size_t printer_room(struct printer printer)
{
	const size_t least = 8;
	return MAXIMUM(printer.width, printer.indent + least) - printer.indent;
}

/* How much of TEXT goes on this line. A word longer than a line is broken, unless unabridged. */
static size_t line_length(struct printer printer, const char *text)
{
	size_t length = text_fit(text, printer_room(printer));
	if (!text[length])
		return length;
	const char *space = memrchr(text, ' ', length + 1);
	while (space && space > text && space[-1] == ' ')
		space--;
	if (space && space > text)
		return (size_t)(space - text);
	return printer.unabridged ? length + strcspn(text + length, " ") : length;
}

void printer_paragraph(struct printer printer, enum tone tone, const char *text)
{
	while (*text) {
		size_t length = line_length(printer, text);
		AUTO_FREE char *line = memory_checked(strndup(text, length));
		printer_pad(printer, printer.indent);
		printer_span(printer, tone, line);
		putc('\n', printer.stream);
		text += length + strspn(text + length, " ");
	}
}

void printer_flow(struct printer printer, enum tone tone, const char *text, size_t *used)
{
	const size_t gap = 3;
	AUTO_FREE char *part =
		text_abridge(text, printer.unabridged ? SIZE_MAX : printer_room(printer));
	if (*used && *used + gap + text_width(part) > printer.width) {
		putc('\n', printer.stream);
		*used = 0;
	}
	size_t padding = *used ? gap : printer.indent;
	printer_pad(printer, padding);
	printer_span(printer, tone, part);
	*used += padding + text_width(part);
}
