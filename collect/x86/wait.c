#include "collect/x86/wait.h"

enum {
	SKID_LIMIT = 2 /* quick instructions from a load to its tick; more add little but noise */
};

static void awaited_add(struct x86_wait *wait, struct x86_study *study, struct x86_access access)
{
	access.provided = 0;
	struct planned_access planned = x86_study_plan(study, &access);
	if (planned.address && wait->count < AWAITED_LIMIT)
		wait->awaited[wait->count++] = planned;
}

/* The stores since the fence before; in a loop, those ahead were also made last time round. */
static void stores_plan(struct x86_study *study, const struct x86_instruction *fence, bool loops,
                        struct x86_wait *wait)
{
	const struct x86_trace *trace = &study->trace;
	size_t behind = trace->sampled_at - trace->recent_from;
	size_t ahead = loops ? trace->accesses.count - trace->sampled_at : 0;
	wait->kind = WAIT_STORES;
	for (size_t back = 1; back <= behind + ahead; back++) {
		const struct x86_access *access =
			&trace->accesses
				 .items[back <= behind ? trace->sampled_at - back
		                                       : trace->accesses.count + behind - back];
		if (!access->instruction || access->instruction == fence)
			continue;
		if (access->instruction->locked)
			return;
		bool is_listed = false;
		for (size_t index = 0; index < wait->count; index++)
			is_listed |= wait->awaited[index].instruction == access->instruction;
		if (access->op & OP_STORE && !access->in_frame && !is_listed)
			awaited_add(wait, study, *access);
	}
}

struct loop_traits {
	bool pauses;
	bool stores;   /* beyond its frame, and not with a locked instruction */
	bool computes; /* in a way that a trace does not follow */
};

static struct loop_traits loop_traits_of(const struct x86_function *function,
                                         const struct x86_way *loop)
{
	struct loop_traits traits = {0};
	for (size_t step = 0; step < loop->count; step++) {
		const struct x86_instruction *instruction =
			&function->instructions.items[loop->steps[step]];
		traits.pauses |= instruction->operation == X86_PAUSE;
		traits.stores |= instruction->memory.op & OP_STORE && !instruction->locked &&
		                 !x86_function_is_frame_access(function, instruction);
		traits.computes |= instruction->locked || instruction->operation == X86_SYSCALL ||
		                   instruction->operands[0].kind == X86_OPERAND_OTHER;
	}
	return traits;
}

/*
 * A loop spins if it pauses, or if nothing changes from one round to the next while no other thread
 * writes. The first round may still differ, so the second is compared with the third.
 */
static void polls_plan(struct x86_study *study, const struct x86_way *loop, struct x86_wait *wait)
{
	struct loop_traits traits = loop_traits_of(study->trace.function, loop);
	if (!traits.pauses && (traits.stores || traits.computes))
		return;
	CLEANUP(x86_trace_free) struct x86_trace still;
	x86_trace_start(&still, study->trace.function);
	still.memory_is_still = true;
	x86_way_trace(loop, &still);
	size_t count = still.accesses.count;
	x86_way_trace(loop, &still);
	x86_term registers[X86_FLAGS];
	memcpy(registers, still.registers, sizeof(registers));
	x86_way_trace(loop, &still);
	const struct x86_access *second = still.accesses.items + count, *third = second + count;
	bool is_idle = count && !memcmp(registers, still.registers, sizeof(registers));
	for (size_t index = 0; index < count; index++)
		is_idle &= second[index].address == third[index].address &&
		           second[index].value == third[index].value;
	if (!traits.pauses && !is_idle)
		return;
	wait->kind = WAIT_CHANGE;
	for (size_t index = count; index-- > 0;) {
		const struct x86_access *poll = &third[index];
		if (poll->op & OP_LOAD && !poll->in_frame && poll->address == second[index].address)
			awaited_add(wait, study,
			            study->trace.accesses.items[study->trace.sampled_at + index]);
	}
}

static bool is_quick(const struct x86_instruction *instruction)
{
	enum x86_operation operation = instruction->operation;
	if (instruction->flow == X86_FLOW_BRANCH || instruction->flow == X86_FLOW_JUMP)
		return !instruction->memory.op;
	return !instruction->memory.op && operation >= X86_NOP && operation <= X86_TEST &&
	       operation != X86_MULTIPLY;
}

static void load_add(struct x86_wait *wait, struct x86_study *study,
                     const struct x86_instruction *instruction, size_t end)
{
	const struct x86_access *accesses = study->trace.accesses.items;
	if (!end || accesses[end - 1].instruction != instruction || accesses[end - 1].in_frame ||
	    !(accesses[end - 1].op & OP_LOAD))
		return;
	wait->kind = WAIT_LOAD;
	awaited_add(wait, study, accesses[end - 1]);
}

/* Quick instructions retire together with the load that they waited for. */
static void load_plan(struct x86_study *study, const struct x86_path *path,
                      const struct x86_way *loop, struct x86_wait *wait)
{
	const struct x86_trace *trace = &study->trace;
	const struct x86_instruction *instructions = trace->function->instructions.items;
	size_t back = 1;
	while (back <= SKID_LIMIT && back < path->count && is_quick(x86_path_step(path, back)))
		back++;
	if (back < path->count) {
		load_add(wait, study, x86_path_step(path, back), trace->sampled_at);
	} else if (loop) {
		while (back <= SKID_LIMIT && back < loop->count &&
		       is_quick(&instructions[loop->steps[loop->count - back]]))
			back++;
		if (back <= loop->count)
			load_add(wait, study, &instructions[loop->steps[loop->count - back]],
			         trace->accesses.count);
	}
}

void x86_wait_plan(struct x86_study *study, const struct x86_path *path, const struct x86_way *way,
                   struct x86_wait *wait)
{
	/* What jumps here may have come last instead, but hardly ever is a jump the one to wait. */
	const struct x86_instruction *last = path->steps[0] ? x86_path_step(path, 0) - 1 : NULL;
	bool loops = way->count && way->steps[way->count] == way->steps[0];
	if (loops)
		polls_plan(study, way, wait);
	if (wait->kind)
		return;
	if (last && last->operation == X86_PAUSE)
		wait->kind = WAIT_CHANGE;
	else if (last && x86_instruction_drains_stores(last))
		stores_plan(study, last, loops, wait);
	else
		load_plan(study, path, loops ? way : NULL, wait);
}

void x86_wait_apply(const struct x86_wait *wait, struct x86_formula *formula,
                    const struct x86_state *state, struct tick *tick)
{
	tick->wait = wait->kind;
	tick->awaited_count = 0;
	for (size_t index = 0; index < wait->count; index++)
		tick->awaited_count += x86_access_recover(formula, &wait->awaited[index], state,
		                                          &tick->awaited[tick->awaited_count]);
}
