/* Address recovery on assembled snippets, each with a label `tick` where the sample lands. */
#include <inttypes.h>

#include "collect/x86/origin.h"
#include "collect/x86/sample.h"
#include "collect/x86/tick_recipe.h"
#include "tests/support/harness.h"
#include "tests/support/snippet.h"

enum {
	STACK = 0x7000,
	STACK_WORDS = 32,
	BIAS = 0x500000,
	CARRY_FLAG = 0x1,
	ZERO_FLAGS = 0x44, /* zero, and even parity */
};

/* The registers and the stack at the tick. rsp is STACK. */
struct machine {
	uint64_t registers[X86_REGISTER_COUNT];
	uint64_t stack[STACK_WORDS];
	uint64_t thread_pointer; /* 0 if unknown */
	bool after_write;
};

#define MACHINE(...) (&(struct machine){__VA_ARGS__})
#define REGISTERS(...) MACHINE(.registers = {__VA_ARGS__})

struct memory {
	const struct machine *machine;
	const struct snippet *snippet;
	struct decoded_function *caller; /* what follows the label `data` */
};

static struct code_site *site_at(void *context, uint64_t ip)
{
	const struct memory *memory = context;
	return memory->caller ? x86_site_find(memory->caller, ip - BIAS) : NULL;
}

static bool memory_read(void *context, enum memory_kind kind, uint64_t address, size_t size,
                        uint64_t *value)
{
	const struct memory *memory = context;
	if (kind == MEMORY_THREAD_POINTER)
		return (*value = memory->machine->thread_pointer);
	const uint8_t *bytes = snippet_bytes(memory->snippet, address - BIAS, size);
	if (kind != MEMORY_STEADY && address - STACK <= 8 * STACK_WORDS - size)
		bytes = (const uint8_t *)memory->machine->stack + (address - STACK);
	*value = 0;
	if (bytes)
		memcpy(value, bytes, size);
	return bytes;
}

static const char *access_text(const struct recovered_access *access, bool has_address)
{
	return text("%s%s %u at %s", access->locked ? "locked " : "", op_names[access->op],
	            access->size, has_address ? text("%" PRIx64, access->address) : "?");
}

static bool resolve(const char *code, const struct machine *machine, struct tick *tick)
{
	struct snippet snippet;
	size_t index = 0;
	CLEANUP(x86_function_free_at_exit)
	struct x86_function *function = snippet_assemble(code, &snippet, &index);
	struct machine_code rest = {snippet.code + snippet.end - 8,
	                            snippet.size - snippet.end,
	                            snippet.end,
	                            {snippet_bytes, &snippet}};
	struct memory memory = {machine, &snippet, x86_decoded_new(&rest)};
	struct x86_state state = {
		.known = X86_BIT(X86_REGISTER_COUNT) - 1, .read = memory_read, .context = &memory};
	memcpy(state.registers, machine->registers, sizeof(state.registers));
	state.registers[X86_RSP] = STACK;
	state.registers[X86_BIAS] = BIAS;
	struct tick_recipe *recipe = tick_recipe_new(function, index, machine->after_write);
	bool presumed =
		tick_recipe_apply(recipe, &state, &(struct x86_callers){site_at, &memory, 0}, tick);
	tick_recipe_free(recipe);
	if (memory.caller)
		x86_decoded_free(memory.caller);
	return presumed;
}

static const char *stalled(const char *code, const struct machine *machine)
{
	struct tick tick;
	bool presumed = resolve(code, machine, &tick);
	if (tick.outcome == TICK_NO_ACCESS)
		return "none";
	return text("%s%s", access_text(&tick.stalled, tick.outcome == TICK_RECOVERED),
	            presumed ? " if looping" : "");
}

static const char *sightings(const char *code, const struct machine *machine)
{
	struct tick tick;
	resolve(code, machine, &tick);
	const char *list = "";
	for (size_t index = 0; index < tick.sighting_count; index++)
		list = text("%s%s%s", list, index ? ", " : "",
		            access_text(&tick.sightings[index], true));
	return list;
}

static const char *awaited(const char *code, const struct machine *machine)
{
	struct tick tick;
	resolve(code, machine, &tick);
	const char *list = (const char *[]){"nothing", "stores", "change", "load"}[tick.wait];
	for (size_t index = 0; index < tick.awaited_count; index++)
		list = text("%s %" PRIx64, list, tick.awaited[index].address);
	return list;
}

