/* A terminal to type into and read from: tmux, on a socket in the test's own directory. */
#pragma once

#include "tests/support/harness.h"

/* For tests that call terminal_start: it ends the terminal even if they fail. */
#define TERMINAL_CASE(test) cmocka_unit_test_setup_teardown(test, harness_setup, terminal_teardown)
int terminal_teardown(void **state);

/* Starts SHELL at 80x24, with the prompt "ready>". */
void terminal_start(const char *shell);

/* Runs a tmux command and gives its output. */
PRINTF_LIKE(1) const char *terminal_command(const char *format, ...);

/* Presses keys by tmux's names, such as "Down Enter q". */
#define terminal_press(keys) terminal_command("send-keys %s", keys)

/* Types LINE, which has no apostrophe, and Enter. */
#define terminal_enter(line) terminal_command("send-keys -l '%s' \\; send-keys Enter", line)

/* The screen once it shows NEEDLE; the test fails if it never does. */
const char *terminal_await(const char *needle);
