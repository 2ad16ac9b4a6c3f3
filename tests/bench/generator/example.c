/*
 * A small program on four nodes. Its samples are made up, but they point at the variables and
 * functions below, so a report finds their names in the generator's own debug information.
 */
#include <link.h>
#include <stdalign.h>

#include "collect/binary/elf_file.h"
#include "tests/bench/generator/generator.h"

struct queue {
	alignas(128) volatile long head;
	volatile long tail;
};

struct statistics {
	alignas(128) volatile long requests;
};

struct settings {
	alignas(128) volatile long timeout_ms;
	volatile long reloads;
};

/* With values, so that they lie in the mapped part of the file. */
struct queue queue = {1, 1};
struct statistics statistics = {1};
struct settings settings = {1, 1};

void queue_push(void)
{
	__atomic_fetch_add(&queue.tail, 1, __ATOMIC_RELAXED);
}

void queue_pop(void)
{
	__atomic_fetch_add(&queue.head, 1, __ATOMIC_RELAXED);
}

void request_count(void)
{
	__atomic_fetch_add(&statistics.requests, 1, __ATOMIC_RELAXED);
}

long timeout_read(void)
{
	return settings.timeout_ms;
}

void reload_count(void)
{
	__atomic_fetch_add(&settings.reloads, 1, __ATOMIC_RELAXED);
}

long table_look_up(const long *entry)
{
	return *entry;
}

void buffer_fill(long *entry)
{
	*entry = 0;
}

enum {
	NODES = 4,
	THREADS = 8, /* each on its own CPU, two on a node */
	PID = 4200,
	TABLE_BYTES = 1 << 20,
	BUFFER_BYTES = 1 << 16,
	ACTIVITY_WEIGHTS = 11,
	PRODUCER = 1 << 0,
	CONSUMER = 1 << 4,
	RELOADER = 1 << 3,
	WORKERS = 0xff & ~(PRODUCER | CONSUMER | RELOADER),
};

#define PROGRAM_START UINT64_C(0x555500000000)
#define TABLE_START UINT64_C(0x7f0000000000)
#define BUFFERS_START UINT64_C(0x7f1000000000)

static const char *const thread_names[THREADS] = {"producer", "worker-1", "worker-2", "reloader",
                                                  "consumer", "worker-3", "worker-4", "worker-5"};

static const struct activity {
	void *function;
	const volatile long *variable;
	unsigned threads; /* a bit for each */
	unsigned remote_percent;
	bool writes;
	unsigned weight; /* out of ACTIVITY_WEIGHTS */
} activities[] = {
	{queue_push, &queue.tail, PRODUCER, 100, true, 3},
	{queue_pop, &queue.head, CONSUMER, 100, true, 3},
	{request_count, &statistics.requests, WORKERS, 70, true, 3},
	{timeout_read, &settings.timeout_ms, 1 << 2, 0, false, 1},
	{reload_count, &settings.reloads, RELOADER, 0, true, 1},
};

struct example {
	struct builder *builder;
	uint64_t seed;
	uint64_t shift; /* from where the generator was loaded to where the example is */
};

static int program_map(struct dl_phdr_info *program, size_t size, void *context)
{
	(void)size;
	struct example *example = context;
	AUTO_FREE char *path = memory_checked(realpath("/proc/self/exe", NULL));
	Elf *elf = memory_checked(elf_file_open(path));
	struct build_id build_id = elf_build_id(elf);
	elf_end(elf);
	example->shift = program->dlpi_addr ? PROGRAM_START - program->dlpi_addr : 0;
	for (size_t index = 0; index < program->dlpi_phnum; index++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[index];
		uint64_t lead = segment->p_vaddr % PAGE_BYTES;
		if (segment->p_type != PT_LOAD)
			continue;
		builder_mmap(example->builder, .pid = PID, .path = path, .build_id = build_id,
		             .start = program->dlpi_addr + example->shift + segment->p_vaddr - lead,
		             .size = (lead + segment->p_filesz + PAGE_BYTES - 1) / PAGE_BYTES *
		                     PAGE_BYTES,
		             .offset = segment->p_offset - lead,
		             .executable = segment->p_flags & PF_X,
		             .read_only = !(segment->p_flags & PF_W));
	}
	return 1;
}

