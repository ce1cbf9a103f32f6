/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/history/recorder.h"

#include <endian.h>
#include <sys/param.h>
#include <sys/random.h>

#include "daemon/targets/manager.h"
#include "daemon/targets/owner.h"
#include "proc/clock.h"

/* A target starts in the idle phase. A shorter stay there only means that nothing was known yet. */
#define FIRST_IDLE_NSEC PHD_SEC
/* How old the stored rates and code of a visit in progress may be */
#define REFRESH_NSEC (60 * PHD_SEC)
/* How often a process is asked again whether it is still its user's */
#define READER_CHECK_NSEC (10 * PHD_SEC)
/* A visit with less CPU time keeps half of its code. Those are the many. */
#define FULL_CODE_NSEC (2 * PHD_SEC)

enum {
	STORED_STACKS_MAX = 24
};

struct visit_recorder {
	struct history_target identity;
	uint64_t reader_checked_nsec;
	struct phd_visit_tally tally;
	struct history_entry *entry; /* what has not been collected, or NULL */

	/* How many stacks a phase had when they were stored. Phases take turns in a slot. */
	struct stored_stacks {
		uint32_t phase, count;
	} stored[PHD_PHASES_MAX];

	/* The visit in progress, unless the target is paused */
	bool ongoing;
	bool running, announced;
	struct history_visit visit; /* without its end, and what its samples show */
	uint64_t start_nsec, observed_nsec;
	uint64_t refresh_nsec; /* when it is next collected */
};

static int64_t wall_usec(uint64_t time_nsec)
{
	return phd_wall_nsec(time_nsec) / (int64_t)PHD_USEC;
}

/* As access_check_code() decides for a living target */
static uid_t find_reader(const struct target *target)
{
	uid_t user = PHD_ANYONE;

	if (target->group)
		return target->owner;
	if (target->manager->user_mode || owner_find(target->process, false, &user, NULL) < 0 ||
	    owner_check_living(user, target->process, NULL) < 0)
		return PHD_ANYONE;
	return user;
}

/* A process that has once been out of its user's reach stays so. */
static void check_reader(const struct target *target, uint64_t patience_nsec)
{
	struct visit_recorder *recorder = target->recorder;
	uint64_t now_nsec = phd_now_nsec();

	if (target->group || now_nsec < recorder->reader_checked_nsec + patience_nsec)
		return;
	recorder->reader_checked_nsec = now_nsec;
	if (owner_check(recorder->identity.reader, target->process, NULL) == -EACCES)
		recorder->identity.reader = PHD_ANYONE;
}

static void identify(const struct target *target)
{
	struct history_target *identity = &target->recorder->identity;

	while (getrandom(&identity->key, sizeof(identity->key), GRND_INSECURE) < 0)
		continue;
	identity->reader = find_reader(target);
	snprintf(identity->name, sizeof(identity->name), "%s", target->status->name);
	target->recorder->reader_checked_nsec = 0;
	memset(target->recorder->stored, 0, sizeof(target->recorder->stored));
}

static struct history_entry *get_entry(struct visit_recorder *recorder)
{
	return recorder->entry = recorder->entry ?: history_entry_new(&recorder->identity);
}

static struct history_entry *take_entry(struct visit_recorder *recorder)
{
	if (get_entry(recorder))
		recorder->entry->target = recorder->identity;
	return PHD_TAKE(recorder->entry);
}

static char *format_rates(const struct phd_rates *rates)
{
	char text[sizeof(*rates) * 2] = "", *end = text;

	for (unsigned int i = 0; i < rates->count; i++)
		end += sprintf(end, "%.4g %s\n", rates->items[i].value, rates->items[i].name);
	return strdup(text);
}

static char *format_processes(const struct phd_shares *shares)
{
	char text[sizeof(*shares) * 2] = "", *end = text;

	for (const struct phd_share *share = shares->items; share < shares->items + shares->count;
	     share++)
		end += sprintf(end, "%u %.3g %s\n", share->pid, share->share, share->name);
	return strdup(text);
}

