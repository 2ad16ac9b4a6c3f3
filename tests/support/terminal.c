#include "tests/support/terminal.h"

#define TMUX "tmux -u -f /dev/null -S tmux.socket "

int terminal_teardown(void **state)
{
	run(TMUX "kill-server; flock -w 20 terminal.lock true");
	return harness_teardown(state);
}

const char *terminal_command(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *command = string_vformat(format, arguments);
	va_end(arguments);
	return run_ok(TMUX "%s", command);
}

void terminal_start(const char *shell)
{
	need_program("tmux");
	/* Its processes all hold the lock, so the teardown can wait until none writes files. */
	terminal_command("new-session -d -x 80 -y 24 'exec 9>terminal.lock; flock 9; "
	                 "exec env -u NO_COLOR -u PAGER -u LESS "
	                 "HOME=\"$PWD\" PS1=\"ready> \" %s' \\; "
	                 "set status off \\; "
	                 "resize-window -x 80 -y 24",
	                 shell);
	terminal_await("ready>");
}

const char *terminal_await(const char *needle)
{
	/* Generous, since it only delays a failure. */
	enum {
		TRIES = 400,
		PAUSE_US = 50000
	};
	const char *screen = terminal_command("capture-pane -p");
	for (int tries = 0; tries < TRIES && !strstr(screen, needle); tries++) {
		usleep(PAUSE_US);
		screen = terminal_command("capture-pane -p");
	}
	assert_contains(screen, needle);
	return screen;
}
