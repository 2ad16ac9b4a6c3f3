/* Names the Java objects in a line, from what the recorder read while they were in place. */
#pragma once

#include "collect/naming/data_names.h"
#include "collect/perfdata/kept_file.h"

struct jvm_objects;

/* KEPT must outlive it. */
struct jvm_objects *jvm_objects_new(const struct kept_file *kept);
void jvm_objects_free(struct jvm_objects *objects);

/* Bytes that other objects used at other times get no name. */
void layout_add_jvm_objects(struct layout *layout, struct jvm_objects *objects,
                            const struct line_question *line);