#define assert_awaited(code, machine, wanted) assert_string_equal(awaited(code, machine), wanted)
#define assert_stalled(code, machine, wanted) assert_string_equal(stalled(code, machine), wanted)
#define assert_sightings(code, machine, wanted)                                                    \
	assert_string_equal(sightings(code, machine), wanted)

TEST(intact_registers_give_the_access_before_the_ip)
{
	const struct machine *machine = REGISTERS([X86_RDI] = 0x1000, [X86_RSI] = 3);
	assert_stalled("mov eax, [rdi+rsi*4+8]; tick:", machine, "load 4 at 1014");
	assert_stalled("lock add qword ptr [rdi], 1; tick:", machine, "locked rmw 8 at 1000");
	assert_stalled("lock cmpxchg [rdi], ecx; tick:", machine, "locked rmw 4 at 1000");
	assert_stalled("xchg [rdi], al; tick:", machine, "locked rmw 1 at 1000");
	assert_stalled("vmovdqu [rdi], ymm0; tick:", machine, "store 32 at 1000");
	assert_stalled("mov rax, [rip+0x1000]; tick:", machine, "load 8 at 50100f");
}

TEST(instructions_that_only_name_memory_are_no_access)
{
	const struct machine *machine = REGISTERS([X86_RDI] = 0x1000);
	assert_stalled("lea rax, [rdi+8]; tick:", machine, "none");
	assert_stalled("nop dword ptr [rdi]; tick:", machine, "none");
	assert_stalled("prefetcht0 [rdi]; tick:", machine, "none");
	assert_stalled("mov rax, [rdi]; add rax, 1; tick:", machine, "none");
	assert_stalled("call [rdi]; tick:", machine, "none");
	assert_stalled("tick: mov rax, [rdi]", machine, "none");
}

TEST(what_a_sample_lacks_stays_unknown)
{
	const struct machine *machine = REGISTERS([X86_RAX] = 0x1000, [X86_RDI] = 0x2000);
	assert_stalled("mov rcx, fs:[rax]; tick:", machine, "load 8 at ?");
	assert_stalled("1: mov rax, [rax+8]; tick: test rax, rax; jne 1b", machine, "load 8 at ?");
	assert_stalled("mov rax, [rdi]; mov rax, [rax]; tick:", machine, "load 8 at ?");
	assert_stalled("lock bts [rdi], rax; tick:", machine, "locked rmw 8 at ?");
	assert_stalled("vpgatherdd ymm0, [rdi+ymm1*4], ymm2; tick:", machine, "load 4 at ?");
	assert_stalled("mov edx, eax; mov rax, [rax]; tick:", machine, "load 8 at ?");
	assert_stalled("mov rdx, rax; shr rdx, 3; mov rax, [rax]; tick:", machine, "load 8 at ?");
	assert_stalled("mov rax, rdi; mov ah, 1; mov rax, [rax]; tick:", machine, "load 8 at ?");
	assert_stalled("mov rax, rdi; call rbx; mov rax, [rax]; tick:", machine, "load 8 at ?");
}

TEST(thread_local_addresses_start_at_the_thread_pointer)
{
	const struct machine *machine =
		MACHINE(.registers = {[X86_RAX] = -16ULL}, .thread_pointer = 0x9000);
	assert_stalled("mov rcx, fs:[rax]; tick:", machine, "load 8 at 8ff0");
	assert_stalled("add dword ptr fs:[-8], 1; tick:", machine, "rmw 4 at 8ff8");
	assert_stalled("mov rcx, gs:[rax]; tick:", machine, "load 8 at ?");
}

/* The callers start at 0x40, and each call of theirs ends at a multiple of 0x20. */
#define CALLEE(code) "callee: " code "; ret; .org 0x40; data: "
#define CALL(setup, target, end) setup "; .org " #end " - 5, 0x90; call " target "; "