static uint64_t place_of(struct history_entry *entry, const struct phd_code_map *map,
			 uint64_t address)
{
	struct phd_place place = phd_space_find(&map->places, address);
	const struct phd_module *module = place.module;
	uint64_t file = PHD_BUS_FILE_KERNEL;

	if (address >> 63) {
		place.offset = address;
	} else if (module &&
		   history_entry_add_file(entry, PHD_BUS_FILE_FIRST + module->index, module->path,
					  module->build_id, module->build_id_size) == 0) {
		file = PHD_BUS_FILE_FIRST + module->index;
	} else {
		return PHD_BUS_FILE_UNKNOWN;
	}
	return file << PHD_BUS_OFFSET_BITS | place.offset % (UINT64_C(1) << PHD_BUS_OFFSET_BITS);
}

static void describe_work(const struct target *target, const struct phd_visit_totals *work,
			  struct history_visit *visit)
{
	const struct phd_code_map *map = phd_tracker_code_map(phd_session_tracker(target->session));
	size_t count = work->code.count;
	struct phd_shares processes;
	struct phd_rates rates;

	phd_totals_rates(&work->totals, &target_history(target)->basis,
			 visit->length_usec * PHD_USEC, &rates);
	visit->rates = format_rates(&rates);
	phd_programs_rank(&work->processes, work->totals.span_nsec, &processes);
	visit->processes = format_processes(&processes);

	if (work->totals.span_nsec < (double)FULL_CODE_NSEC)
		count = MIN(count, PHD_VISIT_CODE_MAX / 2);
	visit->code = PHD_ZEROS(visit->code, count);
	for (size_t i = 0; visit->code && i < count; i++)
		visit->code[visit->code_count++] =
			htole64(place_of(target->recorder->entry, map,
					 work->code.addresses[i * work->code.count / count]));
}

static void store_stacks(const struct target *target, const struct phd_stack_set *set)
{
	const struct phd_code_map *map = phd_tracker_code_map(phd_session_tracker(target->session));
	struct visit_recorder *recorder = target->recorder;
	struct history_stacks stacks = { .phase = recorder->visit.phase };
	uint64_t frames[STORED_STACKS_MAX * (PHD_STACK_DEPTH_MAX + 1)];
	unsigned int count = MIN(set->count, STORED_STACKS_MAX);

	for (unsigned int i = 0; i < count; i++) {
		struct phd_stack stack = phd_stack_set_at(set, i * set->count / count);

		for (unsigned int k = stack.frames[0] >> 63; k < stack.depth; k++)
			frames[stacks.count++] =
				htole64(place_of(recorder->entry, map, stack.frames[k]));
		frames[stacks.count++] = HISTORY_STACK_END;
	}
	memcpy(stacks.phase_set, recorder->visit.phase_set, PHD_SET_NAME_SIZE);
	history_entry_add_stacks(recorder->entry, stacks, frames);
}

/* A phase gets its stacks in its first visits, so later ones store none. */
static void add_new_stacks(const struct target *target)
{
	const struct phd_history *history = target_history(target);
	uint32_t id = target->recorder->visit.phase;
	struct stored_stacks *stored = &target->recorder->stored[id % PHD_PHASES_MAX];
	struct phd_stack_set set;

	for (unsigned int i = 0; i < history->table.count; i++) {
		if (history->table.phases[i]->id != id)
			continue;
		phd_history_stacks(history, i, history->ring->end, &set);
		if ((stored->phase != id || stored->count != phd_stack_set_offered(&set)) &&
		    phd_stack_set_has_callers(&set))
			store_stacks(target, &set);
		*stored = (struct stored_stacks){ id, phd_stack_set_offered(&set) };
	}
}

