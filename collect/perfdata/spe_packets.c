#include "collect/perfdata/spe_packets.h"

enum {
	HEADER_PADDING = 0x00,
	HEADER_END = 0x01,
	HEADER_TIMESTAMP = 0x71,
};

#define TOP_BYTE (UINT64_C(0xff) << 56)

static void address_apply(struct spe_record *record, unsigned index, uint64_t payload)
{
	uint64_t address = payload & ~TOP_BYTE;
	if (index == 0) {
		record->has_ip = true;
		record->kernel = payload >> 61 & 3;
		record->ip = record->kernel ? address | TOP_BYTE : address;
	} else if (index == 2) {
		record->address = address >> 52 == 0xf ? address | TOP_BYTE : address;
	} else if (index == 3) {
		record->physical_address = address;
	}
}

static void operation_apply(struct spe_record *record, unsigned class, uint64_t payload)
{
	if (class != 1)
		return;
	record->operation.store = payload & 1;
	record->operation.load = !record->operation.store;
	/* Atomic or exclusive, but not mere acquire and release. */
	record->operation.atomic = (payload & 0xe2) == 2 && payload & 0xc;
}

/* HIGH_INDEX is from an extension prefix. Returns false for an unknown header. */
static bool packet_apply(struct spe_record *record, unsigned header, unsigned high_index,
                         uint64_t payload)
{
	unsigned index = high_index << 3 | (header & 7);
	if ((header & 0xf8) == 0xb0) {
		address_apply(record, index, payload);
	} else if ((header & 0xf8) == 0x98) {
		if (index == 0)
			record->latency = (uint16_t)payload;
	} else if ((header & 0xfc) == 0x64) {
		record->context = (uint32_t)payload;
		record->has_context = true;
	} else if ((header & 0xfc) == 0x48) {
		operation_apply(record, header & 3, payload);
	} else if ((header & 0xcf) == 0x42) {
		record->operation.events = payload;
	} else if ((header & 0xcf) == 0x43) {
		record->operation.source = payload;
		record->operation.has_source = true;
	} else if (header == HEADER_TIMESTAMP) {
		record->timestamp = payload;
	} else {
		return header == HEADER_PADDING || header == HEADER_END;
	}
	return true;
}

static uint64_t payload_read(struct cursor *packet, unsigned header)
{
	if (header < 0x40)
		return 0;
	switch (header >> 4 & 3) {
	case 0:
		return cursor_u8(packet);
	case 1:
		return cursor_u16(packet);
	case 2:
		return cursor_u32(packet);
	default:
		return cursor_u64(packet);
	}
}

enum spe_result spe_record_read(struct cursor *packets, struct spe_record *record)
{
	for (;;) {
		struct cursor packet = *packets;
		unsigned header = cursor_u8(&packet), high_index = 0;
		if ((header & 0xfc) == 0x20) {
			high_index = header & 3;
			header = cursor_u8(&packet);
		}
		uint64_t payload = payload_read(&packet, header);
		if (packet.overrun)
			return SPE_MORE;
		if (!packet_apply(record, header, high_index, payload)) {
			cursor_u8(packets);
			return SPE_DAMAGED;
		}
		*packets = packet;
		if (header == HEADER_END || header == HEADER_TIMESTAMP)
			return SPE_WHOLE;
	}
}

uint64_t spe_midr_parse(const char *cpu_id)
{
	return cpu_id ? strtoull(cpu_id, NULL, 16) : 0;
}
