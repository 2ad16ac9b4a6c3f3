/* Call chains: the commonest ones for a line, and all of them as folded stacks. */
#include "analyze/passes/cells.h"

enum {
	CHAINS_SHOWN = 8,
	DEPTH_LIMIT = 1024
};

/* Samples that agree in all of this are summed before their chain is spelled out. */
struct chain_key {
	uint32_t stack, code;
	uint32_t thread;
	uint16_t offset;
	uint16_t state; /* enum chain_state */
};

enum chain_state {
	STATE_RUNNING,
	STATE_CONTENDED,
	STATE_ASLEEP
};

/* Weights by key: first a struct chain_key, then its text, which merges calls within a function. */
struct weights {
	struct dictionary keys;
	VECTOR(uint64_t) sums;
	const struct analysis *analysis;
};

static void weights_free(struct weights *weights)
{
	dictionary_free(&weights->keys);
	vector_free(&weights->sums);
}

#define AUTO_WEIGHTS CLEANUP(weights_free)

static void weights_add(struct weights *weights, const void *key, size_t size, uint64_t weight)
{
	uint32_t number = dictionary_number(&weights->keys, key, size, NULL);
	vector_extend(&weights->sums, number + 1);
	weights->sums.items[number] += weight;
}

static struct chain_key weights_chain(const struct weights *weights, size_t number)
{
	struct chain_key key;
	memcpy(&key, dictionary_key(&weights->keys, number), sizeof(key));
	return key;
}

typedef VECTOR(const char *) name_list;

/* The access's function, then its callers. */
static void chain_names(const struct recording *recording, const struct chain_key *key,
                        name_list *names)
{
	names->count = 0;
	vector_push(names, recording_code(recording, key->code)->name);
	for (uint32_t id = key->stack; id && names->count < DEPTH_LIMIT;) {
		const struct recorded_frame *frame = recording_frame(recording, id);
		vector_push(names, recording_code(recording, frame->code)->name);
		id = frame->caller;
	}
}

static void access_weigh(void *context, const struct access *access)
{
	struct weights *weights = context;
	struct chain_key key = {
		access->stack, access->code,
		.offset = (uint16_t)(access->page_offset & (weights->analysis->line_size - 1))};
	if (access->kind != KIND_SWITCH && access->kind != KIND_SIGHTING)
		weights_add(weights, &key, sizeof(key), 1);
}

typedef VECTOR(char) text_buffer;

static void text_buffer_append(text_buffer *buffer, const char *text)
{
	size_t length = strlen(text);
	vector_reserve(buffer, buffer->count + length + 1);
	memcpy(buffer->items + buffer->count, text, length + 1);
	buffer->count += length;
}

/* "OFFSET function < caller < ...", with a zero after it. */
static void chain_spell(const struct chain_key *key, const name_list *names, text_buffer *text)
{
	AUTO_FREE char *offset = string_format("%u", key->offset);
	text->count = 0;
	text_buffer_append(text, offset);
	vector_for_each(name, names) {
		text_buffer_append(text, name == names->items ? " " : " < ");
		text_buffer_append(text, *name);
	}
}

static const struct column chain_columns[] = {
	COLUMN("offset"),
	COLUMN("samples"),
	COLUMN("chain", "function < its callers", COLUMN_FOLD),
};

static const char *callchains_obstacle(const struct analysis *analysis)
{
	return analysis->recording.has_stacks ? NULL : "none were recorded; record with -g.";
}

