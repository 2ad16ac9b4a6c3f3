#include "analyze/advice/placement_advice.h"

static bool node_has_cpus(const struct recording *recording, uint16_t node)
{
	vector_for_each(each, &recording->cpu_nodes)
		if (*each == node)
			return true;
	return false;
}

static char *move_advice(const struct placement_problem *problem, const struct recording *recording)
{
	char *text =
		string_format("It is used from node %u, so put it there: let a thread on that "
	                      "node touch it first, or use mbind(2) or 'numactl --preferred=%u'.",
	                      problem->main_node, problem->main_node);
	uint16_t home = problem->main_home;
	if (home != NODE_UNKNOWN && home != problem->main_node && node_has_cpus(recording, home))
		string_append(&text, " Or pin its threads to node %u, where it is.", home);
	return text;
}

static const char *const general_advice[PLACEMENT_REMEDY_COUNT] = {
	[PLACEMENT_FIRST_TOUCH] = "Each part is used from one node, but a page lands where it is "
				  "first touched. Let each "
				  "thread initialize the part that it will use (first touch), and "
				  "keep it on its node.",
	[PLACEMENT_PIN] =
		"Each part has one user, but the threads move between nodes and their memory stays "
		"behind. Pin each thread to a node (pthread_setaffinity_np, OMP_PROC_BIND=true) "
		"before "
		"it first touches its part.",
	[PLACEMENT_COPY] = "Several nodes read all of it, and hardly any store was sampled. Give "
			   "each node a copy "
			   "of its own (numa_alloc_onnode); if that is too large, interleave it.",
	[PLACEMENT_INTERLEAVE] = "Several nodes use all of it, and one holds it. Interleave it "
				 "(numa_alloc_interleaved, "
				 "or 'numactl --interleave=all'): that spreads the load, though it "
				 "leaves accesses remote.",
	[PLACEMENT_PARTITION] =
		"It is already spread over the nodes, and all of them use all of it. To make "
		"accesses "
		"local, divide the data and the work by node, or pin all its threads to one node.",
};

char *placement_advice(const struct placement_problem *problem, const struct recording *recording)
{
	const struct memory_region *region = problem->region;
	if (region->pid < 0)
		return string_copy(
			"The kernel placed it. Run the tasks and interrupts that use it on the "
			"node where it is.");
	char *text = problem->remedy == PLACEMENT_MOVE
	                     ? move_advice(problem, recording)
	                     : string_copy(general_advice[problem->remedy]);
	if (problem->main_home != NODE_UNKNOWN && !node_has_cpus(recording, problem->main_home))
		string_append(
			&text,
			" Node %u has no CPUs, so a memory policy or a full node put it there.",
			problem->main_home);
	if (region->kind == REGION_MAPPING && region->name &&
	    (!strcmp(region->name, "//anon") || !strcmp(region->name, "[heap]")))
		string_append(&text, " 'c2cdb record --heap' names what malloc or new allocated.");
	return text;
}
