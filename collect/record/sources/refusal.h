/* Why the kernel would not open an event, and what to do about it. */
#pragma once

#include "collect/host/host.h"

/* CAUSE is the errno of perf_event_open. A task of 0 in PLACE stands for one that we started. */
struct error *refusal_explain(const struct host *host, const struct perf_event_attr *attr,
                              struct event_place place, int cause);

/* kernel.perf_event_paranoid */
int host_paranoid_level(const struct host *host);

/* The highest paranoid level at which an ordinary user may sample these. */
enum permission {
	PERMISSION_CPUS,
	PERMISSION_KERNEL,
	PERMISSION_USER
};

/* Fails, with the remedy, if the paranoid level denies it to us. */
MUST_CHECK struct error *paranoid_level_check(const struct host *host, enum permission needed);

bool host_is_virtual(const struct host *host);
bool host_is_container(const struct host *host);
