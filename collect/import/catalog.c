#include "collect/import/catalog.h"

#include "collect/binary/kernel_locks.h"
#include "collect/naming/data_names.h"

enum {
	RECENT_STACK_LIMIT = 250000
};

void catalog_release(struct catalog *catalog)
{
	vector_for_each(instruction, &catalog->instructions) {
		code_name_free(&instruction->name);
		free(instruction->text);
	}
	vector_free(&catalog->instructions);
	vector_free(&catalog->codes);
	vector_free(&catalog->classes);
	dictionary_free(&catalog->instruction_keys);
	dictionary_free(&catalog->code_keys);
	dictionary_free(&catalog->class_keys);
	dictionary_free(&catalog->call_paths);
	map_free(&catalog->stacks);
	map_free(&catalog->recent_stacks);
}

static uint32_t instruction_index(struct catalog *catalog, const struct code_place *place,
                                  uint64_t file, uint64_t offset)
{
	bool added = false;
	uint64_t key[] = {file, offset};
	uint32_t index = dictionary_number(&catalog->instruction_keys, key, sizeof(key), &added);
	if (!added)
		return index;
	struct instruction *instruction = vector_add(&catalog->instructions);
	binaries_name_code(catalog->binaries, place, &instruction->name);
	instruction->is_lock_wait = place->mapping && place->mapping->kernel &&
	                            is_kernel_lock_slow_path(instruction->name.function);
	struct instruction_facts facts = {0};
	if (tick_resolver_describe(catalog->resolver, place, &facts)) {
		instruction->text = string_copy(facts.text);
		instruction->size = facts.size;
		instruction->op = (uint8_t)facts.op;
	}
	return index;
}

uint32_t catalog_code(struct catalog *catalog, const struct process *process, uint64_t ip)
{
	struct mapping *mapping = tasks_mapping(catalog->tasks, process, ip);
	/* Code in no mapping can only be in a JIT map or the kernel's symbols. */
	uint32_t region = memory_place_in(process, mapping, ip).region;
	uint64_t key[] = {mapping ? mapping->file : (uint64_t)region << 32,
	                  mapping ? mapping_file_offset(mapping, ip) : ip, ip};
	bool added = false;
	uint32_t index = dictionary_number(&catalog->code_keys, key, sizeof(key), &added);
	if (added) {
		struct code_place place = {process, mapping, ip};
		uint32_t number = instruction_index(catalog, &place, key[0], key[1]);
		const struct instruction *instruction = &catalog->instructions.items[number];
		vector_push(&catalog->codes, {.place = place,
		                              .instruction = number,
		                              .kernel = region == REGION_KERNEL,
		                              .in_lock = instruction->name.is_lock_function,
		                              .size = instruction->size,
		                              .op = instruction->op});
	}
	return index + 1;
}

static char *text_copy(const char *text)
{
	return text ? string_copy(text) : NULL;
}

static struct code_name name_as_inlined(const struct code_name *callee,
                                        const struct code_name *call)
{
	struct code_name name = {text_copy(call->function), text_copy(call->location),
	                         text_copy(call->inlined), true, .file = call->file};
	if (callee->function)
		string_append(&name.inlined, "%s%s", name.inlined ? " > " : "", callee->function);
	return name;
}

uint32_t catalog_lock_code(struct catalog *catalog, const struct process *process, uint64_t ip,
                           uint64_t return_address)
{
	uint32_t ids[] = {catalog_code(catalog, process, ip),
	                  catalog_code(catalog, process, return_address - 1)};
	struct code code = catalog->codes.items[ids[0] - 1];
	uint32_t pair[] = {code.instruction, catalog->codes.items[ids[1] - 1].instruction};
	if (!catalog->instructions.items[pair[1]].name.function)
		return ids[0];
	bool added = false;
	uint32_t index = dictionary_number(&catalog->code_keys, ids, sizeof(ids), &added);
	if (!added)
		return index + 1;
	code.instruction =
		dictionary_number(&catalog->instruction_keys, pair, sizeof(pair), &added);
	if (added) {
		struct instruction instruction = catalog->instructions.items[pair[0]];
		instruction.name = name_as_inlined(&instruction.name,
		                                   &catalog->instructions.items[pair[1]].name);
		instruction.text = text_copy(instruction.text);
		vector_push(&catalog->instructions, instruction);
	}
	code.caller = ids[1];
	code.in_lock = true;
	code.is_library = false;
	vector_push(&catalog->codes, code);
	return index + 1;
}

