/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cpufreq policy: CPUs that have one limit on their frequency. */
#pragma once

#include "cli/governor/decision.h"
#include "cli/governor/saved-value.h"

/* From the command line */
struct governor_config {
	struct folders folders;
	const struct cpufreq_attribute *attribute;
	double budget;
	struct printer printer;
};

struct policy {
	const struct governor_config *config;
	cpu_set_t cpus;
	cpu_set_t clock_cpus; /* those, and the others that share a clock with them */
	struct saved_value saved;
	struct cpufreq_value chosen; /* empty if nothing is to be written */

	/* The least that the limit is known to be when the kernel holds nothing back. A lower one
	 * may be the kernel's, and would stay for good if it were written back. */
	unsigned long usual_khz;

	uint64_t restored_nsec;
	const char *last_reason; /* the last one printed */
	bool lowering_refused, restoring_refused;
};

/* NULL if the policy lacks the attribute, is offline, or has a CPU beyond CPU_SETSIZE. Free the
 * result. */
struct policy *policy_new(const struct governor_config *config, unsigned int number);

/* Finds the value for this share of the usual clock, which is 0 if it is not known. Then
 * policy_lower() writes it. Both return NULL, or a word of decision.c for why they cannot. */
const char *policy_choose(struct policy *policy, double speed, unsigned long clock_khz);
const char *policy_lower(struct policy *policy, uint64_t now_nsec);

/* Puts back the earlier value, if it was changed. `reason` is a word of decision.c. */
void policy_restore(struct policy *policy, const char *reason, uint64_t now_nsec);

/* Says, once, why it is not lowered although a target would have it so. */
void policy_hold(struct policy *policy, const char *reason, uint64_t now_nsec);

/* Its clock now, or 0 if that cannot be read. */
unsigned long policy_clock_khz(const struct policy *policy);

/* Its scaling_max_freq as it shows; 0 if it is offline. */
unsigned long policy_limit_khz(const struct policy *policy);

/* Whether its clock is still nearer to the usual one than to the limit that was written. */
bool policy_exceeds_limit(const struct policy *policy, unsigned long usual_clock_khz);

/* Whether its clock may still be that of a limit that was written. */
bool policy_is_settling(const struct policy *policy, uint64_t now_nsec);
