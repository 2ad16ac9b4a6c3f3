/* Workloads in the shapes of real applications. */
#include "tests/accuracy/workloads.h"

enum {
	ARENA_BYTES = 8192,
	PACKET_BYTES = 64,
	ENTITY_COUNT = 16,
	FRAME_COUNT = 32,
	ROW_COUNT = 256,
	ENTRY_COUNT = 16,
	ROUTE_COUNT = 64,
	SPAN_OBJECTS = 4096,
	CARD_COUNT = 64,
};

/* What each thread works on beside whatever it shares. */
static struct local {
	alignas(128) uint64_t seed;
	volatile uint64_t result;
	volatile uint64_t rows[ROW_COUNT];
	volatile unsigned char bytes[ARENA_BYTES];
} locals[2] = {{.seed = 1}, {.seed = 2}};

static uint32_t key_next(struct local *local, int steps)
{
	local->seed = compute(local->seed, steps);
	return (uint32_t)(local->seed >> 32);
}

static uint32_t bytes_hash(const volatile unsigned char *bytes, size_t size, uint32_t hash)
{
	for (size_t index = 0; index < size; index++)
		hash = (hash ^ bytes[index]) * 16777619U;
	return hash;
}

static void decimal_write(volatile unsigned char *text, uint64_t value)
{
	do {
		*text++ = (unsigned char)('0' + value % 10);
		value /= 10;
	} while (value);
}

/* Each thread has an arena of its own, but the arenas' headers are neighbours. */
static alignas(128) struct arena {
	APART volatile unsigned char *base;
	size_t used;
	size_t allocations;
} arenas[2];

static struct extent arenas_prepare(void)
{
	for (int number = 0; number < 2; number++)
		arenas[number].base = locals[number].bytes;
	return EXTENT(arenas);
}

static OPAQUE volatile unsigned char *arena_allocate(struct arena *arena, size_t size)
{
	if (arena->used + size > ARENA_BYTES)
		arena->used = 0;
	volatile unsigned char *object = arena->base + arena->used;
	arena->used += size;
	arena->allocations++;
	return object;
}

static void arena_headers(int number, long rounds)
{
	while (rounds--) {
		uint32_t key = key_next(&locals[number], 10);
		decimal_write(arena_allocate(&arenas[number], 16 + (key & 48)), key);
	}
}

/* Thread 1 logs nothing, but must read the level to know that. Only thread 0 numbers records. */
static struct {
	alignas(128) atomic_int level;
	APART uint64_t sequence;
	size_t offset;
} logger;

static struct extent logger_prepare(void)
{
	logger.level = 1;
	return EXTENT(logger);
}

static OPAQUE void log_write(int level, struct local *local, uint32_t value)
{
	if (level < atomic_load_explicit(&logger.level, memory_order_relaxed))
		return;
	decimal_write(local->bytes + logger.offset, ++logger.sequence);
	decimal_write(local->bytes + logger.offset + 20, value);
	logger.offset = (logger.offset + 32) % ARENA_BYTES;
}

static void log_level(int number, long rounds)
{
	struct local *local = &locals[number];
	while (rounds--)
		log_write(!number, local, key_next(local, number ? 30 : 10));
}

/* One thread receives and the other sends; neither looks at the other direction. */
struct direction {
	uint64_t bytes;
	atomic_uint packets;
	uint32_t checksum;
};

static struct {
	alignas(128) struct direction received;
	APART struct direction sent;
} connection;

static struct extent connection_prepare(void)
{
	return EXTENT(connection);
}

static OPAQUE void packet_account(struct direction *direction, size_t size, uint32_t checksum)
{
	direction->bytes += size;
	direction->checksum ^= checksum;
	atomic_fetch_add_explicit(&direction->packets, 1, memory_order_relaxed);
}

static void duplex_connection(int number, long rounds)
{
	struct local *local = &locals[number];
	while (rounds--) {
		uint32_t key = key_next(local, 1);
		size_t size = PACKET_BYTES + key % PACKET_BYTES;
		packet_account(number ? &connection.sent : &connection.received, size,
		               bytes_hash(local->bytes, size, key));
	}
}