static struct error *callchains_run(struct analysis *analysis, const struct line *line,
                                    struct table **table)
{
	TRY(recording_frames_load(analysis->db, &analysis->recording));
	AUTO_WEIGHTS struct weights chains = {.analysis = analysis};
	TRY(analysis_line_visit(analysis, line, access_weigh, &chains));
	AUTO_WEIGHTS struct weights texts = {0};
	AUTO_VECTOR name_list names = {0};
	AUTO_VECTOR text_buffer text = {0};
	for (size_t i = 0; i < chains.sums.count; i++) {
		struct chain_key key = weights_chain(&chains, i);
		chain_names(&analysis->recording, &key, &names);
		chain_spell(&key, &names, &text);
		weights_add(&texts, text.items, text.count + 1, chains.sums.items[i]);
	}
	*table = table_new(chain_columns);
	for (size_t i = 0; i < texts.sums.count; i++) {
		char *callers = NULL;
		long offset = strtol(dictionary_key(&texts.keys, i), &callers, 10);
		table_add(*table, cell_integer(offset), cell_count(texts.sums.items[i]),
		          cell_text(callers + 1));
	}
	table_sort(*table, table_find(*table, "samples"), true);
	table_sort(*table, table_find(*table, "offset"), false);
	table_keep_busiest(*table, "samples", MAXIMUM(analysis->options.top, CHAINS_SHOWN));
	return NULL;
}

const struct pass callchains_pass = {"callchains", "Call chains of each line", callchains_obstacle,
                                     .run_line = callchains_run, .line_title = "Call chains"};

/* A timer recording's weights are nanoseconds, so that sleep and running time add up. */
static void run_weigh(void *context, const struct line_run *run)
{
	struct weights *weights = context;
	bool in_time = recording_is_timer(&weights->analysis->recording);
	run_for_each(access, run) {
		bool asleep = access->kind == KIND_SWITCH;
		if (!access_is_counted(access) && !(asleep && in_time))
			continue;
		struct chain_key key = {access->stack, access->code, access->thread,
		                        .state = asleep              ? STATE_ASLEEP
		                                 : access->contended ? STATE_CONTENDED
		                                                     : STATE_RUNNING};
		weights_add(weights, &key, sizeof(key), in_time ? access->period : 1);
	}
}

static void frame_append(text_buffer *stack, const char *name)
{
	if (stack->count)
		vector_push(stack, ';');
	for (; *name; name++)
		vector_push(stack, *name == ';' ? ':' : *name);
}

static void stack_fold(const struct recording *recording, const struct chain_key *key,
                       text_buffer *stack)
{
	AUTO_VECTOR name_list names = {0};
	chain_names(recording, key, &names);
	const char *comm = recording_thread(recording, key->thread)->comm;
	stack->count = 0;
	frame_append(stack, comm ? comm : "[unknown]");
	for (size_t i = names.count; i-- > 0;)
		frame_append(stack, names.items[i]);
	if (key->state != STATE_RUNNING)
		frame_append(stack, key->state == STATE_ASLEEP ? "[asleep]" : "[contended]");
	vector_push(stack, '\0');
}

static const struct column folded_columns[] = {COLUMN("stack", NULL, COLUMN_SHRINK),
                                               COLUMN("weight")};

static struct error *folded_run(struct analysis *analysis, struct table **table)
{
	TRY(recording_frames_load(analysis->db, &analysis->recording));
	AUTO_WEIGHTS struct weights chains = {.analysis = analysis};
	TRY(analysis_scan(analysis, run_weigh, &chains));
	AUTO_WEIGHTS struct weights stacks = {0};
	AUTO_VECTOR text_buffer stack = {0};
	for (size_t i = 0; i < chains.sums.count; i++) {
		struct chain_key key = weights_chain(&chains, i);
		stack_fold(&analysis->recording, &key, &stack);
		weights_add(&stacks, stack.items, stack.count, chains.sums.items[i]);
	}
	bool in_time = recording_is_timer(&analysis->recording);
	*table = table_new(folded_columns);
	(*table)->caption = string_format("Weights are %s.", in_time ? "microseconds" : "samples");
	for (size_t i = 0; i < stacks.sums.count; i++)
		table_add(*table, cell_text(dictionary_key(&stacks.keys, i)),
		          cell_count(in_time ? (stacks.sums.items[i] + 500) / 1000
		                             : stacks.sums.items[i]));
	table_keep_top(*table, analysis, "weight", SIZE_MAX);
	return NULL;
}

const struct pass folded_pass = {"folded", "Folded stacks", .run = folded_run};
