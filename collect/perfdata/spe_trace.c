#include "collect/perfdata/spe_trace.h"

#include <inttypes.h>

#include "collect/perfdata/encode.h"
#include "collect/perfdata/spe_packets.h"

enum {
	OLD_INFO_BYTES = 16,
	BATCH_BYTES = 64 << 10,
};

/* The body of a RECORD_SPE_SAMPLE. */
struct waiting_sample {
	uint64_t time_ns, ip, address, physical_address;
	struct spe_operation operation;
	int32_t tid, cpu;
	uint16_t latency;
	bool kernel, has_context, has_time;
};

/* One AUXTRACE record's data. */
struct chunk {
	int32_t tid, cpu;
	uint64_t midr;
	uint64_t time_ns; /* for samples that have no time stamp */
	struct spe_record partial;
};

static void cpus_read(struct spe_trace *trace, struct perf_header *header, struct cursor *body)
{
	while (body->left) {
		cursor_u64(body);
		uint64_t cpu = cursor_u64(body), count = cursor_u64(body);
		uint64_t midr = cursor_u64_at(*body, 0);
		if (!cursor_take_array(body, count, sizeof(uint64_t)) || !count || !midr ||
		    cpu >= CPU_LIMIT)
			continue;
		map_entry(&trace->midr_by_cpu, cpu)->value = midr;
		if (!header->cpu_id)
			header->cpu_id = string_format("0x%016" PRIx64, midr);
	}
}

void spe_trace_read_info(struct spe_trace *trace, struct preamble *preamble, struct cursor body)
{
	struct perf_header *header = &preamble->header;
	if (cursor_u32(&body) != AUXTRACE_KIND_SPE || trace->present)
		return;
	cursor_u32(&body);
	uint64_t pmu_type = cursor_u64_at(body, 0);
	if (body.left > OLD_INFO_BYTES) {
		pmu_type = cursor_u64_at(body, 2 * sizeof(uint64_t));
		cursor_take_array(&body, cursor_u64_at(body, sizeof(uint64_t)), sizeof(uint64_t));
		cpus_read(trace, header, &body);
	}
	for (uint32_t index = 0; index < header->events.count && !trace->present; index++) {
		trace->present = header->events.items[index]->attr.type == pmu_type;
		trace->event_index = index;
	}
	/* An unfinished file has no list of PMUs. */
	if (trace->present && !perf_header_pmu_name(header, (uint32_t)pmu_type))
		vector_push(&header->pmus, {(uint32_t)pmu_type, string_copy("arm_spe_0")});
}

void spe_trace_read_clock(struct spe_trace *trace, struct cursor body)
{
	struct time_conversion *clock = &trace->clock;
	clock->shift = cursor_u64(&body) % 64;
	clock->multiplier = cursor_u64(&body);
	clock->zero = cursor_u64(&body);
	clock->cycles = cursor_u64(&body);
	clock->mask = cursor_u64(&body);
	clock->has_zero = cursor_u8(&body);
	clock->is_short = cursor_u8(&body);
}

static uint64_t time_from_ticks(const struct time_conversion *clock, uint64_t ticks)
{
	if (clock->is_short)
		ticks = clock->cycles + ((ticks - clock->cycles) & clock->mask);
	uint64_t fraction = ticks & ((UINT64_C(1) << clock->shift) - 1);
	return clock->zero + (ticks >> clock->shift) * clock->multiplier +
	       (fraction * clock->multiplier >> clock->shift);
}

static void sink_waiting_sample(struct sink *sink, const struct spe_trace *trace,
                                const struct chunk *chunk)
{
	const struct spe_record *packets = &chunk->partial;
	struct waiting_sample sample;
	memset(&sample, 0, sizeof(sample)); /* its padding may be written to a file */
	sample.has_time = packets->timestamp && trace->clock.multiplier;
	sample.time_ns = sample.has_time ? time_from_ticks(&trace->clock, packets->timestamp)
	                                 : chunk->time_ns;
	sample.ip = packets->ip;
	sample.address = packets->address;
	sample.physical_address = packets->physical_address;
	sample.operation = packets->operation;
	sample.operation.midr = chunk->midr;
	sample.tid = packets->has_context ? (int32_t)packets->context : chunk->tid;
	sample.has_context = packets->has_context;
	sample.cpu = chunk->cpu;
	sample.latency = packets->latency;
	sample.kernel = packets->kernel;
	size_t start = sink_record_begin(sink, RECORD_SPE_SAMPLE, 0);
	sink_bytes(sink, &sample, sizeof(sample));
	sink_record_end(sink, start);
}

/* Leaves in PACKETS the start of a packet that is not whole. */
static struct error *chunk_decode(const struct spe_trace *trace, struct preamble *preamble,
                                  struct chunk *chunk, struct cursor *packets, struct merge *merge)
{
	struct sink samples = {.swapped = preamble->decoder.swapped};
	enum spe_result result = SPE_MORE;
	while ((result = spe_record_read(packets, &chunk->partial)) != SPE_MORE) {
		if (result == SPE_DAMAGED)
			preamble_warn(preamble,
			              "the SPE data has unknown packets; the samples that "
			              "they belong to were left out");
		else if (chunk->partial.has_ip && !chunk->partial.damaged)
			sink_waiting_sample(&samples, trace, chunk);
		chunk->partial = (struct spe_record){.damaged = result == SPE_DAMAGED};
	}
	AUTO_FREE uint8_t *bytes = samples.items;
	struct cursor records = {bytes, samples.count, .swapped = samples.swapped};
	return merge_add(merge, &records, UINT32_MAX, (struct origin){.descriptor = -1});
}

