/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/targets/statistics.h"

#include <errno.h>
#include <math.h>
#include <utlist.h>

#include "proc/clock.h"

static void totals_free(struct rule_totals *totals)
{
	free(totals->phases.items);
	free(totals);
}

static void drop_removed_rules(struct statistics *statistics)
{
	struct rule_totals *totals, *next;

	LL_FOREACH_SAFE(statistics->rules, totals, next) {
		if (*totals->rule && !config_rule(statistics->manager->config, totals->rule)) {
			LL_DELETE(statistics->rules, totals);
			totals_free(totals);
		}
	}
}

static struct rule_totals *totals_of(struct statistics *statistics, const char *rule)
{
	struct rule_totals *totals;

	LL_FOREACH(statistics->rules, totals)
		if (strcmp(totals->rule, rule) == 0)
			return totals;

	drop_removed_rules(statistics);
	totals = calloc(1, sizeof(*totals));
	if (totals) {
		snprintf(totals->rule, sizeof(totals->rule), "%s", rule);
		LL_APPEND(statistics->rules, totals);
	}
	return totals;
}

static void mark_live_phases(const struct statistics *statistics, struct rule_totals *totals)
{
	phase_totals_mark_live(&totals->phases, NULL);
	for (const struct target *target = statistics->manager->by_serial; target;
	     target = target->by_serial.next) {
		if (strcmp(target->rule, totals->rule) != 0)
			continue;
		phase_totals_mark_live(&totals->phases, target_history(target)->phase_set);
		phase_totals_mark_live(&totals->phases, target->counted.phase.set);
	}
}

/* NULL for the idle phase, and for targets of no rule, which are unrelated programs. */
static struct phase_total *phase_of(struct rule_totals *totals, const struct target *target)
{
	const struct phase_key *key = &target->counted.phase;

	return *totals->rule && key->id != PHD_PHASE_IDLE ? phase_totals_get(&totals->phases, key)
							  : NULL;
}

/* While a phase lasts, its latest share is the best known. */
static void count_memory_waits(struct rule_totals *totals, const struct target_counts *last,
			       const struct target_counts *now)
{
	double share = (now->sequence == last->sequence ? now : last)->memory_share;
	uint64_t cpu_nsec = now->usage.enabled_nsec - last->usage.enabled_nsec;

	if (isnan(share))
		return;

	totals->memory_known_nsec += cpu_nsec;
	totals->memory_wait_nsec += (uint64_t)(share * (double)cpu_nsec);
}

/* At a transition, what went before ends at the onset. Time that a reader may have been given
 * already stays where it was counted. */
static uint64_t time_to_count_nsec(const struct phd_history *history,
				   const struct target_counts *last)
{
	uint64_t observed_nsec = history->sequence == last->sequence
					 ? phd_history_observed_nsec(history, phd_now_nsec())
					 : history->onset_nsec - history->start_nsec -
						   history->onset_unobserved_nsec;

	return MAX(observed_nsec, last->observed_nsec);
}

void statistics_count(struct statistics *statistics, struct target *target)
{
	const struct phd_history *history = target_history(target);
	struct rule_totals *totals = totals_of(statistics, target->rule);
	struct target_counts *last = &target->counted;
	struct target_counts now = {
		time_to_count_nsec(history, last),
		history->sequence,
		target->status->samples,
		target->status->lost,
		target->status->usage,
		history->phase->class,
		last->phase,
		phd_history_memory_share(history),
	};
	struct phase_total *phase;

	if (!totals)
		return;

	if (last->observed_nsec)
		totals->classes[last->class].time_nsec += now.observed_nsec - last->observed_nsec;
	if ((phase = phase_of(totals, target))) {
		phase->time_nsec += now.observed_nsec - last->observed_nsec;
		phase->class = history->phase->id == last->phase.id ? now.class : last->class;
	}
	totals->classes[now.class].transitions += now.sequence - last->sequence;
	totals->samples += now.samples - last->samples;
	totals->lost += now.lost - last->lost;
	totals->usage.enabled_nsec += now.usage.enabled_nsec - last->usage.enabled_nsec;
	totals->usage.running_nsec += now.usage.running_nsec - last->usage.running_nsec;
	count_memory_waits(totals, last, &now);
	*last = now;
}

int statistics_refresh(struct statistics *statistics)
{
	const struct manager *manager = statistics->manager;
	struct rule_totals *totals;

	drop_removed_rules(statistics);
	if (!totals_of(statistics, ""))
		return -ENOMEM;
	for (const struct rule *rule = manager->config->rules; rule; rule = rule->next)
		if (!totals_of(statistics, rule->name))
			return -ENOMEM;

	LL_FOREACH(statistics->rules, totals)
		for (size_t i = 0; i < PHD_CLASS_COUNT; i++)
			totals->classes[i].targets = 0;

	for (struct target *target = manager->by_serial; target; target = target->by_serial.next) {
		statistics_count(statistics, target);
		totals = totals_of(statistics, target->rule);
		if (totals && !target->status->paused)
			totals->classes[target->counted.class].targets++;
	}
	LL_FOREACH(statistics->rules, totals)
		mark_live_phases(statistics, totals);
	return 0;
}

static void count_visit(const struct statistics *statistics, struct rule_totals *totals,
			struct target *target, const struct phd_transition *transition)
{
	struct phase_key *key = &target->counted.phase;
	struct phase_total *phase;

	key->id = transition->to;
	memcpy(key->set, transition->phase_set, sizeof(key->set));
	totals->new_phases += transition->first;
	if (transition->first && totals->phases.count == PHASE_TOTALS_MAX)
		mark_live_phases(statistics, totals);

	phase = phase_of(totals, target);
	if (phase) {
		phase->visits++;
		phase->class = transition->class;
	}
}

static void count_merge(struct rule_totals *totals, struct target *target, uint32_t gone,
			uint32_t kept)
{
	struct phase_key *present = &target->counted.phase, key = *present;

	key.id = gone;
	phase_totals_merge(&totals->phases, &key, kept);
	if (present->id == gone)
		present->id = kept;
}

static void count_phase_event(struct statistics *statistics, struct target *target,
			      const struct phd_event *event)
{
	struct rule_totals *totals = totals_of(statistics, target->rule);

	if (event->kind == PHD_EVENT_TRANSITION || event->kind == PHD_EVENT_CLASS)
		statistics_count(statistics, target);
	if (totals && event->kind == PHD_EVENT_TRANSITION)
		count_visit(statistics, totals, target, event->transition);
	if (totals && event->kind == PHD_EVENT_MERGE)
		count_merge(totals, target, event->merge.gone, event->merge.kept);
}

void statistics_on_target_event(void *userdata, struct target *target,
				const struct target_event *event)
{
	if (event->kind == TARGET_PHASE)
		count_phase_event(userdata, target, event->phase);
	else if (event->kind == TARGET_ADDED || event->kind == TARGET_PAUSE_CHANGED ||
		 event->kind == TARGET_ENDED)
		statistics_count(userdata, target);
}

void statistics_release(struct statistics *statistics)
{
	struct rule_totals *totals, *next;

	LL_FOREACH_SAFE(statistics->rules, totals, next)
		totals_free(totals);
}
