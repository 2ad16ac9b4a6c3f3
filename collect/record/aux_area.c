#include "collect/record/aux_area.h"

#include <fcntl.h>
#include <poll.h>

/* An ordinary user's sizes leave room, in what each CPU may lock, for half of the usual ring. */
enum {
	RECORD_BYTES = 64 << 10,
	USER_PACKET_BYTES = 128 << 10,
	ROOT_PACKET_BYTES = 4 << 20
};

bool aux_area_open(struct aux_area *area, const struct host *host, int event)
{
	size_t page = (size_t)getpagesize();
	AUTO_CLOSE int owner = fcntl(event, F_DUPFD_CLOEXEC, 0);
	if (owner < 0 || !ring_map(&area->ring, host, owner, MAXIMUM((size_t)RECORD_BYTES, page)))
		return false;
	area->owner = owner;
	owner = -1;
	for (size_t size = geteuid() ? USER_PACKET_BYTES : ROOT_PACKET_BYTES; size >= 2 * page;
	     size /= 2)
		if (ring_map_aux(&area->ring, host, area->owner, size))
			return true;
	return false;
}

void aux_area_close(struct aux_area *area)
{
	if (aux_area_is_open(area))
		close(area->owner);
	ring_unmap(&area->ring);
}

void aux_area_announce(const struct host *host, const struct plan *plan, struct perf_writer *writer)
{
	static const char midr_file[] =
		"/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1";
	AUTO_VECTOR VECTOR(struct spe_core) cores = {0};
	int64_t first = host_number(host, 0, midr_file, 0); /* which the file's header has */
	bool mixed = false;
	vector_for_each(event, &plan->events)
		for (size_t i = 0; event->uses_aux && i < event->cpus.count; i++) {
			int cpu = event->cpus.items[i];
			int64_t midr = host_number(host, first, midr_file, cpu);
			mixed |= midr != first;
			vector_push(&cores, {(uint64_t)cpu, (uint64_t)midr, event->attr.type,
			                     event->attr.sample_period});
		}
	if (mixed)
		perf_writer_spe_cores(writer, cores.items, cores.count);
	else
		perf_writer_spe_info(writer, plan->events.items[0].attr.type);
}

bool aux_area_may_have_filled(const struct aux_area *area)
{
	const volatile struct perf_event_mmap_page *control = area->ring.control;
	return control->aux_head - control->aux_tail >= area->ring.aux_size / 2 ||
	       control->data_head - control->data_tail >= area->ring.data_size / 2;
}

bool aux_area_can_wake(const struct aux_area *area)
{
	struct pollfd hangup = {.fd = area->owner};
	return aux_area_is_open(area) && poll(&hangup, 1, 0) == 0;
}
