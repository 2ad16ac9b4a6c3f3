/* The files of sql/queries/. Each starts "-- NAME: summary", then "-- parameter: meaning" lines. */
#pragma once

#include "c2cdb/vector.h"

struct named_query {
	char *name, *summary, *sql;
	string_list parameters; /* each as "name: meaning" */
};

typedef VECTOR(struct named_query) named_queries;

/* By name. */
named_queries named_queries_load(void);
void named_queries_free(named_queries *queries);