/* Physics and animation run side by side, each on its own fields of every entity. */
static struct entity {
	alignas(64) float position[3];
	float velocity[3];
	APART uint32_t clock;
	uint32_t pose;
} entities[ENTITY_COUNT];

static struct extent entities_prepare(void)
{
	return EXTENT(entities);
}

static OPAQUE void entity_move(struct entity *entity, uint32_t gust)
{
	for (int axis = 0; axis < 3; axis++, gust >>= 8) {
		float force = (float)(gust & 255) - entity->position[axis];
		entity->velocity[axis] = entity->velocity[axis] * 0.9F + force * 0.01F;
		entity->position[axis] += entity->velocity[axis];
	}
}

static OPAQUE void entity_animate(struct entity *entity, uint32_t elapsed)
{
	entity->clock += elapsed % 32;
	entity->pose = (entity->pose + entity->clock / 40) % 24;
}

static void game_entities(int number, long rounds)
{
	while (rounds--) {
		uint32_t key = key_next(&locals[number], 12);
		if (number)
			entity_animate(&entities[key % ENTITY_COUNT], key >> 8);
		else
			entity_move(&entities[key % ENTITY_COUNT], key >> 8);
	}
}

/* Lookups follow a pool's constant hash chains, while the flusher stamps the same descriptors. */
static alignas(128) struct frame {
	uint32_t page;
	struct frame *next;
	APART uint64_t flushed;
	uint32_t checksum;
} frames[FRAME_COUNT];

static struct extent frames_prepare(void)
{
	for (uint32_t page = 0; page < FRAME_COUNT; page++) {
		frames[page].page = page;
		frames[page].next = page + 8 < FRAME_COUNT ? &frames[page + 8] : NULL;
	}
	return EXTENT(frames);
}

static OPAQUE struct frame *frame_find(uint32_t page)
{
	struct frame *frame = &frames[page % 8];
	while (frame && frame->page != page)
		frame = frame->next;
	return frame;
}

static OPAQUE void frame_stamp(struct frame *frame, uint32_t checksum)
{
	frame->checksum = checksum;
	frame->flushed++;
}

static void buffer_pool(int number, long rounds)
{
	struct local *local = &locals[number];
	while (rounds--) {
		uint32_t key = key_next(local, 8);
		if (number)
			frame_stamp(&frames[rounds % FRAME_COUNT],
			            bytes_hash(local->bytes, 32, key));
		else
			local->result = (uintptr_t)frame_find(key % FRAME_COUNT);
	}
}

/* Transactions touch rows of their own, but take snapshots and commit by one clock. */
static struct {
	alignas(128) atomic_ulong now;
} clocks[SHARDS];

static struct extent clocks_prepare(void)
{
	return EXTENT(clocks);
}

static void commit_clock(int number, long rounds)
{
	struct local *local = &locals[number];
	atomic_ulong *now = &clocks[number % SHARDS].now;
	while (rounds--) {
		uint64_t snapshot = atomic_load_explicit(now, memory_order_acquire);
		uint32_t row = 0;
		for (int read = 0; read < 4; read++) {
			row = key_next(local, 12) % ROW_COUNT;
			local->result += local->rows[row] <= snapshot;
		}
		local->rows[row] = atomic_fetch_add(now, 1) + 1;
	}
}

/* Even a hit moves its entry to the front, so both threads write the lock and every link. */
static struct cache {
	alignas(128) atomic_bool locked;
	struct link {
		unsigned char older, newer;
	} links[ENTRY_COUNT + 1]; /* the last is the head of the ring */
} caches[SHARDS];

static struct extent caches_prepare(void)
{
	for (int shard = 0; shard < SHARDS; shard++)
		for (int entry = 0; entry <= ENTRY_COUNT; entry++)
			caches[shard].links[entry] = (struct link){
				(unsigned char)((entry + 1) % (ENTRY_COUNT + 1)),
				(unsigned char)((entry + ENTRY_COUNT) % (ENTRY_COUNT + 1))};
	return EXTENT(caches);
}

