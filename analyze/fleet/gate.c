#include "analyze/fleet/gate.h"

#include "analyze/fleet/spread.h"

/* What one basis comes to. */
struct account {
	double percent;
	const char *doubt;     /* the first reason why that may be too low */
	double unseen_percent; /* how much too low */
};

static void doubt_add(struct account *account, const char *doubt, double percent)
{
	account->doubt = account->doubt ? account->doubt : doubt;
	account->unseen_percent += percent;
}

static bool id_is_accepted(const struct gate *gate, const char *id)
{
	vector_for_each(accepted, gate->accepted)
		if (!strcmp(*accepted, id))
			return true;
	return false;
}

/* The part of the finding's false sharing that counts, and in words why. */
static double finding_count(const struct gate *gate, const struct fleet *fleet,
                            const struct fleet_finding *finding, const char **why)
{
	double percent = fleet_false_percent(fleet, finding);
	*why = "accepted";
	if (id_is_accepted(gate, finding->id))
		return 0;
	*why = gate->baseline ? "new" : "not accepted";
	const struct fleet_finding *known =
		gate->baseline ? fleet_find(gate->baseline, finding->id, finding->basis) : NULL;
	if (!known || isnan(percent))
		return percent;
	struct spread old = spread_of(gate->baseline, finding->basis, known, true);
	struct spread new = spread_of(fleet, finding->basis, finding, true);
	bool grown = spread_compare(&old, &new) > 0;
	*why = grown ? "grown" : "as in the baseline";
	return !old.runs ? NAN
	       : grown   ? fmax(percent - fleet_false_percent(gate->baseline, known), 0)
	                 : 0;
}

static struct account account_make(const struct gate *gate, const struct fleet *fleet,
                                   enum cost_basis basis, string_list *reasons)
{
	static const char few[] = "Too few samples carry a cost. Record for longer.";
	struct account account = {0};
	static const char unplaced[] = "Its cost is a lower bound, since some waits have no "
				       "address. '--section stalls' lists that code.";
	vector_for_each(recording, &fleet->recordings) {
		if (recording->basis != basis)
			continue;
		double share = recording->weight > 0 ? recording->weight / fleet->weights[basis]
		                                     : 1 / (double)fleet->counts[basis];
		if (recording->doubt)
			doubt_add(&account, recording->doubt, 100 * share);
		else if (recording->unplaced_percent > 0)
			doubt_add(&account, unplaced, recording->unplaced_percent * share);
	}
	vector_for_each(finding, &fleet->findings) {
		if (finding->basis != basis || fleet_verdict(fleet, finding) == VERDICT_TRUE)
			continue;
		const char *why = NULL;
		double percent = finding_count(gate, fleet, finding, &why);
		if (isnan(percent)) {
			doubt_add(&account, few, 100);
			continue;
		}
		account.percent += percent;
		if (gate->baseline || gate->accepted->count)
			vector_push(reasons, string_format("%s %s: %s, counts %.1f%%", finding->id,
			                                   finding->title, why, percent));
	}
	if (fleet->skipped.count)
		doubt_add(&account, fleet->skipped.items[0], 100);
	return account;
}

static enum exit_status basis_decide(const struct gate *gate, const struct fleet *fleet,
                                     enum cost_basis basis, string_list *reasons)
{
	const char *kind = gate->baseline ? "new or grown false sharing" : "false sharing";
	struct account account = {0};
	if (gate->baseline && !gate->baseline->counts[basis])
		doubt_add(&account,
		          "The baseline's costs have another basis. Record both with the same "
		          "source.",
		          100);
	else
		account = account_make(gate, fleet, basis, reasons);
	if (account.percent > gate->limit_percent) {
		vector_push(reasons, string_format("%s costs %.1f%% of %s, over the limit of %g%%",
		                                   kind, account.percent, basis_words[basis],
		                                   gate->limit_percent));
		return STATUS_OVER_LIMIT;
	}
	/* Doubtful recordings do not matter if they would pass even as nothing but false sharing.
	 */
	if (!account.doubt || account.percent + account.unseen_percent < gate->limit_percent)
		return STATUS_DONE;
	vector_push(reasons, string_format("cannot tell whether %s costs over %g%%: %s", kind,
	                                   gate->limit_percent, account.doubt));
	return STATUS_CANNOT_TELL;
}

struct gate_result gate_decide(const struct gate *gate, const struct fleet *fleet)
{
	struct gate_result result = {STATUS_DONE, {0}};
	for (enum cost_basis basis = 0; basis < BASIS_COUNT; basis++) {
		if (!fleet->counts[basis])
			continue;
		enum exit_status status = basis_decide(gate, fleet, basis, &result.reasons);
		if (status != STATUS_DONE && result.status != STATUS_OVER_LIMIT)
			result.status = status;
	}
	return result;
}
