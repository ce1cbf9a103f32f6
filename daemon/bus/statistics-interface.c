/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The io.phased1.Statistics interface. */
#include <fcntl.h>

#include "daemon/bus/interfaces.h"
#include "proc/clock.h"
#include "proc/kernel-file.h"

#define TEXT(key, value) key, "s", value
#define NUMBER(key, value) key, "t", (uint64_t)(value)

static uint64_t resident_bytes(void)
{
	char kib[32];

	phd_kernel_file_field(AT_FDCWD, "VmRSS:", kib, sizeof(kib), "/proc/self/status");
	return strtoull(kib, NULL, 10) * 1024;
}

static int append_daemon(sd_bus_message *reply)
{
	return sd_bus_message_append(
		reply, "a{sv}", 3, TEXT("version", PACKAGE_VERSION),
		NUMBER("cpu_usec", phd_clock_nsec(CLOCK_PROCESS_CPUTIME_ID) / PHD_USEC),
		NUMBER("resident_bytes", resident_bytes()));
}

static int append_rule(sd_bus_message *reply, struct rule_totals *totals)
{
	return sd_bus_message_append(
		reply, "a{sv}", 8, TEXT("rule", totals->rule),
		NUMBER("new_phases", totals->new_phases), NUMBER("samples", totals->samples),
		NUMBER("lost", totals->lost),
		NUMBER("sampled_usec", totals->usage.enabled_nsec / PHD_USEC),
		NUMBER("counted_usec", totals->usage.running_nsec / PHD_USEC),
		NUMBER("memory_known_usec", totals->memory_known_nsec / PHD_USEC),
		NUMBER("memory_wait_usec", totals->memory_wait_nsec / PHD_USEC));
}

static int append_classes(sd_bus_message *reply, struct rule_totals *totals)
{
	int r = 0;

	for (unsigned int i = 0; i < PHD_CLASS_COUNT && r >= 0; i++)
		r = sd_bus_message_append(
			reply, "a{sv}", 5, TEXT("rule", totals->rule),
			TEXT("class", phd_class_name(i)),
			NUMBER("targets", totals->classes[i].targets),
			NUMBER("time_usec", totals->classes[i].time_nsec / PHD_USEC),
			NUMBER("transitions", totals->classes[i].transitions));
	return r;
}

static int append_phases(sd_bus_message *reply, struct rule_totals *totals)
{
	size_t count = phase_totals_report(&totals->phases);
	int r = 0;

	for (size_t i = 0; i < count && r >= 0; i++) {
		const struct phase_total *phase = &totals->phases.items[i];

		r = sd_bus_message_append(reply, "a{sv}", 6, TEXT("rule", totals->rule),
					  TEXT("phase_set", phase->key.set), "phase", "u",
					  phase->key.id,
					  TEXT("class", phd_class_name(phase->class)),
					  NUMBER("time_usec", phase->time_nsec / PHD_USEC),
					  NUMBER("visits", phase->visits));
	}
	return r;
}

static int append_each(sd_bus_message *reply, struct rule_totals *totals,
		       int (*append)(sd_bus_message *reply, struct rule_totals *totals))
{
	int r = sd_bus_message_open_container(reply, 'a', "a{sv}");

	for (; totals && r >= 0; totals = totals->next)
		r = append(reply, totals);
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int get_totals(sd_bus_message *message, void *userdata, sd_bus_error *failure)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	struct statistics *statistics = userdata;
	int r = statistics_refresh(statistics) ?: sd_bus_message_new_method_return(message, &reply);

	r = r < 0 ? r : append_daemon(reply);
	r = r < 0 ? r : append_each(reply, statistics->rules, append_rule);
	r = r < 0 ? r : append_each(reply, statistics->rules, append_classes);
	return r < 0 ? r : sd_bus_send(NULL, reply, NULL);
}

static int get_phase_totals(sd_bus_message *message, void *userdata, sd_bus_error *failure)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	struct statistics *statistics = userdata;
	int r = statistics_refresh(statistics) ?: sd_bus_message_new_method_return(message, &reply);

	r = r < 0 ? r : append_each(reply, statistics->rules, append_phases);
	return r < 0 ? r : sd_bus_send(NULL, reply, NULL);
}

/* clang-format off */
static const sd_bus_vtable vtable[] = {
	SD_BUS_VTABLE_START(0),
	SD_BUS_METHOD_WITH_ARGS("GetTotals", SD_BUS_NO_ARGS,
				SD_BUS_RESULT("a{sv}", daemon, "aa{sv}", rules, "aa{sv}", classes),
				get_totals, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("GetPhaseTotals", SD_BUS_NO_ARGS, SD_BUS_RESULT("aa{sv}", phases),
				get_phase_totals, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_VTABLE_END,
};
/* clang-format on */

int statistics_interface_add(sd_bus *bus, struct service *service)
{
	return sd_bus_add_object_vtable(bus, NULL, PHD_BUS_ROOT, PHD_BUS_STATISTICS, vtable,
					service->statistics);
}
