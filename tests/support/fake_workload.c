#include "tests/support/fake_workload.h"

#include <linux/hw_breakpoint.h>

#include "tests/support/harness.h"

enum {
	STEP_NS = 10000,
	UPDATES_A_STEP = 100,
	/* In a sample's registers. */
	REGISTER_COUNT = 20,
	REGISTER_DI = 5,
	REGISTER_IP = 8,
};

struct fake_workload fake_workload;

static struct {
	uint64_t counter, cpu_ns, switches;
} threads[WORKLOAD_THREADS];

/* Never run: the threads are said to be at these labels, each just after its function's access. */
extern const char after_count[], after_load[], after_store[], after_nothing[];

#if defined(__x86_64__)
#define FUNCTION(name, code)                                                                       \
	".type fake_" #name ", @function\nfake_" #name ": " code "\nafter_" #name ": ret\n"        \
	".size fake_" #name ", . - fake_" #name "\n"
__asm__(".pushsection .text\n" FUNCTION(count, "lock addq $1, (%rdi)")
                FUNCTION(load, "movq (%rdi), %rax") FUNCTION(store, "movq %rax, (%rdi)")
                        FUNCTION(nothing, "nop") ".popsection");
#else
const char after_count[1], after_load[1], after_store[1], after_nothing[1];
#endif

static uint64_t word_of(size_t thread)
{
	return WORKLOAD_LINE + thread * (fake_workload.kind == WORKLOAD_PRIVATE ? 256 : 8);
}

static bool thread_writes(size_t thread)
{
	return fake_workload.kind != WORKLOAD_QUIET_WRITER || thread;
}

static const char *sampled_code(size_t thread, bool is_hit)
{
	if (fake_workload.kind != WORKLOAD_QUIET_WRITER)
		return after_count;
	return is_hit ? after_store : thread ? after_nothing : after_load;
}

static void sample_put(struct fake_event *event, size_t thread, uint64_t time_ns)
{
	bool is_hit = event->attr.type == PERF_TYPE_BREAKPOINT;
	uint64_t ip = (uintptr_t)sampled_code(thread, is_hit);
	uint64_t words[64] = {(uint64_t)(event - fake_kernel.events) + 1, ip,
	                      (WORKLOAD_PID + thread) << 32 | WORKLOAD_PID, time_ns};
	size_t count = 4;
	if (is_hit)
		words[count++] = event->attr.bp_addr;
	words[count++] = thread; /* its CPU */
	words[count++] = event->attr.sample_period;
	words[count++] = PERF_SAMPLE_REGS_ABI_64;
	words[count + REGISTER_DI] = word_of(thread);
	words[count + REGISTER_IP] = ip;
	count += REGISTER_COUNT + (size_t)!is_hit; /* a tick ends in an empty stack dump */
	struct perf_event_header header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
	                                   (uint16_t)((count + 1) * sizeof(*words))};
	struct ring ring = (event->output ?: event)->ring;
	ring_put(&ring, &header, sizeof(header));
	ring_put(&ring, words, count * sizeof(*words));
}

/* What acts on a thread during one step. */
struct step {
	uint64_t time_ns;
	bool timed[WORKLOAD_THREADS], held[WORKLOAD_THREADS];
};

static void clock_step(struct fake_event *event, size_t thread, struct step *step)
{
	if (!event->enabled || (event->leader && !event->leader->enabled))
		return;
	step->timed[thread] = true;
	event->count += STEP_NS;
	if (event->count % event->attr.sample_period < STEP_NS)
		sample_put(event, thread, step->time_ns);
}

static void event_step(struct fake_event *event, struct step *step)
{
	size_t thread = (size_t)event->place.task - WORKLOAD_PID;
	const struct perf_event_attr *attr = &event->attr;
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_TASK_CLOCK) {
		event->count += STEP_NS;
	} else if (attr->type == PERF_TYPE_SOFTWARE) {
		clock_step(event, thread, step);
	} else if (event->hits_left && attr->bp_type == HW_BREAKPOINT_X) {
		step->held[thread] = true;
		event->count++;
	} else if (event->hits_left && attr->bp_addr == word_of(thread) && thread_writes(thread)) {
		event->hits_left--;
		fake_workload.hits++;
		/* A busy writer hits again as soon as its trap is over. */
		sample_put(event, thread, step->time_ns + event->hits_left * STEP_NS * 7 / 10);
	}
}

