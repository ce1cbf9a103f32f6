/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/machine.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

/* The columns of a CPU's line in /proc/stat, after its name */
enum {
	IDLE = 3,
	IOWAIT = 4,
	STEAL = 7,
	COLUMNS
};

static bool has_policy(const struct machine *machine, unsigned int number)
{
	for (unsigned int i = 0; i < machine->count; i++)
		if (domain_has_policy(machine->domains[i], number))
			return true;
	return false;
}

/* A CPU's time can be counted for one domain only, so all that share a CPU with the policy join. */
static void add_policy(struct machine *machine, struct policy *policy)
{
	unsigned int index = machine->count;
	struct domain *domain;

	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &policy->clock_cpus) && machine->cpus[cpu].governed)
			index = machine->cpus[cpu].index;
	if (index == machine->count)
		machine->domains[machine->count++] = domain_new(machine->config);
	domain = machine->domains[index];
	domain_add_policy(domain, policy);

	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &policy->clock_cpus) && machine->cpus[cpu].governed &&
		    machine->cpus[cpu].index != index)
			domain_absorb(domain, machine->domains[machine->cpus[cpu].index]);
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &domain->cpus)) {
			machine->cpus[cpu].governed = true;
			machine->cpus[cpu].index = index;
		}
	}
}

void machine_discover(struct machine *machine)
{
	PHD_AUTO(closedir) DIR *folder = opendir(machine->config->folders.cpufreq_path);
	const struct dirent *entry;
	struct policy *policy;
	unsigned int number;

	while (folder && (entry = readdir(folder))) {
		if (!policy_parse_name(entry->d_name, &number) || has_policy(machine, number))
			continue;
		policy = policy_new(machine->config, number);
		if (policy)
			add_policy(machine, policy);
	}
}

void machine_release(struct machine *machine)
{
	while (machine->count)
		domain_free(machine->domains[--machine->count]);
}

int machine_domain_of(const struct machine *machine, unsigned int cpu)
{
	return cpu < CPU_SETSIZE && machine->cpus[cpu].governed ? (int)machine->cpus[cpu].index
								: -1;
}

/* Idle time is measured, where the busy columns only count the ticks that hit them, and so would
 * miss a bystander that runs between ticks. */
static void take_line(struct machine *machine, char *line, uint64_t now_nsec)
{
	unsigned int cpu = (unsigned int)strtoul(line, &line, 10);
	uint64_t ticks[COLUMNS], tick_nsec = PHD_SEC / sysconf(_SC_CLK_TCK);
	int index = machine_domain_of(machine, cpu);

	for (int i = 0; i < COLUMNS; i++)
		ticks[i] = strtoull(line, &line, 10);
	if (index >= 0)
		machine->domains[index]->usage.busy_nsec +=
			busy_time_update(&machine->cpus[cpu].busy, now_nsec,
					 (ticks[IDLE] + ticks[IOWAIT] + ticks[STEAL]) * tick_nsec);
}

int machine_measure(struct machine *machine, uint64_t now_nsec)
{
	PHD_AUTO(fclose) FILE *stat = fopen("/proc/stat", "re");
	char line[512];

	if (!stat)
		return -errno;

	for (unsigned int i = 0; i < machine->count; i++)
		domain_clear_usage(machine->domains[i]);
	while (fgets(line, sizeof(line), stat) && strncmp(line, "cpu", strlen("cpu")) == 0)
		if (isdigit((unsigned char)line[strlen("cpu")]))
			take_line(machine, line + strlen("cpu"), now_nsec);
	return ferror(stat) ? -EIO : 0;
}

void machine_await(const struct machine *machine)
{
	for (unsigned int i = 0; i < machine->count; i++)
		for (size_t k = 0; k < machine->domains[i]->policies.count; k++)
			saved_value_await(&machine->domains[i]->policies.items[k]->saved);
}

void machine_reset(struct machine *machine)
{
	for (size_t cpu = 0; cpu < PHD_LENGTH(machine->cpus); cpu++)
		machine->cpus[cpu].busy = (struct busy_time){ 0 };
	for (unsigned int i = 0; i < machine->count; i++)
		domain_reset(machine->domains[i]);
}