TEST(an_overwritten_argument_is_found_in_the_callers)
{
	const struct machine *machine = MACHINE(.registers = {[X86_RBX] = 0x1000}, {BIAS + 0x60});
	assert_stalled(CALLEE("mov edi, [rdi+16]; tick:")
	                       CALL("lea rdi, [rbx+64]", "callee", 0x60) "ret",
	               machine, "load 4 at 1050");
	assert_stalled(CALLEE("mov edi, [rdi+16]; tick:")
	                       CALL("mov rdi, [rbx]", "callee", 0x60) "ret",
	               machine, "load 4 at ?");
	assert_stalled(CALLEE("push rbx; xor ebx, ebx; mov edi, [rdi]; tick:")
	                       CALL("mov rdi, rbx", "callee", 0x60) "ret",
	               MACHINE(.stack = {0x2000, BIAS + 0x60}), "load 4 at 2000");
	assert_stalled(CALLEE("mov edi, [rdi]; tick:")
	                       CALL("2: sub rsp, 8; add rdi, 8", "callee",
	                            0x60) "ret; " CALL("mov rdi, rbx", "2b", 0x80) "ret",
	               MACHINE(.registers = {[X86_RBX] = 0x1000}, {BIAS + 0x60, 0, BIAS + 0x80}),
	               "load 4 at 1008");
}

TEST(a_tail_call_on_the_way_must_leave_the_argument_alone)
{
	const struct machine *machine = MACHINE(.registers = {[X86_RBX] = 0x1000}, {BIAS + 0x60});
	assert_stalled(CALLEE("mov edi, [rdi]; tick:")
	                       CALL("mov rdi, rbx", "2f", 0x60) "ret; 2: mov esi, 1; jmp callee",
	               machine, "load 4 at 1000");
	assert_stalled(CALLEE("mov edi, [rdi]; tick:")
	                       CALL("mov rdi, rbx", "2f", 0x60) "ret; 2: add rdi, 8; jmp callee",
	               machine, "load 4 at ?");
	assert_stalled(CALLEE("mov edi, [rdi]; tick:")
	                       CALL("mov rdi, rbx", "2f", 0x60) "ret; 2: jmp [rax]",
	               machine, "load 4 at ?");
}

TEST(a_fence_waits_for_the_stores_since_the_last_one)
{
	const struct machine *machine = REGISTERS([X86_RDI] = 0x1000, [X86_RSI] = 0x2000);
	assert_awaited("mov [rdi], eax; mov [rsi], eax; push rax; mfence; tick:", machine,
	               "stores 2000 1000");
	assert_awaited("mov [rdi], eax; lock or qword ptr [rsp], 0; tick:", machine, "stores 1000");
	assert_awaited("mov [rdi], eax; xchg [rsi], eax; tick:", machine, "stores 1000");
	assert_awaited("mov [rdi], eax; lock inc dword ptr [rsi]; mfence; tick:", machine,
	               "stores");
	assert_awaited("1: mfence; tick: mov [rdi], eax; jmp 1b", machine, "stores 1000");
	assert_awaited("mov [rdi], eax; mov [rsi], eax; tick:", machine, "nothing");
}

TEST(a_loop_that_only_polls_or_pauses_waits_for_a_change)
{
	const struct machine *machine = REGISTERS([X86_RDI] = 0x1000, [X86_RSI] = 0x2000);
	assert_awaited("1: mov eax, [rdi]; test eax, eax; tick: jne 1b; ret", machine,
	               "change 1000");
	assert_awaited("1: mov rax, [rdi]; sub rax, [rsi]; cmp rax, 4; tick: je 1b; ret", machine,
	               "change 2000 1000");
	assert_awaited("1: pause; tick: inc ecx; cmp [rdi], eax; jne 1b; ret", machine,
	               "change 1000");
	assert_awaited("1: pause; tick: dec ecx; jne 1b; ret", machine, "change");
}

TEST(a_tick_can_trail_its_load_by_two_quick_instructions)
{
	const struct machine *machine = REGISTERS([X86_RDI] = 0x1000);
	assert_awaited("mov eax, [rdi]; add eax, 1; shl eax, 2; tick:", machine, "load 1000");
	assert_awaited("mov eax, [rdi]; add eax, 1; shl eax, 2; not eax; tick:", machine,
	               "nothing");
	assert_awaited("mov eax, [rdi]; imul eax, ecx; tick:", machine, "nothing");
}

