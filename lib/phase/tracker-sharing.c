/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts a tracker from a set of phases, and keeps the two in step. The tracker learns in detectors
 * of its own. It takes what others have added at its next sample, and gives when it is told to. */
#include <errno.h>
#include <sys/param.h>

#include "base/hash.h"
#include "base/units.h"
#include "detect/wavelet/wavelet.h"
#include "model/build.h"
#include "model/moved-code.h"
#include "phase/tracker-private.h"

/* Code drifts, so even a phase that is well known is given again. */
#define REFRESH_NSEC (600 * PHD_SEC)

/* The first phase of all takes on the first code that is seen. If none is for this long, it is work
 * that gives no samples. */
#define CODELESS_NSEC (10 * PHD_SEC)

enum {
	/* A phase is well known from this many samples on, and a signature from this many bins. */
	KNOWN_SAMPLES = 2048,
	KNOWN_BINS = 256,
	NEWS_CHECK_SAMPLES = 64,
};

static bool shares_code(const struct phd_tracker *tracker)
{
	return tracker->code.ops == &phd_working_set_ops;
}

static struct phd_signatures *own_signatures(const struct phd_tracker *tracker)
{
	return tracker->rates.ops ? phd_wavelet_signatures(tracker->rates.state) : NULL;
}

bool phd_tracker_can_share(const struct phd_tracker *tracker)
{
	return (!tracker->code.ops || shares_code(tracker)) &&
	       (!tracker->rates.ops || tracker->rates.ops == &phd_wavelet_ops);
}

static uint64_t mix_size(uint64_t label, unsigned int size, unsigned int most)
{
	return phd_hash_mix(phd_hash_mix(label) + __builtin_clz(MIN(size, most) | 1));
}

/* It changes when there is a new phase or id, or a young phase has doubled. */
static uint64_t digest_of(const struct phd_tracker *tracker)
{
	const struct phd_signatures *signatures = own_signatures(tracker);
	const struct phd_table *table = &tracker->history.table;
	uint64_t digest = table->additions;

	for (unsigned int i = 0; signatures && i < signatures->count; i++) {
		const struct phd_signature *signature = &signatures->items[i];

		digest += mix_size(signature->code + signature->label,
				   (unsigned int)phd_signature_weight(signature), KNOWN_BINS);
	}
	if (shares_code(tracker)) {
		const struct phd_known_phases *known = phd_shared_phases_known(tracker->code.state);

		for (unsigned int i = PHD_COLUMN_PHASES; i < known->end; i++)
			digest +=
				mix_size(known->phases[i].label,
					 phd_histogram_total(&known->histogram, i), KNOWN_SAMPLES);
	}
	return digest;
}

static void take_signatures(struct phd_signatures *own, const struct phd_phase_set *set)
{
	for (size_t i = 0; own && i < set->signatures.count; i++)
		phd_signatures_take(own, &set->signatures.items[i]);
}

static int take_code(struct phd_tracker *tracker, const struct phd_phase_set *set)
{
	uint64_t start = phd_site_map_run_start(&tracker->sharing->sites);

	if (phd_shared_phases_take(&set->code, tracker->code.state, start,
				   start + (PHD_SITES_PER_RUN - 1)) < 0)
		return -ENOMEM;

	for (unsigned int i = 0; i < PHD_SET_MERGES_MAX; i++)
		if (set->merged_code.items[i].gone)
			phd_shared_phases_merge(tracker->code.state, set->merged_code.items[i].gone,
						set->merged_code.items[i].kept);
	return 0;
}

/* The signatures come first, since a merge of code chooses among them. */
static int take(struct phd_tracker *tracker)
{
	struct phd_sharing *sharing = tracker->sharing;
	const struct phd_phase_set *set = tracker->history.table.set;
	bool had_news;

	if (sharing->changes == set->changes)
		return 0;

	had_news = sharing->digest != digest_of(tracker);
	sharing->changes = set->changes;
	take_signatures(own_signatures(tracker), set);
	if (shares_code(tracker) && take_code(tracker, set) < 0)
		return -ENOMEM;

	phd_history_follow_set(&tracker->history);
	if (!had_news)
		sharing->digest = digest_of(tracker);
	return 0;
}

static int most_recent_first(const void *a, const void *b)
{
	return PHD_COMPARE(((const struct phd_signature *)b)->used,
			   ((const struct phd_signature *)a)->used);
}

