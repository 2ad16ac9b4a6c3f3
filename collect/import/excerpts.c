#include "collect/import/excerpts.h"

#include "c2cdb/text.h"
#include "collect/access/disassembly.h"
#include "collect/binary/source_file.h"

enum {
	/* Far more instructions than the findings of a report have, and under a megabyte. */
	EXCERPT_LIMIT = 1000,
	/* Generated code can have a whole file on one line. */
	SOURCE_LINE_BYTES = 240,
};

/* One of the catalog's instructions, which has a code id for each address that it ran at. */
struct access_site {
	const struct code *code; /* the first */
	uint64_t weight;
	uint64_t address;
	uint32_t listing, file, line; /* listing 0 if it is not kept */
};

struct wanted_file {
	const struct code_place *place; /* of some code from it */
	struct map lines;
	uint32_t last_access_line;
};

struct excerpt_store {
	const struct catalog *catalog;
	sqlite3 *db;
	struct access_site *sites; /* by instruction */
	struct dictionary paths;
	VECTOR(struct wanted_file) files; /* as in paths */
};

typedef VECTOR(struct access_site *) site_list;

static void excerpt_store_free(struct excerpt_store *store)
{
	free(store->sites);
	dictionary_free(&store->paths);
	vector_for_each(file, &store->files)
		map_free(&file->lines);
	vector_free(&store->files);
}

static int site_compare_weight(const void *left, const void *right)
{
	const struct access_site *first = *(struct access_site *const *)left;
	const struct access_site *second = *(struct access_site *const *)right;
	int order = COMPARE(second->weight, first->weight);
	return order ? order : COMPARE(first, second);
}

static int site_compare_ip(const void *left, const void *right)
{
	const struct access_site *first = *(struct access_site *const *)left;
	const struct access_site *second = *(struct access_site *const *)right;
	int order = COMPARE(first->code->place.ip, second->code->place.ip);
	return order ? order : COMPARE(first, second);
}

/* The weightiest, by address, so that each function is decoded once. */
static site_list sites_choose(const struct excerpt_store *store, const uint64_t *weights)
{
	site_list chosen = {0};
	for (size_t id = 1; id <= store->catalog->codes.count; id++) {
		const struct code *code = &store->catalog->codes.items[id - 1];
		struct access_site *site = &store->sites[code->instruction];
		if (weights[id] && !site->weight) {
			site->code = code;
			vector_push(&chosen, site);
		}
		site->weight += weights[id];
	}
	vector_sort(&chosen, site_compare_weight);
	chosen.count = MINIMUM(chosen.count, EXCERPT_LIMIT);
	vector_sort(&chosen, site_compare_ip);
	return chosen;
}

static void site_want_source(struct excerpt_store *store, struct access_site *site)
{
	const struct code_name *name =
		&store->catalog->instructions.items[site->code->instruction].name;
	const char *colon = name->file && name->location ? strrchr(name->location, ':') : NULL;
	if (!colon)
		return;
	uint32_t caller = site->code->caller;
	const struct code_place *place =
		caller ? &store->catalog->codes.items[caller - 1].place : &site->code->place;
	AUTO_FREE char *path = source_file_path(store->catalog->binaries, place, name->file);
	site->file = dictionary_number(&store->paths, path, strlen(path) + 1, NULL) + 1;
	site->line = (uint32_t)strtoul(colon + 1, NULL, 10);
	vector_extend(&store->files, site->file);
	struct wanted_file *file = &store->files.items[site->file - 1];
	file->place = place;
	file->last_access_line = MAXIMUM(file->last_access_line, site->line);
	for (uint64_t line = site->line - MINIMUM(site->line, EXCERPT_SOURCE_LINES);
	     line <= (uint64_t)site->line + EXCERPT_SOURCE_LINES; line++)
		map_entry(&file->lines, line)->value = true;
}

static struct error *listings_store(struct excerpt_store *store, const site_list *chosen)
{
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(store->db, "listing_rows", &insert));
	CLEANUP(disassembler_free) struct disassembler disassembler = {0};
	for (size_t i = 0; i < chosen->count; i++) {
		struct access_site *site = chosen->items[i];
		CLEANUP(instruction_list_free) instruction_list listing = {0};
		site->listing = (uint32_t)i + 1;
		site->address = disassembler_list(&disassembler, store->catalog->binaries,
		                                  &site->code->place, &listing);
		site_want_source(store, site);
		vector_for_each(each, &listing)
			TRY(db_run(insert, "uiutt", site->listing, each->address, each->size,
			           each->text, each->location));
	}
	return NULL;
}

static struct error *codes_store(const struct excerpt_store *store)
{
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(store->db, "excerpt_rows", &insert));
	uint32_t id = 0;
	vector_for_each(code, &store->catalog->codes) {
		const struct access_site *site = &store->sites[code->instruction];
		id++;
		if (site->listing)
			TRY(db_run(insert, "uuiuu", id, site->listing, site->address, site->file,
			           site->line));
	}
	return NULL;
}

/* A file that ends before an access's line has changed, whatever its time says. */
static struct error *source_lines_store(sqlite3_stmt *insert, uint32_t id,
                                        const struct wanted_file *wanted, FILE *file,
                                        enum source_state *state)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	uint32_t number = 0;
	while (number < (uint64_t)wanted->last_access_line + EXCERPT_SOURCE_LINES &&
	       getline(&line, &capacity, file) > 0) {
		if (!map_get(&wanted->lines, ++number))
			continue;
		char *text = text_starts_with(line, byte_order_mark)
		                     ? line + strlen(byte_order_mark)
		                     : line;
		text[MINIMUM(strcspn(text, "\r\n"), SOURCE_LINE_BYTES)] = '\0';
		TRY(db_run(insert, "uut", id, number, text));
	}
	if (number < wanted->last_access_line)
		*state = SOURCE_STATE_CHANGED;
	return NULL;
}

static struct error *sources_store(const struct excerpt_store *store)
{
	AUTO_STMT sqlite3_stmt *insert_file = NULL;
	AUTO_STMT sqlite3_stmt *insert_line = NULL;
	TRY(db_prepare_insert(store->db, "source_file_rows", &insert_file));
	TRY(db_prepare_insert(store->db, "source_line_rows", &insert_line));
	for (uint32_t i = 0; i < store->files.count; i++) {
		const struct wanted_file *wanted = &store->files.items[i];
		const char *path = dictionary_key(&store->paths, i);
		AUTO_FILE FILE *file = NULL;
		enum source_state state =
			source_file_open(store->catalog->binaries, wanted->place, path, &file);
		if (file)
			TRY(source_lines_store(insert_line, i + 1, wanted, file, &state));
		TRY(db_run(insert_file, "tu", path, state));
	}
	return NULL;
}

struct error *excerpts_store(const struct catalog *catalog, const uint64_t *weights, sqlite3 *db)
{
	CLEANUP(excerpt_store_free)
	struct excerpt_store store = {
		.catalog = catalog,
		.db = db,
		.sites = memory_zeroed(catalog->instructions.count, sizeof(*store.sites)),
	};
	AUTO_VECTOR site_list chosen = sites_choose(&store, weights);
	TRY(db_begin(db));
	TRY(listings_store(&store, &chosen));
	TRY(codes_store(&store));
	TRY(sources_store(&store));
	return db_commit(db);
}
