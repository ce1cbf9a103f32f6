/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/policy.h"

#include <string.h>
#include <sys/param.h>

#include "cli/common/message.h"
#include "proc/kernel-file.h"

/* After this the driver has had time to raise the clock. */
#define SETTLING_NSEC (50 * PHD_MSEC)

/* Adds a list such as "0 1" or "0-1,8". A bystander on a CPU that cannot be measured would go
 * unseen, so that fails. */
static bool add_cpus(const char *list, cpu_set_t *cpus)
{
	char *end;

	for (;; list = end + (*end == ',')) {
		unsigned long cpu = strtoul(list, &end, 10), last = cpu;

		if (end == list)
			return true;
		if (*end == '-')
			last = strtoul(end + 1, &end, 10);
		if (last >= CPU_SETSIZE)
			return false;
		for (; cpu <= last; cpu++)
			CPU_SET(cpu, cpus);
	}
}

/* On x86 each thread of a core has a policy of its own. acpi-cpufreq also names the CPUs whose
 * clock the hardware coordinates. */
static bool read_cpus(int folder, struct policy *policy)
{
	char list[4096];
	bool fit;

	phd_kernel_file_read(folder, list, sizeof(list), "related_cpus");
	fit = add_cpus(list, &policy->cpus) && CPU_COUNT(&policy->cpus);
	policy->clock_cpus = policy->cpus;

	phd_kernel_file_read(folder, list, sizeof(list), "freqdomain_cpus");
	fit = fit && add_cpus(list, &policy->clock_cpus);
	for (unsigned int cpu = 0; fit && cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &policy->cpus))
			continue;
		phd_kernel_file_read(folder, list, sizeof(list),
				     "../../cpu%u/topology/thread_siblings_list", cpu);
		fit = add_cpus(list, &policy->clock_cpus);
	}
	return fit;
}

static int open_folder(const struct policy *policy)
{
	return policy_open_folder(&policy->config->folders, policy->saved.policy);
}

struct policy *policy_new(const struct governor_config *config, unsigned int number)
{
	PHD_AUTO(free) struct policy *policy = need(malloc(sizeof(*policy)));
	PHD_AUTO(close) int folder = policy_open_folder(&config->folders, number);
	struct cpufreq_value value;

	*policy =
		(struct policy){ config, .saved = { &config->folders, config->attribute, number } };
	if (!read_cpus(folder, policy) || cpufreq_read(config->attribute, folder, &value) < 0)
		return NULL;

	/* It was offline when the last governor ended, so its value has yet to be restored. */
	saved_value_load(&policy->saved);
	return PHD_TAKE(policy);
}

static void report(struct policy *policy, const char *action, const char *reason,
		   const struct cpufreq_value *value, uint64_t now_nsec)
{
	struct policy_action taken = { action,
				       reason,
				       policy->saved.policy,
				       &policy->cpus,
				       policy->saved.attribute->file,
				       value ? value->text : NULL };

	print_action(&policy->config->printer, &taken, now_nsec);
	policy->last_reason = reason;
}

static void yield(struct policy *policy, uint64_t now_nsec)
{
	/* Only a limit that was probed is known to be someone's own. */
	if (policy->saved.probed_khz)
		policy->usual_khz = policy->saved.probed_khz;
	report(policy, "yield", "changed", &policy->saved.earlier, now_nsec);
}

static void warn_once(bool *warned, const struct phd_error *error)
{
	if (!*warned)
		say("%s", error->message);
	*warned = true;
}

void policy_restore(struct policy *policy, const char *reason, uint64_t now_nsec)
{
	struct phd_error error;
	int r;

	if (!policy->saved.active)
		return;

	policy->restored_nsec = now_nsec;
	r = saved_value_restore(&policy->saved, &error);
	if (r < 0)
		warn_once(&policy->restoring_refused, &error);
	else if (r > 0)
		yield(policy, now_nsec);
	else
		report(policy, "restore", reason, &policy->saved.earlier, now_nsec);

	/* An earlier governor may have used the other attribute. */
	if (!policy->saved.active)
		policy->saved.attribute = policy->config->attribute;
}

