/* Resolves samples in x86-64 code, keeping what it works out of each ip. See struct decoder. */
#pragma once

#include "collect/isa/architecture.h"

struct decoded_function *x86_decoded_new(const struct machine_code *code);
void x86_decoded_free(struct decoded_function *function);
struct code_site *x86_site_find(struct decoded_function *function, uint64_t address);

bool x86_resolve_tick(const struct thread_state *thread, struct tick *tick);
void x86_resolve_write(const struct thread_state *thread, struct tick *tick);
bool x86_resolve_futex(const struct thread_state *thread, struct futex_call *call);
int64_t x86_site_counter_step(struct code_site *site);
