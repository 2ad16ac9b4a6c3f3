#include "collect/record/sample_clock.h"

#include <sys/prctl.h>

#include "collect/host/ring.h"

enum {
	THREAD_NAME_BYTES = 16
};

static struct error *time_take(void *time_ns, struct perf_event_header *record)
{
	*(uint64_t *)time_ns = ((uint64_t *)record)[record->size / sizeof(uint64_t) - 1];
	return NULL;
}

/* No call reads that clock, but it stamps the record that renaming a thread makes. */
int64_t sample_clock_lead(const struct host *host, const struct perf_event_attr *attr)
{
	if (attr->use_clockid)
		return 0;
	const struct perf_event_attr names = {
		.type = PERF_TYPE_SOFTWARE,
		.size = attr->size,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = true,
		.comm = true,
		.sample_id_all = true,
	};
	AUTO_CLOSE int event = host->event_open(&names, (struct event_place){.cpu = -1}, -1);
	CLEANUP(ring_unmap) struct ring ring = {0};
	char name[THREAD_NAME_BYTES];
	if (event < 0 || !ring_map(&ring, host, event, (size_t)getpagesize()) ||
	    prctl(PR_GET_NAME, name))
		return 0;
	prctl(PR_SET_NAME, name);
	uint64_t now_ns = host->now_ns(), stamp_ns = now_ns;
	error_free(ring_drain(&ring, time_take, &stamp_ns));
	return (int64_t)(stamp_ns - now_ns);
}
