/* Code where a thread waits for accesses other than its last: fences and spin loops. */
#pragma once

#include "collect/x86/path.h"
#include "collect/x86/study.h"

struct x86_wait {
	enum tick_wait kind;
	struct planned_access awaited[AWAITED_LIMIT];
	size_t count;
};

/* STUDY has solved PATH and WAY, which meet at the sample. WAIT starts as zeroes. */
void x86_wait_plan(struct x86_study *study, const struct x86_path *path, const struct x86_way *way,
                   struct x86_wait *wait);

void x86_wait_apply(const struct x86_wait *wait, struct x86_formula *formula,
                    const struct x86_state *state, struct tick *tick);
