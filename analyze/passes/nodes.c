/* NUMA nodes: their CPUs, their part in one line, and whose memory each one uses. */
#include "analyze/passes/cells.h"

static const struct column map_columns[] = {
	COLUMN("node"),
	COLUMN("cpu_count", "CPU count"),
	COLUMN("memory_mib", "memory", COLUMN_SPARSE, " MiB"),
	COLUMN("cpus", "CPUs", COLUMN_SHRINK),
};

static struct error *nodes_run(struct analysis *analysis, struct table **table)
{
	const struct recording *recording = &analysis->recording;
	*table = table_new(map_columns);
	vector_for_each(node, &recording->nodes) {
		AUTO_VECTOR id_set cpus = {0};
		for (uint32_t cpu = 0; cpu < recording->cpu_nodes.count; cpu++)
			if (recording->cpu_nodes.items[cpu] == node->id)
				vector_push(&cpus, cpu);
		table_add(*table, cell_integer(node->id), cell_count(cpus.count),
		          cell_if(node->memory_kib >= 0, cell_count(node->memory_kib / 1024)),
		          cell_ids(&cpus));
	}
	return NULL;
}

const struct pass nodes_pass = {"nodes", "NUMA nodes", obstacle_to_topology, .run = nodes_run};

struct node_use {
	struct tally tally;
	id_set reading, writing;
	bool is_home;
};

struct line_nodes {
	const struct recording *recording;
	struct node_use *uses; /* NODE_LIMIT of them */
};

static void access_place(void *context, const struct access *access)
{
	struct line_nodes *nodes = context;
	if (access->home_node < NODE_LIMIT)
		nodes->uses[access->home_node].is_home = true;
	uint16_t node = recording_node_of(nodes->recording, access->cpu);
	if (node == NODE_UNKNOWN || access->kind == KIND_SWITCH)
		return;
	struct node_use *use = &nodes->uses[node];
	tally_add(&use->tally, access);
	id_set_add(access->op & OP_STORE ? &use->writing : &use->reading, access->cpu);
}

static const struct column line_columns[] = {
	COLUMN("node"),
	COLUMN("home"),
	COLUMN("loads"),
	COLUMN("stores"),
	COLUMN("local_hitm", "lcl HITM", COLUMN_SPARSE),
	COLUMN("remote_hitm", "rmt HITM", COLUMN_SPARSE),
	COLUMN("peer", NULL, COLUMN_SPARSE),
	COLUMN("reading_cpus", "reading CPUs", COLUMN_SHRINK),
	COLUMN("writing_cpus", "writing CPUs", COLUMN_SHRINK),
};

static struct error *line_nodes_run(struct analysis *analysis, const struct line *line,
                                    struct table **table)
{
	AUTO_FREE struct node_use *uses = memory_zeroed(NODE_LIMIT, sizeof(*uses));
	struct error *error = analysis_line_visit(analysis, line, access_place,
	                                          &(struct line_nodes){&analysis->recording, uses});
	bool has_home = false;
	for (size_t node = 0; node < NODE_LIMIT; node++)
		has_home |= uses[node].is_home;
	AUTO_TABLE struct table *nodes = table_new(line_columns);
	for (size_t node = 0; node < NODE_LIMIT; node++) {
		struct node_use *use = &uses[node];
		const struct tally *tally = &use->tally;
		if (use->is_home || use->reading.count || use->writing.count)
			table_add(nodes, cell_integer(node),
			          cell_if(has_home, cell_boolean(use->is_home)),
			          cell_count(tally->loads), cell_count(tally->stores),
			          cell_level_count(analysis, tally->local_hitm.count),
			          cell_level_count(analysis, tally->remote_hitm.count),
			          cell_level_count(analysis, tally->local_peer.count +
			                                             tally->remote_peer.count),
			          cell_ids(&use->reading), cell_ids(&use->writing));
		vector_free(&use->reading);
		vector_free(&use->writing);
	}
	TRY(error);
	table_hide_zeroes(nodes);
	*table = TAKE(nodes);
	return NULL;
}

const struct pass line_nodes_pass = {"line_nodes", "Nodes that use each line", obstacle_to_topology,
                                     .run_line = line_nodes_run, .line_title = "Nodes"};

struct matrix {
	const struct recording *recording;
	size_t width;     /* above every node's id */
	uint64_t *counts; /* by accessing node, then home node */
	uint64_t total;
};

static void *matrix_start(const struct analysis *analysis)
{
	struct matrix *matrix = memory_zeroed(1, sizeof(*matrix));
	matrix->recording = &analysis->recording;
	vector_for_each(node, &analysis->recording.nodes)
		matrix->width = MAXIMUM(matrix->width, MINIMUM(node->id + (size_t)1, NODE_LIMIT));
	matrix->counts = memory_zeroed(matrix->width * matrix->width + 1, sizeof(uint64_t));
	return matrix;
}

/* NULL unless the machine has both nodes. */
static uint64_t *matrix_cell(const struct matrix *matrix, size_t node, size_t home)
{
	return node < matrix->width && home < matrix->width
	               ? &matrix->counts[node * matrix->width + home]
	               : NULL;
}

static void run_count(void *context, const struct line_run *run)
{
	struct matrix *matrix = context;
	run_for_each(access, run) {
		uint64_t *count =
			matrix_cell(matrix, recording_node_of(matrix->recording, access->cpu),
		                    access->home_node);
		if (count && access_is_counted(access)) {
			++*count;
			matrix->total++;
		}
	}
}

static const struct column matrix_columns[] = {
	COLUMN("node", "CPU's node", COLUMN_SERIES),
	COLUMN("home_node", "memory's node", COLUMN_X),
	COLUMN("samples", NULL, COLUMN_MEASURE),
};

static struct table *matrix_table(const struct matrix *matrix)
{
	if (!matrix->total)
		return table_absent("no sample has a home node, which takes physical addresses or "
		                    "'c2cdb record'.");
	struct table *table = table_new(matrix_columns);
	table->chart = CHART_MATRIX;
	table->diagonal = "the CPU's own node, which is harmless";
	AUTO_VECTOR id_set with_cpus = {0};
	vector_for_each(node, &matrix->recording->cpu_nodes)
		if (*node != NODE_UNKNOWN)
			id_set_add(&with_cpus, *node);
	vector_for_each(node, &with_cpus)
		vector_for_each(home, &matrix->recording->nodes)
			if (matrix_cell(matrix, *node, home->id))
				table_add(table, cell_integer(*node), cell_integer(home->id),
				          cell_count(*matrix_cell(matrix, *node, home->id)));
	return table;
}

static struct table *matrix_finish(void *state)
{
	AUTO_FREE struct matrix *matrix = state;
	struct table *table = matrix_table(matrix);
	free(matrix->counts);
	return table;
}

const struct pass node_matrix_pass = {"node_matrix", "Samples by the CPU's node and the memory's",
                                      obstacle_to_numa,
                                      .survey = {matrix_start, run_count, .finish = matrix_finish}};