TEST(a_loop_that_gets_work_done_does_not_spin)
{
	const struct machine *machine = REGISTERS([X86_RDI] = 0x1000, [X86_RSI] = 0x2000);
	assert_null(strstr(awaited("1: imul rcx, rdx; tick: cmp [rdi], eax; jne 1b; ret", machine),
	                   "change"));
	assert_null(
		strstr(awaited("1: mulsd xmm0, xmm1; tick: cmp [rdi], eax; jne 1b; ret", machine),
	               "change"));
	assert_null(strstr(awaited("1: add rdi, 4; tick: cmp [rdi], eax; jne 1b; ret", machine),
	                   "change"));
	assert_null(strstr(awaited("1: mov rdi, [rdi]; test rdi, rdi; tick: jne 1b; ret", machine),
	                   "change"));
	assert_null(strstr(awaited("1: mov [rsi], eax; tick: cmp [rdi], eax; jne 1b; ret", machine),
	                   "change"));
	assert_null(strstr(
		awaited("1: inc dword ptr [rsp]; tick: cmp [rdi], eax; jne 1b; ret", machine),
		"change"));
}

TEST(an_overwritten_base_is_computed_again_or_undone)
{
	const struct machine *machine = REGISTERS([X86_RDX] = 0x1040, [X86_RDI] = 0x2000,
	                                          [X86_RSI] = 0xffffffff, [X86_RCX] = 5);
	assert_stalled("mov rdx, rax; mov rax, [rax+8]; tick:", machine, "load 8 at 1048");
	assert_stalled("lea rdx, [rax+0x40]; mov rax, [rax]; tick:", machine, "load 8 at 1000");
	assert_stalled("mov rdx, rax; sub rdx, rcx; mov rax, [rax]; tick:", machine,
	               "load 8 at 1045");
	assert_stalled("movsxd rax, esi; shl rax, 6; add rax, rdi; mov rax, [rax]; tick:", machine,
	               "load 8 at 1fc0");
	assert_stalled("imul rax, rcx, 24; mov eax, [rdi+rax]; tick:", machine, "load 4 at 2078");
	assert_stalled(
		"mov eax, ebx; lea ecx, [rbx+1]; xor ebx, ebx; movzx eax, byte ptr [rdi+rax];"
		"tick:",
		machine, "load 1 at 2004");
	assert_stalled("lea rax, [rip+0x1000]; mov rax, [rax]; tick:", machine, "load 8 at 50100f");
}

#define FRAME "push rbp; mov rbp, rsp; sub rsp, 32; "

TEST(frame_slots_come_from_the_stack_dump_unless_overwritten)
{
	const struct machine *machine =
		MACHINE(.registers = {[X86_RBP] = STACK + 32}, .stack = {[3] = 0x3000});
	assert_stalled(FRAME "call rbx; mov rax, [rbp-8]; mov rax, [rax+16]; tick:", machine,
	               "load 8 at 3010");
	assert_stalled(FRAME "call rbx; mov rax, [rbp-8]; mov [rbp-4], esi; mov rax, [rax]; tick:",
	               machine, "load 8 at ?");
	assert_stalled(FRAME "lea rdi, [rbp-8]; call rbx; mov rax, [rbp-8]; mov [rbx], rsi;"
	                     "mov rax, [rax]; tick:",
	               machine, "load 8 at ?");
	assert_stalled("mov [rsp+24], rax; mov rax, [rax]; tick:", machine, "load 8 at 3000");
	assert_stalled("mov rax, [rsp+256]; mov rax, [rax]; tick:", machine, "load 8 at ?");
}

TEST(a_slot_in_the_red_zone_is_known_while_it_holds_its_argument)
{
	const char *loop = "push rbp; mov rbp, rsp; mov [rbp-24], rdi; jmp 2f;"
			   "1: mov rax, [rbp-24]; mov rax, [rax+8]; tick: %s;"
			   "2: cmp dword ptr [rbp-4], 9; jle 1b; pop rbp";
	const struct machine *machine =
		REGISTERS([X86_RBP] = STACK, [X86_RDI] = 0x4000, [X86_FLAGS] = ZERO_FLAGS);
	assert_stalled(text(loop, "add [rbp-16], rax"), machine, "load 8 at 4008");
	assert_stalled(text(loop, "mov [rbp-24], rax"), machine, "load 8 at ?");
	assert_stalled(text(loop, "mov rdi, rax"), machine, "load 8 at ?");
}