static int give_signatures(const struct phd_signatures *own, struct phd_phase_set *set)
{
	set->signatures.count = 0;
	for (unsigned int i = 0; own && i < own->count; i++) {
		const struct phd_signature *signature = &own->items[i];

		if (signature->used &&
		    (!signature->code || phd_shared_phases_has(&set->code, signature->code)) &&
		    PHD_LIST_APPEND(&set->signatures, *signature) < 0)
			return -ENOMEM;
	}
	PHD_LIST_SORT(&set->signatures, most_recent_first);
	set->signatures.count = MIN(set->signatures.count, PHD_SET_SIGNATURES_MAX);
	return 0;
}

static int give_build(const struct phd_build *build, struct phd_phase_set *set)
{
	if (!*build->name || set->builds.count == PHD_SET_BUILDS_MAX ||
	    phd_phase_set_find_build(set, build) ||
	    !phd_site_map_is_notable(&set->code.saved, build))
		return 0;
	return PHD_LIST_APPEND(&set->builds, *build);
}

static int give_builds(const struct phd_site_map *sites, struct phd_phase_set *set)
{
	int r = give_build(&sites->kernel, set);

	for (size_t i = sites->files.count; i-- > 0 && r >= 0;)
		r = give_build(&sites->files.items[i].build, set);
	return r;
}

static bool is_codeless(const struct phd_tracker *tracker, const struct phd_behaviour *behaviour)
{
	return tracker->code.ops && behaviour->running && !behaviour->code;
}

static void give_ids(const struct phd_tracker *tracker, struct phd_phase_set *set)
{
	const struct phd_history *history = &tracker->history;

	phd_phase_set_prune(set);
	for (unsigned int i = 1; i < history->table.count; i++) {
		const struct phd_phase *phase = history->table.phases[i];
		struct phd_set_phase given = { phase->id, phase->behaviour, phase->time_nsec };

		if (phase == history->phase)
			given.time_nsec += history->now_nsec - history->onset_nsec;
		if (phd_phase_set_knows(set, &given.behaviour) &&
		    (!is_codeless(tracker, &given.behaviour) || given.time_nsec >= CODELESS_NSEC))
			phd_phase_set_enter(set, &given);
	}
}

static void match_moved_code(struct phd_tracker *tracker)
{
	const struct phd_sharing *sharing = tracker->sharing;
	uint64_t own, earlier;

	while (phd_moved_code_match(phd_shared_phases_known(tracker->code.state),
				    phd_site_map_run_start(&sharing->sites), sharing->last_label,
				    &own, &earlier))
		phd_shared_phases_replace(tracker->code.state, own, earlier);
}

int phd_tracker_give(struct phd_tracker *tracker)
{
	struct phd_phase_set *set = tracker->history.table.set;
	struct phd_sharing *sharing = tracker->sharing;
	int r;

	if (!set || sharing->withholds)
		return 0;

	r = take(tracker);
	if (r >= 0 && shares_code(tracker)) {
		match_moved_code(tracker);
		r = phd_shared_phases_give(&set->code, tracker->code.state);
	}
	r = r ?: give_signatures(own_signatures(tracker), set) ?: give_builds(&sharing->sites, set);
	give_ids(tracker, set);
	phd_history_follow_set(&tracker->history);

	sharing->changes = ++set->changes;
	sharing->digest = digest_of(tracker);
	sharing->given_nsec = tracker->history.now_nsec;
	return r;
}

bool phd_tracker_has_news(const struct phd_tracker *tracker)
{
	const struct phd_history *history = &tracker->history;
	const struct phd_sharing *sharing = tracker->sharing;
	const struct phd_behaviour *behaviour = &history->phase->behaviour;
	uint64_t patience_nsec;

	if (!history->table.set || sharing->withholds)
		return false;

	patience_nsec = is_codeless(tracker, behaviour) &&
					!phd_phase_set_find(history->table.set, behaviour)
				? CODELESS_NSEC
				: REFRESH_NSEC;
	return (behaviour->running && history->now_nsec >= sharing->given_nsec + patience_nsec) ||
	       sharing->digest != digest_of(tracker);
}

