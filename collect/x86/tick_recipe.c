#include "collect/x86/tick_recipe.h"

#include "collect/x86/wait.h"

enum {
	HISTORY_LIMIT = 32,
	SPLIT_LIMIT = 8, /* histories that one instruction before the ip may branch into */
	NEIGHBOUR_LIMIT = 2 * SIGHTING_LIMIT,
};

/* One way in which the thread can have come to the ip. */
struct history {
	struct planned_access stalled;
	x86_term loaded;
	uint32_t first_check, check_count;
	bool fused;       /* stalled is a comparison, with a branch after it */
	bool enters_loop; /* by a jump over the loop's body */
};

struct tick_recipe {
	struct x86_formula formula;
	struct planned_access repeating; /* the string instruction at the ip, while it is at work */
	VECTOR(struct history) histories; /* none if no access can have come last */
	x86_terms checks;                 /* a history is ruled out by one that is not 0 */
	VECTOR(struct planned_access) neighbours;
	struct x86_wait wait;
	struct x86_entry_plan entry;
	uint64_t address, function_address;
	uint32_t hidden_jumps; /* X86_BITs: holding the ip, one shows a jump that no table listed */
};

static bool accesses_memory(const struct x86_instruction *instruction)
{
	return instruction->flow != X86_FLOW_CALL &&
	       (instruction->memory.op || instruction->operation == X86_PUSH ||
	        instruction->operation == X86_POP || instruction->operation == X86_LEAVE);
}

/* Intel cores retire such a comparison and its branch as one, so a tick lands after both. */
static bool ends_with_fused_pair(const struct x86_path *path)
{
	if (path->count < 3 || x86_path_step(path, 1)->flow != X86_FLOW_BRANCH)
		return false;
	const struct x86_instruction *first = x86_path_step(path, 2);
	return (first->operation == X86_COMPARE || first->operation == X86_TEST) &&
	       first->memory.op && first->operands[1].kind != X86_OPERAND_IMMEDIATE;
}

/* The access of the path's STEP, the last to make any; for a push of memory, the load. */
static const struct x86_access *last_access(const struct x86_trace *trace,
                                            const struct x86_path *path, size_t step)
{
	const struct x86_instruction *instruction = x86_path_step(path, step);
	size_t end = trace->sampled_at;
	if (!accesses_memory(instruction))
		return NULL;
	while (end && trace->accesses.items[end - 1].instruction != instruction)
		end--;
	size_t back = instruction->operation == X86_PUSH && instruction->memory.op ? 2 : 1;
	return end >= back ? &trace->accesses.items[end - back] : NULL;
}

static void keep_checks(struct tick_recipe *recipe, struct x86_study *study,
                        struct history *history)
{
	x86_terms *checks = &recipe->checks;
	history->first_check = (uint32_t)checks->count;
	x86_solver_list_checks(&study->solver, checks);
	history->check_count = (uint32_t)checks->count - history->first_check;
	for (size_t index = history->first_check; index < checks->count; index++)
		checks->items[index] = x86_study_keep(study, checks->items[index]);
}

/* Where the registers do not give the address, each older way is looked at by itself. */
static void add_histories(struct tick_recipe *recipe, struct x86_path path, size_t allowed)
{
	CLEANUP(x86_study_free) struct x86_study study = {.kept = &recipe->formula};
	x86_path_extend(&path);
	x86_path_trace(&path, &study.trace);
	x86_solver_start(&study.solver, &study.trace);
	struct history history = {
		.fused = ends_with_fused_pair(&path),
		.enters_loop = x86_jump_enters_loop(path.function, path.steps[1], path.steps[0])};
	const struct x86_access *stalled = last_access(&study.trace, &path, history.fused ? 2 : 1);
	size_t count = 0;
	const uint32_t *sources = x86_path_sources(&path, &count);
	if (stalled && !x86_solver_answer(&study.solver, stalled->address) && count &&
	    count <= allowed) {
		path.count++;
		for (size_t source = 0; source < count; source++) {
			path.steps[path.count - 1] = sources[source];
			add_histories(recipe, path, allowed / count);
		}
		return;
	}
	x86_solver_use_memory(&study.solver, true);
	keep_checks(recipe, &study, &history);
	if (stalled && stalled->op == OP_LOAD)
		history.loaded =
			x86_study_keep(&study, x86_solver_answer(&study.solver, stalled->value));
	x86_solver_use_memory(&study.solver, false);
	x86_solver_use_arguments(&study.solver);
	if (stalled)
		history.stalled = x86_study_plan(&study, stalled);
	vector_push(&recipe->histories, history);
}

