/*
 * A busy server on a big machine. Its memory is, in this order: lines that all threads lock, lines
 * that a team of threads fights over, a table that all read, and an arena for each thread.
 */
#include "c2cdb/map.h"
#include "tests/bench/generator/generator.h"

enum {
	NODES = 4,
	CPUS = 64,
	THREADS = 200,
	TEAMS = 25,
	CODE_ADDRESSES = 5000,
	ONE_LINE_CODE_ADDRESSES = 20000,
	LINE_BYTES = 64,
	LINES_IN_PAGE = PAGE_BYTES / LINE_BYTES,
	GLOBAL_LINES = 16,
	LINES_OF_TEAM = 40,
	HOT_LINES = 1024,
	MAPPINGS = 100000,
	PROCESSES = 10000,
	LONGEST_CHAIN = 60,
	SERVER_PID = 1000,
	SAMPLE_GAP_NS = 125000, /* two events at 4000 Hz */
	SAMPLES_IN_CHUNK = 800,
	TIME_SLICE_NS = 10000000,
};

#define CODE_START UINT64_C(0x55d000001000)
#define DATA_START UINT64_C(0x7f0000000000)
#define START_NS UINT64_C(2000000000)

struct server {
	const struct recipe *recipe;
	struct builder *builder;
	uint64_t seed;
	uint64_t table_lines, arena_lines;
	uint64_t lines_in_mapping, mapping_stride;
	uint64_t cpu_time_ns[CPUS];
	int32_t cpu_process[CPUS], last_pid;
	uint64_t chain[1 + LONGEST_CHAIN];
};

/* What a sample does, before it has addresses. */
struct touch {
	uint64_t line, offset, code, data_src;
};

static bool chance(struct server *server, unsigned in_thousand)
{
	return random_below(&server->seed, 1000) < in_thousand;
}

/* Low numbers are far more likely: each doubling of the range is as likely as the last. */
static uint64_t skewed_below(struct server *server, uint64_t limit)
{
	uint64_t doublings = 64 - (uint64_t)__builtin_clzll(limit);
	uint64_t first = UINT64_C(1) << random_below(&server->seed, doublings);
	return (first - 1 + random_below(&server->seed, first)) % limit;
}

static uint64_t cold_data_src(struct server *server, unsigned stores, unsigned hitms)
{
	static const uint64_t levels[] = {
		LOAD_L1,  LOAD_L1,         LOAD_L1,         LOAD_L1,         LOAD_LFB, LOAD_LFB,
		LOAD_LFB, LOAD_LFB,        LOAD_L2,         LOAD_L3,         LOAD_L3,  LOAD_L3,
		LOAD_L3,  LOAD_LOCAL_DRAM, LOAD_LOCAL_DRAM, LOAD_LOCAL_DRAM,
	};
	if (chance(server, stores))
		return chance(server, 900) ? STORE_L1 : STORE_L1_MISS;
	if (chance(server, hitms))
		return chance(server, 500) ? LOAD_LOCAL_HITM : LOAD_REMOTE_HITM;
	return levels[random_below(&server->seed, ARRAY_COUNT(levels))];
}

static struct touch hot_touch(struct server *server, uint32_t thread)
{
	struct touch touch = {.data_src = cold_data_src(server, 333, 510)};
	bool store = touch.data_src & PERF_MEM_OP_STORE;
	if (chance(server, 250)) {
		touch.line = skewed_below(server, GLOBAL_LINES);
		touch.code = 2 * touch.line + store;
		touch.data_src |= store ? 0 : ACCESS_LOCKED;
		return touch;
	}
	uint64_t rank = skewed_below(server, LINES_OF_TEAM), member = thread / TEAMS;
	touch.line = GLOBAL_LINES + rank * TEAMS + thread % TEAMS;
	touch.code = 2 * (GLOBAL_LINES + rank) + store;
	/* A slot for each member; one counter for all; a counter beside what the others read. */
	if (rank % 3 == 0)
		touch.offset = 8 * member;
	else if (rank % 3 == 2 && member)
		touch.offset = 32 + 8 * random_below(&server->seed, 4);
	if (rank % 3 == 2 && member && store)
		touch = (struct touch){touch.line, touch.offset, touch.code - 1, LOAD_LFB};
	return touch;
}

