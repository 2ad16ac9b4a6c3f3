#include "collect/perfdata/format.h"

#include "c2cdb/memory.h"

static void bytes_reverse(uint8_t *bytes, size_t count)
{
	for (size_t index = 0; index < count / 2; index++) {
		uint8_t byte = bytes[index];
		bytes[index] = bytes[count - 1 - index];
		bytes[count - 1 - index] = byte;
	}
}

static uint8_t bits_reverse(uint8_t byte)
{
	unsigned reversed = 0;
	for (unsigned bit = 0; bit < 8; bit++)
		reversed |= ((unsigned)byte >> bit & 1) << (7 - bit);
	return (uint8_t)reversed;
}

/* Bitfields are allocated from the other end of each byte. */
static void flags_swap(uint8_t *flags)
{
	for (size_t index = 0; index < 8; index++)
		flags[index] = bits_reverse(flags[index]);
}

/* The only field of two bits keeps their order, so flags_swap alone would exchange them. */
static void precision_swap(struct perf_event_attr *attr)
{
	unsigned bits = attr->precise_ip;
	attr->precise_ip = (bits >> 1 | bits << 1) & 3;
}

static void attr_swap(struct perf_event_attr *attr)
{
	static const uint8_t widths[] = {4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8,
	                                 8, 8, 4, 4, 8, 4, 2, 2, 4, 4, 8};
	uint8_t *bytes = (uint8_t *)attr;
	size_t offset = 0;
	for (size_t field = 0; field < ARRAY_COUNT(widths); offset += widths[field++]) {
		if (offset == ATTR_FLAGS_OFFSET)
			flags_swap(bytes + offset);
		else
			bytes_reverse(bytes + offset, widths[field]);
	}
}

void attr_from_foreign(struct perf_event_attr *attr)
{
	attr_swap(attr);
	precision_swap(attr);
}

void attr_to_foreign(struct perf_event_attr *attr)
{
	precision_swap(attr);
	attr_swap(attr);
}
