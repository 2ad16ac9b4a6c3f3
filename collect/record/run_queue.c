#include "collect/record/run_queue.h"

enum {
	/* The scheduler accounts in steps of a few milliseconds. More threads are asked less often.
	 */
	POLL_MS = 45,
	THREADS_PER_POLL = 16,
};

/* In CPUs: the threads wanted more than one, and got under this part of that, or of two. */
static const double parallel_demand = 1.1, starved_part = 0.75;

struct thread_times {
	int32_t pid;
	uint64_t running_ns, ready_ns;
};

void run_queue_observe(void *context, const struct perf_record *record)
{
	struct run_queue *queue = context;
	if (record->type == PERF_RECORD_SAMPLE && record->pid > 0)
		map_entry(&queue->sampled, (uint32_t)record->tid)->value = (uint32_t)record->pid;
}

static bool times_read(const struct host *host, uint64_t tid, struct thread_times *times)
{
	AUTO_FREE char *text = host_read(host, "/proc/%d/task/%d/schedstat", times->pid, (int)tid);
	if (!text)
		return false;
	char *rest = NULL;
	times->running_ns = strtoull(text, &rest, 10);
	times->ready_ns = strtoull(rest, NULL, 10);
	return true;
}

static void times_free(struct map *times)
{
	map_for_each(entry, times)
		free(entry->pointer);
	map_free(times);
}

/* Returns what the threads that were sampled in both intervals have added. */
static struct thread_times times_renew(struct run_queue *queue)
{
	struct thread_times added = {0};
	struct map renewed = {0};
	map_for_each(entry, &queue->sampled) {
		struct thread_times now = {.pid = (int32_t)entry->value};
		if (!times_read(queue->host, entry->key, &now))
			continue;
		const struct thread_times *before = map_get_pointer(&queue->times, entry->key);
		if (before && before->running_ns <= now.running_ns &&
		    before->ready_ns <= now.ready_ns) {
			added.running_ns += now.running_ns - before->running_ns;
			added.ready_ns += now.ready_ns - before->ready_ns;
		}
		map_entry(&renewed, entry->key)->pointer =
			memcpy(memory_zeroed(1, sizeof(now)), &now, sizeof(now));
	}
	times_free(&queue->times);
	queue->times = renewed;
	map_free(&queue->sampled);
	return added;
}

/* A span lasts until a poll ends it, so the last poll speaks for the rest of the recording. */
static void starvation_note(struct side_file *side, bool starved, uint64_t since_ns)
{
	struct time_span *last =
		side->starved.count ? &side->starved.items[side->starved.count - 1] : NULL;
	bool open = last && last->end_ns == UINT64_MAX;
	if (starved && !open)
		vector_push(&side->starved, {since_ns, UINT64_MAX});
	else if (!starved && open)
		last->end_ns = since_ns;
}

void run_queue_poll(struct run_queue *queue)
{
	uint64_t now_ns = queue->host->now_ns();
	if (now_ns < queue->due_ns || !queue->sampled.count)
		return;
	queue->due_ns =
		now_ns + POLL_MS * MILLISECOND_NS * (1 + queue->sampled.count / THREADS_PER_POLL);
	double interval_ns = (double)(now_ns - queue->polled_ns);
	struct thread_times added = times_renew(queue);
	double running = (double)added.running_ns / interval_ns;
	double demand = running + (double)added.ready_ns / interval_ns;
	/* An interval whose threads were all new goes with the next. */
	if (demand > 0) {
		bool starved =
			demand > parallel_demand && running < starved_part * MINIMUM(demand, 2);
		starvation_note(queue->side, starved, queue->judged_ns);
		queue->judged_ns = now_ns;
	}
	queue->polled_ns = now_ns;
}

void run_queue_free(struct run_queue *queue)
{
	map_free(&queue->sampled);
	times_free(&queue->times);
}
