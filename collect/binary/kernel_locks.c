#include "collect/binary/kernel_locks.h"

#include <fnmatch.h>
#include <stddef.h>

/* The stars also take the compiler's suffixes, as in __mutex_lock.constprop.0. */
static const char *const slow_paths[] = {
	/* Spinlocks and rwlocks, and their waits under a hypervisor. */
	"*queued_spin_lock_slowpath*", "queued_read_lock_slowpath*", "queued_write_lock_slowpath*",
	"pv_wait_*", "kvm_wait", "xen_qlock_wait",
	/* Sleeping locks, which spin for as long as their owner runs. */
	"osq_lock*", "osq_wait_next*", "*_spin_on_owner*", "*_optimistic_spin*", "__mutex_lock*",
	"__ww_mutex_lock*", "rwsem_down_*_slowpath*", "*rt_mutex_slowlock*", "rtlock_slowlock*",
	"__down_common*", "percpu_rwsem_wait*", NULL};

bool is_kernel_lock_slow_path(const char *function)
{
	for (size_t i = 0; function && slow_paths[i]; i++)
		if (!fnmatch(slow_paths[i], function, 0))
			return true;
	return false;
}
