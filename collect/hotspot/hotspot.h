/*
 * Reads a running HotSpot JVM from outside, by the tables in which it describes its own structures.
 * The JVM is not stopped, so any read may fail or give nonsense; the answer is then "not found".
 */
#pragma once

#include "c2cdb/error.h"
#include "collect/hotspot/class.h"

struct hotspot_target {
	bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
	/* The address of a variable that libjvm.so exports, or 0. Only hotspot_open calls it. */
	uint64_t (*symbol)(void *context, const char *name);
	void *context;
};

struct hotspot;

/* Fails unless the target has the tables, and they describe its compiled code. */
MUST_CHECK struct error *hotspot_open(struct hotspot_target target, struct hotspot **vm);
void hotspot_close(struct hotspot *vm);
DEFINE_CLEANUP(struct hotspot, hotspot_close)

/* The instructions of a compiled method, of the interpreter or of a stub. */
struct hotspot_code {
	uint64_t start, size;
	uint64_t blob, method; /* method is 0 unless it is one */
	uint32_t compilation;  /* tells apart the methods that have been at one address */
};

bool hotspot_code_find(struct hotspot *vm, uint64_t ip, struct hotspot_code *code);

/* Whether CODE is still where it was found. */
bool hotspot_code_remains(struct hotspot *vm, const struct hotspot_code *code);

/* "com.example.Savings.deposit", or the JVM's name for a stub; NULL if it cannot be read. */
char *hotspot_code_name(struct hotspot *vm, const struct hotspot_code *code);

/*
 * Prepares the calls below, once the JVM has run Java code. The error says why its objects cannot
 * be read.
 */
MUST_CHECK struct error *hotspot_heap_open(struct hotspot *vm);

/* Objects stay where they are while this does. False during a collection. */
bool hotspot_collections(struct hotspot *vm, uint32_t *count);

struct hotspot_object {
	uint64_t start, size;
	const struct jvm_class *class; /* lives as long as the VM; one class has one address */
};

/* What holds ADDRESS, if one of the COUNT REGISTERS points to it, as an accessing thread's does. */
bool hotspot_object_find(struct hotspot *vm, uint64_t address, const uint64_t *registers,
                         size_t count, struct hotspot_object *object);