TEST(read_only_tables_supply_an_index)
{
	assert_stalled("lea rdx, [rip+data]; movzx eax, byte ptr [rdx+rsi]; mov [rcx], esi;"
	               "mov eax, [rdi+rax*4]; tick: ret; data: .byte 7, 9",
	               REGISTERS([X86_RDI] = 0x1000, [X86_RSI] = 1), "load 4 at 1024");
}

TEST(the_flags_tell_whether_a_branch_skipped_the_access)
{
	const char *code = "test esi, esi; je tick; mov rax, [rdi]; tick:";
	assert_stalled(code, REGISTERS([X86_RDI] = 0x1000, [X86_RSI] = 1), "load 8 at 1000");
	assert_stalled(code, REGISTERS([X86_RDI] = 0x1000, [X86_FLAGS] = ZERO_FLAGS), "none");
}

TEST(a_condition_is_worked_out_again_when_the_flags_are_gone)
{
	const char *code = "cmp esi, 5; jb tick; lock add dword ptr [rdi], 1; tick:";
	assert_stalled(code, REGISTERS([X86_RDI] = 0x1000, [X86_RSI] = 9, [X86_FLAGS] = CARRY_FLAG),
	               "locked rmw 4 at 1000");
	assert_stalled(code, REGISTERS([X86_RSI] = 4, [X86_FLAGS] = 0x85), "none");
}

TEST(two_ways_that_a_sample_cannot_tell_apart_give_no_address)
{
	assert_stalled("1: jmp tick; nop; call rbx; mov [rdi], eax; tick:",
	               REGISTERS([X86_RDI] = 0x1000), "store 4 at ?");
}

TEST(older_ways_may_agree_on_an_overwritten_base)
{
	const char *code = "test esi, esi; je 1f; mov rax, rdi; jmp 2f; 1: mov rax, rdx;"
			   "2: mov rax, [rax]; tick:";
	assert_stalled(code, REGISTERS([X86_RDI] = 0x1000, [X86_RDX] = 0x2000, [X86_RSI] = 1),
	               "load 8 at 1000");
	assert_stalled(code,
	               REGISTERS([X86_RDI] = 0x1000, [X86_RDX] = 0x2000, [X86_FLAGS] = ZERO_FLAGS),
	               "load 8 at 2000");
}

TEST(the_end_of_a_loop_body_holds_only_for_a_thread_that_is_looping)
{
	assert_stalled("jmp tick; 1: lock add qword ptr [rdi], 1; tick: mov eax, [rsi];"
	               "test eax, eax; je 1b",
	               REGISTERS([X86_RDI] = 0x1000), "locked rmw 8 at 1000 if looping");
	assert_stalled("jmp tick; 1: call rax; mov dword ptr [r14], 4; tick: test eax, eax; je 1b",
	               REGISTERS([X86_R14] = 0x1000), "store 4 at ?");
}

TEST(a_jump_table_is_another_way_in)
{
	const char *code =
		"lea rdx, [rip+data]; movsxd rax, dword ptr [rdx+rsi*4]; add rax, rdx;"
		"jmp rax; 1: mov ecx, [rdi]; tick: ret; data: .long 1b - data, tick - data";
	const uint64_t tick = BIAS + 26;
	assert_stalled(code,
	               REGISTERS([X86_RDI] = 0x1000, [X86_RAX] = tick - 2, [X86_RDX] = tick + 1),
	               "load 4 at 1000");
	assert_stalled(code, REGISTERS([X86_RAX] = tick, [X86_RDX] = tick + 1, [X86_RSI] = 1),
	               "none");
}

TEST(a_computed_jump_without_a_table_shows_in_its_register)
{
	const char *code = "jmp rax; mov ecx, [rdi]; tick:";
	assert_stalled(code, REGISTERS([X86_RDI] = 0x1000, [X86_RAX] = BIAS + 12), "none");
	assert_stalled(code, REGISTERS([X86_RDI] = 0x1000, [X86_RAX] = BIAS + 10),
	               "load 4 at 1000");
}

TEST(a_cold_part_that_jumps_back_is_another_way_in)
{
	assert_stalled("test esi, esi; je data; mov eax, [rdi]; tick: ret; data: jmp tick",
	               REGISTERS([X86_RDI] = 0x1000, [X86_RSI] = 1), "load 4 at ?");
}

