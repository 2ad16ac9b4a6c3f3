#include "collect/binary/library_names.h"

#include <fnmatch.h>

#include "collect/binary/elf_file.h"

/* PATTERNS are shell patterns, and end with NULL. */
static bool matches(const char *name, const char *const *patterns)
{
	for (; name && *patterns; patterns++)
		if (!fnmatch(*patterns, name, 0))
			return true;
	return false;
}

#define MATCHES(name, ...) matches(name, (const char *const[]){__VA_ARGS__, NULL})

bool is_library_binary(const char *path)
{
	return path && MATCHES(path_base_name(path), "libc.so*", "libc-[0-9]*", "ld-*.so*",
	                       "libpthread[.-]*", "libstdc++.so*", "libc++*.so*", "libgcc_s.so*",
	                       "libatomic.so*", "libgomp.so*", "libomp.so*", "libstd-*.so",
	                       "libjemalloc*", "libtcmalloc*", "libmimalloc*");
}

enum language runtime_language(const char *path)
{
	const char *name = path ? path_base_name(path) : NULL;
	if (MATCHES(name, "libjvm.so*"))
		return LANGUAGE_JAVA;
	return MATCHES(name, "node", "node (deleted)", "nodejs", "libnode.so*", "deno", "bun", "d8")
	               ? LANGUAGE_JAVASCRIPT
	               : LANGUAGE_UNKNOWN;
}

bool is_library_source(const char *path)
{
	return MATCHES(
		path, "/usr/include/*", "/usr/local/include/*", "*/include/c++/*", "*/lib/gcc/*",
		"*/lib/clang/*", "/rustc/*", "/usr/src/rustc-*", "/rust/deps/*", "*/rustlib/src/*",
		"library/*/src/*.rs", "*/.cargo/registry/*", "*@v[0-9]*/*.go",
		/* The kernel's atomics and bit operations. */
		"*arch/*/include/asm/*", "*include/asm-generic/*", "*include/linux/atomic/*");
}

bool is_library_function(const char *function)
{
	return MATCHES(function, "std::*", "__gnu_cxx::*", "__gthread_*", "operator new*");
}

bool is_library_namespace(const char *name)
{
	return MATCHES(name, "std", "__gnu_cxx", "core", "alloc", "lock_api");
}

static bool is_kernel_lock_function(const char *function)
{
	return MATCHES(function, "*raw_spin_*lock*", "*raw_read_*lock*", "*raw_write_*lock*",
	               "*queued_spin_*", "queued_read_*", "queued_write_*", "mutex_*lock*",
	               "mutex_*spin*", "rt_mutex_*", "osq_*", "rwsem_*", "down_read*",
	               "down_write*", "up_read", "up_write", "lockref_*");
}

static bool is_user_lock_function(const char *function)
{
	return MATCHES(function, "pthread_mutex_*", "pthread_rwlock_*", "pthread_spin_*",
	               "pthread_cond_*", "pthread_barrier_*", "condvar_*", "lll_*lock*",
	               "futex_abstimed_wait*", "new_sem_*", "sem_post", "sem_wait", "sem_trywait",
	               "mtx_*lock", "gthread_mutex_*", "gthread_recursive_mutex_*",
	               "glibcxx_rwlock_*",
	               /* OpenMP runtimes. */
	               "gomp_mutex_*", "gomp_*barrier_*", "gomp_sem_*", "GOMP_critical_*",
	               "GOMP_atomic_*", "GOMP_barrier*", "omp_*set_*lock", "omp_test_*lock",
	               "gomp_*set_*lock*", "kmp_acquire_*lock*", "kmp_release_*lock*",
	               "kmpc_*critical*") ||
	       MATCHES(function + (*function == '<'), "std::sys::sync::*", "std::sys::*locks::*",
	               "std::sync::poison::*", "std::sync::mutex::*", "std::sync::rwlock::*",
	               "parking_lot::raw_*");
}

bool is_lock_function(const char *function, bool kernel)
{
	if (!function)
		return false;
	function += strspn(function, "_");
	return kernel ? is_kernel_lock_function(function) : is_user_lock_function(function);
}

bool is_lock_type(const char *type)
{
	return MATCHES(type, "pthread_mutex_t", "pthread_rwlock_t", "pthread_spinlock_t",
	               "pthread_cond_t", "pthread_barrier_t", "sem_t", "mtx_t", "cnd_t",
	               "omp_lock_t", "omp_nest_lock_t", "std::mutex", "std::timed_mutex",
	               "std::recursive_mutex", "std::recursive_timed_mutex", "std::shared_mutex",
	               "std::shared_timed_mutex", "std::condition_variable",
	               "std::counting_semaphore<*", "std::Mutex<*", "std::RwLock<*", "std::Condvar",
	               "lock_api::Mutex<*", "lock_api::RwLock<*",
	               /* The kernel's. */
	               "spinlock_t", "raw_spinlock_t", "rwlock_t", "rw_semaphore");
}

bool is_atomic_type(const char *type)
{
	return MATCHES(type, "std::atomic<*", "std::__atomic_base<*", "std::atomic_flag",
	               "core::Atomic*", "atomic_flag", "atomic_t", "atomic64_t", "atomic_long_t");
}