/* What holds for one policy mostly holds for all, so each of these is said once in all. */
static void explain_once(const struct policy *policy, const char *reason)
{
	static struct {
		const char *reason, *text;
		bool said;
	} causes[] = {
		{ "ignored", "a limit has no effect on its clock; its driver ignores it, or other "
			     "cores share that clock" },
		{ "limited", "something else limits it, such as heat or turbo being off, and the "
			     "limit to put back cannot be read" },
		{ "boost", "a lower step turns boost off, and the boost frequency is unknown" },
	};

	for (size_t i = 0; i < PHD_LENGTH(causes); i++) {
		if (causes[i].said || strcmp(causes[i].reason, reason) != 0)
			continue;
		say("cannot lower policy%u: %s", policy->saved.policy, causes[i].text);
		causes[i].said = true;
	}
}

void policy_hold(struct policy *policy, const char *reason, uint64_t now_nsec)
{
	if (!policy->saved.active && strcmp(policy->last_reason ?: "", reason) != 0)
		report(policy, "hold", reason, NULL, now_nsec);
	explain_once(policy, reason);
}

/* Whether the limit that was read as the earlier one can be written back. */
static bool can_be_restored(struct policy *policy, int folder)
{
	unsigned long khz = cpufreq_value_number(&policy->saved.earlier);
	struct phd_error error;
	int r = 1;

	if (khz <= policy->usual_khz)
		return khz == policy->usual_khz;

	if (cpufreq_hides_request(folder, khz))
		r = 0;
	else if (khz < cpufreq_top_khz(folder))
		r = saved_value_probe(&policy->saved, &error);
	if (r < 0)
		warn_once(&policy->lowering_refused, &error);
	else
		policy->usual_khz = r ? khz : khz + 1;
	return r > 0;
}

const char *policy_choose(struct policy *policy, double speed, unsigned long clock_khz)
{
	struct saved_value *saved = &policy->saved;
	PHD_AUTO(close) int folder = open_folder(policy);

	policy->chosen = (struct cpufreq_value){ 0 };
	if (!saved->active && cpufreq_read(saved->attribute, folder, &saved->earlier) < 0)
		return "offline";
	if (!saved->active && saved->attribute->clamped && !can_be_restored(policy, folder))
		return "limited";
	return saved->attribute->choose(folder, &saved->earlier, speed, clock_khz, &policy->chosen);
}

const char *policy_lower(struct policy *policy, uint64_t now_nsec)
{
	struct saved_value *saved = &policy->saved;
	struct phd_error error;
	int r;

	if (!*policy->chosen.text ||
	    (saved->active && cpufreq_value_equals(&policy->chosen, &saved->written)))
		return NULL;

	r = saved_value_lower(saved, &policy->chosen, &error);
	if (r < 0) {
		warn_once(&policy->lowering_refused, &error);
		return "refused";
	}
	if (r > 0)
		return "changed";
	report(policy, "lower", "memory", &policy->chosen, now_nsec);
	return NULL;
}

unsigned long policy_clock_khz(const struct policy *policy)
{
	PHD_AUTO(close) int folder = open_folder(policy);

	return cpufreq_clock_khz(folder);
}

unsigned long policy_limit_khz(const struct policy *policy)
{
	PHD_AUTO(close) int folder = open_folder(policy);
	struct cpufreq_value limit;

	cpufreq_read(cpufreq_find_attribute("limit"), folder, &limit);
	return cpufreq_value_number(&limit);
}

bool policy_exceeds_limit(const struct policy *policy, unsigned long usual_clock_khz)
{
	const struct saved_value *saved = &policy->saved;

	return saved->active && saved->attribute->clamped && !is_dry_run(saved->folders) &&
	       usual_clock_khz &&
	       policy_clock_khz(policy) >
		       (usual_clock_khz + cpufreq_value_number(&saved->written)) / 2;
}

bool policy_is_settling(const struct policy *policy, uint64_t now_nsec)
{
	return policy->saved.active || now_nsec < policy->restored_nsec + SETTLING_NSEC;
}
