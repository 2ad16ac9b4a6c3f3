#include "analyze/findings/access_groups.h"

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

void access_group_list_free(access_group_list *groups)
{
	vector_for_each(group, groups) {
		vector_free(&group->threads);
		vector_free(&group->cpus);
		vector_free(&group->nodes);
	}
	vector_free(groups);
}

struct group_key {
	uint16_t offset;
	uint8_t size, op;
	uint32_t code;
	int32_t task;
};

static struct group_key access_group_key_of(const struct access_grouper *collector,
                                            const struct access *access)
{
	const struct recording *recording = collector->recording;
	unsigned keys = collector->keys;
	struct group_key key = {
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

static void access_group_add_node(struct access_group *group, uint16_t node,
                                  const struct access *access)
{
	size_t place = 0;
	while (place < group->nodes.count && group->nodes.items[place].node < node)
		place++;
	if (place == group->nodes.count || group->nodes.items[place].node != node)
		vector_insert(&group->nodes, place, (struct node_share){.node = node});
	if (!access_is_counted(access))
		return;
	group->nodes.items[place].contended += access->contended;
	group->nodes.items[place].stores +=
		access_counts_as_store(access->kind, access->op, access->flags);
}

void access_grouper_add(void *collector, const struct access *access)
{
	struct access_grouper *self = collector;
	if (access->kind == KIND_SWITCH)
		return;
	struct group_key key = access_group_key_of(self, access);
	uint32_t number = dictionary_number(&self->numbers, &key, sizeof(key), NULL);
	if (number == self->groups->count)
		vector_push(self->groups,
		            (struct access_group){.offset = key.offset, .code = access->code});
	struct access_group *group = &self->groups->items[number];
	group->size = MAXIMUM(group->size, access->size);
	group->op |= access->op;
	group->in_lock |= access->in_lock;
	tally_add(&group->tally, access);
	id_set_add(&group->threads, access->thread);
	if (access->cpu != CPU_UNKNOWN)
		id_set_add(&group->cpus, access->cpu);
	uint16_t node = recording_node_of(self->recording, access->cpu);
	if (node != NODE_UNKNOWN)
		access_group_add_node(group, node, access);
}

static int access_group_compare(const void *left, const void *right)
{
	const struct access_group *first = left, *second = right;
	int order = COMPARE(first->offset, second->offset);
	order = order ? order : tally_compare(&first->tally, &second->tally);
	return order ? order : COMPARE(first->code, second->code);
}

void access_grouper_finish(struct access_grouper *collector)
{
	dictionary_free(&collector->numbers);
	vector_sort(collector->groups, access_group_compare);
}
