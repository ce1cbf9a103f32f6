/* SPDX-License-Identifier: GPL-2.0-or-later */
/* phased.conf and its drop-ins. */
#pragma once

#include "model/model.h"
#include "proc/match.h"

enum {
	RULE_NAME_MAX = 64
};

/* What a user who is not root may have at one time, over all of that user's targets. */
struct limits {
	uint64_t targets, threads, samples_hz, signals_hz;
};

struct rule {
	char name[RULE_NAME_MAX];
	struct phd_match match;
	struct phd_settings settings;	 /* the defaults included */
	struct phd_trained_model *model; /* or NULL */
	char *origin;			 /* FILE:LINE */
	struct rule *next;
};

struct config {
	uint64_t max_targets;
	struct limits user_limits, rule_limits; /* see targets/quotas.h */
	uint64_t history_days, history_megabytes;
	struct phd_settings defaults;
	struct rule *rules; /* the first that matches applies */
};

/* Reads `path`, which must exist, or if it is NULL the usual file, which need not. */
int config_load(const char *path, bool user_mode, struct config **ret, struct phd_error *error);
void config_free(struct config *config);
PHD_DEFINE_AUTO(struct config *, config_free)

/* Both return NULL if there is no such rule. */
const struct rule *config_rule(const struct config *config, const char *name);
const struct rule *config_match(const struct config *config, pid_t pid);
