#include "analyze/advice/arrangement.h"

/* Lays out one member after another, by the rules of the System V ABIs. */
struct placer {
	const struct arrangement_request *request;
	struct arrangement result;
	uint64_t bits;       /* taken so far */
	uint32_t last_group; /* of the last member that has one, and where that ends */
	uint64_t last_end;
	uint64_t first_start; /* of the first member that has a group */
	bool is_changed;
};

static uint64_t placer_end(const struct placer *placer)
{
	return round_up(placer->bits, 8) / 8;
}

/* The first bit of MEMBER, if it follows BITS. */
static uint64_t member_first_bit(const struct type_member *member, struct shape shape,
                                 uint64_t bits)
{
	uint64_t unit = 8 * (uint64_t)shape.alignment;
	bool fits = member->bit_size && bits % unit + member->bit_size <= 8 * shape.size;
	return fits ? bits : round_up(bits, unit);
}

/* The first offset that cannot share a line with the last group, wherever the struct starts. */
static uint64_t placer_far_offset(const struct placer *placer)
{
	uint64_t grain = MINIMUM(placer->request->type->alignment, placer->request->line_size);
	return round_up(placer->last_end, grain) + placer->request->line_size - grain;
}

static uint64_t placer_free_offset(const struct placer *placer)
{
	return placer->request->separation == SEPARATE_BY_PADDING
	               ? placer_far_offset(placer)
	               : round_up(placer->last_end, placer->request->line_size);
}

/* Whether a member at OFFSET could share a line with the last group. */
static bool placer_is_near(const struct placer *placer, uint64_t offset)
{
	bool starts_line = placer->result.shape.alignment >= placer->request->line_size;
	return offset < (starts_line ? round_up(placer->last_end, placer->request->line_size)
	                             : placer_far_offset(placer));
}

static void placer_add(struct placer *placer, uint32_t index)
{
	const struct arrangement_request *request = placer->request;
	const struct type_member *member = &request->type->members.items[index];
	struct member_need need = request->needs[index];
	struct placed_member placed = {.index = index};
	uint64_t first = member->is_implicit && !placer->bits && need.shape.size == member->size
	                         ? 8 * member->offset
	                         : member_first_bit(member, need.shape, placer->bits);
	placer->result.shape.alignment =
		MAXIMUM(placer->result.shape.alignment, need.shape.alignment);
	/* One that only happens to start a line is aligned too, so that later edits keep it there.
	 */
	bool happens_to_start = request->separation == SEPARATE_BY_ALIGNING && placer->is_changed &&
	                        need.shape.alignment < request->line_size &&
	                        first == 8 * placer_free_offset(placer);
	placed.is_separated = need.group && placer->last_group &&
	                      need.group != placer->last_group &&
	                      (happens_to_start || placer_is_near(placer, first / 8));
	if (placed.is_separated && request->separation == SEPARATE_BY_PADDING) {
		placed.padding = placer_far_offset(placer) - placer_end(placer);
		first = member_first_bit(member, need.shape, 8 * placer_far_offset(placer));
	} else if (placed.is_separated) {
		first = round_up(first, 8 * (uint64_t)request->line_size);
		placer->result.shape.alignment =
			MAXIMUM(placer->result.shape.alignment, request->line_size);
	}
	bool is_empty_base = member->is_implicit && member->type->kind == TYPE_STRUCT &&
	                     !member->type->members.count;
	placed.offset = first / 8;
	if (!is_empty_base)
		placer->bits = first + (member->bit_size ? member->bit_size : 8 * need.shape.size);
	placed.size = member->bit_size ? placer_end(placer) - placed.offset : need.shape.size;
	if (need.group) {
		placer->first_start = placer->last_group ? placer->first_start : placed.offset;
		placer->last_group = need.group;
		placer->last_end = placer_end(placer);
	}
	placer->result.is_reordered |= index != placer->result.members.count;
	placer->is_changed |= placed.is_separated || placer->result.is_reordered;
	vector_push(&placer->result.members, placed);
}

