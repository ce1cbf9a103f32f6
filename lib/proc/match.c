/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "proc/match.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "proc/kernel-file.h"
#include "proc/privilege.h"

enum {
	/* The kernel keeps this much of a command's name. */
	COMMAND_LENGTH = 15,

	KNOWN_CGROUP = 1 << 0,
	KNOWN_EXECUTABLE = 1 << 1,
	KNOWN_COMMAND = 1 << 2,
	KNOWN_USER = 1 << 3,
};

void phd_match_init(struct phd_match *match, bool user_units)
{
	*match = (struct phd_match){ .user_units = user_units, .user = PHD_ANYONE };
}

static bool is_pattern(const char *text)
{
	return strpbrk(text, "*?[");
}

static bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static int store(char pattern[PHD_PATTERN_MAX], const char *value, const char *suffix,
		 struct phd_error *error)
{
	if (snprintf(pattern, PHD_PATTERN_MAX, "%s%s", value, suffix) >= PHD_PATTERN_MAX)
		return phd_error_set(error, -EINVAL, "'%.32s...' is longer than %d bytes", value,
				     PHD_PATTERN_MAX - 1);
	return 0;
}

static int set_unit(struct phd_match *match, const char *value, struct phd_error *error)
{
	bool typed = ends_with(value, ".service") || ends_with(value, ".scope") ||
		     ends_with(value, ".slice") || ends_with(value, "*");

	if (strpbrk(value, "/ \t,"))
		return phd_error_set(error, -EINVAL, "'%s' is not the name of one unit", value);
	return store(match->unit, value, typed ? "" : ".service", error);
}

static int set_cgroup(struct phd_match *match, const char *value, struct phd_error *error)
{
	static const char mount[] = "/sys/fs/cgroup/";
	char *path = strdupa(value);

	if (*path != '/')
		return phd_error_set(error, -EINVAL, "cgroup '%s' must start with /", value);
	if (strncmp(path, mount, strlen(mount)) == 0)
		path += strlen(mount) - 1;
	while (strlen(path) > 1 && ends_with(path, "/"))
		path[strlen(path) - 1] = '\0';
	return store(match->cgroup, path, path[1] ? "" : "*", error);
}

/* The kernel knows a program by the file at the end of its symbolic links. */
static int set_executable(struct phd_match *match, const char *value, struct phd_error *error)
{
	PHD_AUTO(free) char *resolved = realpath(value, NULL);

	if (*value != '/' && *value != '*')
		return phd_error_set(
			error, -EINVAL,
			"executable '%s' must be a whole path; for a name, use command", value);
	return store(match->executable, resolved ?: value, "", error);
}

static int set_command(struct phd_match *match, const char *value, struct phd_error *error)
{
	if (*value == '/')
		return phd_error_set(error, -EINVAL,
				     "command '%s' must be a name; for a path, use executable",
				     value);
	return store(match->command, is_pattern(value) ? value : strndupa(value, COMMAND_LENGTH),
		     "", error);
}

static int set_user(struct phd_match *match, const char *value, struct phd_error *error)
{
	const struct passwd *entry = getpwnam(value);
	char *end;
	unsigned long long number = strtoull(value, &end, 10);

	if (!entry && (*end || number >= PHD_ANYONE))
		return phd_error_set(error, -EINVAL, "there is no user '%s'", value);
	match->user = entry ? entry->pw_uid : number;
	return 0;
}

int phd_match_set(struct phd_match *match, const char *key, const char *value,
		  struct phd_error *error)
{
	static const struct {
		const char *key;
		int (*set)(struct phd_match *match, const char *value, struct phd_error *error);
	} parts[] = {
		{ "unit", set_unit },
		{ "cgroup", set_cgroup },
		{ "executable", set_executable },
		{ "command", set_command },
		{ "user", set_user },
		{ 0 },
	};

	for (size_t i = 0; parts[i].key; i++) {
		if (strcmp(key, parts[i].key) != 0)
			continue;
		if (!*value)
			return phd_error_set(error, -EINVAL, "%s has no value", key);
		return parts[i].set(match, value, error);
	}
	return phd_error_set(error, -ENOKEY, "processes cannot be chosen by '%s'", key);
}

bool phd_match_is_empty(const struct phd_match *match)
{
	return !*match->unit && !*match->cgroup && !*match->executable && !*match->command &&
	       match->user == PHD_ANYONE;
}

bool phd_match_is_one_service(const struct phd_match *match)
{
	return !is_pattern(match->unit) && ends_with(match->unit, ".service");
}

