#include "analyze/session/touches.h"

bool access_counts_as_load(uint8_t kind, uint8_t op, uint32_t flags)
{
	return kind == KIND_TICK ? op == OP_LOAD : flags & FLAG_SAMPLED_LOAD;
}

bool access_counts_as_store(uint8_t kind, uint8_t op, uint32_t flags)
{
	return kind == KIND_TICK ? op & OP_STORE : flags & FLAG_SAMPLED_STORE;
}

static struct served *tally_served(struct tally *tally, const struct access *access)
{
	switch (access->level) {
	case LEVEL_LOCAL_HITM:
		return &tally->local_hitm;
	case LEVEL_REMOTE_HITM:
		return &tally->remote_hitm;
	case LEVEL_PEER:
		return access->flags & FLAG_REMOTE ? &tally->remote_peer : &tally->local_peer;
	default:
		return &tally->other_loads;
	}
}

void tally_add(struct tally *tally, const struct access *access)
{
	tally->contended += access->contended;
	tally->watch_hits += access->kind == KIND_WATCH;
	tally->sightings += access->kind == KIND_SIGHTING;
	if (!access_is_counted(access))
		return;
	tally->samples++;
	tally->contended_samples += access->contended;
	if (access->kind != KIND_TICK || access->contended) {
		tally->cost += access_discounted_cost(access);
		tally->undiscounted_cost += access_cost(access);
	}
	if (access_counts_as_load(access->kind, access->op, access->flags)) {
		struct served *served = tally_served(tally, access);
		tally->loads++;
		served->count++;
		served->timed += access->latency > 0;
		served->cycles += access->latency;
	}
	if (access_counts_as_store(access->kind, access->op, access->flags)) {
		tally->stores++;
		tally->store_l1_hits += access->level == LEVEL_L1;
		tally->store_l1_misses += access_missed_l1(access->level, access->flags);
		tally->store_hitm +=
			access->level == LEVEL_LOCAL_HITM || access->level == LEVEL_REMOTE_HITM;
	}
}

int tally_compare(const struct tally *first, const struct tally *second)
{
	int order = COMPARE(tally_transfers(second), tally_transfers(first));
	order = order ? order : COMPARE(second->cost, first->cost);
	order = order ? order : COMPARE(second->contended, first->contended);
	return order ? order : COMPARE(second->samples, first->samples);
}

void touch_list_free(touch_list *touches)
{
	vector_for_each(touch, touches) {
		vector_free(&touch->threads);
		vector_free(&touch->cpus);
		vector_free(&touch->nodes);
	}
	vector_free(touches);
}

struct touch_key {
	uint16_t offset;
	uint8_t size, op;
	uint32_t code;
	int32_t task;
};

static struct touch_key touch_key_of(const struct touch_collector *collector,
                                     const struct access *access)
{
	const struct recording *recording = collector->recording;
	unsigned keys = collector->keys;
	struct touch_key key = {
		.offset = (uint16_t)(access->page_offset & (collector->line_size - 1))};
	if (keys & COALESCE_OP) {
		key.size = access->size;
		key.op = access->op;
	}
	if (keys & COALESCE_CODE)
		key.code = access->code;
	else if (keys & COALESCE_OBJECT)
		key.code = recording_code(recording, access->code)->object_number;
	if (keys & COALESCE_TID)
		key.task = recording_thread(recording, access->thread)->tid;
	else if (keys & COALESCE_PID)
		key.task = recording_thread(recording, access->thread)->pid;
	return key;
}

static void touch_add_node(struct touch *touch, uint16_t node, const struct access *access)
{
	size_t place = 0;
	while (place < touch->nodes.count && touch->nodes.items[place].node < node)
		place++;
	if (place == touch->nodes.count || touch->nodes.items[place].node != node)
		vector_insert(&touch->nodes, place, (struct node_share){.node = node});
	if (!access_is_counted(access))
		return;
	touch->nodes.items[place].contended += access->contended;
	touch->nodes.items[place].stores +=
		access_counts_as_store(access->kind, access->op, access->flags);
}

void touch_collector_add(void *collector, const struct access *access)
{
	struct touch_collector *self = collector;
	if (access->kind == KIND_SWITCH)
		return;
	struct touch_key key = touch_key_of(self, access);
	uint32_t number = dictionary_number(&self->numbers, &key, sizeof(key), NULL);
	if (number == self->touches->count)
		vector_push(self->touches,
		            (struct touch){.offset = key.offset, .code = access->code});
	struct touch *touch = &self->touches->items[number];
	touch->size = MAXIMUM(touch->size, access->size);
	touch->op |= access->op;
	touch->in_lock |= access->in_lock;
	tally_add(&touch->tally, access);
	id_set_add(&touch->threads, access->thread);
	if (access->cpu != CPU_UNKNOWN)
		id_set_add(&touch->cpus, access->cpu);
	uint16_t node = recording_node_of(self->recording, access->cpu);
	if (node != NODE_UNKNOWN)
		touch_add_node(touch, node, access);
}

static int touch_compare(const void *left, const void *right)
{
	const struct touch *first = left, *second = right;
	int order = COMPARE(first->offset, second->offset);
	order = order ? order : tally_compare(&first->tally, &second->tally);
	return order ? order : COMPARE(first->code, second->code);
}

void touch_collector_finish(struct touch_collector *collector)
{
	dictionary_free(&collector->numbers);
	vector_sort(collector->touches, touch_compare);
}