static struct placer placer_start(const struct arrangement_request *request)
{
	return (struct placer){.request = request,
	                       .result.shape.alignment = request->type->alignment};
}

static struct arrangement placer_finish(struct placer *placer)
{
	const struct arrangement_request *request = placer->request;
	struct arrangement *result = &placer->result;
	uint64_t end = placer_end(placer);
	if (request->isolates && result->shape.alignment < request->line_size) {
		if (request->separation == SEPARATE_BY_PADDING) {
			uint64_t far = placer_far_offset(placer);
			uint64_t wanted = MAXIMUM(far - MINIMUM(far, placer->first_start), end);
			if (wanted > round_up(end, result->shape.alignment))
				result->end_padding = wanted - end;
		} else {
			result->is_aligned = true;
			result->shape.alignment = request->line_size;
		}
	}
	result->shape.size = round_up(end + result->end_padding, result->shape.alignment);
	return *result;
}

static struct arrangement arrange_in_order(const struct arrangement_request *request)
{
	struct placer placer = placer_start(request);
	for (uint32_t i = 0; i < request->type->members.count; i++)
		placer_add(&placer, i);
	return placer_finish(&placer);
}

/* The members from the first to the last that has a group. The rest never move. */
struct window {
	uint32_t first, end;
	bool *is_placed;
};

static bool window_find(const struct arrangement_request *request, struct window *window)
{
	const struct type_member *members = request->type->members.items;
	for (uint32_t i = 0; i < request->type->members.count; i++) {
		if (!request->needs[i].group || members[i].is_implicit ||
		    !request->needs[i].shape.size)
			continue;
		window->first = window->end ? window->first : i;
		window->end = i + 1;
	}
	/* Whoever aligned a member to a line chose what lies before and after it. */
	for (uint32_t i = window->first; i < window->end; i++)
		if (members[i].bit_size || members[i].is_implicit || !members[i].name ||
		    !request->needs[i].shape.size ||
		    (i > window->first && members[i].alignment >= request->line_size))
			return false;
	return window->end;
}

/* Only on a line that was watched is a member without samples known to be idle. */
static bool member_is_idle(const struct arrangement_request *request, uint32_t index)
{
	const struct type_member *members = request->type->members.items;
	for (uint32_t i = 0; !request->needs[index].group && i < request->type->members.count; i++)
		if (request->needs[i].group &&
		    MAXIMUM(members[i].offset, members[index].offset) -
		                    MINIMUM(members[i].offset, members[index].offset) <
		            request->line_size)
			return true;
	return false;
}

static void gap_fill(struct placer *placer, const struct window *window)
{
	uint64_t limit = placer_free_offset(placer);
	for (uint32_t i = window->first; i < window->end; i++) {
		struct shape shape = placer->request->needs[i].shape;
		if (window->is_placed[i] ||
		    round_up(placer_end(placer), shape.alignment) + shape.size > limit ||
		    !member_is_idle(placer->request, i))
			continue;
		window->is_placed[i] = true;
		placer_add(placer, i);
	}
}

static void group_place(struct placer *placer, const struct window *window, uint32_t group)
{
	for (uint32_t i = window->first; i < window->end; i++)
		if (!window->is_placed[i] && placer->request->needs[i].group == group) {
			window->is_placed[i] = true;
			placer_add(placer, i);
		}
}

static struct arrangement arrange_by_group(const struct arrangement_request *request,
                                           const struct window *window)
{
	struct placer placer = placer_start(request);
	for (uint32_t i = 0; i < window->first; i++)
		placer_add(&placer, i);
	for (uint32_t i = window->first; i < window->end; i++) {
		if (window->is_placed[i] || !request->needs[i].group)
			continue;
		if (i > window->first)
			gap_fill(&placer, window);
		group_place(&placer, window, request->needs[i].group);
	}
	group_place(&placer, window, 0);
	for (uint32_t i = window->end; i < request->type->members.count; i++)
		placer_add(&placer, i);
	return placer_finish(&placer);
}