static struct touch cold_touch(struct server *server, uint32_t thread)
{
	struct touch touch = {.offset = 8 * random_below(&server->seed, 8)};
	if (chance(server, 100)) {
		touch.line = HOT_LINES + random_below(&server->seed, server->table_lines);
		touch.data_src =
			chance(server, 100) ? LOAD_REMOTE_CACHE : cold_data_src(server, 0, 0);
	} else {
		touch.line = HOT_LINES + server->table_lines + thread * server->arena_lines +
		             random_below(&server->seed, server->arena_lines);
		touch.data_src = cold_data_src(server, 376, 5);
	}
	/* A page holds one type, which a few dozen instructions use. */
	const uint64_t hot_code = 2 * (GLOBAL_LINES + LINES_OF_TEAM);
	uint64_t field = touch.offset / 4 + !!(touch.data_src & PERF_MEM_OP_STORE);
	touch.code = hot_code + (hash_mix(touch.line / LINES_IN_PAGE) / 16 * 16 + field) %
	                                (CODE_ADDRESSES - hot_code);
	return touch;
}

static struct touch one_line_touch(struct server *server)
{
	uint64_t code = random_below(&server->seed, ONE_LINE_CODE_ADDRESSES);
	return (struct touch){0, 8 * (code % 8), code,
	                      cold_data_src(server, code % 3 ? 0 : 1000, 510)};
}

static struct touch touch_choose(struct server *server, uint32_t thread)
{
	if (server->recipe->shape == SHAPE_ONE_LINE)
		return one_line_touch(server);
	if (server->recipe->shape != SHAPE_UNIFORM)
		return chance(server, 80) ? hot_touch(server, thread) : cold_touch(server, thread);
	struct touch touch = {.data_src = cold_data_src(server, 333, 45)};
	touch.line = random_below(&server->seed, server->recipe->lines);
	touch.offset = 8 * random_below(&server->seed, 8);
	touch.code = random_below(&server->seed, CODE_ADDRESSES);
	return touch;
}

static uint32_t thread_on(struct server *server, uint32_t cpu)
{
	if (server->recipe->shape == SHAPE_UNIFORM)
		return (uint32_t)random_below(&server->seed, THREADS);
	uint64_t runnable = (THREADS - cpu + CPUS - 1) / CPUS;
	uint64_t slice = server->cpu_time_ns[cpu] / TIME_SLICE_NS;
	return cpu + CPUS * (uint32_t)(hash_mix(slice * CPUS + cpu) % runnable);
}

/* Arenas are mostly on their thread's node; the rest is spread over all. */
static uint64_t home_of(const struct server *server, uint64_t page)
{
	uint64_t first_arena = HOT_LINES + server->table_lines, line = page * LINES_IN_PAGE;
	if (line < first_arena || hash_mix(page) % 8 == 0)
		return page % NODES;
	return (line - first_arena) / server->arena_lines % CPUS / (CPUS / NODES);
}

static uint64_t code_address(uint64_t code)
{
	return CODE_START + 24 * code;
}

/* Each instruction is reached by four paths, which have their outer frames in common. */
static size_t chain_make(struct server *server, uint64_t code)
{
	uint64_t path = hash_mix(4 * code + random_below(&server->seed, 4));
	size_t depth = LONGEST_CHAIN / 3 + path % (2 * LONGEST_CHAIN / 3 + 1);
	server->chain[0] = PERF_CONTEXT_USER;
	server->chain[1] = code_address(code);
	for (size_t outer = 1; outer < depth; outer++) {
		uint64_t branch = path & ((UINT64_C(1) << outer / 3) - 1);
		server->chain[depth + 1 - outer] =
			code_address(hash_mix(branch << 8 | outer) % CODE_ADDRESSES);
	}
	return depth + 1;
}

static void process_replace(struct server *server, uint32_t cpu)
{
	int32_t *pid = &server->cpu_process[cpu];
	builder_at(server->builder, server->cpu_time_ns[cpu]);
	if (*pid)
		builder_exit(server->builder, *pid, *pid);
	*pid = ++server->last_pid;
	builder_fork(server->builder, SERVER_PID, *pid);
	builder_comm(server->builder, *pid, *pid, "backend");
	builder_mmap(server->builder, .pid = *pid, .start = 0x7e0000000000, .size = 1 << 20);
	server->cpu_time_ns[cpu] += 10000;
}

