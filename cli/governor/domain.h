/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A clock domain: CPUs that share one clock, and their policies. The highest of the policies'
 * limits counts, so they are judged and lowered together. */
#pragma once

#include "base/list.h"
#include "cli/governor/cpu-share.h"
#include "cli/governor/policy.h"

enum {
	CLOCK_READINGS = 5
};

struct domain {
	const struct governor_config *config;
	cpu_set_t cpus;
	PHD_LIST(struct policy *) policies;

	struct usage usage; /* since the last check */
	struct {
		unsigned int cpu;
		int64_t nsec;
	} busiest; /* of the targets' threads in that time */
	struct cpu_share share;
	enum cpu_users users;

	/* Its clock at full speed, at the latest checks at which a target kept a CPU busy */
	unsigned long clock_khz[CLOCK_READINGS];
	uint64_t readings, read_nsec;
	const struct policy *read_policy; /* of the latest, and its limit then */
	unsigned long read_limit_khz;
	unsigned int ineffective; /* checks in a row at which the limit had no effect */

	double speed;	     /* that was last asked for */
	uint64_t retry_nsec; /* after it could not be lowered */
};

struct domain *domain_new(const struct governor_config *config);
void domain_free(struct domain *domain);

/* Both take over the policies. */
void domain_add_policy(struct domain *domain, struct policy *policy);
void domain_absorb(struct domain *domain, struct domain *other);

bool domain_has_policy(const struct domain *domain, unsigned int number);

/* Whether any of its policies has a value to be restored. */
bool domain_is_lowered(const struct domain *domain);

void domain_clear_usage(struct domain *domain);
void domain_add_target_time(struct domain *domain, unsigned int cpu, int64_t nsec);

/* Judges the usage and measures the clock. Restores a limit that has been changed or has no effect.
 */
void domain_check(struct domain *domain, uint64_t now_nsec);

/* Discards what the checks have found. */
void domain_reset(struct domain *domain);

/* Brings it to this share of its usual speed, or as near as it goes from above. */
void domain_lower(struct domain *domain, double speed, uint64_t now_nsec);

/* As policy_restore() and policy_hold(), for each policy. */
void domain_restore(struct domain *domain, const char *reason, uint64_t now_nsec);
void domain_hold(struct domain *domain, const char *reason, uint64_t now_nsec);
