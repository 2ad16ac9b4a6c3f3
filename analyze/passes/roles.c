#include "analyze/passes/roles.h"

#include "analyze/findings/paths.h"
#include "analyze/passes/cells.h"
#include "analyze/passes/titles.h"

enum {
	/* Two slots say more as two rows, each with its thread. */
	SHORTEST_RUN = 3
};

/* One way in which threads use a field, or the same field of several slots. */
struct role {
	const struct field_usage *first, *last;
	size_t slots;
	struct field_use use; /* of all slots; its cpus stay empty */
	const char *op;
	uint64_t users; /* summed over the slots */
};

typedef VECTOR(struct role) role_list;

static void role_list_free(role_list *roles)
{
	vector_for_each(role, roles)
		vector_free(&role->use.threads);
	vector_free(roles);
}

static void role_take(struct role *role, const struct field_use *use)
{
	id_set_merge(&role->use.threads, &use->threads);
	role->use.samples += use->samples;
	role->use.transfers += use->transfers;
	role->use.cost += use->cost;
}

static struct role *role_add(role_list *roles, const struct field_usage *part,
                             const struct field_use *use)
{
	struct role *role = vector_add(roles);
	*role = (struct role){.first = part,
	                      .last = part,
	                      .slots = 1,
	                      .use = {use->busiest, .size = use->size},
	                      .op = op_names[use->op],
	                      .users = use->threads.count};
	role_take(role, use);
	return role;
}

/* A writer's own loads in the same function are part of its role. */
static void function_split(role_list *roles, const struct field_usage *part,
                           const struct function_use *use)
{
	const struct field_use *reads = &use->reads, *writes = &use->writes;
	struct role *writers = writes->busiest ? role_add(roles, part, writes) : NULL;
	if (!reads->busiest)
		return;
	if (!writers || id_set_common(&reads->threads, &writes->threads) < reads->threads.count) {
		role_add(roles, part, reads);
		return;
	}
	role_take(writers, reads);
	if (writes->op == OP_STORE)
		writers->op = "load+store";
}

/* Whether a function that was only sighted adds nothing to another's row for the same field. */
static bool role_is_implied(const role_list *roles, const struct role *role)
{
	const id_set *threads = &role->use.threads;
	vector_for_each(other, roles)
		if (!role->use.samples && other->use.samples && other->first == role->first &&
		    (other->use.busiest->op & OP_STORE) >= (role->use.busiest->op & OP_STORE) &&
		    id_set_common(&other->use.threads, threads) == threads->count)
			return true;
	return false;
}

/* Whether one function does the same to two elements of an array, or to like unnamed bytes. */
static bool roles_are_alike(const struct recording *recording, const struct role *first,
                            const struct role *second)
{
	const struct layout_member *a = first->first->member, *b = second->first->member;
	uint32_t first_code = first->use.busiest->code, second_code = second->use.busiest->code;
	if (first->first->size != second->first->size ||
	    (first->use.busiest->op & OP_STORE) != (second->use.busiest->op & OP_STORE))
		return false;
	if (!a || !b)
		return a == b && first_code == second_code;
	return a->pattern && b->pattern && !strcmp(a->pattern, b->pattern) &&
	       recording_code(recording, first_code)->name_number ==
	               recording_code(recording, second_code)->name_number;
}

/* A role that joins a run is left with no slots. */
static void runs_collapse(const struct recording *recording, role_list *roles)
{
	const struct role *end = roles->items + roles->count;
	vector_for_each(run, roles) {
		size_t alike = 0;
		for (const struct role *other = run; run->slots && other < end; other++)
			alike += other->slots && roles_are_alike(recording, run, other);
		for (struct role *other = run + 1; alike >= SHORTEST_RUN && other < end; other++) {
			if (!other->slots || !roles_are_alike(recording, run, other))
				continue;
			role_take(run, &other->use);
			run->last = other->last;
			run->users += other->users;
			run->slots++;
			other->slots = 0;
		}
	}
}