static struct x86_path path_through(const struct x86_function *function, size_t index,
                                    size_t source)
{
	return (struct x86_path){function, {(uint32_t)index, (uint32_t)source}, .count = 2};
}

static bool may_follow_access(const struct x86_function *function, size_t index)
{
	size_t count = 0;
	const uint32_t *sources = x86_function_predecessors(function, index, &count);
	for (size_t source = 0; source < count; source++) {
		struct x86_path path = path_through(function, index, sources[source]);
		x86_path_extend(&path);
		if (accesses_memory(x86_path_step(&path, 1)) || ends_with_fused_pair(&path))
			return true;
	}
	return false;
}

static void plan_histories(struct tick_recipe *recipe, const struct x86_function *function,
                           size_t index)
{
	size_t count = 0;
	const uint32_t *sources = x86_function_predecessors(function, index, &count);
	bool unseen = function->entries[index].open || count > HISTORY_LIMIT;
	recipe->hidden_jumps = function->computed_jumps;
	for (size_t source = 0; source < MINIMUM(count, HISTORY_LIMIT); source++) {
		const struct x86_instruction *last = &function->instructions.items[sources[source]];
		if (last->flow == X86_FLOW_JUMP && !last->target)
			recipe->hidden_jumps = 0;
		if (last->flow == X86_FLOW_CALL)
			unseen = true;
		else
			add_histories(recipe, path_through(function, index, sources[source]),
			              SPLIT_LIMIT);
	}
	if (unseen)
		vector_add(&recipe->histories);
}

static void add_neighbour(struct tick_recipe *recipe, struct x86_study *study,
                          const struct x86_access *access, bool stores)
{
	if (!access->instruction || access->in_frame || (bool)(access->op & OP_STORE) != stores ||
	    recipe->neighbours.count == NEIGHBOUR_LIMIT)
		return;
	struct planned_access neighbour = x86_study_plan(study, access);
	if (neighbour.address)
		vector_push(&recipe->neighbours, neighbour);
}

/* Stores come first, since cheap ones are seen in no other way; then the nearest. */
static void plan_neighbours(struct tick_recipe *recipe, const struct x86_function *function,
                            size_t index)
{
	CLEANUP(x86_study_free) struct x86_study study = {.kept = &recipe->formula};
	struct x86_path path = {function, {(uint32_t)index}, .count = 1};
	x86_path_extend(&path);
	x86_path_trace(&path, &study.trace);
	struct x86_way way = x86_way_from(function, index);
	x86_way_trace(&way, &study.trace);
	x86_solver_start(&study.solver, &study.trace);
	x86_solver_use_memory(&study.solver, true);
	x86_study_plan_entry(&study, &recipe->entry);
	x86_solver_use_memory(&study.solver, false);
	x86_solver_use_arguments(&study.solver);
	x86_wait_plan(&study, &path, &way, &recipe->wait);
	const struct x86_access *accesses = study.trace.accesses.items;
	size_t sampled_at = study.trace.sampled_at;
	size_t behind = sampled_at - study.trace.recent_from,
	       ahead = study.trace.accesses.count - sampled_at;
	if (ahead && x86_path_step(&path, 0)->repeated)
		recipe->repeating = x86_study_plan(&study, &accesses[sampled_at]);
	for (int pass = 0; pass < 2; pass++) {
		for (size_t distance = 0; distance < MAXIMUM(behind, ahead); distance++) {
			if (distance < behind)
				add_neighbour(recipe, &study, &accesses[sampled_at - 1 - distance],
				              !pass);
			if (distance < ahead)
				add_neighbour(recipe, &study, &accesses[sampled_at + distance],
				              !pass);
		}
	}
}

struct tick_recipe *tick_recipe_new(const struct x86_function *function, size_t index,
                                    bool after_write)
{
	struct tick_recipe *recipe = memory_zeroed(1, sizeof(*recipe));
	const struct x86_instruction *instruction = &function->instructions.items[index];
	recipe->address = instruction->address;
	recipe->function_address = function->instructions.items[0].address;
	if (!after_write && may_follow_access(function, index))
		plan_histories(recipe, function, index);
	else if (after_write && index && instruction[-1].flow == X86_FLOW_NEXT)
		add_histories(recipe, path_through(function, index, index - 1), SPLIT_LIMIT);
	if (!after_write || instruction->repeated)
		plan_neighbours(recipe, function, index);
	map_free(&recipe->formula.terms);
	return recipe;
}

