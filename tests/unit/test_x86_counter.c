/* Which instructions count. The label `tick` marks the access in question. */
#include "collect/x86/counter.h"
#include "tests/support/harness.h"
#include "tests/support/snippet.h"

static int64_t step_of(const char *code)
{
	struct snippet snippet;
	size_t index = 0;
	CLEANUP(x86_function_free_at_exit)
	struct x86_function *function = snippet_assemble(code, &snippet, &index);
	return x86_counter_step(function, index);
}

#define assert_step(code, step) assert_int_equal(step_of(code), (int64_t)(step))

TEST(one_instruction_adds_a_constant)
{
	assert_step("tick: lock add qword ptr [rdi], 3", 3);
	assert_step("tick: inc dword ptr [rdi]", 1);
	assert_step("tick: lock dec qword ptr [rdi]", -1);
	assert_step("tick: lock sub dword ptr [rdi], 8", -8);
	assert_step("mov eax, -1; tick: lock xadd [rdi], eax", -1);
	assert_step("mov ebx, 5; top: tick: add [rdi], rbx; jmp top", 5);
}

TEST(unoptimized_code_passes_the_constant_through_its_frame)
{
	assert_step("push rbp; mov rbp, rsp; mov dword ptr [rbp-12], 1; mov eax, [rbp-12];"
	            "movsxd rdx, eax; tick: lock xadd [rdi], rdx",
	            1);
}

TEST(a_load_an_add_and_a_store_count_at_either_end)
{
	assert_step("tick: mov rax, [rdi]; add rax, 1; mov [rdi], rax", 1);
	assert_step("mov eax, [rdi+8]; sub eax, 2; tick: mov [rdi+8], eax", -2);
	assert_step("push rbp; mov rbp, rsp; mov rax, [rbp-8]; tick: mov rax, [rax];"
	            "lea rdx, [rax+1]; mov rax, [rbp-8]; mov [rax], rdx",
	            1);
}

TEST(other_updates_do_not_count)
{
	assert_step("tick: lock add [rdi], rsi", 0);
	assert_step("mov eax, 1; top: tick: lock xadd [rdi], rax; jmp top", 0);
	assert_step("tick: lock or qword ptr [rdi], 1", 0);
	assert_step("mov eax, 1; tick: xchg [rdi], eax", 0);
	assert_step("tick: mov qword ptr [rdi], 1", 0);
	assert_step("tick: mov rax, [rdi]; add rax, 1; mov [rsi], rax", 0);
	assert_step("tick: mov rax, [rdi]; add rax, rdx; mov [rdi], rax", 0);
	assert_step("tick: mov rax, [rdi]; add rax, 1; and rax, 255; mov [rdi], rax", 0);
	assert_step("tick: mov rax, [rdi]; add rax, 1; jz skip; mov [rdi], rax; skip:", 0);
	assert_step("tick: movsd xmm0, [rdi]; addsd xmm0, xmm1; movsd [rdi], xmm0", 0);
	/* It would wrap between two readings. */
	assert_step("tick: inc word ptr [rdi]", 0);
}

SUITE(CASE(one_instruction_adds_a_constant),
      CASE(unoptimized_code_passes_the_constant_through_its_frame),
      CASE(a_load_an_add_and_a_store_count_at_either_end), CASE(other_updates_do_not_count))
