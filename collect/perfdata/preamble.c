#include "collect/perfdata/preamble.h"

#include <inttypes.h>

void preamble_add_warning(struct preamble *preamble, char *text)
{
	bool wanted = preamble->warnings.count < WARNING_LIMIT;
	vector_for_each(warning, &preamble->warnings)
		wanted = wanted && strcmp(*warning, text) != 0;
	if (wanted)
		vector_push(&preamble->warnings, text);
	else
		free(text);
}

struct error *limit_check(uint64_t count, uint64_t limit, const char *what)
{
	if (count <= limit)
		return NULL;
	return error_new("it claims %" PRIu64 " %s, and the limit is %" PRIu64, count, what, limit);
}

static struct error *preamble_add_ids(struct preamble *preamble, uint32_t event_index,
                                      struct cursor ids)
{
	TRY(limit_check(preamble->decoder.events_by_id.count + ids.left / sizeof(uint64_t),
	                ID_LIMIT, "event ids"));
	while (ids.left >= sizeof(uint64_t))
		record_decoder_add_id(&preamble->decoder, event_index, cursor_u64(&ids));
	return NULL;
}

struct error *preamble_add_event(struct preamble *preamble, struct cursor attr, struct cursor ids)
{
	if (attr.left < PERF_ATTR_SIZE_VER0)
		return error_new("an event's description is damaged");
	TRY(limit_check(preamble->header.events.count + 1, EVENT_LIMIT, "events"));
	struct perf_event *event = memory_zeroed(1, sizeof(*event));
	cursor_copy(&attr, &event->attr, MINIMUM(attr.left, sizeof(event->attr)));
	if (attr.swapped)
		attr_from_foreign(&event->attr);
	vector_push(&preamble->header.events, event);
	return preamble_add_ids(preamble,
	                        record_decoder_add_event(&preamble->decoder, &event->attr), ids);
}

const char *feature_string(struct cursor *section)
{
	struct cursor padded = cursor_part(section, cursor_u32(section));
	if (!padded.left)
		return "";
	const char *text = cursor_text(&padded);
	if (padded.overrun)
		cursor_fail(section);
	return text;
}

void preamble_read_build_id(struct preamble *preamble, struct cursor *entries)
{
	struct perf_event_header header = record_header_read(entries);
	struct cursor entry = cursor_part(entries, (uint64_t)header.size - RECORD_HEADER_BYTES);
	unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct perf_binary binary = {.kernel = mode == PERF_RECORD_MISC_KERNEL};
	cursor_u32(&entry);
	cursor_copy(&entry, binary.build_id.bytes, BUILD_ID_BYTES);
	uint8_t size = cursor_u8(&entry);
	binary.build_id.size =
		header.misc & BUILD_ID_HAS_SIZE && size < BUILD_ID_BYTES ? size : BUILD_ID_BYTES;
	cursor_take(&entry, 3);
	const char *path = cursor_text(&entry);
	if (entry.overrun) {
		cursor_fail(entries);
	} else if (mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER) {
		binary.path = string_copy(path);
		vector_push(&preamble->header.binaries, binary);
	}
}

static struct error *build_ids_read(struct preamble *preamble, struct cursor *section)
{
	while (section->left)
		preamble_read_build_id(preamble, section);
	return NULL;
}

static struct error *command_line_read(struct preamble *preamble, struct cursor *section)
{
	uint32_t count = cursor_u32(section);
	TRY(limit_check(count, COMMAND_WORD_LIMIT, "words in its command line"));
	for (; count && !section->overrun; count--)
		vector_push(&preamble->header.command_line, string_copy(feature_string(section)));
	return NULL;
}

/* They are in the order of the events. Old pipes give the ids only here. */
static struct error *event_descriptions_read(struct preamble *preamble, struct cursor *section)
{
	uint32_t count = cursor_u32(section), attr_size = cursor_u32(section);
	for (uint32_t index = 0; index < count && index < preamble->header.events.count; index++) {
		cursor_take(section, attr_size);
		uint64_t id_count = cursor_u32(section);
		const char *name = feature_string(section);
		struct cursor ids = cursor_part(section, id_count * sizeof(uint64_t));
		if (section->overrun)
			break;
		struct perf_event *event = preamble->header.events.items[index];
		if (!event->name && *name)
			event->name = string_copy(name);
		if (!map_get(&preamble->decoder.events_by_id, cursor_u64_at(ids, 0)))
			TRY(preamble_add_ids(preamble, index, ids));
	}
	return NULL;
}

