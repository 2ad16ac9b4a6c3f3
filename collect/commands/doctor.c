/* c2cdb doctor */
#include "c2cdb/command.h"
#include "collect/record/diagnosis.h"
#include "collect/self_test/self_test.h"

#define SELF_TEST_FOLDER "c2cdb-self-test"

static struct error *doctor_run(struct invocation *invocation)
{
	static const struct option options[] = {{"self-test", no_argument, NULL, 's'}, {0}};
	bool self_test = false;
	for (int option; (option = getopt_long(invocation->argc, invocation->argv, ":", options,
	                                       NULL)) != -1;) {
		if (option != 's')
			return option_error(option, invocation->argv);
		self_test = true;
	}
	if (optind < invocation->argc)
		return error_usage("doctor takes no arguments, but got '%s'",
		                   invocation->argv[optind]);
	TRY(diagnosis_print(&this_host, stdout));
	return self_test ? self_test_run(&this_host, SELF_TEST_FOLDER, stdout) : NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say what this machine can sample, and how to allow the rest",
	.help = "usage: c2cdb doctor [--self-test]\n"
		"\n"
		"Tries each sample source and says, for those that do not work, why and what to "
		"do.\n"
		"The exit status is 1 if nothing can be sampled, or if the self-test fails.\n"
		"\n"
		"      --self-test  also record workloads with known answers through each source,\n"
		"                   and keep the recordings in " SELF_TEST_FOLDER "/\n"
		"\n"
		"Examples:\n"
		"  c2cdb doctor --self-test\n"
		"  sudo c2cdb doctor      what root could sample\n",
	.run = doctor_run,
};