static bool event_follows_workload(const struct fake_event *event)
{
	int thread = event->place.task - WORKLOAD_PID;
	return thread >= 0 && thread < WORKLOAD_THREADS &&
	       (event->place.cpu < 0 || event->place.cpu == thread) && fake_event_is_open(event);
}

static void threads_step(const struct step *step)
{
	for (size_t thread = 0; thread < WORKLOAD_THREADS; thread++) {
		uint64_t speedup = step->held[!thread] ? WORKLOAD_SOLO_SPEEDUP : 1;
		threads[thread].counter += step->held[thread] ? 1 : speedup * UPDATES_A_STEP;
		threads[thread].cpu_ns += STEP_NS;
		threads[thread].switches +=
			fake_workload.switch_interval_ns &&
			threads[thread].cpu_ns % fake_workload.switch_interval_ns < STEP_NS;
		fake_workload.cpu_ns += STEP_NS;
		fake_workload.timed_ns += step->timed[thread] ? STEP_NS : 0;
		fake_workload.held_ns += step->held[thread] ? STEP_NS : 0;
	}
}

static const char *schedstat_path(size_t thread)
{
	return text("/proc/%d/task/%zu/schedstat", WORKLOAD_PID, WORKLOAD_PID + thread);
}

static const char *fake_root;

static void workload_run(uint64_t duration_ns)
{
	AUTO_VECTOR VECTOR(struct fake_event *) events = {0};
	for (size_t index = 0; index < fake_kernel.event_count; index++)
		if (event_follows_workload(&fake_kernel.events[index]))
			vector_push(&events, &fake_kernel.events[index]);
	for (uint64_t passed_ns = STEP_NS; passed_ns <= duration_ns; passed_ns += STEP_NS) {
		struct step step = {.time_ns = fake_kernel.now_ns + passed_ns};
		vector_for_each(event, &events)
			event_step(*event, &step);
		threads_step(&step);
	}
	for (size_t thread = 0; thread < WORKLOAD_THREADS; thread++) {
		const char *line = text("%ju 0 %ju\n", (uintmax_t)threads[thread].cpu_ns,
		                        (uintmax_t)threads[thread].switches);
		file_write(text("%s%s", fake_root, schedstat_path(thread)), line, strlen(line));
	}
	if (fake_workload.after_run)
		fake_workload.after_run();
}

static bool workload_memory_read(int32_t pid, uint64_t address, size_t size, uint64_t *value)
{
	errno = fake_workload.memory_is_refused ? EPERM : EFAULT;
	for (size_t thread = 0; errno != EPERM && thread < WORKLOAD_THREADS; thread++)
		if (pid == WORKLOAD_PID && address == word_of(thread) && size == sizeof(*value)) {
			*value = threads[thread].counter;
			return true;
		}
	return false;
}

const struct host *fake_workload_start(enum workload_kind kind)
{
#if !defined(__x86_64__)
	skip_because("ticks are decoded only on x86-64");
#endif
	const struct host *host = fake_host(FAKE_GUEST);
	fake_root = host->root;
	fake_workload = (struct fake_workload){.kind = kind};
	memset(threads, 0, sizeof(threads));
	fake_kernel.run = workload_run;
	fake_kernel.memory_read = workload_memory_read;
	fake_file(text("/proc/%d/status", WORKLOAD_PID),
	          text("State:\tR\nTgid:\t%d\nPPid:\t0", WORKLOAD_PID));
	for (size_t thread = 0; thread < WORKLOAD_THREADS; thread++)
		fake_file(schedstat_path(thread), "0 0 0");
	/* Its code is this program's. */
	fake_file(text("/proc/%d/task/%d/maps", WORKLOAD_PID, WORKLOAD_PID),
	          text("%x-%x rw-p 00000000 00:00 0 \n%s", WORKLOAD_LINE,
	               WORKLOAD_LINE + PAGE_BYTES,
	               run_ok("grep -m1 r-xp /proc/%d/maps", getpid())));
	return host;
}