static struct error *pmus_read(struct preamble *preamble, struct cursor *section)
{
	uint32_t count = cursor_u32(section);
	TRY(limit_check(count, PMU_LIMIT, "PMUs"));
	for (; count && !section->overrun; count--) {
		uint32_t type = cursor_u32(section);
		const char *name = feature_string(section);
		if (*name)
			vector_push(&preamble->header.pmus, {type, string_copy(name)});
	}
	return NULL;
}

static struct error *directory_read(struct preamble *preamble, struct cursor *section)
{
	preamble->has_data_files = cursor_u64(section) != 0;
	return NULL;
}

static const struct feature_reader {
	const char *name;
	struct error *(*read)(struct preamble *preamble, struct cursor *section);
	size_t string_offset; /* without a function: where in the header its one string goes */
} feature_readers[FEATURE_KNOWN_LIMIT] = {
#define STRING_AT(field) NULL, offsetof(struct perf_header, field)
	[FEATURE_BUILD_ID] = {"build id", build_ids_read, 0},
	[FEATURE_HOSTNAME] = {"host name", STRING_AT(hostname)},
	[FEATURE_OS_RELEASE] = {"kernel release", STRING_AT(os_release)},
	[FEATURE_VERSION] = {"perf version", STRING_AT(perf_version)},
	[FEATURE_ARCHITECTURE] = {"architecture", STRING_AT(architecture)},
	[FEATURE_CPU_COUNT] = {"CPU count", cpu_count_read, 0},
	[FEATURE_CPU_DESCRIPTION] = {"CPU description", STRING_AT(cpu_description)},
	[FEATURE_CPU_ID] = {"CPU id", STRING_AT(cpu_id)},
	[FEATURE_COMMAND_LINE] = {"command line", command_line_read, 0},
	[FEATURE_EVENT_DESCRIPTION] = {"event name", event_descriptions_read, 0},
	[FEATURE_CPU_TOPOLOGY] = {"CPU topology", cpu_topology_read, 0},
	[FEATURE_NUMA_TOPOLOGY] = {"NUMA topology", numa_topology_read, 0},
	[FEATURE_PMU_MAPPINGS] = {"PMU", pmus_read, 0},
	[FEATURE_CACHE] = {"cache", caches_read, 0},
	[FEATURE_MEMORY_TOPOLOGY] = {"memory topology", memory_topology_read, 0},
	[FEATURE_DIRECTORY] = {"directory", directory_read, 0},
	[FEATURE_LINE_SIZE] = {"line size", line_size_read, 0},
};

bool preamble_wants_feature(const struct preamble *preamble, uint64_t feature)
{
	return feature < FEATURE_KNOWN_LIMIT && feature_readers[feature].name &&
	       !(preamble->features_read >> feature & 1);
}

struct error *preamble_read_feature(struct preamble *preamble, uint64_t feature,
                                    struct cursor section)
{
	/* perf leaves a section empty when it could not find out, and to end a pipe's list. */
	if (!section.left || !preamble_wants_feature(preamble, feature))
		return NULL;
	preamble->features_read |= UINT64_C(1) << feature;
	const struct feature_reader *reader = &feature_readers[feature];
	if (reader->read) {
		TRY(reader->read(preamble, &section));
	} else {
		const char *text = feature_string(&section);
		char **field = (char **)((char *)&preamble->header + reader->string_offset);
		if (*text && !*field)
			*field = string_copy(text);
	}
	if (section.overrun)
		preamble_warn(preamble, "the recording's %s section is damaged", reader->name);
	return NULL;
}

void preamble_free(struct preamble *preamble)
{
	perf_header_free(&preamble->header);
	record_decoder_free(&preamble->decoder);
	string_list_free(&preamble->warnings);
}
