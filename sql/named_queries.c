#include "c2cdb/named_queries.h"

#include "c2cdb/embed.h"
#include "c2cdb/text.h"

EMBED(joined_queries, BUILD_DIRECTORY "/queries.sql");

static const char comment_start[] = "-- ";

static struct named_query query_parse(char *file)
{
	struct named_query query = {.sql = string_copy(file)};
	char *heading = strsep(&file, "\n") + strlen(comment_start);
	query.name = string_copy(strsep(&heading, ":"));
	query.summary = string_copy(heading + 1);
	while (text_starts_with(file, comment_start))
		vector_push(&query.parameters,
		            string_copy(strsep(&file, "\n") + strlen(comment_start)));
	return query;
}

named_queries named_queries_load(void)
{
	named_queries queries = {0};
	AUTO_FREE char *files = string_copy(joined_queries);
	for (char *rest = files; *rest;)
		vector_push(&queries, query_parse(strsep(&rest, "\f")));
	return queries;
}

void named_queries_free(named_queries *queries)
{
	vector_for_each(query, queries) {
		free(query->name);
		free(query->summary);
		free(query->sql);
		string_list_free(&query->parameters);
	}
	vector_free(queries);
}
