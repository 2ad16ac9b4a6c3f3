// SPDX-License-Identifier: GPL-2.0
/* Planted false sharing: reading one file counts in one field, and the other in its neighbour. */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

enum {
	ROUNDS = 100000
};

struct planted_counters {
	unsigned long received;
	unsigned long sent;
};

static struct planted_counters *counters;

static noinline void planted_receive(struct planted_counters *own)
{
	for (int i = 0; i < ROUNDS; i++)
		WRITE_ONCE(own->received, READ_ONCE(own->received) + 1);
}

static noinline void planted_send(struct planted_counters *own)
{
	for (int i = 0; i < ROUNDS; i++)
		WRITE_ONCE(own->sent, READ_ONCE(own->sent) + 1);
}

static int planted_show(struct seq_file *file, void *unused)
{
	void (*count)(struct planted_counters *) = file->private;
	count(counters);
	return 0;
}

static int __init planted_start(void)
{
	counters = kzalloc(L1_CACHE_BYTES, GFP_KERNEL);
	if (!counters)
		return -ENOMEM;
	proc_create_single_data("planted_receive", 0444, NULL, planted_show, planted_receive);
	proc_create_single_data("planted_send", 0444, NULL, planted_show, planted_send);
	return 0;
}

module_init(planted_start);
MODULE_LICENSE("GPL");
