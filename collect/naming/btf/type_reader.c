#include "collect/naming/btf/type_reader.h"

#include "collect/binary/kernel_locks.h"

enum {
	/* In a unit's types, in place of one: it is being read, or cannot be used. */
	UNUSABLE = 1,
	NESTING_LIMIT = 64,
	LINE_BYTES = 64,
};

static const char *name_at(const struct btf_unit *unit, uint32_t offset)
{
	const char *name = btf__name_by_offset(unit->btf, offset);
	return name && *name ? name : NULL;
}

/* As C writes it, without qualifiers. */
static char *name_make(const struct btf_unit *unit, uint32_t id, int depth)
{
	const struct btf_type *entry = id ? btf__type_by_id(unit->btf, id) : NULL;
	if (!entry || depth > NESTING_LIMIT)
		return string_copy("void");
	const char *name = name_at(unit, entry->name_off) ?: "{...}";
	if (btf_is_mod(entry))
		return name_make(unit, entry->type, depth + 1);
	if (btf_is_ptr(entry)) {
		AUTO_FREE char *target = name_make(unit, entry->type, depth + 1);
		return string_format("%s%s*", target, target[strlen(target) - 1] == '*' ? "" : " ");
	}
	if (btf_is_array(entry)) {
		AUTO_FREE char *element = name_make(unit, btf_array(entry)->type, depth + 1);
		return type_array_name(element, btf_array(entry)->nelems);
	}
	if (btf_is_func_proto(entry))
		return string_copy("function");
	if (btf_is_union(entry) || (btf_is_fwd(entry) && btf_kflag(entry)))
		return string_format("union %s", name);
	if (btf_is_struct(entry) || btf_is_fwd(entry))
		return string_format("struct %s", name);
	return string_format("%s%s", btf_is_any_enum(entry) ? "enum " : "", name);
}

static struct type *type_classify(struct type *type)
{
	type->language = LANGUAGE_C;
	type->is_lock |= is_kernel_lock_type(type->name);
	type->is_whole |= type->is_lock || is_kernel_counter_type(type->name);
	return type;
}

/* BTF omits declared alignments; padding from END to OFFSET that NATURAL does not explain shows
 * one. */
static uint32_t alignment_shown(uint64_t end, uint64_t offset, uint32_t natural)
{
	uint64_t widest = offset & -offset;
	if (offset < end + natural || offset - end >= widest)
		return 0;
	uint64_t alignment = MINIMUM(widest, LINE_BYTES);
	while (alignment <= offset - end)
		alignment *= 2;
	return (uint32_t)alignment;
}

static void member_add(struct btf_unit *unit, const struct btf_type *entry, uint32_t index,
                       struct type *type, uint64_t *end)
{
	const struct btf_member *source = &btf_members(entry)[index];
	uint32_t bit = btf_member_bit_offset(entry, index);
	uint32_t bits = btf_member_bitfield_size(entry, index);
	struct type_member member = {.type = btf_type_read(unit, source->type), .offset = bit / 8};
	if (!member.type) {
		type->is_partial = true;
		return;
	}
	member.name = string_copy(name_at(unit, source->name_off));
	if (bits) {
		member.bit_offset = (uint8_t)(bit % 8);
		member.bit_size = (uint8_t)bits;
		member.size = (bit % 8 + bits + 7) / 8;
	} else {
		member.alignment = alignment_shown(*end, member.offset, member.type->alignment);
	}
	*end = MAXIMUM(*end, member.offset + (bits ? member.size : member.type->size));
	/* An empty array amid the members is a marker, as of a group of hot ones. */
	if (!member.type->size && member.type->kind == TYPE_ARRAY && index + 1 < btf_vlen(entry)) {
		free(member.name);
		return;
	}
	type_add_member(type, member);
}

static struct type *record_read(struct btf_unit *unit, const struct btf_type *entry, uint32_t id)
{
	struct type *type =
		types_add(&unit->owner->types, btf_is_union(entry) ? TYPE_UNION : TYPE_STRUCT,
	                  name_make(unit, id, 0));
	type->size = entry->size;
	uint64_t end = 0;
	for (uint32_t i = 0; i < btf_vlen(entry); i++)
		member_add(unit, entry, i, type, &end);
	type_finish(type);
	type->alignment =
		MAXIMUM(type->alignment, alignment_shown(end, type->size, type->alignment));
	return type_classify(type);
}

/* A typedef is a type of its own only where it tells more than its target does. */
static const struct type *typedef_read(struct btf_unit *unit, const struct btf_type *entry)
{
	const struct type *target = btf_type_read(unit, entry->type);
	const char *name = name_at(unit, entry->name_off);
	if (!target || !name)
		return target;
	bool has_tag = target->ranges.count && !strstr(target->name, "{...}");
	if (has_tag && !is_kernel_lock_type(name) && !is_kernel_counter_type(name))
		return target;
	return type_classify(type_alias_of(target, string_copy(name)));
}

static const struct type *entry_read(struct btf_unit *unit, const struct btf_type *entry,
                                     uint32_t id)
{
	struct types *types = &unit->owner->types;
	if (btf_is_mod(entry))
		return btf_type_read(unit, entry->type);
	if (btf_is_typedef(entry))
		return typedef_read(unit, entry);
	if (btf_is_composite(entry))
		return record_read(unit, entry, id);
	if (btf_is_array(entry)) {
		const struct type *element = btf_type_read(unit, btf_array(entry)->type);
		return element ? type_array_of(element, btf_array(entry)->nelems) : NULL;
	}
	if (btf_is_ptr(entry)) {
		struct type *pointer = types_add_scalar(types, TYPE_POINTER, name_make(unit, id, 0),
		                                        btf__pointer_size(unit->btf));
		pointer->pointee_key = (uint64_t)unit->index << 32 | entry->type;
		return type_classify(pointer);
	}
	if (btf_is_int(entry) || btf_is_any_enum(entry) || btf_is_float(entry))
		return type_classify(
			types_add_scalar(types, TYPE_SCALAR, name_make(unit, id, 0), entry->size));
	return NULL;
}

const struct type *btf_type_read(struct btf_unit *unit, uint32_t id)
{
	struct btf_types *types = unit->owner;
	if (id < unit->first_id)
		unit = types->units.items[0];
	const struct btf_type *entry = btf__type_by_id(unit->btf, id);
	if (entry && !map_get(&unit->types, id) && types->nesting < NESTING_LIMIT) {
		map_entry(&unit->types, id)->value = UNUSABLE;
		types->nesting++;
		const struct type *type = entry_read(unit, entry, id);
		types->nesting--;
		if (type && type->depth <= TYPE_DEPTH_LIMIT)
			map_entry(&unit->types, id)->value = (uintptr_t)type;
	}
	return map_get(&unit->types, id) > UNUSABLE ? map_get_pointer(&unit->types, id) : NULL;
}

const struct type *btf_pointee_read(struct types *types, uint64_t key)
{
	return btf_type_read(((struct btf_types *)types)->units.items[key >> 32], (uint32_t)key);
}