struct error *spe_trace_read_data(struct spe_trace *trace, struct preamble *preamble,
                                  struct cursor body, struct stream *stream, struct merge *merge)
{
	uint64_t size = cursor_u64(&body);
	if (!trace->present)
		return stream_skip(stream, size);
	cursor_take(&body, 2 * sizeof(uint64_t) + sizeof(uint32_t));
	struct chunk chunk = {.tid = cursor_i32(&body), .time_ns = merge->latest_ns};
	uint32_t cpu = cursor_u32(&body);
	chunk.cpu = cpu < CPU_LIMIT ? (int32_t)cpu : -1;
	chunk.midr = map_get(&trace->midr_by_cpu, cpu);
	if (!chunk.midr)
		chunk.midr = spe_midr_parse(preamble->header.cpu_id);
	while (size) {
		TRY(stream_want(stream, MINIMUM(size, BATCH_BYTES)));
		size_t batch = MINIMUM(MINIMUM(size, BATCH_BYTES), stream->unread.left);
		struct cursor packets = cursor_little_endian(stream->unread.next, batch);
		TRY(chunk_decode(trace, preamble, &chunk, &packets, merge));
		if (packets.left == batch)
			break;
		cursor_take(&stream->unread, batch - packets.left);
		size -= batch - packets.left;
	}
	return stream_skip(stream, size);
}

static void id_set(struct map *map, int32_t key, int32_t id)
{
	if (key >= 0 && id >= 0)
		map_entry(map, (uint32_t)key)->value = (uint64_t)id + 1;
}

static int32_t id_get(const struct map *map, int32_t key)
{
	return (int32_t)((int64_t)map_get(map, (uint32_t)key) - 1);
}

void spe_trace_follow(struct spe_trace *trace, const struct perf_record *record)
{
	uint32_t type = record->type;
	bool switch_in = (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	                 !(record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	bool exec = type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
	/* A task outside the recorder's pid namespace has no id. */
	if (switch_in || exec || type == PERF_RECORD_ITRACE_START)
		id_set(&trace->tid_by_cpu, record->cpu, MAXIMUM(record->tid, 0));
	if (record->pid > 0 && record->tid > 0)
		id_set(&trace->pid_by_tid, record->tid, record->pid);
	trace->overflows += type == PERF_RECORD_AUX && record->aux_flags & PERF_AUX_FLAG_TRUNCATED;
}

/*
 * A context packet holds the global id, while all other records use the recorder's pid namespace.
 * So the switches decide, until the two agree; then the packets do, which outlast lost switches.
 * Without a packet, perf labels every CPU's data with the workload's first thread.
 */
static int32_t sample_thread(struct spe_trace *trace, const struct waiting_sample *sample)
{
	int32_t running = id_get(&trace->tid_by_cpu, sample->cpu);
	if (running < 0 || !sample->has_context)
		return running < 0 ? sample->tid : running;
	trace->contexts_are_tids |= running > 0 && running == sample->tid;
	/* With no time, the sample's place among the switches is a guess. */
	bool names_known_thread = !sample->has_time && id_get(&trace->pid_by_tid, sample->tid) >= 0;
	return trace->contexts_are_tids || names_known_thread ? sample->tid : running;
}

enum decode_result spe_trace_decode(struct spe_trace *trace, const struct preamble *preamble,
                                    const uint8_t *bytes, size_t size, struct perf_record *record)
{
	struct waiting_sample sample = {0};
	struct cursor body = {.next = bytes, .left = size};
	cursor_take(&body, RECORD_HEADER_BYTES);
	cursor_copy(&body, &sample, sizeof(sample));
	const struct perf_event *event = preamble->header.events.items[trace->event_index];
	int32_t tid = sample_thread(trace, &sample);
	int32_t pid = id_get(&trace->pid_by_tid, tid);
	trace->operation = sample.operation;
	*record = (struct perf_record){
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_EXACT_IP |
	                (sample.kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER),
		.event_index = trace->event_index,
		.time_ns = sample.time_ns,
		.pid = pid >= 0 ? pid : tid,
		.tid = tid,
		.cpu = sample.cpu,
		.sample = {.ip = sample.ip,
	                   .address = sample.address,
	                   .period = MAXIMUM(attr_period_between_samples(&event->attr), 1),
	                   .physical_address = sample.physical_address,
	                   .weight = sample.latency,
	                   .spe = &trace->operation},
	};
	return body.overrun ? DECODE_MALFORMED : DECODE_DONE;
}

void spe_trace_free(struct spe_trace *trace)
{
	map_free(&trace->midr_by_cpu);
	map_free(&trace->tid_by_cpu);
	map_free(&trace->pid_by_tid);
}