static OPAQUE void cache_touch(struct cache *cache, unsigned char entry)
{
	struct link *links = cache->links;
	while (atomic_exchange_explicit(&cache->locked, 1, memory_order_acquire))
		while (atomic_load_explicit(&cache->locked, memory_order_relaxed))
			;
	links[links[entry].older].newer = links[entry].newer;
	links[links[entry].newer].older = links[entry].older;
	links[entry] = (struct link){links[ENTRY_COUNT].older, ENTRY_COUNT};
	links[links[entry].older].newer = entry;
	links[ENTRY_COUNT].older = entry;
	atomic_store_explicit(&cache->locked, 0, memory_order_release);
}

static void lru_cache(int number, long rounds)
{
	struct local *local = &locals[number];
	while (rounds--) {
		uint32_t hash = bytes_hash(local->bytes, 48, key_next(local, 20));
		cache_touch(&caches[number % SHARDS], (unsigned char)(hash % ENTRY_COUNT));
	}
}

/* A feed publishes prices under a sequence lock, and the strategy reads every word of them. */
static struct quote {
	alignas(128) atomic_uint version;
	atomic_uint bid, ask;
} quotes[SHARDS];

static struct extent quotes_prepare(void)
{
	return EXTENT(quotes);
}

static void quote_publish(struct quote *quote, uint32_t price)
{
	unsigned version = atomic_load_explicit(&quote->version, memory_order_relaxed);
	atomic_store_explicit(&quote->version, version + 1, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
	atomic_store_explicit(&quote->bid, price, memory_order_relaxed);
	atomic_store_explicit(&quote->ask, price + 2, memory_order_relaxed);
	atomic_store_explicit(&quote->version, version + 2, memory_order_release);
}

static uint32_t quote_middle(struct quote *quote)
{
	for (;;) {
		unsigned version = quote->version;
		uint32_t middle = (quote->bid + quote->ask) / 2;
		if (version % 2 == 0 && version == quote->version)
			return middle;
	}
}

static void market_quotes(int number, long rounds)
{
	struct local *local = &locals[number];
	struct quote *quote = &quotes[number % SHARDS];
	while (rounds--) {
		if (number)
			local->seed += quote_middle(quote);
		uint32_t key = key_next(local, 50);
		if (!number)
			quote_publish(quote, key % 10000);
	}
}

/*
 * Both threads count requests in one total, which is true sharing. Between counts, each adds to a
 * byte count of its own on the same line, which is false.
 */
static struct server {
	alignas(128) atomic_long requests;
	struct {
		APART atomic_long bytes;
	} workers[2];
} servers[SHARDS];

static struct extent servers_prepare(void)
{
	return EXTENT(servers);
}

static void server_metrics(int number, long rounds)
{
	struct local *local = &locals[number];
	struct server *server = &servers[number % SHARDS];
	while (rounds--) {
		uint32_t hash = bytes_hash(local->bytes, PACKET_BYTES, key_next(local, 4));
		atomic_fetch_add_explicit(&server->requests, 1, memory_order_relaxed);
		hash = bytes_hash(local->bytes, PACKET_BYTES, hash + key_next(local, 4));
		atomic_fetch_add_explicit(&server->workers[number].bytes, hash % 1500,
		                          memory_order_relaxed);
	}
}

/* Readers fence and announce themselves for every packet, but nobody comes to replace the table. */
static struct router {
	alignas(128) _Atomic(const uint32_t *) current;
	uint32_t prefixes[ROUTE_COUNT];
	struct {
		alignas(128) _Atomic(const uint32_t *) table;
	} hazards[2];
} routers[SHARDS];

static struct extent router_prepare(void)
{
	for (struct router *router = routers; router < routers + SHARDS; router++) {
		for (uint32_t route = 0; route < ROUTE_COUNT; route++)
			router->prefixes[route] = route << 26;
		router->current = router->prefixes;
	}
	return EXTENT(routers);
}

static void hazard_routes(int number, long rounds)
{
	struct router *router = &routers[number % SHARDS];
	struct local *local = &locals[number];
	while (rounds--) {
		uint32_t address = key_next(local, 8), route = 0;
		const uint32_t *table;
		do {
			table = router->current;
			router->hazards[number].table = table;
		} while (table != router->current);
		for (uint32_t step = ROUTE_COUNT / 2; step; step /= 2)
			route += table[route + step] <= address ? step : 0;
		atomic_store_explicit(&router->hazards[number].table, NULL, memory_order_release);
		local->rows[route]++;
	}
}

/* Both threads allocate from one locked heap, but take thousands of objects at a time. */
static struct heap {
	alignas(128) pthread_mutex_t lock;
	uint64_t next;
	struct span {
		alignas(128) uint64_t next;
		uint64_t end;
	} spans[2];
} heaps[SHARDS];

static struct extent heap_prepare(void)
{
	for (int shard = 0; shard < SHARDS; shard++)
		pthread_mutex_init(&heaps[shard].lock, NULL);
	return EXTENT(heaps);
}

static OPAQUE uint64_t handle_allocate(struct heap *heap, struct span *span)
{
	if (span->next == span->end) {
		pthread_mutex_lock(&heap->lock);
		span->next = heap->next;
		heap->next += SPAN_OBJECTS;
		pthread_mutex_unlock(&heap->lock);
		span->end = span->next + SPAN_OBJECTS;
	}
	return span->next++;
}

static void cached_spans(int number, long rounds)
{
	struct heap *heap = &heaps[number % SHARDS];
	struct local *local = &locals[number];
	while (rounds--) {
		uint32_t row = key_next(local, 20) % ROW_COUNT;
		local->rows[row] = handle_allocate(heap, &heap->spans[number]);
	}
}

/* Both threads' cards share a line, but the write barrier leaves a dirty card alone. */
static struct {
	alignas(128) atomic_uchar dirty[CARD_COUNT];
} cards[SHARDS];

static struct extent cards_prepare(void)
{
	return EXTENT(cards);
}

static void card_marks(int number, long rounds)
{
	struct local *local = &locals[number];
	while (rounds--) {
		uint32_t key = key_next(local, 6), row = key % ROW_COUNT;
		atomic_uchar *card =
			&cards[number % SHARDS].dirty[(row + (uint32_t)number * ROW_COUNT) / 8];
		local->rows[row] = key;
		if (!atomic_load_explicit(card, memory_order_relaxed))
			atomic_store_explicit(card, 1, memory_order_relaxed);
	}
}

const struct workload workloads[] = {
	{"arena_headers", "false", SPLIT_TWIN, 8000000, arena_headers, arenas_prepare, 0, NULL},
	{"log_level", "false", SPLIT_TWIN, 6000000, log_level, logger_prepare, 0, NULL},
	{"duplex_connection", "false", SPLIT_TWIN, 2500000, duplex_connection, connection_prepare,
         0, NULL},
	{"game_entities", "false", SPLIT_TWIN, 10000000, game_entities, entities_prepare, 0, NULL},
	{"buffer_pool", "false", SPLIT_TWIN, 7000000, buffer_pool, frames_prepare, 0, NULL},
	{"commit_clock", "true", UNSHARED_TWIN, 3000000, commit_clock, clocks_prepare, 0, NULL},
	{"lru_cache", "true", UNSHARED_TWIN, 2500000, lru_cache, caches_prepare, 0, NULL},
	{"market_quotes", "true", UNSHARED_TWIN, 4000000, market_quotes, quotes_prepare, 0, NULL},
	{"server_metrics", "mixed", BOTH_TWINS, 1500000, server_metrics, servers_prepare, 0, NULL},
	{"hazard_routes", "clean", UNSHARED_TWIN, 15000000, hazard_routes, router_prepare, 0, NULL},
	{"cached_spans", "clean", UNSHARED_TWIN, 18000000, cached_spans, heap_prepare, 0, NULL},
	{"card_marks", "clean", UNSHARED_TWIN, 50000000, card_marks, cards_prepare, 0, NULL},
	{0},
};
