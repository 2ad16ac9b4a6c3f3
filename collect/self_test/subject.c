#include "collect/self_test/subject.h"

#include <fcntl.h>
#include <numaif.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
	PADDING_BYTES = 512, /* two of the longest lines, since CPUs fetch them in pairs */
	/* The array must outsize the caches, and leave most of a small node free. */
	LARGEST_ARRAY_BYTES = 512 << 20,
	NODE_MEMORY_DIVISOR = 8,
	STRIDE_BYTES = 64 * 4099, /* to another page each time, which no prefetcher follows */
};

struct worker {
	const struct subject *subject;
	char *memory;
	int number;
	pthread_barrier_t *start;
};

static bool cpus_suit(const struct perf_cpu *first, const struct perf_cpu *second,
                      enum subject_kind kind)
{
	if (kind == SUBJECT_REMOTE)
		return first->node >= 0 && second->node >= 0 && first->node != second->node;
	/* Two threads of one core share their caches, so no line passes between them. */
	return first->core < 0 || first->core != second->core || first->socket != second->socket;
}

static uint64_t array_size(const struct perf_header *machine, int32_t node_id)
{
	vector_for_each(node, &machine->nodes)
		if (node->id == (uint32_t)node_id)
			return MINIMUM(node->memory_kib / NODE_MEMORY_DIVISOR / 4 * 4096,
			               (uint64_t)LARGEST_ARRAY_BYTES);
	return 0;
}

struct error *subject_plan(const struct perf_header *machine, enum subject_kind kind,
                           struct subject *subject)
{
	cpu_set_t allowed[CPU_LIMIT / CPU_SETSIZE];
	if (sched_getaffinity(0, sizeof(allowed), allowed))
		return error_errno("sched_getaffinity");
	const struct perf_cpu *first = NULL;
	vector_for_each(cpu, &machine->cpus) {
		if (!CPU_ISSET_S((size_t)(cpu - machine->cpus.items), sizeof(allowed), allowed))
			continue;
		if (!first && (kind != SUBJECT_REMOTE || array_size(machine, cpu->node)))
			first = cpu;
		if (!first || first == cpu || !cpus_suit(first, cpu, kind))
			continue;
		*subject = (struct subject){
			.kind = kind,
			.cpus = {(int)(first - machine->cpus.items),
		                 (int)(cpu - machine->cpus.items)},
			.nodes = {(uint16_t)first->node, (uint16_t)cpu->node},
			.size = kind == SUBJECT_REMOTE ? array_size(machine, first->node)
		                                       : PAGE_BYTES,
		};
		return NULL;
	}
	return error_new("it needs CPUs %s",
	                 kind == SUBJECT_REMOTE ? "on two NUMA nodes" : "of two cores");
}

/* A sanitizer's checks would take the ticks that belong to the accesses. */
#define WORKLOAD __attribute__((noinline, no_sanitize("address", "undefined"))) _Noreturn static

WORKLOAD void count_forever(atomic_long *counter)
{
	for (;;) {
		atomic_fetch_add(counter, 1);
		/* Some cores leave an atomic to the interconnect, and report no source for it. */
		(void)*(volatile long *)counter;
	}
}

/* Each address depends on the load before, so that misses do not overlap. */
WORKLOAD void read_forever(const volatile char *array, uint64_t size, uint64_t offset)
{
	for (;;) {
		offset += STRIDE_BYTES + (uint64_t)array[offset];
		offset -= offset >= size ? size : 0;
	}
}

static void *worker_run(void *argument)
{
	static const size_t distances[SUBJECT_KIND_COUNT] = {
		[SUBJECT_FALSE] = sizeof(atomic_long), [SUBJECT_PADDED] = PADDING_BYTES};
	const struct worker *worker = argument;
	const struct subject *subject = worker->subject;
	cpu_set_t cpu[CPU_LIMIT / CPU_SETSIZE] = {0};
	CPU_SET_S((size_t)subject->cpus[worker->number], sizeof(cpu), cpu);
	if (sched_setaffinity(0, sizeof(cpu), cpu))
		_exit(1);
	if (!worker->number)
		memset(worker->memory, 0, subject->size);
	pthread_barrier_wait(worker->start);
	if (subject->kind == SUBJECT_REMOTE)
		read_forever(worker->memory, subject->size, worker->number ? subject->size / 2 : 0);
	count_forever(
		(atomic_long *)(worker->memory + (worker->number ? distances[subject->kind] : 0)));
}

/* Keeps NUMA balancing from moving the array. Where that is refused, first touch places it. */
static void array_bind(char *array, const struct subject *subject)
{
	enum {
		WORD_BITS = 8 * sizeof(long)
	};
	unsigned long nodes[NODE_LIMIT / WORD_BITS] = {0};
	nodes[subject->nodes[0] % NODE_LIMIT / WORD_BITS] = 1UL << subject->nodes[0] % WORD_BITS;
	mbind(array, subject->size, MPOL_BIND, nodes, NODE_LIMIT, 0);
}

_Noreturn static void child_run(const struct subject *subject, pid_t parent, int ready)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	char *memory = mmap(NULL, subject->size, PROT_READ | PROT_WRITE,
	                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (getppid() != parent || memory == MAP_FAILED)
		_exit(1);
	if (subject->kind == SUBJECT_REMOTE)
		array_bind(memory, subject);
	pthread_barrier_t start;
	pthread_barrier_init(&start, NULL, 3);
	struct worker workers[2];
	for (int number = 0; number < 2; number++) {
		pthread_t thread;
		workers[number] = (struct worker){subject, memory, number, &start};
		if (pthread_create(&thread, NULL, worker_run, &workers[number]))
			_exit(1);
	}
	pthread_barrier_wait(&start);
	uint64_t address = (uintptr_t)memory;
	if (write(ready, &address, sizeof(address)) < 0)
		_exit(1);
	for (;;)
		pause();
}

struct error *subject_start(struct subject *subject)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return error_errno("cannot start the workload");
	AUTO_CLOSE int ready = ends[0];
	pid_t parent = getpid(), child = fork();
	if (!child)
		child_run(subject, parent, ends[1]);
	struct error *error = child < 0 ? error_errno("cannot start the workload") : NULL;
	close(ends[1]);
	subject->pid = MAXIMUM(child, 0);
	if (!error && read(ready, &subject->address, sizeof(subject->address)) <= 0)
		error = error_new("the workload could not get its memory, threads or CPUs");
	return error;
}

void subject_stop(struct subject *subject)
{
	if (subject->pid && !kill(subject->pid, SIGKILL))
		waitpid(subject->pid, NULL, 0);
	subject->pid = 0;
}
