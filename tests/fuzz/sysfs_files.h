/* The files of the sysfs target's machine. An input is their contents, separated by NULs. */
#pragma once

#include "collect/host/pmu_sysfs.h"

static const struct sysfs_file {
	const char *path, *seed;
} sysfs_files[] = {
	{PMU_FOLDER "/cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"},
	{PMU_FOLDER "/cpu/format/event", "config:0-7,32-35\n"},
	{PMU_FOLDER "/cpu/format/umask", "config:8-15\n"},
	{PMU_FOLDER "/cpu/format/ldlat", "config1:0-15\n"},
	{PMU_FOLDER "/cpu/type", "4\n"},
	{PMU_FOLDER "/cpu/cpus", "0-3,8\n"},
	{PMU_FOLDER "/cpu/caps/max_precise", "3\n"},
	{"/sys/devices/system/cpu/present", "0-1\n"},
	{"/sys/devices/system/cpu/cpu0/topology/core_id", "0\n"},
	{"/sys/devices/system/cpu/cpu0/cache/index0/coherency_line_size", "64\n"},
	{"/proc/cpuinfo", "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85\n"
                          "model name\t: Xeon\nstepping\t: 4\n"},
};
