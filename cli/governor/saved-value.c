/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/saved-value.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "base/cleanup.h"
#include "cli/common/message.h"
#include "proc/kernel-file.h"

#define POLICY "policy"
#define TEMPORARY "unfinished"

/* What a policy's request is until someone writes one: FREQ_QOS_MAX_DEFAULT_VALUE */
#define NO_LIMIT_KHZ INT_MAX

struct name {
	char text[sizeof(POLICY "4294967295")];
};

static struct name name_of(unsigned int policy)
{
	struct name name;

	snprintf(name.text, sizeof(name.text), POLICY "%u", policy);
	return name;
}

bool policy_parse_name(const char *name, unsigned int *ret)
{
	if (strncmp(name, POLICY, strlen(POLICY)) != 0)
		return false;
	*ret = (unsigned int)strtoul(name + strlen(POLICY), NULL, 10);
	return strcmp(name, name_of(*ret).text) == 0;
}

int policy_open_folder(const struct folders *folders, unsigned int policy)
{
	int fd = openat(folders->cpufreq, name_of(policy).text, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* There is no fsync(): what stops the machine resets the frequencies too. */
static int save(const struct saved_value *saved, struct phd_error *error)
{
	int state = saved->folders->state;
	PHD_AUTO(close)
	int fd = openat(state, TEMPORARY, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0 ||
	    dprintf(fd, "%s %s %s %s %lu\n", saved->attribute->name, saved->earlier.text,
		    saved->written.text, saved->previous.text, saved->probed_khz) < 0 ||
	    renameat(state, TEMPORARY, state, name_of(saved->policy).text) < 0)
		return phd_error_set(error, -errno, "cannot save the value of policy%u in %s: %m",
				     saved->policy, saved->folders->state_path);
	return 0;
}

bool saved_value_load(struct saved_value *saved)
{
	char line[5 * CPUFREQ_VALUE_MAX + 1], attribute[CPUFREQ_VALUE_MAX];
	struct cpufreq_value probed = { 0 };
	struct saved_value loaded = { saved->folders, .policy = saved->policy, .active = true };

	phd_kernel_file_read(saved->folders->state, line, sizeof(line), "%s",
			     name_of(saved->policy).text);
	if (sscanf(line, "%31s %31s %31s %31s %31s", attribute, loaded.earlier.text,
		   loaded.written.text, loaded.previous.text, probed.text) >= 4)
		loaded.attribute = cpufreq_find_attribute(attribute);
	loaded.probed_khz = cpufreq_value_number(&probed);
	if (loaded.attribute)
		*saved = loaded;
	return loaded.attribute;
}

static void finish(struct saved_value *saved)
{
	if (!is_dry_run(saved->folders))
		unlinkat(saved->folders->state, name_of(saved->policy).text, 0);
	saved->active = false;
}

static enum saved_state state_of(struct saved_value *saved, const struct cpufreq_value *shown)
{
	const struct cpufreq_attribute *attribute = saved->attribute;

	if (saved->probed_khz)
		return SAVED_CHANGED;
	if (cpufreq_shows(attribute, shown, &saved->written)) {
		saved->shown = true;
		return SAVED_IN_FORCE;
	}
	return !saved->shown && (cpufreq_shows(attribute, shown, &saved->previous) ||
				 cpufreq_value_equals(shown, &saved->earlier))
		       ? SAVED_PENDING
		       : SAVED_CHANGED;
}

enum saved_state saved_value_check(struct saved_value *saved)
{
	PHD_AUTO(close) int policy = policy_open_folder(saved->folders, saved->policy);
	struct cpufreq_value shown;

	if (!saved->active || is_dry_run(saved->folders) ||
	    cpufreq_read(saved->attribute, policy, &shown) < 0)
		return SAVED_IN_FORCE;
	return state_of(saved, &shown);
}

static int explain(const struct saved_value *saved, const struct cpufreq_value *value, int code,
		   struct phd_error *error)
{
	const char *advice = "";

	if (code == -EBUSY)
		advice = saved->attribute->clamped
				 ? "; its CPUs may be offline"
				 : "; its CPUs are offline, or its scaling_governor is "
				   "performance";
	return phd_error_set(error, code, "cannot write %s to %s/policy%u/%s: %m%s", value->text,
			     saved->folders->cpufreq_path, saved->policy, saved->attribute->file,
			     advice);
}

static int write_saved(struct saved_value *saved, const struct saved_value *next,
		       struct phd_error *error)
{
	PHD_AUTO(close) int policy = policy_open_folder(saved->folders, saved->policy);
	int r;

	if (saved_value_check(saved) == SAVED_CHANGED)
		return 1;

	r = save(next, error);
	if (r < 0)
		return r;

	r = cpufreq_write(saved->attribute, policy, &next->written);
	if (r < 0 && !saved->active)
		finish(saved);
	return r < 0 ? explain(saved, &next->written, r, error) : 0;
}

int saved_value_lower(struct saved_value *saved, const struct cpufreq_value *value,
		      struct phd_error *error)
{
	struct saved_value next = { saved->folders,
				    saved->attribute,
				    saved->policy,
				    .active = true,
				    saved->earlier,
				    *value,
				    saved->active ? saved->written : *value };
	int r = is_dry_run(saved->folders) ? 0 : write_saved(saved, &next, error);

	if (!r)
		*saved = next;
	return r;
}

/* Returns 1 if the limit `probed_khz` is someone's request, and 0 if the kernel imposes it. Only
 * the first gives way to a request for a step more. That it has not done so yet proves nothing, as
 * the work queue may be late; so the step below is written first, from which it moves either way.
 */
static int probe(const struct saved_value *saved, int policy)
{
	const struct cpufreq_attribute *limit = saved->attribute;
	unsigned long khz = saved->probed_khz, below_khz = cpufreq_step_below(policy, khz);
	struct cpufreq_value below = cpufreq_value_of(below_khz);
	struct cpufreq_value above = cpufreq_value_of(cpufreq_step_above(policy, khz));
	struct cpufreq_value before = cpufreq_value_of(khz), after;
	int r = 0;

	if (below_khz)
		r = cpufreq_write(limit, policy, &below)
			    ?: cpufreq_await(limit, policy, &below, true, &before);
	else if (cpufreq_hides_request(policy, khz))
		return 0;

	/* The kernel's limit may have gone lower still. */
	if (r < 0 && (r != -ETIMEDOUT || cpufreq_value_number(&before) >= khz))
		return r;

	r = cpufreq_write(limit, policy, &above)
		    ?: cpufreq_await(limit, policy, &before, false, &after);
	if (r < 0)
		return r == -ETIMEDOUT ? 0 : r;
	return cpufreq_value_number(&after) > khz;
}

/* Returns 1 if the limit was someone's request, which is then in force again. */
static int keep_if_requested(struct saved_value *saved, int policy)
{
	struct cpufreq_value theirs = cpufreq_value_of(saved->probed_khz), shown;
	int r = save(saved, NULL) ?: probe(saved, policy);

	if (r <= 0)
		return r;

	r = cpufreq_write(saved->attribute, policy, &theirs);
	if (r < 0)
		return r;
	cpufreq_await(saved->attribute, policy, &theirs, true, &shown);
	saved->earlier = theirs;
	return 1;
}

/* The file's age tells, also after a crash. */
static bool may_be_on_its_way(const struct saved_value *saved)
{
	struct stat file;

	return !saved->shown &&
	       fstatat(saved->folders->state, name_of(saved->policy).text, &file, 0) == 0 &&
	       time(NULL) - file.st_mtime <= 1;
}

/* The highest limit that a request of ours may give. A crash may have come before the last write.
 */
static unsigned long highest_own_khz(const struct saved_value *saved, int policy)
{
	if (saved->probed_khz)
		return cpufreq_step_above(policy, saved->probed_khz);
	return MAX(cpufreq_value_number(&saved->written),
		   saved->shown ? 0 : cpufreq_value_number(&saved->previous));
}

/* Returns 1 if the policy's value is someone else's now, and 0 if ours is still to be undone. */
static int yield(struct saved_value *saved, int policy)
{
	const struct cpufreq_attribute *attribute = saved->attribute;
	struct cpufreq_value shown;
	unsigned long khz;
	int r = policy < 0 ? policy : cpufreq_read(attribute, policy, &shown);

	if (r < 0 || state_of(saved, &shown) != SAVED_CHANGED ||
	    (!saved->probed_khz && cpufreq_value_equals(&shown, &saved->earlier)))
		return MIN(r, 0);
	if (cpufreq_is_overridden(attribute, policy))
		return -EBUSY;

	khz = cpufreq_value_number(&shown);
	if (attribute->clamped && khz <= highest_own_khz(saved, policy)) {
		/* A probe could only mislead: if turbo came back meanwhile, the limit would follow
		 * it. */
		if (!saved->probed_khz && cpufreq_is_held_at_base(policy, khz))
			return 0;
		saved->probed_khz = saved->probed_khz ?: khz;
		return keep_if_requested(saved, policy);
	}

	/* The kernel only ever lowers a request, so a higher limit is another's, unless ours is
	 * still on its way. It may be cut down itself, and so is not written again. */
	if (attribute->clamped && !saved->probed_khz && may_be_on_its_way(saved) &&
	    cpufreq_await(attribute, policy, &saved->written, true, &shown) == 0)
		return 0;
	saved->earlier = shown;
	saved->probed_khz = 0;
	return 1;
}

int saved_value_restore(struct saved_value *saved, struct phd_error *error)
{
	PHD_AUTO(close) int policy = policy_open_folder(saved->folders, saved->policy);
	int r = 0;

	if (!is_dry_run(saved->folders))
		r = yield(saved, policy)
			    ?: cpufreq_write(saved->attribute, policy, &saved->earlier);
	if (r < 0)
		return explain(saved, &saved->earlier, r, error);

	finish(saved);
	return r;
}

int saved_value_probe(struct saved_value *saved, struct phd_error *error)
{
	struct saved_value next = *saved;
	int r;

	if (is_dry_run(saved->folders))
		return 1;

	next.active = true;
	next.probed_khz = cpufreq_value_number(&saved->earlier);
	next.earlier = next.written = next.previous = cpufreq_value_of(NO_LIMIT_KHZ);
	r = save(&next, error);
	if (r < 0)
		return r;
	*saved = next;
	return saved_value_restore(saved, error);
}

void saved_value_await(const struct saved_value *saved)
{
	PHD_AUTO(close) int policy = policy_open_folder(saved->folders, saved->policy);
	struct cpufreq_value shown;

	if (*saved->written.text && !is_dry_run(saved->folders))
		cpufreq_await(saved->attribute, policy, &saved->written, false, &shown);
}

/* Fills `report` whether or not it fails. */
static int recover(const struct folders *folders, unsigned int number, struct phd_error *report)
{
	struct saved_value saved = { folders, .policy = number };
	int r;

	if (!saved_value_load(&saved))
		return phd_error_set(
			report, -EBADMSG,
			"%s/policy%u holds no saved value; check that policy, and remove the file",
			folders->state_path, number);

	r = saved_value_restore(&saved, report);
	if (r < 0)
		return r;

	/* Whoever comes next must not take our value for the usual one. */
	saved_value_await(&saved);
	snprintf(report->message, sizeof(report->message),
		 r ? "policy%u: someone else has set %s to %s, which stays"
		   : "policy%u: %s is back at %s",
		 number, saved.attribute->file, saved.earlier.text);
	return 0;
}

int saved_values_restore(const struct folders *folders)
{
	PHD_AUTO(free) struct phd_error *reports = NULL;
	struct dirent **entries;
	int count = scandirat(folders->state, ".", &entries, NULL, versionsort), status = 0;
	unsigned int number, done = 0;

	if (count < 0)
		return fail("cannot read %s: %m", folders->state_path);

	reports = need(calloc(count + 1, sizeof(*reports)));
	for (int i = 0; i < count; i++) {
		if (policy_parse_name(entries[i]->d_name, &number) &&
		    recover(folders, number, &reports[done++]) < 0)
			status = EXIT_FAILURE;
		free(entries[i]);
	}
	free(entries);

	/* These come last, since a terminal that is stopped or a pipe that is full would block. */
	for (unsigned int i = 0; i < done; i++)
		say("%s", reports[i].message);
	return status;
}