/* The group that would take the most lines, a member at a time, stays as it is. */
static uint32_t group_left_unwrapped(const struct arrangement_request *request)
{
	uint32_t best = 0;
	size_t most = 0;
	for (size_t i = 0; i < request->type->members.count; i++) {
		size_t count = 0;
		for (size_t j = i; request->needs[i].group && j < request->type->members.count; j++)
			count += request->needs[j].group == request->needs[i].group;
		if (count > most) {
			most = count;
			best = request->needs[i].group;
		}
	}
	return best;
}

/* Rust sorts fields by falling alignment, which leaves no holes, unless it is told not to. */
static struct arrangement arrange_by_wrapping(const struct arrangement_request *request)
{
	const struct type *type = request->type;
	struct arrangement result = {.shape.alignment = type->alignment};
	uint32_t unwrapped = group_left_unwrapped(request);
	uint64_t packed = 0, in_order = 0;
	bool is_sorted = false;
	for (uint32_t i = 0; i < type->members.count; i++) {
		struct member_need need = request->needs[i];
		bool wraps = need.group && need.group != unwrapped &&
		             need.shape.alignment < request->line_size;
		uint32_t alignment = wraps ? request->line_size : need.shape.alignment;
		uint64_t size = round_up(need.shape.size, alignment);
		vector_push(&result.members, {i, round_up(in_order, alignment), size, wraps, 0});
		in_order = round_up(in_order, alignment) + size;
		packed += size;
		result.shape.alignment = MAXIMUM(result.shape.alignment, alignment);
		is_sorted |= i && type->members.items[i].offset < type->members.items[i - 1].offset;
	}
	result.is_aligned = request->isolates && result.shape.alignment < request->line_size;
	if (result.is_aligned)
		result.shape.alignment = request->line_size;
	result.shape.size = round_up(packed, result.shape.alignment);
	result.is_exact =
		!type->is_partial &&
		(is_sorted || round_up(in_order, result.shape.alignment) == result.shape.size);
	return result;
}

static bool rules_give_layout(const struct arrangement_request *request)
{
	const struct type *type = request->type;
	AUTO_VECTOR VECTOR(struct member_need) needs = {0};
	vector_for_each(member, &type->members)
		vector_push(&needs, {member_shape(member), 0});
	struct arrangement same = arrange_in_order(
		&(struct arrangement_request){type, needs.items, .line_size = request->line_size});
	bool is_same = !type->is_partial && same.shape.size == type->size;
	vector_for_each(placed, &same.members)
		is_same &= placed->offset == type->members.items[placed->index].offset;
	vector_free(&same.members);
	return is_same;
}

struct arrangement arrangement_make(const struct arrangement_request *request)
{
	if (request->separation == SEPARATE_BY_WRAPPING)
		return arrange_by_wrapping(request);
	struct arrangement best = arrange_in_order(request);
	bool is_exact = rules_give_layout(request);
	AUTO_FREE bool *is_placed = memory_zeroed(request->type->members.count, sizeof(bool));
	struct window window = {.is_placed = is_placed};
	if (is_exact && !request->keeps_order && window_find(request, &window)) {
		struct arrangement grouped = arrange_by_group(request, &window);
		/* Closing a hole or two is no reason for a new order. */
		bool is_better =
			grouped.shape.size < best.shape.size &&
			arrangement_separated_count(&grouped) < arrangement_separated_count(&best);
		vector_free(is_better ? &best.members : &grouped.members);
		best = is_better ? grouped : best;
	}
	best.is_exact = is_exact;
	return best;
}

size_t arrangement_separated_count(const struct arrangement *arrangement)
{
	size_t count = 0;
	vector_for_each(member, &arrangement->members)
		count += member->is_separated;
	return count;
}
