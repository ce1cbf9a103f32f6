/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/storage/recall.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "base/bus.h"
#include "base/hash.h"
#include "daemon/targets/manager.h"
#include "daemon/targets/owner.h"
#include "model/build.h"
#include "phase/phase-set-file.h"
#include "proc/kernel-file.h"
#include "proc/maps.h"

/* By then a new phase has enough samples to be told from others. */
#define GIVE_AFTER_USEC (250 * PHD_MSEC / PHD_USEC)

struct recall {
	struct set_cache *cache;
	struct target *target;
	struct cached_set *cached; /* that the tracker uses, or NULL */
	struct cached_set *chosen; /* that it is about to, or NULL */
	sd_event_source *timer;	   /* while it has news */
	PHD_LIST(uid_t) users;	   /* of the members that no other member has started */
	uint64_t run;		   /* or 0, until it is known again */
};

/* What a target runs now. The program comes first. */
struct builds {
	struct phd_build *items;
	size_t count;
};

static void builds_release_at(struct builds *builds)
{
	free(builds->items);
}

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
	return phd_hash_mix(hash) + phd_hash_bytes(bytes, size);
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	return mix(hash, text, strlen(text));
}

static uint64_t mix_build(uint64_t hash, const struct phd_build *build)
{
	return mix(mix_text(hash, build->name), build->id, build->id_size);
}

static struct phd_build kernel_build(void)
{
	struct phd_build build = { "[kernel]", .id_size = sizeof(uint64_t) };
	struct utsname names = { 0 };
	uint64_t id;

	uname(&names);
	id = mix_text(mix_text(0, names.release), names.version);
	memcpy(build.id, &id, sizeof(id));
	return build;
}

static int add_build(struct builds *builds, const struct phd_build *build)
{
	if (phd_build_find(builds->items, builds->count, build, &(unsigned int){ 0 }) ==
	    PHD_BUILD_SAME)
		return 0;
	return PHD_LIST_APPEND(builds, *build);
}

static int add_space(struct builds *builds, const struct phd_space *space)
{
	struct phd_build build;
	int r = 0;

	for (unsigned int i = 0; i < space->regions.count && r >= 0; i++)
		if (phd_build_of_module(space->regions.items[i].place.module, &build))
			r = add_build(builds, &build);
	return r;
}

static int take_mapping(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	return phd_space_take(userdata, record);
}

/* The sampler has not read the first member's mappings if that has only slept, and is behind with
 * them after an exec. Linux maps the program below its libraries. */
static int list_builds(const struct target *target, struct builds *builds)
{
	struct phd_member *first = target->status->members;
	struct phd_build kernel = kernel_build();
	struct phd_space space = { 0 };
	int r = phd_process_each_new_mapping(first->process, &space, 0,
					     &(struct phd_record_sink){ take_mapping, &space },
					     &(size_t){ 0 }, NULL);

	r = r ?: add_space(builds, &space) ?: add_space(builds, &first->mappings.space);
	phd_space_release(&space);
	if (!builds->count)
		return -ESRCH;

	FOR_EACH_MEMBER(member, first->next)
		r = r ?: add_space(builds, &member->mappings.space);
	return r ?: add_build(builds, &kernel);
}

static bool has_user(const struct recall *recall, uid_t user)
{
	for (size_t i = 0; i < recall->users.count; i++)
		if (recall->users.items[i] == user)
			return true;
	return false;
}

/* Which process a service starts with, and as which user, depends on the moment: it may be a script
 * that soon exits. So its unit stands for both its program and its users. */
static bool is_service(const struct target *target)
{
	return target->match && phd_match_is_one_service(target->match);
}

/* A server that runs its workers as another user answers for them. Returns whether the member has
 * brought another user. */
static bool add_user(struct recall *recall, const struct member *member)
{
	const struct target *target = recall->target;
	const struct member *parent;
	struct phd_task task;
	uid_t user;

	if (is_service(target) || phd_process_task(member->process, member->pid, &task) < 0)
		return false;

	parent = members_find(target->manager->members, task.parent);
	return !(parent && parent->target == target) &&
	       owner_find(member->process, false, &user, NULL) == 0 && !has_user(recall, user) &&
	       PHD_LIST_APPEND(&recall->users, user) == 0;
}

static int find_users(struct recall *recall)
{
	recall->users.count = 0;
	for (const struct member *each = recall->target->members; each; each = each->next)
		add_user(recall, each);
	return recall->users.count || is_service(recall->target) ? 0 : -ESRCH;
}

/* Of all that changes what the detectors see, or what they make of it */
static uint64_t hash_method(const struct target *target)
{
	const struct phd_source *source = &target->status->event_set->source;
	const struct phd_settings *settings = target->status->settings;
	const uint8_t choices[] = { PHD_SET_FILE_VERSION, settings->detector, target->group,
				    source->kernel, source->memory };
	uint64_t hash = mix(0, choices, sizeof(choices));

	for (unsigned int i = 0; i < source->layout.count; i++)
		hash = mix_text(hash, source->layout.counters[i].name);
	return hash;
}

static struct set_key first_key(const struct recall *recall, const struct phd_build *program)
{
	const struct target *target = recall->target;
	uint64_t hash = mix_text(mix_text(hash_method(target), target->rule), target_unit(target));
	uid_t user = target->owner == PHD_ANYONE ? 0 : target->owner;

	if (is_service(target))
		hash = mix(mix_text(hash, target->match->unit), &target->match->user,
			   sizeof(uid_t));
	else
		hash = mix_build(hash, program);
	hash = phd_hash_mix(mix(hash, &target->owner, sizeof(target->owner)));
	for (size_t i = 0; i < recall->users.count; i++) {
		hash += mix(0, &recall->users.items[i], sizeof(uid_t));
		if (recall->users.items[i] != PHD_ANYONE)
			user = MAX(user, recall->users.items[i]);
	}
	return (struct set_key){ hash, user };
}