void tick_recipe_free(struct tick_recipe *recipe)
{
	x86_formula_free(&recipe->formula);
	vector_free(&recipe->histories);
	vector_free(&recipe->checks);
	vector_free(&recipe->neighbours);
	free(recipe);
}

static bool is_ruled_out(struct tick_recipe *recipe, const struct history *history,
                         const struct x86_state *state)
{
	for (size_t index = 0; index < history->check_count; index++) {
		uint64_t mismatch = 0;
		x86_term check = recipe->checks.items[history->first_check + index];
		if (x86_term_evaluate(&recipe->formula, check, state, &mismatch) && mismatch)
			return true;
	}
	return false;
}

static bool came_by_hidden_jump(const struct tick_recipe *recipe, const struct x86_state *state)
{
	for (uint32_t left = recipe->hidden_jumps; left; left &= left - 1)
		if (state->registers[__builtin_ctz(left)] ==
		    state->registers[X86_BIAS] + recipe->address)
			return true;
	return false;
}

/* What the histories that a sample allows have to say. */
struct poll {
	size_t voters;
	x86_term loaded;
	bool disputed; /* they name different accesses, or one of them none */
	bool unfused, may_enter_loop;
};

static void poll_history(struct tick_recipe *recipe, const struct history *history,
                         const struct x86_state *state, struct poll *poll,
                         struct recovered_access *stalled)
{
	if (!history->stalled.instruction) {
		poll->may_enter_loop |= history->enters_loop;
		poll->disputed |= !history->enters_loop;
		return;
	}
	struct recovered_access access;
	poll->disputed |= !x86_access_recover(&recipe->formula, &history->stalled, state, &access);
	poll->disputed |=
		poll->voters && (access.ip != stalled->ip || access.address != stalled->address);
	if (!poll->unfused)
		*stalled = access;
	poll->unfused |= !history->fused;
	poll->loaded = history->loaded;
	poll->voters++;
}

static bool find_stalled(struct tick_recipe *recipe, const struct x86_state *state,
                         struct tick *tick)
{
	struct poll poll = {0};
	if (came_by_hidden_jump(recipe, state))
		return false;
	vector_for_each(history, &recipe->histories)
		if (recipe->histories.count == 1 || !is_ruled_out(recipe, history, state))
			poll_history(recipe, history, state, &poll, &tick->stalled);
	if (poll.voters && !poll.disputed)
		tick->outcome = TICK_RECOVERED;
	else if (poll.unfused)
		tick->outcome = TICK_NO_ADDRESS;
	if (poll.voters == 1 && tick->stalled.locked)
		tick->likely_address = tick->stalled.address;
	if (poll.disputed)
		tick->stalled.address = 0;
	else if (poll.voters == 1)
		tick->has_loaded =
			x86_term_evaluate(&recipe->formula, poll.loaded, state, &tick->loaded);
	return tick->outcome == TICK_RECOVERED && poll.may_enter_loop;
}

static bool is_listed(const struct tick *tick, uint64_t ip)
{
	for (size_t index = 0; index < tick->sighting_count; index++)
		if (tick->sightings[index].ip == ip)
			return true;
	return tick->outcome == TICK_RECOVERED && tick->stalled.ip == ip;
}

bool tick_recipe_apply(struct tick_recipe *recipe, const struct x86_state *sampled,
                       const struct x86_callers *callers, struct tick *tick)
{
	struct x86_activation activation;
	const struct x86_state *state = x86_activation_start(&activation, sampled, &recipe->formula,
	                                                     &recipe->entry, callers);
	tick->function_ip = state->registers[X86_BIAS] + recipe->function_address;
	x86_formula_restart(&recipe->formula);
	tick->outcome = TICK_NO_ACCESS;
	tick->has_loaded = false;
	tick->likely_address = 0;
	tick->sighting_count = 0;
	bool presumed = false;
	if (recipe->repeating.instruction &&
	    x86_access_recover(&recipe->formula, &recipe->repeating, state, &tick->stalled))
		tick->outcome = TICK_RECOVERED;
	else
		presumed = find_stalled(recipe, state, tick);
	vector_for_each(neighbour, &recipe->neighbours) {
		struct recovered_access *sighting = &tick->sightings[tick->sighting_count];
		if (!is_listed(tick,
		               state->registers[X86_BIAS] + neighbour->instruction->address) &&
		    x86_access_recover(&recipe->formula, neighbour, state, sighting) &&
		    ++tick->sighting_count == SIGHTING_LIMIT)
			break;
	}
	x86_wait_apply(&recipe->wait, &recipe->formula, state, tick);
	return presumed;
}