/* "pool.workers[0..7].completed", from the paths of the first slot and the last. */
static char *run_path(const char *first, const char *last)
{
	size_t fork = paths_fork(first, last);
	if (first[fork] != '[' || !strcmp(first, last))
		return string_copy(first);
	const char *close = strchrnul(first + fork, ']');
	const char *last_close = strchrnul(last + fork, ']');
	AUTO_FREE char *range =
		string_format("%.*s..%.*s", (int)(close - first), first,
	                      (int)(last_close - last - (long)fork - 1), last + fork + 1);
	/* Subscripts further in may differ too. */
	AUTO_FREE char *rest =
		strcmp(close, last_close) ? path_pattern(close, strlen(close)) : string_copy(close);
	return string_format("%s%s", range, rest);
}

static struct cell cell_role_field(const struct role *role)
{
	const struct layout_member *first = role->first->member, *last = role->last->member;
	char *field = NULL;
	if (first && first->path && last->path) {
		AUTO_FREE char *path = run_path(first->path, last->path);
		field = path_shortened(path);
	}
	if (role->slots > 1 && field)
		string_append(&field, " (%zu slots)", role->slots);
	else if (role->slots > 1)
		field = string_format("(%zu slots, to offset %u)", role->slots, role->last->offset);
	return cell_take_text(field);
}

static struct cell cell_role_users(const struct analysis *analysis, const struct role *role)
{
	struct cell names = cell_thread_names(analysis, &role->use.threads);
	if (role->slots > 1 && role->users == role->slots && role->use.threads.count == role->slots)
		string_append(&names.text, ", one each");
	return names;
}

struct cell cell_use_cost(const struct analysis *analysis, const struct finding *finding,
                          const struct field_use *use)
{
	/* A watchpoint's hit and the hardware's store carry no cost, which is not to cost 0. */
	bool costed =
		use->cost > 0 || use->transfers || (use->samples && !analysis->totals.has_levels);
	/* The parts take in what a filter hides, and the recording's cost then does not. */
	return cell_if(costed && !finding->groups.count, cell_cost(analysis, use->cost));
}

static const struct column columns[] = {
	COLUMN("offset"),
	COLUMN("size", NULL, COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("short_field", "field", COLUMN_SPARSE),
	COLUMN("op"),
	COLUMN("threads", NULL, COLUMN_SHRINK),
	COLUMN("samples", NULL, COLUMN_DETAIL),
	COLUMN("transfers", "HITM+peer", COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("cost_percent", "cost", COLUMN_SPARSE),
	COLUMN("function", NULL, COLUMN_SHRINK),
	COLUMN("source", NULL, COLUMN_SPARSE),
};

struct table *roles_table(const struct analysis *analysis, const struct finding *finding)
{
	CLEANUP(role_list_free) role_list roles = {0};
	vector_for_each(part, &finding->parts) {
		CLEANUP(function_use_list_free) function_use_list uses = {0};
		field_usage_by_function(part, &analysis->recording, &uses);
		vector_for_each(use, &uses)
			function_split(&roles, part, use);
	}
	vector_for_each(role, &roles)
		role->slots = !role_is_implied(&roles, role);
	runs_collapse(&analysis->recording, &roles);

	struct table *table = table_new(columns);
	vector_for_each(role, &roles) {
		if (!role->slots)
			continue;
		uint32_t code = role->use.busiest->code;
		uint32_t size = MAXIMUM(role->first->size, role->use.size);
		table_add(table, cell_integer(role->first->offset),
		          cell_if(size, cell_integer(size)), cell_role_field(role),
		          cell_text(role->op), cell_role_users(analysis, role),
		          cell_count(role->use.samples),
		          cell_level_count(analysis, role->use.transfers),
		          cell_use_cost(analysis, finding, &role->use),
		          cell_text(recording_code(&analysis->recording, code)->name),
		          cell_short_location(analysis, code));
	}
	AUTO_VECTOR id_set threads = finding_threads(finding);
	if (threads_are_processes(&analysis->recording, &threads))
		table_own_column(table, table_find(table, "threads"))->heading = "processes";
	if (finding->lines.count > 1)
		table->caption =
			string_format("The costliest of its %zu lines.", finding->lines.count);
	table_hide_zeroes(table);
	return table;
}
