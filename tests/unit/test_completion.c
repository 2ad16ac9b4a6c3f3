/* The shells' completion, against what the program's help lists. */
#include "tests/support/terminal.h"

static const char *const commands[] = {"record", "import", "report", "browse", "fix",
                                       "diff",   "query",  "dump",   "doctor"};

/* What bash offers for the last of WORDS, each between spaces. */
static const char *bash_offers(const char *words)
{
	return run_ok("bash -c '. \"$SOURCE/man/completions/c2cdb.bash\"; COMP_WORDS=(c2cdb %s); "
	              "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
	              "_c2cdb c2cdb \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; "
	              "echo \" ${COMPREPLY[*]} \"'",
	              words);
}

/* The same from an interactive zsh, which is the only kind that completes. */
static const char *zsh_offers(const char *words)
{
	run_ok("rm -f offers");
	terminal_command("send-keys C-u 'c2cdb %s' C-o", words);
	terminal_await(text("offered %s.", words));
	return run_ok("printf ' '; tr '\\n' ' ' <offers");
}

static void zsh_start(void)
{
	static const char setup[] =
		"fpath=($SOURCE/man/completions $fpath); autoload compinit; compinit -uD\n"
		"compadd() {\n"
		"	local -a added\n"
		"	[[ ${@[1,(i)(-|--)]} == *-[ADO]\\ * ]] || builtin compadd -O added \"$@\"\n"
		"	print -rl -- $added >>offers; builtin compadd \"$@\"\n"
		"}\n"
		"offer() {\n"
		"	local typed=$BUFFER; zle complete-word; BUFFER=\n"
		"	zle clear-screen; zle -M \"offered ${typed#c2cdb }.\"\n"
		"}\n"
		"unsetopt auto_list; zle -N offer; bindkey -e; bindkey '^O' offer\n";
	need_program("zsh");
	file_write("setup", setup, strlen(setup));
	terminal_start("zsh -f");
	terminal_enter(". ./setup; echo set$?up");
	terminal_await("set0up");
}

static void check_options(const char *(*offers)(const char *words))
{
	size_t checked = 0;
	for (size_t i = 0; i < ARRAY_COUNT(commands); i++) {
		assert_contains(offers(text("%.3s", commands[i])), text(" %s ", commands[i]));
		const char *offered = offers(text("%s -", commands[i]));
		/* Any option that starts a line or follows another, and any long one at all. */
		AUTO_FREE char *listed = string_copy(
			run_ok("c2cdb %s --help | sed '/^Examples/,$d' | grep -E '^ +-' | "
		               "grep -oE '(^ +|, | {2,})--?[A-Za-z][A-Za-z-]*' | tr -d ', '",
		               commands[i]));
		for (char *rest = listed; *rest; checked++)
			assert_contains(offered, text(" %s ", strsep(&rest, "\n")));
	}
	assert_true(checked > 50);
}

static void check_values(const char *(*offers)(const char *words))
{
	assert_contains(offers("report --format h"), " html ");
	assert_lacks(offers("query --format h"), "html");
	assert_contains(offers("record --source t"), " timer ");
	assert_contains(offers("report --sort r"), " remote ");
	assert_contains(offers("report --section lat"), " latency ");
	assert_contains(offers("query hot"), " hot-lines ");
	assert_contains(offers("record -g -- c2c"), " c2cdb ");
}

TEST(bash_offers_every_option_and_its_values)
{
	check_options(bash_offers);
	check_values(bash_offers);
}

TEST(zsh_offers_every_option_and_its_values)
{
	zsh_start();
	check_options(zsh_offers);
	check_values(zsh_offers);
}

SUITE(CASE(bash_offers_every_option_and_its_values),
      TERMINAL_CASE(zsh_offers_every_option_and_its_values))
