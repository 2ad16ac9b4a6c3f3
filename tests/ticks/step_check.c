/*
 * step_check STEPS COMMAND...: single-steps stretches of a command's first thread, resolves a tick
 * at every instruction, and compares each address with what the thread really accessed.
 */
#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "collect/access/ticks.h"

#ifdef __x86_64__

enum {
	STRETCH_STEPS = 2000,
	MARGIN = 64, /* no sighting is further from its tick */
	STACK_BYTES = 256,
	RUN_MICROSECONDS = 3000,
};

/* The thread just before one instruction, and where that accesses memory. */
struct step {
	uint64_t ip;
	uint64_t addresses[2];
	size_t address_count;
	struct tick tick;
};

struct checker {
	pid_t pid;
	struct tasks *tasks;
	struct tick_resolver *resolver;
	struct step steps[STRETCH_STEPS];
	uint64_t checked, after_access, recovered, wrong, misplaced, sightings, wrong_sightings;
};

static size_t memory_read(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	struct iovec local = {bytes, size}, remote = {.iov_len = size};
	memcpy(&remote.iov_base, &address, sizeof(address));
	ssize_t done = process_vm_readv(pid, &local, 1, &remote, 1, 0);
	return done < 0 ? 0 : (size_t)done;
}

static void mappings_read(struct checker *checker)
{
	AUTO_FREE char *name = string_format("/proc/%d/maps", checker->pid);
	AUTO_FILE FILE *maps = fopen(name, "re");
	for (char line[4200]; maps && fgets(line, sizeof(line), maps);) {
		char permissions[5], path[4097] = "//anon";
		uint64_t start = 0, end = 0, offset = 0;
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %4096[^\n]",
		           &start, &end, permissions, &offset, path) < 4)
			continue;
		struct perf_record record = {
			.type = PERF_RECORD_MMAP2,
			.misc = PERF_RECORD_MISC_USER,
			.pid = checker->pid,
			.tid = checker->pid,
			.mapping = {start, end - start, offset, .flags = MAP_PRIVATE, .path = path,
		                    .protection = PROT_READ |
		                                  (permissions[1] == 'w' ? PROT_WRITE : 0) |
		                                  (permissions[2] == 'x' ? PROT_EXEC : 0),
		                    .detailed = true}};
		tasks_apply(checker->tasks, &record);
	}
}

/* Worked out by Zydis from the registers before the instruction, apart from the code under test. */
static void truth_note(pid_t pid, const struct user_regs_struct *user, struct step *step)
{
	const uint64_t values[] = {user->rax, user->rcx, user->rdx, user->rbx, user->rsp, user->rbp,
	                           user->rsi, user->rdi, user->r8,  user->r9,  user->r10, user->r11,
	                           user->r12, user->r13, user->r14, user->r15};
	ZydisRegisterContext context = {0};
	memcpy(&context.values[ZYDIS_REGISTER_RAX], values, sizeof(values));
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZydisDisassembledInstruction decoded;
	size_t size = memory_read(pid, step->ip, bytes, sizeof(bytes));
	if (ZYAN_FAILED(
		    ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, bytes, size, &decoded)) ||
	    decoded.info.mnemonic == ZYDIS_MNEMONIC_NOP ||
	    decoded.info.meta.category == ZYDIS_CATEGORY_CALL ||
	    decoded.info.meta.category == ZYDIS_CATEGORY_RET)
		return;
	for (size_t index = 0; index < decoded.info.operand_count; index++) {
		const ZydisDecodedOperand *operand = &decoded.operands[index];
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
			continue;
		uint64_t *address = &step->addresses[step->address_count++];
		ZydisCalcAbsoluteAddressEx(&decoded.info, operand, step->ip, &context, address);
		if (decoded.info.mnemonic == ZYDIS_MNEMONIC_PUSH && index)
			*address -= 8;
	}
}

static void step_note(struct checker *checker, struct step *step)
{
	struct user_regs_struct user;
	ptrace(PTRACE_GETREGS, checker->pid, NULL, &user);
	struct perf_registers registers = {PERF_SAMPLE_REGS_ABI_64,
	                                   0xff03ff,
	                                   {user.rax, user.rbx, user.rcx, user.rdx, user.rsi,
	                                    user.rdi, user.rbp, user.rsp, user.rip,
	                                    user.eflags, [16] = user.r8, user.r9, user.r10,
	                                    user.r11, user.r12, user.r13, user.r14, user.r15}};
	uint8_t stack[STACK_BYTES];
	struct perf_record record = {.sample = {.ip = user.rip,
	                                        .user_registers = &registers,
	                                        .stack = stack,
	                                        .stack_size = memory_read(checker->pid, user.rsp,
	                                                                  stack, sizeof(stack))}};
	*step = (struct step){.ip = user.rip};
	truth_note(checker->pid, &user, step);
	tick_resolve(checker->resolver, tasks_thread(checker->tasks, checker->pid, checker->pid),
	             &record, &step->tick);
}

