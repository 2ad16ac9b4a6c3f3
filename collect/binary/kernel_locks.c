#include "collect/binary/kernel_locks.h"

#include <fnmatch.h>

#include "c2cdb/text.h"

/* The stars also take the compiler's suffixes, as in __mutex_lock.constprop.0. */
static const char *const slow_paths[] = {
	/* Spinlocks and rwlocks, and their waits under a hypervisor. */
	"*queued_spin_lock_slowpath*", "queued_read_lock_slowpath*", "queued_write_lock_slowpath*",
	"pv_wait_*", "kvm_wait", "xen_qlock_wait",
	/* Sleeping locks, which spin for as long as their owner runs. */
	"osq_lock*", "osq_wait_next*", "*_spin_on_owner*", "*_optimistic_spin*", "__mutex_lock*",
	"__ww_mutex_lock*", "rwsem_down_*_slowpath*", "*rt_mutex_slowlock*", "rtlock_slowlock*",
	"__down_common*", "percpu_rwsem_wait*", NULL};

static const char *const lock_types[] = {
	"spinlock_t",      "spinlock",  "raw_spinlock_t", "raw_spinlock",
	"arch_spinlock_t", "qspinlock", "rwlock_t",       "arch_rwlock_t",
	"qrwlock",         "seqlock_t", "mutex",          "rt_mutex",
	"rw_semaphore",    "semaphore", "lockref",        NULL};

static const char *const counter_types[] = {
	"atomic_t", "atomic64_t", "atomic_long_t", "refcount_t", "refcount_struct", "kref",
	"rcuref_t", "file_ref_t", "local_t",       "local64_t",  "seqcount_t",      "seqcount_*_t",
	NULL};

static bool matches(const char *name, const char *const *patterns)
{
	if (name && text_starts_with(name, "struct "))
		name += strlen("struct ");
	for (; name && *patterns; patterns++)
		if (!fnmatch(*patterns, name, 0))
			return true;
	return false;
}

bool is_kernel_lock_slow_path(const char *function)
{
	return matches(function, slow_paths);
}

bool is_kernel_lock_type(const char *type)
{
	return matches(type, lock_types);
}

bool is_kernel_counter_type(const char *type)
{
	return matches(type, counter_types);
}