/* Its detectors are made anew, and wake with the next sample. */
static int join(struct phd_tracker *tracker, struct phd_phase_set *set, struct phd_error *error)
{
	const struct phd_set_phase *first = phd_phase_set_main(set);
	struct phd_sharing *sharing = tracker->sharing;
	int r = phd_tracker_restart_detectors(tracker, set, error);

	if (r < 0)
		return r;

	sharing->last_label = (uint64_t)++set->trackers << PHD_SET_LABEL_BITS;
	if ((shares_code(tracker) &&
	     phd_shared_phases_join(tracker->code.state, sharing->last_label,
				    first ? first->behaviour.code : 0) < 0) ||
	    (tracker->rates.ops && phd_wavelet_join(tracker->rates.state, sharing->last_label) < 0))
		return phd_error_set(error, -ENOMEM, "%m");

	sharing->changes = ~set->changes;
	sharing->digest = digest_of(tracker);
	sharing->given_nsec = tracker->history.now_nsec;
	return take(tracker) < 0 ? phd_error_set(error, -ENOMEM, "%m") : 0;
}

void phd_tracker_locate(const struct phd_tracker *tracker, struct phd_sample *sample)
{
	sample->code = sample->mapped_code;
	if (tracker->history.table.set)
		sample->code = phd_site_map_translate(&tracker->sharing->sites, &tracker->code_map,
						      sample);
}

int phd_tracker_choose_set(struct phd_tracker *tracker, struct phd_error *error)
{
	struct phd_sharing *sharing = tracker->sharing;
	struct phd_phase_set *set;
	uint64_t run = 0;
	int r;

	if (!sharing || !sharing->must_choose)
		return 0;

	sharing->must_choose = false;
	set = sharing->source.choose(sharing->source.userdata, &run);
	if (!set)
		return 0;

	sharing->withholds &= set != tracker->history.table.set;
	if (set == tracker->history.table.set && run == sharing->sites.run)
		return 0;

	if (phd_tracker_give(tracker) < 0)
		return phd_error_set(error, -ENOMEM, "%m");
	sharing->withholds = false;
	sharing->sites.run = run;
	r = join(tracker, set, error);
	sharing->source.joined(sharing->source.userdata, set);
	if (r < 0) {
		phd_history_enter_set(&tracker->history, NULL);
		return r;
	}

	for (uint64_t i = MAX(tracker->since_idle, tracker->ring.first); i < tracker->ring.end; i++)
		phd_tracker_locate(tracker, phd_ring_at(&tracker->ring, i));
	return 0;
}

int phd_tracker_follow_set(struct phd_tracker *tracker, enum phd_record_kind kind)
{
	const struct phd_history *history = &tracker->history;
	struct phd_sharing *sharing = tracker->sharing;

	if (!history->table.set)
		return 0;
	if (tracker->awake && take(tracker) < 0)
		return -ENOMEM;

	if ((sharing->sequence != history->sequence || kind == PHD_RECORD_WORK ||
	     (tracker->awake && tracker->ring.end % NEWS_CHECK_SAMPLES == 0)) &&
	    phd_tracker_has_news(tracker))
		sharing->source.learnt(sharing->source.userdata);
	sharing->sequence = history->sequence;
	return 0;
}

int phd_tracker_follow_files(struct phd_tracker *tracker, enum phd_record_kind kind)
{
	const struct phd_phase_set *set = tracker->history.table.set;
	struct phd_sharing *sharing = tracker->sharing;
	size_t known;

	if (!sharing)
		return 0;

	known = sharing->sites.files.count;
	if (phd_site_map_update(&sharing->sites, &tracker->code_map) < 0)
		return -ENOMEM;

	sharing->must_choose |= kind == PHD_RECORD_EXEC;
	for (size_t i = known; i < sharing->sites.files.count; i++)
		sharing->must_choose |=
			!set || phd_phase_set_conflicts(set, &sharing->sites.files.items[i].build);
	return 0;
}

int phd_tracker_share(struct phd_tracker *tracker, const struct phd_set_source *source)
{
	tracker->sharing = calloc(1, sizeof(*tracker->sharing));
	if (!tracker->sharing)
		return -ENOMEM;

	*tracker->sharing =
		(struct phd_sharing){ *source, { *source->kernel }, .must_choose = true };
	return phd_site_map_update(&tracker->sharing->sites, &tracker->code_map);
}

void phd_tracker_choose_again(struct phd_tracker *tracker, bool other_user)
{
	if (!tracker->sharing)
		return;

	tracker->sharing->must_choose = true;
	tracker->sharing->withholds |= other_user;
}
