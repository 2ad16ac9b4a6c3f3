/* c2cdb dump: a recording's description and records, in words. */
#include <sys/mman.h>

#include "c2cdb/command.h"
#include "c2cdb/message.h"
#include "collect/perfdata/encode.h"
#include "collect/pmu/data_src.h"
#include "collect/pmu/ibs.h"

struct dump {
	const struct perf_header *header;
	VECTOR(struct event_traits) traits;
	bool header_only, samples_only;
	uint64_t records, samples;
};

static const char *const record_names[] = {
	NULL,
	"MMAP",
	"LOST",
	"COMM",
	"EXIT",
	"THROTTLE",
	"UNTHROTTLE",
	"FORK",
	"READ",
	"SAMPLE",
	"MMAP2",
	"AUX",
	"ITRACE_START",
	"LOST_SAMPLES",
	"SWITCH",
	"SWITCH_CPU_WIDE",
	"NAMESPACES",
	"KSYMBOL",
	"BPF_EVENT",
	"CGROUP",
	"TEXT_POKE",
	"AUX_OUTPUT_HW_ID",
	"CALLCHAIN_DEFERRED",
};

/* BEFORE, then a name from the recording. */
static void name_print(const char *before, const char *name)
{
	AUTO_FREE char *printable = text_printable(name);
	printf("%s%s", before, printable);
}

static void fact_print(const char *label, const char *value)
{
	if (!value)
		return;
	printf("# %s", label);
	name_print(": ", value);
	putchar('\n');
}

static void build_id_print(const struct build_id *id)
{
	for (size_t index = 0; index < id->size; index++)
		printf("%s%02x", index ? "" : " build_id=", id->bytes[index]);
}

static void event_print(const struct dump *dump, uint32_t index)
{
	const struct perf_event *event = dump->header->events.items[index];
	const struct perf_event_attr *attr = &event->attr;
	printf("# event %u: source=%s type=%u config=0x%llx config1=0x%llx %s=%llu precise=%u "
	       "sample_type=0x%llx",
	       index, source_names[dump->traits.items[index].source], attr->type, attr->config,
	       attr->config1, attr->freq ? "frequency" : "period", attr->sample_period,
	       (unsigned)attr->precise_ip, attr->sample_type);
	if (event->name)
		name_print(" name=", event->name);
	putchar('\n');
}

static void node_print(const struct perf_header *header, const struct perf_node *node)
{
	AUTO_FREE char *cpus = node_cpu_list(header, node->id);
	printf("# node %u: memory=%" PRIu64 "KiB cpus=%s\n", node->id, node->memory_kib,
	       *cpus ? cpus : "none");
}

static void header_print(const struct perf_header *header)
{
	fact_print("host", header->hostname);
	fact_print("kernel", header->os_release);
	fact_print("perf version", header->perf_version);
	fact_print("architecture", header->architecture);
	fact_print("cpu", header->cpu_description);
	fact_print("cpu id", header->cpu_id);
	vector_for_each(word, &header->command_line)
		name_print(word == header->command_line.items ? "# command: " : " ", *word);
	if (header->command_line.count)
		putchar('\n');
	if (header->line_size)
		printf("# line size: %u\n", header->line_size);
	vector_for_each(node, &header->nodes)
		node_print(header, node);
	vector_for_each(range, &header->memory)
		printf("# memory 0x%" PRIx64 "-0x%" PRIx64 ": node=%u\n", range->start, range->end,
		       range->node);
	vector_for_each(binary, &header->binaries) {
		printf("# binary:");
		build_id_print(&binary->build_id);
		name_print(" path=", binary->path);
		putchar('\n');
	}
}

/* A pipe may add events at any point. */
static void events_catch_up(struct dump *dump)
{
	for (uint32_t index = (uint32_t)dump->traits.count; index < dump->header->events.count;
	     index++) {
		vector_push(&dump->traits, event_traits_of(dump->header, index));
		if (!dump->samples_only)
			event_print(dump, index);
	}
}

static void hex_print(const char *name, uint64_t value)
{
	if (value)
		printf(" %s=0x%" PRIx64, name, value);
}

