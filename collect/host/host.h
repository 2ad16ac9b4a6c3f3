/* The machine as the recorder sees it. Tests put a folder and a fake kernel in its place. */
#pragma once

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/types.h>

#include "c2cdb/access.h"
#include "c2cdb/error.h"
#include "c2cdb/vector.h"

/* The arguments of perf_event_open that say where an event counts. */
struct event_place {
	int task; /* a thread, 0 for our own, -1 for every one, or a cgroup's descriptor */
	int cpu;
	bool cgroup;
};

/* The calls fail as the system calls do. */
struct host {
	const char *root; /* goes before /sys and /proc */
	int (*event_open)(const struct perf_event_attr *attr, struct event_place place, int leader);
	int (*event_control)(int event, unsigned long request, uintptr_t argument);
	void *(*event_map)(int event, size_t size, size_t offset);
	ssize_t (*event_read)(int event, void *values, size_t size);
	/* On CLOCK_MONOTONIC, which is the samples' clock; and the calling thread's CPU time. */
	uint64_t (*now_ns)(void), (*own_cpu_ns)(void);
	/* Until one of the COUNT descriptors is ready or the time is up; with none it sleeps. */
	void (*wait)(struct pollfd *descriptors, size_t count, uint64_t timeout_ns);
	/* Up to 8 bytes of another process. */
	bool (*memory_read)(int32_t pid, uint64_t address, size_t size, uint64_t *value);
	/* Any number of them; false, with errno, unless all could be read. */
	bool (*memory_copy)(int32_t pid, uint64_t address, void *bytes, size_t size);
	/* The address of a thread's list of robust mutexes; 0 if it has none. */
	uint64_t (*robust_list)(int32_t tid);
};

extern const struct host this_host;

/* A text file without its last newline; NULL if it cannot be read. */
PRINTF_LIKE(2) char *host_read(const struct host *host, const char *path, ...);

/* The decimal or 0x number that starts a file, or ABSENT. */
PRINTF_LIKE(3) int64_t host_number(const struct host *host, int64_t absent, const char *path, ...);

PRINTF_LIKE(2) bool host_has(const struct host *host, const char *path, ...);

/* The names in a folder, with numbers in rising order; none if it cannot be read. */
PRINTF_LIKE(2) string_list host_list(const struct host *host, const char *path, ...);

#define AUTO_STRINGS CLEANUP(string_list_free)

/* The value of the first "KEY: value" line of TEXT, as in /proc/cpuinfo. Either may be NULL. */
char *text_field(const char *text, const char *key);

/* Rising, without repeats. */
typedef VECTOR(int) cpu_list;

/* Fills the empty CPUS from text such as "0-3,8". False if TEXT is NULL or not such a list. */
bool cpu_list_parse(const char *text, cpu_list *cpus);
bool cpu_list_has(const cpu_list *cpus, int cpu);

MUST_CHECK struct error *host_online_cpus(const struct host *host, cpu_list *cpus);

/* The real time, for waits that are no part of a recording. */
uint64_t clock_now_ns(void);

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)
