/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/domain.h"

#include <string.h>
#include <sys/param.h>

#include "cli/common/message.h"

#define RETRY_NSEC PHD_SEC

/* A limit can be without effect for a while only, as when other cores ask for a higher clock. */
#define RETRY_IGNORED_NSEC (60 * PHD_SEC)

/* The clock at full speed changes with the load on other cores, and with heat. */
#define READINGS_LAST_NSEC (30 * PHD_SEC)

enum {
	/* The clock is read over one tick, and a limit takes effect from a work queue. */
	INEFFECTIVE_CHECKS = 8
};

struct domain *domain_new(const struct governor_config *config)
{
	struct domain *domain = need(malloc(sizeof(*domain)));

	*domain = (struct domain){ config, .speed = 1 };
	return domain;
}

void domain_free(struct domain *domain)
{
	while (domain->policies.count)
		free(domain->policies.items[--domain->policies.count]);
	free(domain->policies.items);
	free(domain);
}

void domain_add_policy(struct domain *domain, struct policy *policy)
{
	need_ok(PHD_LIST_APPEND(&domain->policies, policy));
	CPU_OR(&domain->cpus, &domain->cpus, &policy->clock_cpus);
	domain_reset(domain);
}

void domain_absorb(struct domain *domain, struct domain *other)
{
	while (other->policies.count)
		domain_add_policy(domain, other->policies.items[--other->policies.count]);
}

bool domain_has_policy(const struct domain *domain, unsigned int number)
{
	for (size_t i = 0; i < domain->policies.count; i++)
		if (domain->policies.items[i]->saved.policy == number)
			return true;
	return false;
}

bool domain_is_lowered(const struct domain *domain)
{
	for (size_t i = 0; i < domain->policies.count; i++)
		if (domain->policies.items[i]->saved.active)
			return true;
	return false;
}

void domain_clear_usage(struct domain *domain)
{
	domain->usage = (struct usage){ 0 };
	domain->busiest.nsec = 0;
}

void domain_add_target_time(struct domain *domain, unsigned int cpu, int64_t nsec)
{
	domain->usage.targets_nsec += nsec;
	if (nsec > domain->busiest.nsec) {
		domain->busiest.cpu = cpu;
		domain->busiest.nsec = nsec;
	}
}

void domain_reset(struct domain *domain)
{
	domain->share = (struct cpu_share){ 0 };
	domain->users = CPU_USERS_NONE;
}

void domain_restore(struct domain *domain, const char *reason, uint64_t now_nsec)
{
	domain->speed = 1;
	domain->ineffective = 0;
	for (size_t i = 0; i < domain->policies.count; i++)
		policy_restore(domain->policies.items[i], reason, now_nsec);
}

void domain_hold(struct domain *domain, const char *reason, uint64_t now_nsec)
{
	domain_restore(domain, reason, now_nsec);
	for (size_t i = 0; i < domain->policies.count; i++)
		policy_hold(domain->policies.items[i], reason, now_nsec);
}

static void give_up(struct domain *domain, const char *reason, uint64_t retry_nsec,
		    uint64_t now_nsec)
{
	domain->retry_nsec = now_nsec + retry_nsec;
	domain_hold(domain, reason, now_nsec);
}

/* The highest of the readings, which errs towards a higher limit; 0 if the clock is not known. */
static unsigned long usual_clock_khz(const struct domain *domain)
{
	unsigned long khz = 0;

	for (size_t i = 0; domain->readings >= CLOCK_READINGS && i < CLOCK_READINGS; i++)
		khz = MAX(khz, domain->clock_khz[i]);
	return khz;
}

/* The clock of a CPU that is mostly idle is low, or is not measured. So it is read only where a
 * target has kept one busy, and this is NULL if there is no such place. */