static void sample_generate(struct server *server, uint32_t cpu)
{
	uint32_t thread = thread_on(server, cpu);
	struct touch touch = touch_choose(server, thread);
	uint64_t address = DATA_START +
	                   touch.line / server->lines_in_mapping * server->mapping_stride +
	                   touch.line % server->lines_in_mapping * LINE_BYTES + touch.offset;
	uint64_t page = (address - DATA_START) / PAGE_BYTES, home = home_of(server, page);
	if (touch.data_src == LOAD_LOCAL_DRAM && home != cpu / (CPUS / NODES))
		touch.data_src = LOAD_REMOTE_DRAM;
	int32_t process = server->cpu_process[cpu];
	struct sample_spec sample = {
		.time_ns = server->cpu_time_ns[cpu],
		.pid = process ? process : SERVER_PID,
		.tid = process ? process : SERVER_PID + 1 + (int32_t)thread,
		.cpu = (int32_t)cpu,
		.ip = code_address(touch.code),
		.address = address,
		/* An odd multiplier scatters the pages and keeps them distinct. */
		.physical = home * NODE_MEMORY_BYTES +
	                    (page + 1) * 40503 * PAGE_BYTES % NODE_MEMORY_BYTES +
	                    address % PAGE_BYTES,
		.data_src = touch.data_src,
		.callchain = server->chain,
	};
	if (server->recipe->shape == SHAPE_CHAINS)
		sample.callchain_count = chain_make(server, touch.code);
	sample_vary(&sample, &server->seed);
	builder_add_sample(server->builder, &sample);
}

static void memory_map(struct server *server)
{
	uint64_t lines = server->recipe->lines;
	uint64_t count = server->recipe->shape == SHAPE_MAPPINGS ? MAPPINGS : 1;
	server->lines_in_mapping = (lines + count - 1) / count;
	uint64_t size = (server->lines_in_mapping / LINES_IN_PAGE + 1) * PAGE_BYTES;
	server->mapping_stride = size + PAGE_BYTES;
	bool shared = server->recipe->shape == SHAPE_PROCESSES;
	/* From the top down, as the kernel places them. */
	while (count--)
		builder_mmap(server->builder, .pid = SERVER_PID, .size = size, .shared = shared,
		             .start = DATA_START + count * server->mapping_stride,
		             .path = shared ? "/dev/shm/server" : NULL);
}

static void server_start(struct server *server)
{
	bool chains = server->recipe->shape == SHAPE_CHAINS;
	server->builder = builder_new(server->recipe->path, .cpus = CPUS, .nodes = NODES,
	                              .command = "./synthetic-server",
	                              .with = chains ? PERF_SAMPLE_CALLCHAIN : 0);
	builder_exec(server->builder, SERVER_PID, "server");
	builder_mmap(server->builder, .pid = SERVER_PID, .start = CODE_START, .size = 1 << 20,
	             .offset = PAGE_BYTES, .path = "/synthetic/server", .executable = true);
	memory_map(server);
	for (int32_t thread = 0; thread < THREADS; thread++) {
		AUTO_FREE char *name = string_format("worker-%d", thread);
		builder_thread(server->builder, SERVER_PID, SERVER_PID + 1 + thread, name);
	}
}

/* Each ring is read a little later than the one before, so a round's chunks overlap the next's. */
static uint64_t round_generate(struct server *server, uint64_t end_ns, uint64_t span_ns,
                               uint64_t done)
{
	const struct recipe *recipe = server->recipe;
	for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
		uint64_t read_ns = end_ns + span_ns / 16 * cpu / CPUS;
		for (; server->cpu_time_ns[cpu] < read_ns && done < recipe->samples; done++) {
			uint64_t started = (uint64_t)(server->last_pid - SERVER_PID - THREADS);
			if (recipe->shape == SHAPE_PROCESSES &&
			    (!server->cpu_process[cpu] ||
			     started * recipe->samples < done * PROCESSES))
				process_replace(server, cpu);
			sample_generate(server, cpu);
			server->cpu_time_ns[cpu] +=
				1 + random_below(&server->seed, 2 * SAMPLE_GAP_NS);
		}
	}
	if (recipe->shape != SHAPE_NO_ROUNDS)
		builder_round(server->builder);
	return done;
}

void server_generate(const struct recipe *recipe)
{
	struct server server = {
		.recipe = recipe, .seed = recipe->seed, .last_pid = SERVER_PID + THREADS};
	server.arena_lines = (recipe->lines - HOT_LINES) * 9 / 10 / THREADS;
	server.table_lines = recipe->lines - HOT_LINES - THREADS * server.arena_lines;
	server_start(&server);
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		server.cpu_time_ns[cpu] = START_NS + random_below(&server.seed, SAMPLE_GAP_NS);
	for (uint64_t done = 0, end_ns = START_NS; done < recipe->samples;) {
		/* The last rounds shrink, so that all CPUs stop at about the same time. */
		uint64_t left = (recipe->samples - done) / CPUS / 2 + 1;
		uint64_t span_ns = MINIMUM(left, SAMPLES_IN_CHUNK) * SAMPLE_GAP_NS;
		end_ns += span_ns;
		done = round_generate(&server, end_ns, span_ns, done);
	}
	builder_finish(server.builder);
}
