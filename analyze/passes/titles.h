/* What people are told a finding is about. Programs get the names as they are. */
#pragma once

#include "analyze/passes/passes.h"

/* "array of 2 struct tally" for "struct tally[2]", which would read as an element. Allocated. */
char *type_in_words(const char *type);

/* Its title, with types in words. Allocated. */
char *finding_title_words(const struct finding *finding);

/* The ids of the threads that use its contended bytes. The caller frees the set. */
id_set finding_threads(const struct finding *finding);

size_t threads_count_processes(const struct recording *recording, const id_set *threads);

/* Whether there are several, each in a process of its own. */
bool threads_are_processes(const struct recording *recording, const id_set *threads);

/* "2 processes share /dev/shm/board"; null if it is the threads of one that share. */
struct cell cell_sharing_processes(const struct analysis *analysis, const struct finding *finding);
