/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/config/config.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <systemd/sd-path.h>

#include "base/text.h"
#include "base/units.h"
#include "daemon/config/ini-file.h"
#include "model/file.h"
#include "perf/event-selection.h"
#include "phase/tracker.h"

enum {
	RULES_MAX = 1024,
	LIMIT_MAX = 1000000000,
	UNSET,
	/* Unless it is given, rule-targets is one part in this many of targets. */
	RULE_TARGETS_PARTS = 4,
};

static const struct {
	const char *name;
	size_t offset;
	uint64_t initial;
} limits[] = {
	{ "targets", offsetof(struct config, max_targets), 4096 },
	{ "user-targets", offsetof(struct config, user_limits.targets), 64 },
	{ "user-threads", offsetof(struct config, user_limits.threads), 4096 },
	{ "user-rate", offsetof(struct config, user_limits.samples_hz), 256000 },
	{ "user-signals", offsetof(struct config, user_limits.signals_hz), 3200 },
	{ "rule-targets", offsetof(struct config, rule_limits.targets), UNSET },
	{ "rule-threads", offsetof(struct config, rule_limits.threads), 16384 },
	{ "history-days", offsetof(struct config, history_days), 7 },
	{ "history-megabytes", offsetof(struct config, history_megabytes), 64 },
};

struct parser {
	struct config *config;
	bool user_mode;
	const char *path;
	struct rule *rule; /* of the open section */
	char defaults_origin[PATH_MAX + 16];
};

static uint64_t *limit_at(struct config *config, size_t index)
{
	return (void *)((char *)config + limits[index].offset);
}

static int set_limit(struct config *config, const char *key, const char *value,
		     struct phd_error *error)
{
	char *end;
	unsigned long long number = strtoull(value, &end, 10);

	for (size_t i = 0; i < PHD_LENGTH(limits); i++) {
		if (strcmp(key, limits[i].name) != 0)
			continue;
		if (end == value || *end || number > LIMIT_MAX)
			return phd_error_set(error, -EINVAL,
					     "limit %s cannot be '%s': it must be a whole number "
					     "from 0 to %d",
					     key, value, LIMIT_MAX);
		*limit_at(config, i) = number;
		return 0;
	}
	return phd_error_set(error, -EINVAL, "unknown limit '%s'; see phased.conf(5)", key);
}

static int set_setting(struct phd_settings *settings, const char *key, const char *value,
		       struct phd_error *error)
{
	int r = phd_settings_set(settings, key, value, error);

	return r < 0 || strcmp(key, "events") != 0 ? r : phd_check_events(settings, error);
}

/* An empty path lets a drop-in take the model away. */
static int set_model(struct rule *rule, const char *path, struct phd_error *error)
{
	if (!rule)
		return phd_error_set(error, -EINVAL,
				     "a model is for one program; put model-file in its rule");

	phd_model_unref(PHD_TAKE(rule->model));
	if (*path && *path != '/')
		return phd_error_set(error, -EINVAL,
				     "model-file cannot be '%s'; give an absolute path", path);
	if (*path && phd_model_load(AT_FDCWD, path, false, &rule->model, error) < 0)
		return phd_error_set(error, -EINVAL, "%s: %s", path, error->message);
	return 0;
}

/* A second section of the same name, as in a drop-in, amends the rule. */
static int open_rule(struct parser *parser, const char *name, unsigned int line,
		     struct phd_error *error)
{
	struct rule **link = &parser->config->rules;
	char printable[RULE_NAME_MAX];
	unsigned int count = 0;

	if (!*name || strcmp(phd_text_escape(printable, sizeof(printable), name), name) != 0)
		return phd_error_set(error, -EINVAL,
				     "a rule needs a printable name of up to %d bytes, as in "
				     "[rule web]",
				     RULE_NAME_MAX - 1);

	for (; *link && strcmp((*link)->name, name) != 0; link = &(*link)->next)
		count++;
	parser->rule = *link;
	if (*link)
		return 0;
	if (count == RULES_MAX)
		return phd_error_set(error, -E2BIG, "there are more than %d rules", RULES_MAX);

	parser->rule = *link = calloc(1, sizeof(**link));
	if (!*link || asprintf(&(*link)->origin, "%s:%u", parser->path, line) < 0)
		return phd_error_set(error, -ENOMEM, "%m");

	memcpy((*link)->name, printable, sizeof(printable));
	phd_match_init(&(*link)->match, parser->user_mode);
	phd_settings_init(&(*link)->settings);
	return 0;
}

static int open_section(struct parser *parser, const char *section, unsigned int line,
			struct phd_error *error)
{
	size_t word = strcspn(section, " \t");

	parser->rule = NULL;
	if (word == strlen("rule") && strncmp(section, "rule", word) == 0)
		return open_rule(parser, section + word + strspn(section + word, " \t"), line,
				 error);

	if (strcmp(section, "defaults") == 0)
		snprintf(parser->defaults_origin, sizeof(parser->defaults_origin), "%s:%u",
			 parser->path, line);
	else if (strcmp(section, "limits") != 0)
		return phd_error_set(
			error, -EINVAL,
			"unknown section [%s]; use [rule NAME], [defaults] or [limits]", section);
	return 0;
}