/* Adds the visit in progress as it was at a time, by which `observed_nsec` had been observed. */
static void add_visit(const struct target *target, const struct phd_visit_totals *work,
		      uint64_t end_nsec, uint64_t observed_nsec, bool ongoing)
{
	struct visit_recorder *recorder = target->recorder;
	uint64_t length_nsec = observed_nsec - MIN(observed_nsec, recorder->observed_nsec);
	struct history_visit visit = recorder->visit;

	if (!recorder->ongoing || length_nsec < PHD_USEC ||
	    (!recorder->announced && !ongoing && length_nsec < FIRST_IDLE_NSEC) ||
	    !get_entry(recorder))
		return;

	visit.ongoing = ongoing;
	visit.length_usec = length_nsec / PHD_USEC;
	/* The clock may have been set back. */
	visit.end_usec = MAX(wall_usec(end_nsec), visit.start_usec + (int64_t)visit.length_usec);
	if (recorder->running) {
		describe_work(target, work, &visit);
		add_new_stacks(target);
	}
	history_entry_add_visit(recorder->entry, &visit);
}

static void add_visit_so_far(const struct target *target, bool ongoing)
{
	const struct phd_history *history = target_history(target);
	uint64_t now_nsec = phd_now_nsec();
	struct phd_visit_totals work;

	phd_history_visit_totals(history, &work);
	add_visit(target, &work, now_nsec, phd_history_observed_nsec(history, now_nsec), ongoing);
}

static void begin_visit(struct visit_recorder *recorder, uint64_t start_nsec,
			uint64_t observed_nsec)
{
	recorder->ongoing = true;
	recorder->visit.start_usec = wall_usec(start_nsec);
	recorder->start_nsec = start_nsec;
	recorder->observed_nsec = observed_nsec;
	recorder->refresh_nsec = 0;
}

/* After a pause or an exec, the same phase goes on as a new visit. */
static void begin_visit_again(const struct target *target)
{
	const struct phd_history *history = target_history(target);
	struct visit_recorder *recorder = target->recorder;
	uint64_t now_nsec = phd_now_nsec();

	recorder->tally = (struct phd_visit_tally){ .first = history->ring->end };
	recorder->visit.first = false;
	begin_visit(recorder, now_nsec, phd_history_observed_nsec(history, now_nsec));
	recorder->ongoing = !target->status->paused;
}

static void set_class(struct visit_recorder *recorder, enum phd_class class)
{
	snprintf(recorder->visit.class, HISTORY_WORD_MAX, "%s", phd_class_name(class));
	recorder->refresh_nsec = 0;
}

static void take_transition(const struct target *target, const struct phd_transition *transition)
{
	const struct phd_history *history = target_history(target);
	struct visit_recorder *recorder = target->recorder;
	uint64_t onset_nsec = MAX(transition->onset_nsec, recorder->start_nsec);
	uint64_t observed_nsec =
		MAX(history->onset_nsec - history->start_nsec - history->onset_unobserved_nsec,
		    recorder->observed_nsec);

	check_reader(target, READER_CHECK_NSEC);
	add_visit(target, &recorder->tally.announced, onset_nsec, observed_nsec, false);

	recorder->visit = (struct history_visit){ .visits = 1,
						  .phase = transition->to,
						  .first = transition->first };
	memcpy(recorder->visit.phase_set, transition->phase_set, PHD_SET_NAME_SIZE);
	snprintf(recorder->visit.wait, HISTORY_WORD_MAX, "%s", transition->wait ?: "");
	set_class(recorder, transition->class);
	recorder->running = history->phase->behaviour.running;
	recorder->announced = true;
	begin_visit(recorder, onset_nsec, observed_nsec);
	recorder->ongoing = !target->status->paused;
}

static void take_merge(struct visit_recorder *recorder, uint32_t gone, uint32_t kept)
{
	struct history_merge merge = { .gone = gone, .kept = kept };

	memcpy(merge.phase_set, recorder->visit.phase_set, PHD_SET_NAME_SIZE);
	if (get_entry(recorder))
		PHD_LIST_APPEND(&recorder->entry->merges, merge);
}

