#include "analyze/passes/finding_nodes.h"

static void nodes_add(id_set *nodes, const struct recording *recording, const id_set *cpus)
{
	vector_for_each(cpu, cpus) {
		uint16_t node = recording_node_of(recording, (uint16_t)*cpu);
		if (node != NODE_UNKNOWN)
			id_set_add(nodes, node);
	}
}

static id_set finding_nodes(const struct recording *recording, const struct finding *finding)
{
	id_set nodes = {0};
	vector_for_each(part, &finding->parts) {
		nodes_add(&nodes, recording, &part->reads.cpus);
		nodes_add(&nodes, recording, &part->writes.cpus);
	}
	return nodes;
}

struct cell cell_finding_nodes(const struct analysis *analysis, const struct finding *finding)
{
	AUTO_VECTOR id_set nodes = finding_nodes(&analysis->recording, finding);
	return cell_ids(&nodes);
}

struct cell cell_finding_crosses_nodes(const struct analysis *analysis,
                                       const struct finding *finding)
{
	AUTO_VECTOR id_set nodes = finding_nodes(&analysis->recording, finding);
	if (nodes.count < 2)
		return cell_null();
	char *text = string_copy("Its threads run on nodes");
	for (size_t i = 0; i < nodes.count; i++)
		string_append(&text, "%s %u",
		              !i                    ? ""
		              : i + 1 < nodes.count ? ","
		                                    : " and",
		              (unsigned)nodes.items[i]);
	string_append(&text, "; a transfer costs less if they are pinned to one.");
	return cell_take_text(text);
}
