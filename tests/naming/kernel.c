/* A kernel in miniature. Each label at_NAME is at an access, and after_NAME follows it. */
#define PER_CPU __attribute__((section(".data..percpu")))
#if __has_attribute(noipa)
#define ENTRY __attribute__((noipa))
#else
#define ENTRY __attribute__((noinline))
#endif
#define LABELLED(name, instruction) "at_" #name ": " instruction "; after_" #name ":"
#define BUMP(name, field) __asm__ volatile(LABELLED(name, "lock incl %0") : "+m"(field))

typedef struct {
	int counter;
} atomic_t;

typedef struct raw_spinlock {
	atomic_t value;
} raw_spinlock_t;

struct files {
	atomic_t count;
	raw_spinlock_t lock;
	int next_fd;
	int cold __attribute__((aligned(64)));
};

struct task {
	long state;
	struct files *files;
};

struct run_queue {
	int running, load;
};

PER_CPU struct task *current_task;
PER_CPU struct run_queue run_queues;
PER_CPU int events;
unsigned long __per_cpu_offset[4]; /* NOLINT(bugprone-reserved-identifier): as Linux names it */
int table[16] __attribute__((aligned(64)));

void _raw_spin_lock(raw_spinlock_t *lock); /* NOLINT(bugprone-reserved-identifier) */
void files_get(struct task *task), files_lock(struct files *files), fd_take(void);
void queue_add(long cpu), queue_weigh(long cpu), table_count(long index), event_count(void);
void interrupts_enable(struct files *files);

ENTRY void _raw_spin_lock(raw_spinlock_t *lock)
{
	BUMP(lock, lock->value.counter);
}

ENTRY void files_get(struct task *task)
{
	BUMP(get, task->files->count.counter);
}

ENTRY void files_lock(struct files *files)
{
	_raw_spin_lock(&files->lock);
	__asm__ volatile("after_call: nop");
}

ENTRY void fd_take(void)
{
	struct task *task;
	__asm__("mov %%gs:%1, %0" : "=r"(task) : "m"(current_task));
	BUMP(take, task->files->next_fd);
}

static inline struct run_queue *queue_of(long cpu)
{
	char *address;
	__asm__("mov $run_queues, %0" : "=r"(address));
	return (struct run_queue *)(address + __per_cpu_offset[cpu]);
}

ENTRY void queue_add(long cpu)
{
	BUMP(add, queue_of(cpu)->running);
}

ENTRY void queue_weigh(long cpu)
{
	BUMP(weigh, queue_of(cpu)->load);
}

ENTRY void table_count(long index)
{
	__asm__ volatile(LABELLED(table, "incl table(,%0,4)") : : "D"(index));
}

ENTRY void event_count(void)
{
	__asm__ volatile(LABELLED(event, "incl %%gs:%0") : "+m"(events));
}

ENTRY void interrupts_enable(struct files *files)
{
	__asm__ volatile("sti; " LABELLED(enable, "incl %0") : "+m"(files->next_fd));
}

__asm__(".globl _etext; _etext: .balign 4096, 0xcc");
