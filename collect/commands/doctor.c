/* c2cdb doctor */
#include "c2cdb/command.h"
#include "c2cdb/message.h"
#include "collect/binary/kernel_files.h"
#include "collect/record/diagnosis.h"
#include "collect/self_test/self_test.h"

#define SELF_TEST_FOLDER "c2cdb-self-test"

static struct error *kernel_save(const char *folder)
{
	CLEANUP(kernel_files_free) kernel_files saved = {0};
	TRY(running_kernel_save(this_host.root, folder, &saved));
	message_info("saved the kernel's symbols in %s, %s its code and %s its types", folder,
	             kernel_files_find(&saved, KERNEL_CODE) ? "with" : "without",
	             kernel_files_find(&saved, KERNEL_TYPES KERNEL_IMAGE) ? "with" : "without");
	return NULL;
}

static struct error *doctor_run(struct invocation *invocation)
{
	static const struct option options[] = {{"self-test", no_argument, NULL, 's'},
	                                        {"save-kernel", required_argument, NULL, 'k'},
	                                        {0}};
	const char *kernel_folder = NULL;
	bool self_test = false;
	for (int option; (option = getopt_long(invocation->argc, invocation->argv, ":", options,
	                                       NULL)) != -1;) {
		if (option == 's')
			self_test = true;
		else if (option == 'k')
			kernel_folder = optarg;
		else
			return option_error(option, invocation->argv);
	}
	if (optind < invocation->argc)
		return error_usage("doctor takes no arguments, but got '%s'",
		                   invocation->argv[optind]);
	if (kernel_folder && self_test)
		return error_usage("--save-kernel and --self-test cannot be combined");
	if (kernel_folder)
		return kernel_save(kernel_folder);
	TRY(diagnosis_print(&this_host, stdout));
	return self_test ? self_test_run(&this_host, SELF_TEST_FOLDER, stdout) : NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say what this machine can sample, and how to allow the rest",
	.help = "usage: c2cdb doctor [--self-test | --save-kernel DIR]\n"
		"\n"
		"Tries each sample source and says, for those that do not work, why and what to "
		"do.\n"
		"The exit status is 1 if nothing can be sampled, or if the self-test fails.\n"
		"\n"
		"      --self-test  also record workloads with known answers through each source,\n"
		"                   and keep the recordings in " SELF_TEST_FOLDER "/\n"
		"      --save-kernel DIR\n"
		"                   instead save the kernel's symbols, code and types, for\n"
		"                   'c2cdb import --kernel DIR' on another machine\n"
		"\n"
		"Examples:\n"
		"  c2cdb doctor --self-test\n"
		"  sudo c2cdb doctor      what root could sample\n",
	.run = doctor_run,
};