TEST(padding_after_a_jump_is_no_way_in)
{
	assert_stalled("mov rdx, rax; jmp 1f; nop; 1: mov rax, [rax]; tick:",
	               REGISTERS([X86_RDX] = 0x1000), "load 8 at 1000");
}

TEST(a_comparison_and_its_branch_count_as_one)
{
	const struct machine *machine = REGISTERS([X86_RDI] = 0x1000);
	assert_stalled("cmp [rdi], rsi; je 1f; tick: nop; 1:", machine, "load 8 at 1000");
	assert_stalled("cmp qword ptr [rdi], 1; je 1f; tick: nop; 1:", machine, "none");
}

TEST(a_tick_inside_a_string_instruction_is_at_it)
{
	const struct machine *busy =
		REGISTERS([X86_RDI] = 0x1040, [X86_RDX] = 0x1000, [X86_RCX] = 5);
	assert_stalled("mov rdi, rdx; tick: rep stosq", busy, "store 8 at 1040");
	assert_stalled("lodsb; tick:", REGISTERS([X86_RSI] = 0x1001), "load 1 at 1000");
	const char *copy = "mov rcx, rdx; rep movsb; tick:";
	assert_stalled(copy, REGISTERS([X86_RDI] = 0x1040, [X86_RDX] = 0x40), "store 1 at 103f");
	assert_stalled(copy, REGISTERS([X86_RDI] = 0x1040), "store 1 at ?");
}

TEST(pushes_and_pops_access_the_stack)
{
	const struct machine *machine = REGISTERS([X86_RDI] = 0x1000);
	assert_stalled("push rbx; tick:", machine, "store 8 at 7000");
	assert_stalled("pop rbx; tick:", machine, "load 8 at 6ff8");
	assert_stalled("leave; tick:", machine, "load 8 at 6ff8");
	assert_stalled("push [rdi]; tick:", machine, "load 8 at 1000");
}

TEST(sightings_cover_the_block_both_ways_with_stores_first)
{
	assert_sightings("mov [rdi], eax; add rdi, 8; mov ecx, [rsi]; mov edx, [rsi+4]; tick:"
	                 "mov [rsp+8], rax; add rdi, 8; mov [rdi], ax; mov rax, [rsi+8];"
	                 "mov [rax], edx",
	                 REGISTERS([X86_RDI] = 0x1008, [X86_RSI] = 0x2000),
	                 "store 2 at 1010, store 4 at 1000, load 4 at 2000, load 8 at 2008");
}

TEST(sightings_go_round_a_loop_only_if_it_will)
{
	const char *code = "1: mov [rdi], rax; add rax, 1; cmp rax, rsi; jne 1b; ret";
	const char *ahead = "nop; 1: mov [rdi], rax; 2: add rax, 1; tick: cmp rax, rsi; jne 1b;"
			    "test edx, edx; jne 2b";
	assert_sightings(text("nop; tick: %s", code), REGISTERS([X86_RDI] = 0x1000),
	                 "store 8 at 1000");
	assert_sightings(ahead, REGISTERS([X86_RDI] = 0x1000, [X86_RSI] = 9), "store 8 at 1000");
	assert_sightings(ahead, REGISTERS([X86_RDI] = 0x1000, [X86_RSI] = 9, [X86_RAX] = 9), "");
}

TEST(a_watchpoint_hit_follows_its_write_even_at_a_jump_target)
{
	assert_stalled("jmp tick; nop; call rbx; mov [rdi], eax; tick:",
	               MACHINE(.registers = {[X86_RDI] = 0x1000}, .after_write = true),
	               "store 4 at 1000");
}

static const char *origin_of_eax(const char *code)
{
	struct snippet snippet;
	size_t index = 0;
	CLEANUP(x86_function_free_at_exit)
	struct x86_function *function = snippet_assemble(code, &snippet, &index);
	struct x86_origin origin;
	if (!x86_origin_find(function, index, X86_RAX, &origin))
		return "unknown";
	return origin.argument == X86_NO_REGISTER ? text("%" PRId64, origin.constant)
	                                          : text("register %d", origin.argument);
}

