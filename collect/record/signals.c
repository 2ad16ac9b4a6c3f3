#include "collect/record/signals.h"

#include <limits.h>
#include <poll.h>
#include <sys/signalfd.h>

#include "c2cdb/message.h"

/* sudo and timeout deliver one interruption twice, well within this time. */
#define REPEAT_NS (100 * MILLISECOND_NS)
#define WAIT_NOTICE_NS SECOND_NS
#define DURATION_GRACE_NS (5 * SECOND_NS)
#define KILL_GRACE_NS SECOND_NS

enum {
	POLL_MS = 50
};

static bool signal_is_ignored(int number)
{
	struct sigaction action;
	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

struct error *signals_take(struct signals *signals)
{
	/* Our own faults, and use of the terminal from the background. */
	static const int left[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTTIN, SIGTTOU};
	sigset_t set;
	sigfillset(&set);
	for (size_t i = 0; i < ARRAY_COUNT(left); i++)
		sigdelset(&set, left[i]);
	if (signal_is_ignored(SIGHUP)) /* by nohup */
		sigdelset(&set, SIGHUP);
	signal(SIGCHLD, SIG_DFL); /* while it is ignored, children leave no status */
	sigprocmask(SIG_BLOCK, &set, &signals->original_mask);
	signals->descriptor = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	return signals->descriptor < 0 ? error_errno("signalfd") : NULL;
}

static uint64_t process_field(pid_t pid, const char *key, int base)
{
	AUTO_FREE char *status = host_read(&this_host, "/proc/%d/status", pid);
	AUTO_FREE char *value = text_field(status, key);
	return value ? strtoull(value, NULL, base) : 0;
}

static bool workload_includes(const struct workload *workload, pid_t pid)
{
	while (workload->pid && pid > 1 && pid != workload->pid)
		pid = (pid_t)process_field(pid, "PPid", 10);
	return workload->pid && pid == workload->pid;
}

/* Ctrl-\ asks a JVM for its stacks, so with a command it is the command that decides. */
static bool signal_interrupts(const struct signalfd_siginfo *received,
                              const struct workload *workload)
{
	int number = (int)received->ssi_signo;
	if (number == SIGINT || number == SIGTERM || number == SIGHUP)
		return !workload_includes(workload, (pid_t)received->ssi_pid);
	return number == SIGQUIT && !workload->pid;
}

void signals_read(struct signals *signals, const struct workload *workload)
{
	struct signalfd_siginfo received;
	while (read(signals->descriptor, &received, sizeof(received)) > 0) {
		int number = (int)received.ssi_signo;
		signals->stop_asked |= number == SIGTSTP;
		if (!signal_interrupts(&received, workload))
			continue;
		/* A closing terminal hangs up more than once, and is no impatient user. */
		signals->interruptions += number != SIGHUP;
		if (signals->interruption)
			continue;
		signals->interruption = number;
		/* Keys go to the whole group, but a hangup only to the leader of the session. */
		signals->reached_workload = received.ssi_code == SI_KERNEL &&
		                            getpgid(workload->pid) == getpgrp() &&
		                            (number != SIGHUP || getsid(0) != getpid());
	}
}

bool signals_want_suspension(const struct signals *signals, struct workload *workload)
{
	if (!workload->pid)
		return signals->stop_asked;
	if (workload_has_ended(workload) || !workload->stopped_by)
		return false;
	/* A program that reads the keys itself may stop only itself. */
	return signals->stop_asked ||
	       (workload->stopped_by == SIGTSTP && tcgetpgrp(STDERR_FILENO) == getpgrp());
}

void signals_suspend(struct signals *signals, struct workload *workload)
{
	sigset_t stop;
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	signals->stop_asked = false;
	if (workload->pid)
		workload_signal(workload, 0);
}

/* Until the command has ended, the time is up, or there are more interruptions than PATIENCE. */
static bool workload_await(struct signals *signals, struct workload *workload, uint64_t time_ns,
                           unsigned patience)
{
	uint64_t start_ns = clock_now_ns();
	while (!workload_has_ended(workload) && clock_now_ns() - start_ns < time_ns &&
	       signals->interruptions <= patience) {
		poll(&(struct pollfd){.fd = signals->descriptor, .events = POLLIN}, 1, POLL_MS);
		signals_read(signals, workload);
		if (signals_want_suspension(signals, workload))
			signals_suspend(signals, workload);
	}
	return workload->ended;
}

/* A shell script starts a background job with SIGINT ignored, and waiting would be for ever. */
static int interruption_for_workload(const struct signals *signals, const struct workload *workload)
{
	int number = signals->interruption;
	bool deaf = signal_is_ignored(number) &&
	            process_field(workload->pid, "SigIgn", 16) >> (number - 1) & 1;
	return deaf ? SIGTERM : signals->reached_workload ? 0 : number;
}

/* The command gets as long as it needs, unless the user asks again. */
static void interrupted_workload_await(struct signals *signals, struct workload *workload)
{
	if (workload_await(signals, workload, REPEAT_NS, UINT_MAX))
		return;
	unsigned so_far = signals->interruptions;
	if (workload_await(signals, workload, WAIT_NOTICE_NS, so_far))
		return;
	if (signals->interruptions == so_far)
		message_info("sampling has stopped; waiting for %s to end. Ctrl-C again ends it",
		             workload->name);
	if (workload_await(signals, workload, UINT64_MAX, so_far))
		return;
	workload_signal(workload, SIGTERM);
	if (workload_await(signals, workload, KILL_GRACE_NS, UINT_MAX))
		return;
	workload_signal(workload, SIGKILL);
	workload_await(signals, workload, KILL_GRACE_NS, UINT_MAX);
}

static void workload_stop(struct signals *signals, struct workload *workload)
{
	if (signals->interruption) {
		workload_signal(workload, interruption_for_workload(signals, workload));
	} else {
		workload_signal(workload, SIGTERM);
		workload_await(signals, workload, DURATION_GRACE_NS, 0);
	}
	if (signals->interruption)
		interrupted_workload_await(signals, workload);
}

int signals_end_workload(struct signals *signals, struct workload *workload)
{
	if (workload->held)
		workload_abandon(workload);
	if (!workload->pid)
		return STATUS_DONE;
	bool outlasts = !workload_has_ended(workload);
	signals_read(signals, workload);
	if (outlasts)
		workload_stop(signals, workload);
	int killed_by = workload->killed_by;
	if (!workload->ended)
		message_warn("%s (pid %d) has not ended after SIGTERM, and is left running",
		             workload->name, workload->pid);
	if (!workload->ended || (outlasts && killed_by == SIGTERM))
		return signals->interruption ? 128 + signals->interruption : STATUS_DONE;
	if (killed_by && killed_by != signals->interruption)
		message_warn("%s died of signal %d (%s)", workload->name, killed_by,
		             strsignal(killed_by));
	return workload->status;
}

void signals_release(struct signals *signals)
{
	/* One Ctrl-C can arrive twice; only a later one should stop the import. */
	signals_read(signals, &(struct workload){0});
	close_at_exit(&signals->descriptor);
	/* What the command has left running may go on signalling its group. */
	sigaddset(&signals->original_mask, SIGUSR1);
	sigaddset(&signals->original_mask, SIGUSR2);
	sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}
