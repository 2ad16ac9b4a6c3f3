#include "collect/host/host.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#include "c2cdb/file.h"
#include "c2cdb/text.h"

static int event_open(const struct perf_event_attr *attr, struct event_place place, int leader)
{
	struct perf_event_attr copy = *attr; /* the kernel writes to it on E2BIG */
	return (int)syscall(SYS_perf_event_open, &copy, place.task, place.cpu, leader,
	                    PERF_FLAG_FD_CLOEXEC | (place.cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

static int event_control(int event, unsigned long request, uintptr_t argument)
{
	return ioctl(event, request, argument);
}

static void *event_map(int event, size_t size, size_t offset)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, event, (off_t)offset);
}

static uint64_t clock_read_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
	return clock_read_ns(CLOCK_MONOTONIC);
}

static uint64_t own_cpu_ns(void)
{
	return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void descriptors_wait(struct pollfd *descriptors, size_t count, uint64_t timeout_ns)
{
	struct timespec timeout = {(time_t)(timeout_ns / SECOND_NS),
	                           (long)(timeout_ns % SECOND_NS)};
	ppoll(descriptors, count, &timeout, NULL);
}

static bool memory_copy(int32_t pid, uint64_t address, void *bytes, size_t size)
{
	struct iovec local = {bytes, size}, remote = {.iov_len = size};
	memcpy(&remote.iov_base, &address, sizeof(remote.iov_base));
	errno = EFAULT; /* for a short read */
	return process_vm_readv(pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool memory_read(int32_t pid, uint64_t address, size_t size, uint64_t *value)
{
	*value = 0;
	return memory_copy(pid, address, value, size);
}

static uint64_t robust_list(int32_t tid)
{
	uintptr_t head = 0;
	size_t size = 0;
	return syscall(SYS_get_robust_list, tid, &head, &size) ? 0 : head;
}

const struct host this_host = {
	.root = "",
	.event_open = event_open,
	.event_control = event_control,
	.event_map = event_map,
	.event_read = read,
	.now_ns = clock_now_ns,
	.own_cpu_ns = own_cpu_ns,
	.wait = descriptors_wait,
	.memory_read = memory_read,
	.robust_list = robust_list,
	.memory_copy = memory_copy,
};

#define ROOTED(host, path)                                                                         \
	({                                                                                         \
		va_list arguments;                                                                 \
		va_start(arguments, path);                                                         \
		AUTO_FREE char *inner = string_vformat(path, arguments);                           \
		va_end(arguments);                                                                 \
		string_format("%s%s", (host)->root, inner);                                        \
	})

char *host_read(const struct host *host, const char *path, ...)
{
	AUTO_FREE char *rooted = ROOTED(host, path);
	char *text = file_text(rooted);
	size_t length = text ? strlen(text) : 0;
	if (length && text[length - 1] == '\n')
		text[length - 1] = '\0';
	return text;
}

int64_t host_number(const struct host *host, int64_t absent, const char *path, ...)
{
	AUTO_FREE char *rooted = ROOTED(host, path);
	AUTO_FREE char *text = file_text(rooted);
	if (!text)
		return absent;
	char *end = NULL;
	int64_t number = strtoll(text, &end, text_starts_with(text, "0x") ? 16 : 10);
	return end == text ? absent : number;
}

bool host_has(const struct host *host, const char *path, ...)
{
	AUTO_FREE char *rooted = ROOTED(host, path);
	return !access(rooted, F_OK);
}

string_list host_list(const struct host *host, const char *path, ...)
{
	AUTO_FREE char *rooted = ROOTED(host, path);
	AUTO_FREE struct dirent **entries = NULL;
	string_list names = {0};
	int count = scandir(rooted, &entries, NULL, versionsort);
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			vector_push(&names, string_copy(entries[i]->d_name));
		free(entries[i]);
	}
	return names;
}

char *text_field(const char *text, const char *key)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (!text_starts_with(line, key))
			continue;
		const char *value = line + strlen(key);
		value += strspn(value, " \t");
		if (*value++ != ':')
			continue;
		value += strspn(value, " \t");
		return memory_checked(strndup(value, strcspn(value, "\n")));
	}
	return NULL;
}

static bool cpu_parse(const char **text, unsigned long *cpu)
{
	if (!isdigit((unsigned char)**text))
		return false;
	char *end = NULL;
	*cpu = strtoul(*text, &end, 10);
	*text = end;
	return *cpu < CPU_LIMIT;
}

bool cpu_list_parse(const char *text, cpu_list *cpus)
{
	bool listed[CPU_LIMIT] = {0};
	if (!text)
		return false;
	do {
		unsigned long first = 0;
		if (!cpu_parse(&text, &first))
			return false;
		unsigned long last = first;
		if (*text == '-') {
			text++;
			if (!cpu_parse(&text, &last) || last < first)
				return false;
		}
		memset(listed + first, true, last - first + 1);
	} while (*text++ == ',');
	if (text[-1])
		return false;
	for (int cpu = 0; cpu < CPU_LIMIT; cpu++)
		if (listed[cpu])
			vector_push(cpus, cpu);
	return true;
}

static int cpu_compare(const void *left, const void *right)
{
	return COMPARE(*(const int *)left, *(const int *)right);
}

bool cpu_list_has(const cpu_list *cpus, int cpu)
{
	return cpus->count && bsearch(&cpu, cpus->items, cpus->count, sizeof(cpu), cpu_compare);
}

struct error *host_online_cpus(const struct host *host, cpu_list *cpus)
{
	AUTO_FREE char *online = host_read(host, "/sys/devices/system/cpu/online");
	if (!cpu_list_parse(online, cpus))
		return error_new("cannot read /sys/devices/system/cpu/online; is /sys mounted?");
	return NULL;
}