TEST(the_number_of_a_system_call_must_be_the_same_on_every_path)
{
	assert_string_equal(origin_of_eax("mov r9d, 202; 1: mov eax, r9d; tick: syscall; jmp 1b"),
	                    "202");
	assert_string_equal(origin_of_eax("mov rax, rdi; mov rdi, rsi; tick: syscall"),
	                    "register 7");
	assert_string_equal(origin_of_eax("mov eax, 202; je tick; mov eax, 1; tick: syscall"),
	                    "unknown");
	assert_string_equal(origin_of_eax("mov eax, 202; tick: syscall; jmp tick"), "unknown");
}

static const uint8_t *no_constants(const void *binary __attribute__((unused)),
                                   uint64_t address __attribute__((unused)),
                                   size_t size __attribute__((unused)))
{
	return NULL;
}

static bool any_memory(void *seed, enum memory_kind kind, uint64_t address __attribute__((unused)),
                       size_t size, uint64_t *value)
{
	*value = random_next(seed) & low_mask(8 * (unsigned)size);
	return kind != MEMORY_STEADY;
}

TEST(random_bytes_give_accesses_inside_their_function)
{
	uint64_t seed = 1, bytes[32];
	struct x86_state sampled = {.known = UINT32_MAX, .read = any_memory, .context = &seed};
	for (int round = 0; round < 200; round++) {
		for (size_t word = 0; word < ARRAY_COUNT(bytes); word++)
			bytes[word] = random_next(&seed);
		for (size_t reg = 0; reg < X86_BIAS; reg++)
			sampled.registers[reg] = random_next(&seed);
		CLEANUP(x86_function_free_at_exit)
		struct x86_function *function =
			x86_function_decode((uint8_t *)bytes, sizeof(bytes), BIAS,
		                            &(struct constant_memory){no_constants, NULL});
		for (size_t index = 0; index < function->instructions.count; index++) {
			struct tick tick;
			struct tick_recipe *recipe =
				tick_recipe_new(function, index, round % 4 == 0);
			tick_recipe_apply(recipe, &sampled, NULL, &tick);
			tick_recipe_free(recipe);
			if (tick.outcome != TICK_NO_ACCESS)
				assert_in_range(tick.stalled.ip, BIAS, BIAS + sizeof(bytes) - 1);
		}
	}
}

SUITE(CASE(intact_registers_give_the_access_before_the_ip),
      CASE(instructions_that_only_name_memory_are_no_access),
      CASE(what_a_sample_lacks_stays_unknown),
      CASE(thread_local_addresses_start_at_the_thread_pointer),
      CASE(an_overwritten_argument_is_found_in_the_callers),
      CASE(a_tail_call_on_the_way_must_leave_the_argument_alone),
      CASE(a_fence_waits_for_the_stores_since_the_last_one),
      CASE(a_loop_that_only_polls_or_pauses_waits_for_a_change),
      CASE(a_tick_can_trail_its_load_by_two_quick_instructions),
      CASE(a_loop_that_gets_work_done_does_not_spin),
      CASE(an_overwritten_base_is_computed_again_or_undone),
      CASE(frame_slots_come_from_the_stack_dump_unless_overwritten),
      CASE(a_slot_in_the_red_zone_is_known_while_it_holds_its_argument),
      CASE(read_only_tables_supply_an_index),
      CASE(the_flags_tell_whether_a_branch_skipped_the_access),
      CASE(a_condition_is_worked_out_again_when_the_flags_are_gone),
      CASE(two_ways_that_a_sample_cannot_tell_apart_give_no_address),
      CASE(older_ways_may_agree_on_an_overwritten_base),
      CASE(the_end_of_a_loop_body_holds_only_for_a_thread_that_is_looping),
      CASE(a_jump_table_is_another_way_in),
      CASE(a_computed_jump_without_a_table_shows_in_its_register),
      CASE(a_cold_part_that_jumps_back_is_another_way_in), CASE(padding_after_a_jump_is_no_way_in),
      CASE(a_comparison_and_its_branch_count_as_one),
      CASE(a_tick_inside_a_string_instruction_is_at_it), CASE(pushes_and_pops_access_the_stack),
      CASE(sightings_cover_the_block_both_ways_with_stores_first),
      CASE(sightings_go_round_a_loop_only_if_it_will),
      CASE(a_watchpoint_hit_follows_its_write_even_at_a_jump_target),
      CASE(the_number_of_a_system_call_must_be_the_same_on_every_path),
      CASE(random_bytes_give_accesses_inside_their_function))