static void number_print(const char *name, uint64_t value)
{
	if (value)
		printf(" %s=%" PRIu64, name, value);
}

static void flags_print(uint32_t flags)
{
	static const char *const words[] = {
		NULL,
		NULL,
		"locked",
		"remote",
		"cross-complex",
		"l1-miss",
		"l2-miss",
		"tlb-miss",
		"tlb-walk",
		"misaligned",
		"uncached",
		"write-combining",
		"prefetch",
		"blocked-data",
		"blocked-address",
		"pending-miss",
	};
	const char *before = " flags=";
	for (size_t bit = 0; bit < ARRAY_COUNT(words); bit++) {
		if (flags >> bit & 1 && words[bit]) {
			printf("%s%s", before, words[bit]);
			before = ",";
		}
	}
}

static void access_print(const struct event_traits *traits, const struct perf_record *record)
{
	struct memory_sample access;
	memory_sample_decode(traits, record, &access);
	hex_print("ip", access.ip);
	hex_print("address", access.address);
	hex_print("physical", access.physical_address);
	if (access.op != OP_UNKNOWN)
		printf(" op=%s level=%s", op_names[access.op], level_names[access.level]);
	number_print("size", access.size);
	number_print("latency", access.latency);
	number_print("weight2", record->sample.weight2);
	number_print("weight3", record->sample.weight3);
	flags_print(access.flags);
	if (access.data_src) {
		AUTO_FREE char *words = data_src_describe(access.data_src);
		printf("\n    data_src 0x%" PRIx64 ": %s", access.data_src, words);
	}
	struct ibs_registers registers;
	if (traits->source == SOURCE_IBS && ibs_registers_read(&record->sample, &registers)) {
		AUTO_FREE char *words = ibs_describe(&registers);
		printf("\n    ibs: %s", words);
	}
}

static void callchain_print(const struct perf_sample *sample)
{
	const char *before = "\n    callchain: ";
	for (size_t index = 0; index < sample->callchain_count; index++) {
		/* What follows that marker is no address, but names a later record. */
		if (sample->callchain[index] == CONTEXT_USER_DEFERRED)
			break;
		if (sample->callchain[index] < (uint64_t)PERF_CONTEXT_MAX) {
			printf("%s0x%" PRIx64, before, sample->callchain[index]);
			before = " ";
		}
	}
}

static void sample_print(const struct dump *dump, const struct perf_record *record)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		"unknown", "kernel", "user", "hypervisor", "guest-kernel", "guest-user", "6", "7"};
	const struct perf_sample *sample = &record->sample;
	const struct event_traits *traits = &dump->traits.items[record->event_index];
	printf(" event=%u mode=%s", record->event_index,
	       modes[record->misc & PERF_RECORD_MISC_CPUMODE_MASK]);
	number_print("period", sample->period);
	if (traits && traits->role == ROLE_MEMORY) {
		access_print(traits, record);
	} else {
		hex_print("ip", sample->ip);
		hex_print("address", sample->address);
		number_print("raw_bytes", sample->raw_size);
		if (sample->user_registers)
			hex_print("registers", sample->user_registers->mask);
		number_print("stack_bytes", sample->stack_size);
	}
	callchain_print(sample);
}

static void mapping_print(const struct perf_mapping *mapping)
{
	printf(" 0x%" PRIx64 "-0x%" PRIx64 " offset=0x%" PRIx64, mapping->start,
	       mapping->start + mapping->size, mapping->file_offset);
	if (mapping->detailed)
		printf(" %c%c%c%c", mapping->protection & PROT_READ ? 'r' : '-',
		       mapping->protection & PROT_WRITE ? 'w' : '-',
		       mapping->protection & PROT_EXEC ? 'x' : '-',
		       mapping->flags & MAP_SHARED ? 's' : 'p');
	if (mapping->major || mapping->minor)
		printf(" device=%u:%u", mapping->major, mapping->minor);
	number_print("inode", mapping->inode);
	number_print("generation", mapping->generation);
	build_id_print(&mapping->build_id);
	name_print(" path=", mapping->path);
}