/* Sets what the thread does when it is not at a hot line; returns the memory's node number. */
static uint64_t cold_choose(struct example *example, struct sample_spec *sample)
{
	uint64_t node = (uint64_t)sample->cpu / 2;
	if (random_below(&example->seed, 2)) {
		sample->ip = (uintptr_t)buffer_fill;
		sample->address = BUFFERS_START + (uint64_t)sample->cpu * BUFFER_BYTES +
		                  8 * random_below(&example->seed, BUFFER_BYTES / 8);
		sample->data_src = random_below(&example->seed, 8) ? STORE_L1 : STORE_L1_MISS;
		return node;
	}
	/* The first thread filled the table, so all of it is on the first node. */
	const uint64_t levels[] = {LOAD_L1, LOAD_LFB, LOAD_L2, LOAD_L3,
	                           node ? LOAD_REMOTE_DRAM : LOAD_LOCAL_DRAM};
	sample->ip = (uintptr_t)table_look_up;
	sample->address = TABLE_START + 8 * random_below(&example->seed, TABLE_BYTES / 8);
	sample->data_src = levels[random_below(&example->seed, ARRAY_COUNT(levels))];
	return 0;
}

static void hot_choose(struct example *example, struct sample_spec *sample)
{
	const struct activity *activity = activities;
	for (uint64_t draw = random_below(&example->seed, ACTIVITY_WEIGHTS);
	     draw >= activity->weight;)
		draw -= activity++->weight;
	while (!(activity->threads >> sample->cpu & 1))
		sample->cpu = (int32_t)random_below(&example->seed, THREADS);
	sample->ip = (uintptr_t)activity->function;
	sample->address = (uintptr_t)activity->variable + example->shift;
	bool remote = random_below(&example->seed, 100) < activity->remote_percent;
	if (activity->writes && !random_below(&example->seed, 3))
		sample->data_src = STORE_L1;
	else
		sample->data_src = (remote ? LOAD_REMOTE_HITM : LOAD_LOCAL_HITM) |
		                   (activity->writes ? ACCESS_LOCKED : 0);
}

static void sample_generate(struct example *example, uint64_t time_ns)
{
	struct sample_spec sample = {.time_ns = time_ns, .pid = PID};
	sample.cpu = (int32_t)random_below(&example->seed, THREADS);
	uint64_t home = 0;
	if (random_below(&example->seed, 6))
		home = cold_choose(example, &sample);
	else
		hot_choose(example, &sample);
	sample.ip += example->shift;
	sample.tid = PID + 1 + sample.cpu;
	sample.physical = home * NODE_MEMORY_BYTES + (sample.address >> 36 & 0xff) * (1 << 24) +
	                  sample.address % (1 << 24);
	sample_vary(&sample, &example->seed);
	builder_add_sample(example->builder, &sample);
}

void example_generate(const struct recipe *recipe)
{
	struct example example = {.seed = recipe->seed};
	example.builder = builder_new(recipe->path, .cpus = THREADS, .nodes = NODES,
	                              .node_ids = {0, 1, 4, 5}, .command = "./synthetic-example");
	builder_exec(example.builder, PID, "example");
	dl_iterate_phdr(program_map, &example);
	builder_mmap(example.builder, .pid = PID, .start = TABLE_START, .size = TABLE_BYTES,
	             .path = "/dev/shm/table", .shared = true);
	builder_mmap(example.builder, .pid = PID, .start = BUFFERS_START,
	             .size = THREADS * BUFFER_BYTES);
	for (int32_t thread = 0; thread < THREADS; thread++)
		builder_thread(example.builder, PID, PID + 1 + thread, thread_names[thread]);
	for (uint64_t index = 0; index < recipe->samples; index++)
		sample_generate(&example, 2000000000 + index * 100000);
	builder_finish(example.builder);
}
