/* c2cdb doctor */
#include "c2cdb/command.h"
#include "collect/record/diagnosis.h"

static struct error *doctor_run(struct invocation *invocation)
{
	if (invocation->argc > 1)
		return error_usage("doctor takes no arguments, but got '%s'", invocation->argv[1]);
	return diagnosis_print(&this_host, stdout);
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say what this machine can sample, and how to allow the rest",
	.help = "usage: c2cdb doctor\n"
		"\n"
		"Tries each sample source and says, for those that do not work, why and what to "
		"do.\n"
		"The exit status is 1 only if nothing can be sampled.\n"
		"\n"
		"Examples:\n"
		"  c2cdb doctor\n"
		"  sudo c2cdb doctor      what root could sample\n",
	.run = doctor_run,
};
