/* Names for instructions: functions, the functions inlined into them, and source lines. */
#include <dwarf.h>

#include "collect/binary/binaries.h"
#include "collect/binary/binary.h"
#include "collect/binary/function_names.h"
#include "collect/binary/go_names.h"
#include "collect/binary/library_names.h"
#include "collect/binary/units.h"

static void frames_from_dwarf(struct units *units, uint64_t address, code_frames *frames)
{
	struct scopes scopes;
	units_scopes(units, address, &scopes);
	struct source_place place = units_source_place(units, address);
	for (size_t i = scopes.count; i-- > 0;) {
		Dwarf_Die *scope = &scopes.entries[i];
		if (dwarf_tag(scope) == DW_TAG_lexical_block)
			continue;
		/* The line table can already be in an inlined call that has no scope of its own. */
		const char *home = entry_declared_at(scope).file;
		bool is_library = is_library_source(home ? home : place.file) ||
		                  (entry_is_go(scope) && is_go_library_name(dwarf_diename(scope)));
		bool misplaced = !is_library && is_library_source(place.file);
		vector_push(frames,
		            {function_entry_name(scope),
		             misplaced ? NULL : source_place_text(place), is_library, place.file});
		place = entry_called_at(scope);
	}
	if (!scopes.count)
		vector_push(frames, {NULL, source_place_text(place), is_library_source(place.file),
		                     place.file});
}

/* The line is the innermost one, also where another function was inlined. */
static void frame_from_go_table(const struct go_table *table, uint64_t address, code_frames *frames)
{
	int line = 0;
	const char *file = go_table_source(table, address, &line);
	if (file)
		vector_push(frames, {.location = source_place_text(
					     (struct source_place){file, (uint64_t)line}),
		                     .file = file});
}

void binaries_frames(struct binaries *binaries, const struct code_place *place, code_frames *frames)
{
	uint64_t bias = 0;
	struct binary *binary = binaries_at(binaries, place, &bias);
	if (binary && !binaries_options(binaries)->no_source && binary_units(binary))
		frames_from_dwarf(binary_units(binary), place->ip - bias, frames);
	else if (binary && !binaries_options(binaries)->no_source)
		frame_from_go_table(&binary->go_table, place->ip - bias, frames);
	if (!frames->count)
		vector_push(frames, {0});

	struct code_frame *outermost = &frames->items[frames->count - 1];
	const struct symbol *symbol =
		binary ? symbols_find(&binary_symbols(binary)->functions, place->ip - bias) : NULL;
	if (symbol) {
		free(outermost->function);
		outermost->function = binary->elf ? function_symbol_name(symbol->name)
		                                  : string_copy(symbol->name);
	}
	bool in_runtime = place->mapping && is_library_binary(place->mapping->announced.path);
	vector_for_each(frame, frames)
		frame->is_library |= in_runtime || is_library_function(frame->function);
}

void code_frames_free(code_frames *frames)
{
	vector_for_each(frame, frames) {
		free(frame->function);
		free(frame->location);
	}
	vector_free(frames);
}

void binaries_name_code(struct binaries *binaries, const struct code_place *place,
                        struct code_name *name)
{
	CLEANUP(code_frames_free) code_frames frames = {0};
	binaries_frames(binaries, place, &frames);
	size_t own = 0;
	while (own + 1 < frames.count && frames.items[own].is_library)
		own++;

	*name = (struct code_name){0};
	bool kernel = place->mapping && place->mapping->kernel;
	for (size_t i = own + 1; i-- > 0;) {
		const char *function = frames.items[i].function;
		name->is_lock_function |=
			is_lock_function(function, kernel) || is_go_lock_function(function);
		if (i < own && function)
			string_append(&name->inlined, "%s%s", name->inlined ? " > " : "", function);
	}
	name->file = frames.items[own].location ? frames.items[own].file : NULL;
	name->function = TAKE(frames.items[own].function);
	name->location = TAKE(frames.items[own].location);
}

void code_name_free(struct code_name *name)
{
	free(name->function);
	free(name->location);
	free(name->inlined);
	*name = (struct code_name){0};
}