static const struct policy *busy_policy(const struct domain *domain)
{
	for (size_t i = 0;
	     domain->busiest.nsec >= (int64_t)CHECK_NSEC / 2 && i < domain->policies.count; i++)
		if (CPU_ISSET(domain->busiest.cpu, &domain->policies.items[i]->cpus))
			return domain->policies.items[i];
	return NULL;
}

/* A target that was busy a moment ago will most likely be so again. */
static bool needs_readings(const struct domain *domain, uint64_t now_nsec)
{
	return domain->readings < CLOCK_READINGS &&
	       (busy_policy(domain) || now_nsec < domain->read_nsec + RETRY_NSEC);
}

static void check_limits(struct domain *domain, uint64_t now_nsec)
{
	const struct policy *busy = busy_policy(domain);
	bool pending = false;

	for (size_t i = 0; i < domain->policies.count; i++) {
		enum saved_state state = saved_value_check(&domain->policies.items[i]->saved);

		if (state == SAVED_CHANGED) {
			domain->retry_nsec = now_nsec + RETRY_NSEC;
			domain_restore(domain, "changed", now_nsec);
			return;
		}
		pending |= state == SAVED_PENDING;
	}

	if (pending || (busy && policy_exceeds_limit(busy, usual_clock_khz(domain))))
		domain->ineffective++;
	else if (busy)
		domain->ineffective = 0;
	if (domain->ineffective == INEFFECTIVE_CHECKS)
		give_up(domain, "ignored", RETRY_IGNORED_NSEC, now_nsec);
}

/* The limit is read first, so a change between the two cannot pass unseen. */
static void take_reading(struct domain *domain, const struct policy *busy, uint64_t now_nsec)
{
	unsigned long limit_khz = policy_limit_khz(busy);

	if (limit_khz != domain->read_limit_khz)
		domain->readings = 0;
	domain->read_policy = busy;
	domain->read_limit_khz = limit_khz;
	domain->read_nsec = now_nsec;
	domain->clock_khz[domain->readings++ % CLOCK_READINGS] = policy_clock_khz(busy);
}

void domain_check(struct domain *domain, uint64_t now_nsec)
{
	const struct policy *busy = busy_policy(domain);

	domain->users = cpu_share_check(&domain->share, domain->usage);
	if (now_nsec >= domain->read_nsec + READINGS_LAST_NSEC)
		domain->readings = 0;

	if (domain->speed < 1 && needs_readings(domain, now_nsec)) {
		domain_restore(domain, "measuring", now_nsec);
	} else if (domain->speed < 1) {
		check_limits(domain, now_nsec);
	} else if (busy && !policy_is_settling(busy, now_nsec)) {
		take_reading(domain, busy, now_nsec);
	}
}

/* Returns NULL, or in a word why it cannot be lowered. An offline CPU asks for no clock. */
static const char *choose(struct domain *domain, double speed)
{
	const char *outcome = "offline";

	for (size_t i = 0; i < domain->policies.count; i++) {
		const char *reason =
			policy_choose(domain->policies.items[i], speed, usual_clock_khz(domain));

		if (!reason)
			outcome = NULL;
		else if (strcmp(reason, "offline") != 0)
			return reason;
	}
	return outcome;
}

void domain_lower(struct domain *domain, double speed, uint64_t now_nsec)
{
	const char *reason;

	if (speed == domain->speed || now_nsec < domain->retry_nsec)
		return;

	/* Readings under another limit, as while turbo was off, say nothing of the clock now. */
	if (domain->readings && !policy_is_settling(domain->read_policy, now_nsec) &&
	    policy_limit_khz(domain->read_policy) != domain->read_limit_khz)
		domain->readings = 0;
	if (needs_readings(domain, now_nsec))
		return;

	reason = choose(domain, speed);
	for (size_t i = 0; !reason && i < domain->policies.count; i++)
		reason = policy_lower(domain->policies.items[i], now_nsec);
	if (reason)
		give_up(domain, reason, strcmp(reason, "step") == 0 ? 0 : RETRY_NSEC, now_nsec);
	else
		domain->speed = speed;
}
