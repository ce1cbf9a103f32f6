/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/accounts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "daemon/manager.h"
#include "source/clock.h"

enum {
	/* InterfacesAdded, Ended and InterfacesRemoved, which cannot be held back */
	SIGNALS_PER_TARGET = 3
};

struct account {
	uid_t user;
	struct phd_quota threads;
	uint64_t paid_nsec; /* the time up to which new targets have used the allowance */
	struct account *next;
};

void accounts_bind_rate(struct phd_settings *settings)
{
	char text[32];

	if (phd_settings_has(settings, "max-rate"))
		return;
	snprintf(text, sizeof(text), "%" PRIu64, MAX(settings->max_rate_hz, settings->rate_hz));
	phd_settings_set(settings, "max-rate", text, NULL);
}

static struct account *account_of(struct manager *manager, uid_t user)
{
	struct account **link = &manager->accounts;

	while (*link && (*link)->user != user)
		link = &(*link)->next;
	if (!*link && (*link = malloc(sizeof(**link))))
		**link = (struct account){ user, { .most = manager->config->user.threads } };
	return *link;
}

static void charge(struct allowance *used, const struct phd_settings *settings)
{
	used->targets++;
	used->samples_hz += settings->max_rate_hz;
	used->signals_hz += settings->max_signals_hz;
}

static int check(uint64_t used, uint64_t most, const char *what, const char *limit,
		 struct phd_error *error)
{
	if (used <= most)
		return 0;
	return phd_error_set(error, -EDQUOT,
			     "that would make %" PRIu64 " %s, over the limit of %" PRIu64
			     "; ask for less, detach something, or raise %s in phased.conf",
			     used, what, most, limit);
}

/* A user's full number of targets can come at once, as it does at a restart. */
static int pay_for_target(struct account *account, const struct allowance *most,
			  struct phd_error *error)
{
	uint64_t price_nsec = SIGNALS_PER_TARGET * PHD_SEC / MAX(most->signals_hz, 1);
	uint64_t now_nsec = phd_now_nsec(), paid_nsec = MAX(account->paid_nsec, now_nsec);

	if (paid_nsec - now_nsec > MAX(PHD_SEC, most->targets * price_nsec))
		return phd_error_set(
			error, -EDQUOT,
			"this user's targets come and go too fast for the limit of %" PRIu64
			" signals a second; try again, or raise user-signals in phased.conf",
			most->signals_hz);
	account->paid_nsec = paid_nsec + price_nsec;
	return 0;
}

int accounts_admit(struct manager *manager, uid_t owner, const struct phd_settings *settings,
		   struct phd_quota **threads, struct phd_error *error)
{
	const struct allowance *most = &manager->config->user;
	struct allowance used = { 0 };
	struct account *account;
	int r = check(HASH_CNT(by_serial, manager->by_serial) + 1, manager->config->most_targets,
		      "targets", "targets", error);

	*threads = NULL;
	if (r < 0 || owner == PHD_ANYONE)
		return r;

	charge(&used, settings);
	for (const struct target *target = manager->by_serial; target;
	     target = target->by_serial.next)
		if (target->owner == owner)
			charge(&used, target->status->settings);

	r = check(used.targets, most->targets, "targets for this user", "user-targets", error);
	r = r
		    ?: check(used.samples_hz, most->samples_hz, "samples a second for this user",
			     "user-rate", error);
	r = r
		    ?: check(used.signals_hz, most->signals_hz, "signals a second for this user",
			     "user-signals", error);
	if (r < 0)
		return r;

	account = account_of(manager, owner);
	if (!account)
		return phd_error_set(error, -ENOMEM, "%m");
	*threads = &account->threads;
	return pay_for_target(account, most, error);
}

void accounts_update(struct manager *manager)
{
	for (struct account *account = manager->accounts; account; account = account->next)
		account->threads.most = manager->config->user.threads;
}

void accounts_release(struct manager *manager)
{
	for (struct account *account = manager->accounts, *next; account; account = next) {
		next = account->next;
		free(account);
	}
}