/* A build that the target has in place of one that the set depends on, or NULL */
static const struct phd_build *find_conflict(const struct phd_phase_set *set,
					     const struct builds *builds)
{
	for (size_t i = 0; i < set->builds.count; i++) {
		unsigned int at = 0;

		if (phd_build_find(builds->items, builds->count, &set->builds.items[i], &at) ==
		    PHD_BUILD_OTHER)
			return &builds->items[at];
	}
	return NULL;
}

/* Which libraries matter is known only from the phases. So each one that rules a set out joins the
 * key, and leads to the next set. */
static struct cached_set *find_set(struct recall *recall, const struct builds *builds)
{
	struct set_key key = first_key(recall, builds->items);

	/* A service's script shows nothing of the build that it is about to start. */
	if (is_service(recall->target) && recall->cached &&
	    !find_conflict(&recall->cached->set, builds))
		key = recall->cached->key;

	for (;;) {
		struct cached_set *cached = set_cache_get(recall->cache, &key);
		const struct phd_build *other = cached ? find_conflict(&cached->set, builds) : NULL;

		if (!other)
			return cached;
		key.hash = mix_build(key.hash, other);
		set_cache_put(recall->cache, cached);
	}
}

static uint64_t run_of(const struct member *member)
{
	uint64_t process[] = { member->pid, member->start_nsec };
	char boot[48] = "";

	phd_kernel_file_read(AT_FDCWD, boot, sizeof(boot), "/proc/sys/kernel/random/boot_id");
	return mix(mix_text(0, boot), process, sizeof(process));
}

static struct phd_phase_set *choose(void *userdata, uint64_t *run)
{
	PHD_AUTO(builds_release) struct builds builds = { 0 };
	struct recall *recall = userdata;
	const struct target *target = recall->target;
	struct cached_set *cached;

	if (!target->members || !target->status->members || find_users(recall) < 0 ||
	    list_builds(target, &builds) < 0)
		return NULL;

	cached = find_set(recall, &builds);
	if (!cached)
		return NULL;

	set_cache_reserve(recall->cache, cached);
	set_cache_put(recall->cache, recall->chosen);
	recall->chosen = cached;
	*run = recall->run = recall->run ?: run_of(target->members);
	return &cached->set;
}

static void on_joined(void *userdata, struct phd_phase_set *set)
{
	struct recall *recall = userdata;

	if (recall->cached)
		set_cache_note_change(recall->cache, recall->cached);
	set_cache_put(recall->cache, recall->cached);
	recall->cached = PHD_TAKE(recall->chosen);
}

static void give(struct recall *recall)
{
	struct phd_tracker *tracker = phd_session_tracker(recall->target->session);

	recall->timer = sd_event_source_disable_unref(recall->timer);
	/* A process can change its user without an exec. */
	if (recall->cached && recall->target->members && add_user(recall, recall->target->members))
		phd_tracker_choose_again(tracker, true);
	if (!phd_tracker_has_news(tracker))
		return;

	if (phd_tracker_give(tracker) < 0)
		target_log(recall->target, LOG_WARNING, "store", "cannot remember its phases: %s",
			   strerror(ENOMEM));
	set_cache_note_change(recall->cache, recall->cached);
}

static int on_timer(sd_event_source *source, uint64_t usec, void *userdata)
{
	give(userdata);
	return 0;
}

static void on_learnt(void *userdata)
{
	struct recall *recall = userdata;

	if (!recall->timer)
		sd_event_add_time_relative(recall->cache->loop, &recall->timer, CLOCK_MONOTONIC,
					   GIVE_AFTER_USEC, GIVE_AFTER_USEC / 2, on_timer, recall);
}

static void start(struct set_cache *cache, struct target *target)
{
	struct phd_tracker *tracker = phd_session_tracker(target->session);
	struct phd_build kernel = kernel_build();
	struct phd_set_source source = { &kernel, choose, on_joined, on_learnt };

	phd_tracker_name_set(tracker, set_cache_new_name());
	if (!target->status->settings->remember || !phd_tracker_can_share(tracker))
		return;

	source.userdata = target->recall = malloc(sizeof(*target->recall));
	if (target->recall)
		*target->recall = (struct recall){ cache, target };
	if (!target->recall || phd_tracker_share(tracker, &source) < 0)
		target_log(target, LOG_WARNING, "store", "cannot remember its phases: %s",
			   strerror(ENOMEM));
}

/* A group that had no process left may have come back as anything. */
static void on_member(struct recall *recall)
{
	const struct member *first = recall->target->members;
	bool other_user = add_user(recall, first->prev);

	if (!first->next)
		recall->run = 0;
	if (!first->next || other_user)
		phd_tracker_choose_again(phd_session_tracker(recall->target->session), other_user);
}

static void finish(struct recall *recall)
{
	give(recall);
	set_cache_put(recall->cache, recall->cached);
	set_cache_put(recall->cache, recall->chosen);
	free(recall->users.items);
	free(recall);
}

void recall_on_target_event(void *userdata, struct target *target, const struct target_event *event)
{
	if (event->kind == TARGET_ADDED || event->kind == TARGET_LOST_MODEL)
		start(userdata, target);
	else if (event->kind == TARGET_JOINED && target->recall)
		on_member(target->recall);
	else if (event->kind == TARGET_ENDED && target->recall)
		finish(PHD_TAKE(target->recall));
}

const char *recall_note(const struct target *target)
{
	const struct recall *recall = target->recall;

	return recall && recall->cached && recall->cached->failed ? recall->cache->failure.message
								  : NULL;
}
