/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a self-test's report says of the machine. Nothing in it tells one machine from another of
 * the same kind: no host name, user, path or serial number. */
#include <fcntl.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/common/json.h"
#include "cli/phasectl/doctor/doctor.h"
#include "proc/kernel-file.h"

#define CPUINFO "/proc/cpuinfo"
#define CPU "/sys/devices/system/cpu/"

static const struct fact {
	const char *name, *path;
	const char *key; /* of a line; NULL for the whole file */
} facts[] = {
	{ "cpu_name", CPUINFO, "model name\t:" },
	{ "cpu_vendor", CPUINFO, "vendor_id\t:" },
	{ "cpu_family", CPUINFO, "cpu family\t:" },
	{ "cpu_model", CPUINFO, "model\t\t:" },
	{ "cpu_stepping", CPUINFO, "stepping\t:" },
	{ "cpu_microcode", CPUINFO, "microcode\t:" },
	{ "cpu_implementer", CPUINFO, "CPU implementer\t:" },
	{ "cpu_part", CPUINFO, "CPU part\t:" },
	{ "cpus_online", CPU "online" },
	{ "smt", CPU "smt/control" },
	{ "l2_cache", CPU "cpu0/cache/index2/size" },
	{ "l3_cache", CPU "cpu0/cache/index3/size" },
	{ "cpufreq_driver", CPU "cpu0/cpufreq/scaling_driver" },
	{ "cpufreq_governor", CPU "cpu0/cpufreq/scaling_governor" },
	{ "huge_pages", "/sys/kernel/mm/transparent_hugepage/enabled" },
	{ "perf_event_paranoid", "/proc/sys/kernel/perf_event_paranoid" },
	{ "nmi_watchdog", "/proc/sys/kernel/nmi_watchdog" },
};

static void set_escaped(struct json_object *object, const char *key, const char *raw)
{
	char text[512];

	json_set_text(object, key, phd_text_escape(text, sizeof(text), raw));
}

struct json_object *describe_machine(void)
{
	struct json_object *machine = json_new_object();
	struct utsname system;
	char text[128];

	uname(&system);
	set_escaped(machine, "architecture", system.machine);
	set_escaped(machine, "kernel", system.release);
	for (const struct fact *fact = facts; fact < facts + PHD_LENGTH(facts); fact++) {
		int r = fact->key ? phd_kernel_file_field(AT_FDCWD, fact->key, text, sizeof(text),
							  "%s", fact->path)
				  : phd_kernel_file_read(AT_FDCWD, text, sizeof(text), "%s",
							 fact->path);

		if (r >= 0)
			set_escaped(machine, fact->name, text);
	}
	return machine;
}
