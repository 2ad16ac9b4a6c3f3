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

bool aux_area_can_wake(const struct aux_area *area)
{
	struct pollfd hangup = {.fd = area->owner};
	return aux_area_is_open(area) && poll(&hangup, 1, 0) == 0;
}