static void body_print(const struct dump *dump, const struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		sample_print(dump, record);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		mapping_print(&record->mapping);
		break;
	case PERF_RECORD_COMM:
		name_print(record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec name=" : " name=",
		           record->comm);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		printf(" parent_pid=%d parent_tid=%d", record->task.parent_pid,
		       record->task.parent_tid);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		printf(" count=%" PRIu64, record->lost);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		printf(record->misc & PERF_RECORD_MISC_SWITCH_OUT ? " out" : " in");
		break;
	case PERF_RECORD_AUX:
		hex_print("flags", record->aux_flags);
		break;
	default:
		number_print("bytes", record->size);
	}
}

static void record_print(const struct dump *dump, const struct perf_record *record)
{
	printf("%" PRIu64 ".%09" PRIu64 " ", record->time_ns / 1000000000,
	       record->time_ns % 1000000000);
	if (record->type < ARRAY_COUNT(record_names) && record_names[record->type])
		fputs(record_names[record->type], stdout);
	else
		printf("TYPE_%u", record->type);
	if (record->pid >= 0)
		printf(" pid=%d tid=%d", record->pid, record->tid);
	if (record->cpu >= 0)
		printf(" cpu=%d", record->cpu);
	body_print(dump, record);
	putchar('\n');
}

static struct error *records_print(struct dump *dump, struct perf_reader *reader)
{
	while (!ferror(stdout)) {
		const struct perf_record *record = NULL;
		TRY(perf_reader_next(reader, &record));
		if (!record)
			break;
		events_catch_up(dump);
		bool sample = record->type == PERF_RECORD_SAMPLE;
		dump->records++;
		dump->samples += sample;
		if (sample || !dump->samples_only)
			record_print(dump, record);
	}
	if (!dump->samples_only)
		printf("# %" PRIu64 " record%s, %" PRIu64 " sample%s\n", dump->records,
		       text_plural(dump->records), dump->samples, text_plural(dump->samples));
	return NULL;
}

static struct error *options_parse(struct invocation *invocation, struct dump *dump,
                                   const char **path)
{
	static const struct option options[] = {
		{"input", required_argument, NULL, 'i'},
		{"header", no_argument, NULL, 'H'},
		{"samples", no_argument, NULL, 'S'},
		{0},
	};
	int argc = invocation->argc;
	for (int option;
	     (option = getopt_long(argc, invocation->argv, ":i:", options, NULL)) != -1;) {
		if (option == 'i')
			*path = optarg;
		else if (option == 'H')
			dump->header_only = true;
		else if (option == 'S')
			dump->samples_only = true;
		else
			return option_error(option, invocation->argv);
	}
	if (optind < argc && !*path)
		*path = invocation->argv[optind++];
	if (optind < argc)
		return error_usage("dump takes one recording");
	if (dump->header_only && dump->samples_only)
		return error_usage("--header and --samples exclude each other");
	return NULL;
}

static struct error *dump_run(struct invocation *invocation)
{
	struct dump dump = {0};
	const char *path = NULL;
	TRY(options_parse(invocation, &dump, &path));
	CLEANUP(perf_reader_close_at_exit) struct perf_reader *reader = NULL;
	TRY(perf_reader_open(path ? path : DEFAULT_RECORDING, &reader));
	dump.header = perf_reader_header(reader);
	if (!dump.samples_only)
		header_print(dump.header);
	events_catch_up(&dump);
	struct error *error = dump.header_only ? NULL : records_print(&dump, reader);
	vector_free(&dump.traits);
	vector_for_each(warning, perf_reader_warnings(reader))
		message_warn("%s", *warning);
	return error;
}

const struct command dump_command = {
	.name = "dump",
	.summary = "print the records of a perf.data in words",
	.help = "usage: c2cdb dump [--header | --samples] [FILE|DIR|-]\n\n"
		"Prints a recording (default perf.data): its description, then its records\n"
		"in time order, with data_src and AMD IBS registers in words and Arm SPE\n"
		"packets as samples.\n\n"
		"  --header    only the description\n"
		"  --samples   only the samples\n\n"
		"Examples:\n"
		"  c2cdb dump --header\n"
		"  c2cdb dump --samples | grep level=remote_hitm\n"
		"  perf mem record -o - -- ./server | c2cdb dump -\n",
	.run = dump_run,
};