/* A process that ends before anything is known of it leaves no trace. */
static struct history_entry *finish(const struct target *target)
{
	struct visit_recorder *recorder = target->recorder;

	add_visit_so_far(target, false);
	return recorder->entry || recorder->refresh_nsec ? take_entry(recorder) : NULL;
}

struct history_entry *recorder_take_event(struct target *target, const struct target_event *event)
{
	const struct phd_event *phase = event->phase;
	struct history_entry *last = NULL;

	switch (event->kind) {
	case TARGET_PHASE:
		if (phase->kind == PHD_EVENT_TRANSITION)
			take_transition(target, phase->transition);
		else if (phase->kind == PHD_EVENT_CLASS)
			set_class(target->recorder, phase->class.class);
		else if (phase->kind == PHD_EVENT_MERGE)
			take_merge(target->recorder, phase->merge.gone, phase->merge.kept);
		return NULL;
	case TARGET_PAUSE_CHANGED:
		add_visit_so_far(target, false);
		begin_visit_again(target);
		return NULL;
	case TARGET_RENAMED:
		last = finish(target);
		identify(target);
		begin_visit_again(target);
		return last;
	case TARGET_ENDED:
		return finish(target);
	default:
		return NULL;
	}
}

struct history_entry *recorder_collect(struct target *target, bool exact)
{
	struct visit_recorder *recorder = target->recorder;
	uint64_t now_nsec = phd_now_nsec();

	if (!exact && !recorder->entry && now_nsec < recorder->refresh_nsec)
		return NULL;

	check_reader(target, exact ? 0 : READER_CHECK_NSEC);
	add_visit_so_far(target, true);
	recorder->refresh_nsec =
		recorder->running && recorder->ongoing
			? now_nsec + MIN(now_nsec - recorder->start_nsec, REFRESH_NSEC)
			: UINT64_MAX;
	return take_entry(recorder);
}

size_t recorder_bytes(const struct target *target)
{
	return target->recorder->entry ? target->recorder->entry->bytes : 0;
}

bool recorder_is_busy(const struct target *target)
{
	const struct phd_behaviour *behaviour = &target_history(target)->phase->behaviour;

	return target->recorder->ongoing &&
	       (behaviour->running ||
		(behaviour->wait && !phd_wait_is_suspension(behaviour->wait)));
}

void recorder_start(struct target *target, sd_id128_t boot, int64_t run)
{
	const struct phd_history *history = target_history(target);
	struct visit_recorder *recorder = calloc(1, sizeof(*recorder));

	target->recorder = recorder;
	if (!recorder)
		return;

	recorder->identity = (struct history_target){
		.boot = boot,
		.run = run,
		.serial = target->serial,
		.process_start_usec =
			(target->start_nsec - phd_clock_offset_nsec(CLOCK_BOOTTIME)) / PHD_USEC,
		.pid = target->pid,
	};
	memcpy(recorder->identity.rule, target->rule, RULE_NAME_MAX);
	snprintf(recorder->identity.unit, PHD_PATTERN_MAX, "%s", target_unit(target));
	identify(target);

	recorder->visit = (struct history_visit){ .visits = 1, .phase = history->phase->id };
	memcpy(recorder->visit.phase_set, history->phase_set, PHD_SET_NAME_SIZE);
	set_class(recorder, history->phase->class);
	recorder->running = history->phase->behaviour.running;
	recorder->announced = history->sequence;
	phd_tracker_set_tally(phd_session_tracker(target->session), &recorder->tally);
	begin_visit_again(target);
}

void recorder_stop(struct target *target)
{
	phd_tracker_set_tally(phd_session_tracker(target->session), NULL);
	history_entries_free(target->recorder->entry);
	free(PHD_TAKE(target->recorder));
}