uint32_t catalog_class(struct catalog *catalog, struct access_class class)
{
	uint64_t bytes = class.kind | (uint64_t) class.op << 8 | (uint64_t) class.size << 16 |
	                 (uint64_t) class.level << 24;
	uint64_t key[] = {class.data_src, bytes << 32 | class.flags};
	bool added = false;
	uint32_t index = dictionary_number(&catalog->class_keys, key, sizeof(key), &added);
	if (added)
		vector_push(&catalog->classes, class);
	return index + 1;
}

static uint32_t stack_build(struct catalog *catalog, const struct process *process,
                            const uint64_t *callers, size_t count)
{
	uint64_t stack = 0;
	while (count--) {
		/* The byte before a return address is in the call, whose source line we want. */
		uint32_t code = catalog_code(catalog, process, callers[count] - 1);
		struct map_entry *entry = map_entry(&catalog->stacks, stack << 32 | code);
		if (!entry->value)
			entry->value = catalog->stacks.count;
		stack = entry->value;
	}
	return (uint32_t)stack;
}

/* Most chains have been seen before, and hashing one costs far less than walking it. */
uint32_t catalog_stack(struct catalog *catalog, const struct process *process,
                       const uint64_t *callers, size_t count)
{
	if (!count)
		return 0;
	if (catalog->recent_stacks.count > RECENT_STACK_LIMIT)
		map_free(&catalog->recent_stacks);
	uint64_t hash = hash_mix(hash_bytes(callers, count * sizeof(*callers))) +
	                hash_mix(process->code_version);
	struct map_entry *entry = map_entry(&catalog->recent_stacks, hash);
	if (!entry->value)
		entry->value = stack_build(catalog, process, callers, count);
	return (uint32_t)entry->value;
}

static bool call_is_in_library(struct catalog *catalog, const struct process *process,
                               uint64_t return_address)
{
	uint32_t id = catalog_code(catalog, process, return_address - 1);
	struct code *code = &catalog->codes.items[id - 1];
	if (!code->knows_owner) {
		CLEANUP(code_frames_free) code_frames frames = {0};
		binaries_frames(catalog->binaries, &code->place, &frames);
		code->knows_owner = code->is_library = true;
		vector_for_each(frame, &frames)
			code->is_library &= frame->is_library;
	}
	return code->is_library;
}

size_t catalog_own_caller(struct catalog *catalog, const struct process *process,
                          const uint64_t *callers, size_t count)
{
	size_t own = 0;
	while (own < count &&
	       (callers[own] >> 63 || call_is_in_library(catalog, process, callers[own])))
		own++;
	return own;
}

uint32_t catalog_call_path(struct catalog *catalog, const struct process *process,
                           const uint64_t *callers, size_t count)
{
	struct code_place path[TOUCH_CALLER_LIMIT] = {0};
	for (size_t i = 0; i < MINIMUM(count, ARRAY_COUNT(path)); i++)
		path[i] = (struct code_place){
			.mapping = tasks_mapping(catalog->tasks, process, callers[i] - 1),
			.ip = callers[i] - 1};
	return count ? dictionary_number(&catalog->call_paths, path, sizeof(path), NULL) + 1 : 0;
}

static struct error *codes_store(const struct catalog *catalog, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(db, "code_rows", &insert));
	vector_for_each(code, &catalog->codes) {
		const struct instruction *instruction =
			&catalog->instructions.items[code->instruction];
		const struct mapping *mapping = code->place.mapping;
		TRY(db_run(insert, "ititttttuu", code->place.ip,
		           mapping ? mapping->announced.path : NULL,
		           mapping ? mapping_file_offset(mapping, code->place.ip) : code->place.ip,
		           instruction->name.function, instruction->name.location,
		           instruction->name.file, instruction->name.inlined, instruction->text,
		           code->kernel, code->is_library));
	}
	return NULL;
}

static struct error *classes_store(const struct catalog *catalog, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(db, "class_rows", &insert));
	vector_for_each(class, &catalog->classes)
		TRY(db_run(insert, "uuuuui", class->kind, class->op, class->size, class->level,
		           class->flags, class->data_src));
	return NULL;
}

static struct error *stacks_store(const struct catalog *catalog, sqlite3 *db)
{
	AUTO_FREE uint64_t *keys = memory_zeroed(catalog->stacks.count, sizeof(*keys));
	map_for_each(entry, &catalog->stacks)
		keys[entry->value - 1] = entry->key;
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(db, "stack_rows", &insert));
	for (size_t i = 0; i < catalog->stacks.count; i++)
		TRY(db_run(insert, "uu", (uint32_t)(keys[i] >> 32), (uint32_t)keys[i]));
	return NULL;
}

struct error *catalog_store(const struct catalog *catalog, sqlite3 *db)
{
	TRY(codes_store(catalog, db));
	TRY(classes_store(catalog, db));
	return stacks_store(catalog, db);
}