/* Looks for the access among the steps from FIRST to LAST. */
static bool happened(const struct step *first, const struct step *last,
                     const struct recovered_access *access)
{
	for (const struct step *step = first; step <= last; step++)
		for (size_t index = 0; step->ip == access->ip && index < step->address_count;
		     index++)
			if (step->addresses[index] == access->address)
				return true;
	return false;
}

static void fault_print(const struct checker *checker, const char *kind, const struct step *step,
                        const struct recovered_access *access)
{
	const struct thread *thread = tasks_thread(checker->tasks, checker->pid, checker->pid);
	const struct mapping *mapping = tasks_mapping(checker->tasks, thread->process, step->ip);
	fprintf(stderr, "%s: tick at %s+%#" PRIx64 ", access %+" PRId64 " bytes from it\n", kind,
	        mapping->announced.path, mapping_file_offset(mapping, step->ip),
	        (int64_t)(access->ip - step->ip));
}

/* A misplaced access is one that the loop being entered has yet to make. */
static void step_judge(struct checker *checker, const struct step *step)
{
	const struct tick *tick = &step->tick;
	checker->checked++;
	checker->after_access += step[-1].address_count > 0;
	if (tick->outcome == TICK_RECOVERED && happened(step - 2, step, &tick->stalled)) {
		checker->recovered += step[-1].address_count > 0;
	} else if (tick->outcome == TICK_RECOVERED) {
		bool misplaced = happened(step, step + MARGIN, &tick->stalled);
		fault_print(checker, misplaced ? "misplaced" : "wrong", step, &tick->stalled);
		++*(misplaced ? &checker->misplaced : &checker->wrong);
	}
	for (size_t index = 0; index < tick->sighting_count; index++) {
		checker->sightings++;
		if (!happened(step - MARGIN, step + MARGIN, &tick->sightings[index])) {
			fault_print(checker, "wrong sighting", step, &tick->sightings[index]);
			checker->wrong_sightings++;
		}
	}
}

static bool stops(pid_t pid)
{
	int status = 0;
	return waitpid(pid, &status, 0) == pid && WIFSTOPPED(status);
}

/* False once the command has ended. */
static bool stretch_check(struct checker *checker)
{
	ptrace(PTRACE_CONT, checker->pid, NULL, NULL);
	usleep(RUN_MICROSECONDS);
	kill(checker->pid, SIGSTOP);
	if (!stops(checker->pid))
		return false;
	mappings_read(checker);
	for (size_t index = 0; index < STRETCH_STEPS; index++) {
		step_note(checker, &checker->steps[index]);
		if (ptrace(PTRACE_SINGLESTEP, checker->pid, NULL, NULL) || !stops(checker->pid))
			return false;
		/* A string instruction takes a step for each element: keep its first two and last.
		 */
		if (index >= 3 && checker->steps[index].ip == checker->steps[index - 3].ip &&
		    checker->steps[index].ip == checker->steps[index - 1].ip) {
			checker->steps[index - 1] = checker->steps[index];
			index--;
		}
	}
	for (size_t index = MARGIN; index < STRETCH_STEPS - MARGIN; index++)
		step_judge(checker, &checker->steps[index]);
	return true;
}

static pid_t command_start(char **command)
{
	pid_t pid = fork();
	if (!pid) {
		if (freopen("/dev/null", "w", stdout) && !ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execvp(command[0], command);
		perror(command[0]);
		_exit(STATUS_NOT_FOUND);
	}
	return pid > 0 && stops(pid) ? pid : 0;
}

int main(int argc, char **argv)
{
	AUTO_FREE struct checker *checker = memory_zeroed(1, sizeof(*checker));
	checker->pid = argc > 2 ? command_start(argv + 2) : 0;
	if (!checker->pid) {
		fputs("usage: step_check STEPS COMMAND...\n", stderr);
		return STATUS_USAGE;
	}
	struct symbol_options options = {.no_source = true};
	struct perf_header header = {0};
	CLEANUP(tasks_free_at_exit) struct tasks *tasks = checker->tasks = tasks_new();
	CLEANUP(binaries_free_at_exit) struct binaries *binaries = binaries_new(&options, &header);
	CLEANUP(tick_resolver_free_at_exit)
	struct tick_resolver *resolver = checker->resolver = tick_resolver_new(binaries, tasks);
	bool running = true;
	while (running && checker->checked < strtoull(argv[1], NULL, 10))
		running = stretch_check(checker);
	if (running && !kill(checker->pid, SIGKILL))
		stops(checker->pid);
	printf("{\"steps\": %" PRIu64 ", \"after_access\": %" PRIu64 ", \"recovered\": %" PRIu64
	       ", \"wrong\": %" PRIu64 ", \"misplaced\": %" PRIu64 ", \"sightings\": %" PRIu64
	       ", \"wrong_sightings\": %" PRIu64 "}\n",
	       checker->checked, checker->after_access, checker->recovered, checker->wrong,
	       checker->misplaced, checker->sightings, checker->wrong_sightings);
	return STATUS_DONE;
}

#else

int main(void)
{
	fputs("step_check: needs x86-64\n", stderr);
	return STATUS_FAILED;
}

#endif