static int on_line(void *userdata, const char *section, const char *key, const char *value,
		   unsigned int line, struct phd_error *error)
{
	struct parser *parser = userdata;
	int r;

	if (!key)
		return open_section(parser, section, line, error);
	if (!*section)
		return phd_error_set(
			error, -EINVAL,
			"'%s' is in no section; put [rule NAME] or [defaults] above it", key);
	if (strcmp(section, "limits") == 0)
		return set_limit(parser->config, key, value, error);
	if (strcmp(key, "model-file") == 0)
		return set_model(parser->rule, value, error);
	if (!parser->rule)
		return set_setting(&parser->config->defaults, key, value, error);

	r = phd_match_set(&parser->rule->match, key, value, error);
	if (r == -ENOKEY && !phd_setting_find(key))
		return phd_error_set(
			error, -EINVAL,
			"unknown key '%s'; use unit, cgroup, executable, command, user, "
			"model-file or one of `phasectl settings`",
			key);
	return r == -ENOKEY ? set_setting(&parser->rule->settings, key, value, error) : r;
}

static int read_file(struct parser *parser, const char *path, struct phd_error *error)
{
	parser->path = path;
	parser->rule = NULL;
	return ini_file_read(path, on_line, parser, error);
}

static int is_drop_in(const struct dirent *entry)
{
	return fnmatch("*.conf", entry->d_name, FNM_PERIOD) == 0;
}

static int read_drop_ins(struct parser *parser, const char *path, struct phd_error *error)
{
	PHD_AUTO(free) struct dirent **entries = NULL;
	char name[PATH_MAX + NAME_MAX + 4];
	int count, r = 0;

	snprintf(name, sizeof(name), "%s.d", path);
	count = scandir(name, &entries, is_drop_in, alphasort);
	if (count < 0 && errno != ENOENT && errno != ENOTDIR)
		return phd_error_set(error, -errno, "cannot read %s: %m", name);

	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%s.d/%s", path, entries[i]->d_name);
		r = r ?: read_file(parser, name, error);
		free(entries[i]);
	}
	return r;
}

/* Only now is it known what the defaults are and what each rule has become. */
static int finish_and_check(const struct parser *parser, struct phd_error *error)
{
	struct config *config = parser->config;
	struct phd_error cause;

	if (config->rule_limits.targets == UNSET)
		config->rule_limits.targets = howmany(config->max_targets, RULE_TARGETS_PARTS);
	config->rule_limits.signals_hz = config->user_limits.signals_hz;

	if (phd_tracker_check_live(&config->defaults, &cause) < 0)
		return phd_error_set(error, -EINVAL, "%s: %s", parser->defaults_origin,
				     cause.message);

	for (struct rule *rule = config->rules; rule; rule = rule->next) {
		struct phd_settings own = rule->settings;

		rule->settings = config->defaults;
		phd_settings_overlay(&rule->settings, &own);
		if (*rule->match.unit || *rule->match.cgroup)
			phd_settings_prefer_group(&rule->settings);
		if (phd_match_is_empty(&rule->match))
			return phd_error_set(error, -EINVAL,
					     "%s: rule %s chooses no process; give it a unit, "
					     "cgroup, executable, command or user",
					     rule->origin, rule->name);
		if (phd_tracker_check_live(&rule->settings, &cause) < 0 ||
		    (rule->model && phd_tracker_check_trained(&own, &cause) < 0))
			return phd_error_set(error, -EINVAL, "%s: %s", rule->origin, cause.message);
	}
	return 0;
}

int config_load(const char *path, bool user_mode, struct config **ret, struct phd_error *error)
{
	PHD_AUTO(config_free) struct config *config = calloc(1, sizeof(*config));
	struct parser parser = { config, user_mode };
	PHD_AUTO(free) char *users_path = NULL;
	bool optional = !path;
	int r = 0;

	if (!config)
		return phd_error_set(error, -ENOMEM, "%m");

	phd_settings_init(&config->defaults);
	for (size_t i = 0; i < PHD_LENGTH(limits); i++)
		*limit_at(config, i) = limits[i].initial;

	if (!path && !user_mode)
		path = SYSCONFDIR "/phased/phased.conf";
	else if (!path &&
		 sd_path_lookup(SD_PATH_USER_CONFIGURATION, "phased/phased.conf", &users_path) >= 0)
		path = users_path;

	if (path) {
		r = read_file(&parser, path, error);
		if (r == -ENOENT && optional)
			r = 0;
		r = r ?: read_drop_ins(&parser, path, error);
	}
	r = r ?: finish_and_check(&parser, error);
	if (r < 0)
		return r;

	*ret = PHD_TAKE(config);
	return 0;
}

void config_free(struct config *config)
{
	for (struct rule *rule = config->rules, *next; rule; rule = next) {
		next = rule->next;
		phd_model_unref(rule->model);
		free(rule->origin);
		free(rule);
	}
	free(config);
}

const struct rule *config_rule(const struct config *config, const char *name)
{
	const struct rule *rule = config->rules;

	while (rule && strcmp(rule->name, name) != 0)
		rule = rule->next;
	return rule;
}

const struct rule *config_match(const struct config *config, pid_t pid)
{
	const struct rule *rule = config->rules;
	struct phd_identity identity;

	phd_identity_init(&identity, pid);
	while (rule && !phd_match_test(&rule->match, &identity))
		rule = rule->next;
	return rule;
}