bool phd_match_equal(const struct phd_match *a, const struct phd_match *b)
{
	return a->user_units == b->user_units && a->user == b->user &&
	       strcmp(a->unit, b->unit) == 0 && strcmp(a->cgroup, b->cgroup) == 0 &&
	       strcmp(a->executable, b->executable) == 0 && strcmp(a->command, b->command) == 0;
}

void phd_identity_init(struct phd_identity *identity, pid_t pid)
{
	identity->pid = pid;
	identity->known = 0;
}

static bool first_time(struct phd_identity *identity, unsigned int part)
{
	bool known = identity->known & part;

	identity->known |= part;
	return !known;
}

static const char *command_of(struct phd_identity *identity)
{
	if (first_time(identity, KNOWN_COMMAND))
		phd_kernel_file_read(AT_FDCWD, identity->command, sizeof(identity->command),
				     "/proc/%d/comm", identity->pid);
	return identity->command;
}

/* The folder belongs to the effective user even where its files do not. */
static uid_t user_of(struct phd_identity *identity)
{
	struct stat folder;
	char path[32];

	if (first_time(identity, KNOWN_USER)) {
		snprintf(path, sizeof(path), "/proc/%d", identity->pid);
		identity->user = stat(path, &folder) == 0 ? folder.st_uid : PHD_ANYONE;
	}
	return identity->user;
}

static void read_executable(pid_t pid, char text[PATH_MAX])
{
	static const char upgraded[] = " (deleted)";
	PHD_AUTO(phd_privilege_restore) cap_t saved = phd_privilege_raise(PHD_PRIVILEGE_INSPECT);
	char path[32];
	ssize_t length;

	snprintf(path, sizeof(path), "/proc/%d/exe", phd_live_thread(pid));
	length = readlink(path, text, PATH_MAX - 1);
	text[length > 0 ? length : 0] = '\0';
	if (ends_with(text, upgraded))
		text[length - strlen(upgraded)] = '\0';
}

static const char *executable_of(struct phd_identity *identity)
{
	if (first_time(identity, KNOWN_EXECUTABLE))
		read_executable(identity->pid, identity->executable);
	return identity->executable;
}

/* Its place in systemd's hierarchy, which is the unified one unless there is one of that name. */
static const char *cgroup_of(struct phd_identity *identity)
{
	PHD_AUTO(phd_kernel_list_release) struct phd_kernel_list list = { 0 };
	char path[32];

	if (!first_time(identity, KNOWN_CGROUP))
		return identity->cgroup;

	*identity->cgroup = '\0';
	snprintf(path, sizeof(path), "/proc/%d/cgroup", phd_live_thread(identity->pid));
	list.file = fopen(path, "re");
	while (!*identity->cgroup && phd_kernel_list_next(&list)) {
		char *line = list.line;
		const char *controllers = strsep(&line, ":") ? strsep(&line, ":") : NULL;

		if (line && (!*controllers || strcmp(controllers, "name=systemd") == 0))
			snprintf(identity->cgroup, sizeof(identity->cgroup), "%s", line);
	}
	return identity->cgroup;
}

/* Backslashes are common in the names of units, and escape nothing here. */
static bool fits(const char *pattern, const char *text, int flags)
{
	return *text &&
	       (strcmp(pattern, text) == 0 || fnmatch(pattern, text, FNM_NOESCAPE | flags) == 0);
}

/* Slices lead down to one unit. What lies below is the unit's to name, so it counts only where the
 * unit is the user's manager and user units are meant. */
static bool in_unit(const struct phd_match *match, const char *cgroup)
{
	bool in_scope = !match->user_units;
	char *rest = strdupa(cgroup);

	for (const char *name; (name = strsep(&rest, "/"));) {
		if (in_scope && fits(match->unit, name, 0))
			return true;
		if (!in_scope && fits("user@*.service", name, 0))
			in_scope = true;
		else if (*name && !ends_with(name, ".slice"))
			break;
	}
	return false;
}

bool phd_match_test(const struct phd_match *match, struct phd_identity *identity)
{
	return (match->user == PHD_ANYONE || match->user == user_of(identity)) &&
	       (!*match->command || fits(match->command, command_of(identity), 0)) &&
	       (!*match->executable || fits(match->executable, executable_of(identity), 0)) &&
	       (!*match->cgroup || fits(match->cgroup, cgroup_of(identity), FNM_LEADING_DIR)) &&
	       (!*match->unit || in_unit(match, cgroup_of(identity)));
}
