#include "collect/naming/heap_site.h"

#include <dwarf.h>
#include <fnmatch.h>

#include "collect/binary/binary.h"
#include "collect/binary/elf_file.h"
#include "collect/binary/units.h"
#include "collect/heap/log_format.h"
#include "collect/naming/dwarf/type_names.h"

/* From the least use as a site to the most. */
enum site_rank {
	RANK_NONE,
	RANK_OFFSET,
	RANK_FUNCTION,
	RANK_WRAPPER_LINE,
	RANK_LINE,
};

struct site {
	enum site_rank rank;
	char *name;
};

static bool name_is_wrapper(const char *function)
{
	static const char *const patterns[] = {
		"?(*[_:])?(x|z|p|sh)@(m|c|re|v|)alloc?(0|_n|array|_array|_zeroed|_aligned|_or_die)",
		"*@(malloc|calloc|realloc|memalign)*([0-9])",
		"*@(strdup|strndup|memdup)",
		"*::allocate",
		"__r@(ust|dl|g)_*alloc*",
	};
	AUTO_FREE char *plain = memory_checked(strndup(function, strcspn(function, "(")));
	for (size_t i = 0; i < ARRAY_COUNT(patterns); i++)
		if (!fnmatch(patterns[i], plain, FNM_EXTMATCH | FNM_CASEFOLD))
			return true;
	return false;
}

/* Finds an entry's type, past typedefs and qualifiers; false for void. */
static bool entry_plain_type(Dwarf_Die *entry, Dwarf_Die *type)
{
	return entry_type(entry, type) && !dwarf_peel_type(type, type);
}

enum result_kind {
	RESULT_UNCLEAR,
	RESULT_RAW_MEMORY, /* void * from a function that takes a number: a wrapper, by any name */
	RESULT_OBJECT,     /* a pointer to a struct: a constructor, even if called queue_alloc */
};

static enum result_kind function_result(Dwarf_Die *function)
{
	Dwarf_Die result, target;
	if (!entry_plain_type(function, &result) || dwarf_tag(&result) != DW_TAG_pointer_type)
		return RESULT_UNCLEAR;
	if (entry_plain_type(&result, &target))
		return dwarf_tag(&target) == DW_TAG_structure_type ? RESULT_OBJECT : RESULT_UNCLEAR;
	entry_for_each_child(child, function) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    entry_plain_type(&child, &target) && dwarf_tag(&target) == DW_TAG_base_type)
			return RESULT_RAW_MEMORY;
	}
	return RESULT_UNCLEAR;
}

/* The result of the function that is INDEX inlined calls out from the instruction. */
static enum result_kind frame_result(struct binaries *binaries, const struct code_place *call,
                                     size_t index)
{
	uint64_t bias = 0;
	struct binary *binary = binaries_at(binaries, call, &bias);
	if (!binary || !binary_units(binary))
		return RESULT_UNCLEAR;
	struct scopes scopes;
	units_scopes(binary_units(binary), call->ip - bias, &scopes);
	for (size_t i = scopes.count; i-- > 0;)
		if (dwarf_tag(&scopes.entries[i]) != DW_TAG_lexical_block && !index--)
			return function_result(&scopes.entries[i]);
	return RESULT_UNCLEAR;
}

static bool frame_is_wrapper(const struct code_frame *frame, enum result_kind result)
{
	if (result == RESULT_RAW_MEMORY)
		return true;
	if (!frame->function || !name_is_wrapper(frame->function))
		return false;
	/* A C++ allocator returns typed memory, and constructs nothing. */
	return result != RESULT_OBJECT || strstr(frame->function, "::allocate");
}

/* Takes NAME. Of two with one rank, the inner stays. */
static void site_offer(struct site *site, enum site_rank rank, char *name)
{
	if (rank <= site->rank) {
		free(name);
		return;
	}
	free(site->name);
	*site = (struct site){rank, name};
}

static void site_consider(struct site *site, struct binaries *binaries,
                          const struct code_place *call)
{
	const char *binary = path_base_name(call->mapping->announced.path);
	if (!strcmp(binary, HEAP_LIBRARY_NAME))
		return;
	CLEANUP(code_frames_free) code_frames frames = {0};
	binaries_frames(binaries, call, &frames);
	for (size_t i = 0; i < frames.count; i++) {
		struct code_frame *frame = &frames.items[i];
		if (frame->is_library || (frame->function && !strcmp(frame->function, "_start")))
			continue;
		bool wrapper = frame_is_wrapper(frame, frame_result(binaries, call, i));
		if (frame->location)
			site_offer(site, wrapper ? RANK_WRAPPER_LINE : RANK_LINE,
			           TAKE(frame->location));
		else if (frame->function && !wrapper)
			site_offer(site, RANK_FUNCTION, TAKE(frame->function));
		else if (!wrapper)
			site_offer(site, RANK_OFFSET,
			           string_format("%s+0x%" PRIx64, binary,
			                         mapping_file_offset(call->mapping, call->ip)));
	}
}

char *heap_site_name(struct binaries *binaries, const struct code_place *calls, size_t count)
{
	struct site site = {0};
	for (size_t i = 0; i < count && site.rank < RANK_LINE; i++)
		site_consider(&site, binaries, &calls[i]);
	return site.name;
}
