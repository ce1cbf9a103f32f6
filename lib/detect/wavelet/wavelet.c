/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds changes of counter rates within unchanged code, online. After S. L. Heck, "Detecting Phases
 * in Cache-miss Traces with Wavelets", CU-CS 1071-10, 2010.
 *
 * Samples are pooled into bins (bins.c) of several rates (channel.c). A peak of their transform may
 * be an edge (edge.c), which ends a segment; this file names the segments by their levels
 * (signature.c). A step too low for a peak (lasting-step.c) and an edge in the memory estimates
 * (memory-series.c) end a segment too. The cost is O(1) a sample, and memory is fixed.
 *
 * Departures: the paper takes one counter's whole series, keeps one scale and one threshold for all
 * of it, and does not name phases. Here each peak is scored against those before it. */
#include "detect/wavelet/wavelet.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "detect/wavelet/diagnostics.h"
#include "detect/wavelet/lasting-step.h"

enum {
	/* Bins are learnt in blocks, and a block late, so that the next phase stays out. */
	BLOCK_BINS = 32,
	/* What follow() needs before it gives known code a new signature */
	MIN_PROFILE_SAMPLES = 8,
	/* So many memory estimates cast doubt on a signature, and so many rule it out. */
	DOUBTING_ESTIMATES = 3,
	DECIDING_ESTIMATES = 32,
};

/* Without an edge to show a change, a new signature needs this distance at these deviations. */
#define FAR_DISTANCE 2
#define FAR_DEVIATIONS 1.5F
/* After an edge, the level must leave its signature by the least step and this many deviations. */
#define EDGE_DEVIATIONS 0.5F
#define DRIFT_CONFIDENCE 0.5
/* The distance at which they do */
#define FAR_MEMORY_DISTANCE 1.3F

struct wavelet {
	const struct phd_detector_context *context;
	struct phd_channels channels;
	struct phd_diagnostics *diagnostics; /* NULL unless someone draws the details */

	/* NULL until the process runs */
	struct phd_bins *bins;
	struct phd_signatures *signatures;
	struct phd_blocks *blocks;
	struct phd_memory_watch *memory;
	bool out_of_memory; /* follow() could not allocate them, and cannot fail */

	/* The present segment. It has no signature until the code has been named. */
	struct phd_signature *signature;
	int64_t start;
	int64_t learnt;	    /* the first bin that the signature has not seen */
	bool new_signature; /* the signature was created at its edge */
	bool guessed;	    /* follow() chose it, and the memory estimates may overturn that */
};

static int create(const struct phd_detector_context *context, void **ret, struct phd_error *error)
{
	PHD_AUTO(free) struct wavelet *wavelet = calloc(1, sizeof(*wavelet));

	if (!wavelet)
		return phd_error_set(error, -ENOMEM, "%m");
	if (phd_channels_init(&wavelet->channels, context->source) < 0)
		return phd_error_set(error, -ENODATA,
				     "detector wavelet finds no counter that shows phases; count "
				     "cache misses, instructions or page faults");

	if (context->settings->details) {
		wavelet->diagnostics = calloc(1, sizeof(*wavelet->diagnostics));
		if (!wavelet->diagnostics)
			return phd_error_set(error, -ENOMEM, "%m");
	}

	phd_channels_set_sensitivity(&wavelet->channels, (float)context->settings->sensitivity);
	wavelet->context = context;
	*ret = PHD_TAKE(wavelet);
	return 0;
}

static void destroy(void *detector)
{
	struct wavelet *wavelet = detector;

	free(wavelet->memory);
	free(wavelet->blocks);
	free(wavelet->signatures);
	free(wavelet->bins);
	free(wavelet->diagnostics);
	free(wavelet);
}

/* Adds the segment's bins before `end` to its signature, if they are enough for a level. */
static void learn(struct wavelet *wavelet, int64_t end)
{
	while (4 * (end - wavelet->learnt) >= 3 * phd_bins_min_phase(wavelet->bins)) {
		int64_t until = MIN(end, wavelet->learnt + BLOCK_BINS);
		struct phd_rate_profile profile;

		phd_bins_profile(wavelet->bins, wavelet->learnt, until, &profile);
		phd_signature_learn(wavelet->signature, &profile);
		wavelet->learnt = until;
	}
}

static void begin_segment(struct wavelet *wavelet, const struct phd_signature *known, uint64_t code,
			  int64_t start, uint64_t onset)
{
	uint8_t core_type = wavelet->bins->core_type;

	wavelet->signature =
		known ? phd_signatures_use(wavelet->signatures, code, known->label, core_type)
		      : phd_signatures_add(wavelet->signatures, code, core_type);
	wavelet->start = wavelet->learnt = start;
	wavelet->new_signature = wavelet->guessed = false;
	phd_memory_watch_begin(wavelet->memory, &wavelet->signature->memory, onset);
}

static float distance(const struct wavelet *wavelet, const struct phd_signature *signature,
		      const struct phd_rate_profile *profile, float deviations)
{
	return phd_signature_distance(signature, &wavelet->channels, profile, deviations);
}

static bool is_far(const struct wavelet *wavelet, const struct phd_signature *signature,
		   const struct phd_rate_profile *profile)
{
	return signature->core_type == wavelet->bins->core_type &&
	       distance(wavelet, signature, profile, FAR_DEVIATIONS) > FAR_DISTANCE;
}

static float memory_distance(const struct wavelet *wavelet, const struct phd_signature *a,
			     const struct phd_signature *b, float least_weight)
{
	return phd_memory_distance(&a->memory, &b->memory, least_weight,
				   wavelet->channels.sensitivity);
}

/* The first samples after a change met cold caches, and some may belong to what ran before. */
static uint64_t later_half(const struct wavelet *wavelet, uint64_t onset)
{
	const struct phd_ring *ring = wavelet->context->ring;

	return MAX(onset + (ring->end - onset) / 2, ring->first);
}

/* Another signature of the running code that fits the profile, and the memory estimates since the
 * onset, or NULL. */
static const struct phd_signature *recognise(const struct wavelet *wavelet,
					     const struct phd_rate_profile *profile, uint64_t onset)
{
	struct phd_signature sought = *wavelet->signature;
	const struct phd_signature *nearest;

	sought.profile = *profile;
	phd_memory_watch_latest(wavelet->memory, onset, later_half(wavelet, onset), &sought.memory);
	nearest = phd_signatures_nearest(wavelet->signatures, &wavelet->channels, &sought,
					 wavelet->signature);
	if (!nearest || nearest->core_type != sought.core_type ||
	    memory_distance(wavelet, nearest, &sought, 1) >= 1)
		return NULL;
	return distance(wavelet, nearest, profile, 2) < 1 ? nearest : NULL;
}

static void change(struct wavelet *wavelet, struct phd_change found, int64_t bin,
		   const struct phd_signature *known)
{
	const struct phd_findings *findings = &wavelet->context->findings;

	begin_segment(wavelet, known, wavelet->signature->code, bin, found.onset);
	wavelet->new_signature = !known;
	if (!known)
		learn(wavelet, wavelet->bins->count);

	found.label = wavelet->signature->label;
	findings->change(findings->userdata, &found);
}

static void change_at_edge(struct wavelet *wavelet, const struct phd_edge *edge,
			   const struct phd_signature *known)
{
	uint64_t onset = phd_bins_split_sample(wavelet->bins, edge->channel, edge->bin, edge->from,
					       edge->to);

	change(wavelet, (struct phd_change){ .onset = onset, .confidence = edge->confidence },
	       edge->bin, known);
}

/* An edge that leads back to the segment's own level only ends an excursion. The bin at the edge
 * may hold some of each phase, and would skew a level of so few bins. */
static void cross_edge(struct wavelet *wavelet, const struct phd_edge *edge)
{
	struct phd_rate_profile after;

	learn(wavelet, edge->bin);
	phd_bins_profile(wavelet->bins, edge->bin + 1, wavelet->bins->count, &after);
	if (distance(wavelet, wavelet->signature, &after, EDGE_DEVIATIONS) >= 1)
		change_at_edge(wavelet, edge,
			       recognise(wavelet, &after,
					 phd_bins_first_sample(wavelet->bins, edge->bin)));
}

/* The signature has by now learnt bins from after the step, so it takes the level before it. */
static void cross_lasting_step(struct wavelet *wavelet, const struct phd_edge *edge)
{
	const struct phd_bins *bins = wavelet->bins;
	const struct phd_signature *known;
	struct phd_rate_profile after;

	phd_bins_profile(bins, MAX(wavelet->start, edge->bin - BLOCK_BINS), edge->bin,
			 &wavelet->signature->profile);
	phd_bins_profile(bins, bins->count - BLOCK_BINS, bins->count, &after);
	known = recognise(wavelet, &after, phd_bins_first_sample(bins, edge->bin));
	if (known && !phd_signature_is_level_with(known, &wavelet->channels, &after))
		known = NULL;
	change_at_edge(wavelet, edge, known);
}

/* Page faults are too bursty to be pooled over so few samples, and are taken to go on as before. */
static void cross_memory_edge(struct wavelet *wavelet, const struct phd_memory_edge *edge)
{
	struct phd_change found = { .onset = edge->onset, .confidence = edge->confidence };
	struct phd_rate_profile after = wavelet->signature->profile;
	int64_t bin = MAX(phd_bins_from_sample(wavelet->bins, found.onset), wavelet->start);

	if (!wavelet->channels.binning->bursty)
		phd_bins_pool_latest(wavelet->bins, later_half(wavelet, found.onset), &after);
	learn(wavelet, bin - 1);
	change(wavelet, found, bin, recognise(wavelet, &after, found.onset));
}

/* Whether three in four of the bins from `first` on lie to one side of the signature. */
static bool has_drifted(const struct wavelet *wavelet, unsigned int channel, int64_t first)
{
	const struct phd_level *level = &wavelet->signature->profile.levels[channel];
	float least = wavelet->channels.items[channel].min_step;
	int above = 0, below = 0;

	for (int64_t bin = first; bin < wavelet->bins->count; bin++) {
		float value = phd_bins_value(wavelet->bins, channel, bin);

		above += value > level->centre + least;
		below += value < level->centre - least;
	}
	return level->weight && 4 * MAX(above, below) >= 3 * (wavelet->bins->count - first);
}

/* Rates can leave their signature with no edge to show for it: by a ramp, hidden by noise or by
 * another change, or because follow() guessed wrong. Looks back over a whole period of any loop. */
static void check_drift(struct wavelet *wavelet)
{
	const struct phd_bins *bins = wavelet->bins;
	int64_t first = bins->count - bins->channels.binning->loop_bins;
	struct phd_edge edge = { .confidence = DRIFT_CONFIDENCE };
	const struct phd_signature *known;
	struct phd_rate_profile latest;

	if (first < wavelet->start)
		return;
	while (edge.channel < bins->channels.watched && !has_drifted(wavelet, edge.channel, first))
		edge.channel++;
	if (edge.channel == bins->channels.watched)
		return;

	phd_bins_profile(bins, first, bins->count, &latest);
	known = recognise(wavelet, &latest, phd_bins_first_sample(bins, first));
	if (known ? distance(wavelet, wavelet->signature, &latest, 1) < 1
		  : !is_far(wavelet, wavelet->signature, &latest))
		return;

	edge.from = wavelet->signature->profile.levels[edge.channel].centre;
	edge.to = latest.levels[edge.channel].centre;
	edge.bin =
		phd_bins_split(bins, edge.channel,
			       MAX(wavelet->start + phd_bins_min_phase(bins), first - BLOCK_BINS),
			       bins->count, edge.from, edge.to);
	learn(wavelet, edge.bin);
	change_at_edge(wavelet, &edge, known);
}

static void take_bin(struct wavelet *wavelet, uint64_t index)
{
	struct phd_diagnostics *diagnostics = wavelet->diagnostics;
	int64_t count = wavelet->bins->count;
	struct phd_edge edge;
	bool found = phd_edge_find(wavelet->bins, wavelet->start,
				   diagnostics ? &diagnostics->peak_log : NULL, &edge);

	if (diagnostics)
		phd_diagnostics_report(diagnostics, wavelet->bins, index,
				       &wavelet->context->findings);
	if (found)
		cross_edge(wavelet, &edge);
	if (phd_lasting_step_find(wavelet->blocks, wavelet->bins, wavelet->start, &edge))
		cross_lasting_step(wavelet, &edge);

	if (count % phd_bins_min_phase(wavelet->bins) == 0)
		check_drift(wavelet);
	if (count - wavelet->learnt >= 2 * BLOCK_BINS)
		learn(wavelet, wavelet->learnt + BLOCK_BINS);
}

static int observe(void *detector, uint64_t index, struct phd_error *error)
{
	struct wavelet *wavelet = detector;
	struct phd_memory_edge edge;

	if (!wavelet->signature)
		return wavelet->out_of_memory ? phd_error_set(error, -ENOMEM, "%m") : 0;

	switch (phd_bins_add(wavelet->bins, index)) {
	case PHD_BINNED_NOTHING:
		break;
	case PHD_BINNED_CLOSED:
		take_bin(wavelet, index);
		break;
	case PHD_BINNED_NEW_CORE_TYPE:
		learn(wavelet, wavelet->bins->count);
		begin_segment(wavelet, wavelet->signature, wavelet->signature->code,
			      wavelet->bins->count, index);
		break;
	}

	if (phd_memory_watch_take(wavelet->memory, index, &edge))
		cross_memory_edge(wavelet, &edge);
	wavelet->guessed &= phd_memory_watch_is_early(wavelet->memory) ||
			    phd_memory_watch_suspects(wavelet->memory);
	return 0;
}

/* Whether the segment's last bins before `end` are a step away from its signature. */
static bool has_left(const struct wavelet *wavelet, int64_t end, float deviations)
{
	struct phd_rate_profile profile;

	if (end <= wavelet->start)
		return false;

	phd_bins_profile(wavelet->bins,
			 MAX(wavelet->start, end - phd_bins_min_phase(wavelet->bins)), end,
			 &profile);
	return distance(wavelet, wavelet->signature, &profile, deviations) >= 1;
}

static bool needs_full_rate(const void *detector)
{
	const struct wavelet *wavelet = detector;

	return wavelet->signature && phd_memory_watch_suspects(wavelet->memory);
}

static bool is_undecided(const void *detector)
{
	return ((const struct wavelet *)detector)->guessed;
}

/* In noise, an edge shows only at a coarser scale, and so later. One that the coarsest scale has
 * passed will not be found. */
static bool suspects_change(const void *detector)
{
	const struct wavelet *wavelet = detector;

	return needs_full_rate(wavelet) ||
	       (wavelet->signature && has_left(wavelet, wavelet->bins->count, 0) &&
		!has_left(wavelet, wavelet->bins->count - (1 << PHD_SPLINE_SCALES), 1));
}

/* The code changed at this bin. An edge near it was caused by that change, so the signature that it
 * created does not belong to the old code. */
static void end_segment(struct wavelet *wavelet, int64_t bin)
{
	if (wavelet->new_signature && bin < wavelet->start + phd_bins_min_phase(wavelet->bins))
		phd_signature_forget(wavelet->signature);
	else
		learn(wavelet, bin - 1);
}

/* Returns whether it has all that it needs. */
static bool allocate(struct wavelet *wavelet)
{
	const struct phd_detector_context *context = wavelet->context;

	wavelet->bins = wavelet->bins ?: phd_bins_new(&wavelet->channels, context->ring);
	wavelet->signatures = wavelet->signatures ?: calloc(1, sizeof(*wavelet->signatures));
	wavelet->blocks = wavelet->blocks ?: calloc(1, sizeof(*wavelet->blocks));
	wavelet->memory = wavelet->memory
				  ?: phd_memory_watch_new(context->ring, context->source,
							  wavelet->channels.sensitivity);
	return wavelet->bins && wavelet->signatures && wavelet->blocks && wavelet->memory;
}

/* Whether the few samples since a change of code rule a signature out. */
static bool is_ruled_out(const struct wavelet *wavelet, const struct phd_signature *known,
			 const struct phd_signature *sought, uint64_t samples)
{
	return memory_distance(wavelet, known, sought, DECIDING_ESTIMATES) > FAR_MEMORY_DISTANCE ||
	       (!wavelet->channels.binning->bursty && samples >= MIN_PROFILE_SAMPLES &&
		is_far(wavelet, known, &sought->profile));
}

/* Whether the memory estimates disagree with it, or are all that tells it from another. */
static bool is_guess(const struct wavelet *wavelet, const struct phd_signature *known,
		     const struct phd_signature *sought)
{
	const struct phd_signature *other =
		phd_signatures_nearest(wavelet->signatures, &wavelet->channels, sought, known);

	return memory_distance(wavelet, known, sought, DOUBTING_ESTIMATES) > FAR_MEMORY_DISTANCE ||
	       (other && sought->memory.means[PHD_MEMORY_SHARE].weight &&
		memory_distance(wavelet, known, other, 1) >= 1);
}

static uint64_t follow(void *detector, uint64_t onset, uint64_t code, bool *stepped)
{
	struct wavelet *wavelet = detector;
	const struct phd_ring *ring = wavelet->context->ring;
	struct phd_signature sought = { .code = code };
	const struct phd_signature *known;
	int64_t start;

	wavelet->out_of_memory = !allocate(wavelet);
	if (wavelet->out_of_memory)
		return 1;

	sought.core_type = wavelet->bins->core_type;
	phd_bins_pool_latest(wavelet->bins, later_half(wavelet, onset), &sought.profile);
	phd_memory_watch_latest(wavelet->memory, onset, later_half(wavelet, onset), &sought.memory);
	start = phd_bins_from_sample(wavelet->bins, onset);
	if (wavelet->signature && wavelet->signature->code != code)
		end_segment(wavelet, start);
	*stepped = wavelet->signature &&
		   distance(wavelet, wavelet->signature, &sought.profile, 2) >= 1;

	known = phd_signatures_nearest(wavelet->signatures, &wavelet->channels, &sought, NULL);
	if (known && is_ruled_out(wavelet, known, &sought, ring->end - onset))
		known = NULL;

	/* A process that wakes to the same work continues its segment, however briefly it runs. */
	if (!known || known != wavelet->signature) {
		begin_segment(wavelet, known, code, start, onset);
		wavelet->guessed = known && is_guess(wavelet, wavelet->signature, &sought);
	}
	return wavelet->signature->label;
}

int phd_wavelet_join(void *detector, uint64_t last_label)
{
	struct wavelet *wavelet = detector;

	wavelet->signatures = calloc(1, sizeof(*wavelet->signatures));
	if (!wavelet->signatures)
		return -ENOMEM;

	wavelet->signatures->label_base = last_label;
	return 0;
}

struct phd_signatures *phd_wavelet_signatures(void *detector)
{
	return ((struct wavelet *)detector)->signatures;
}

const struct phd_detector_ops phd_wavelet_ops = {
	.name = "wavelet",
	.create = create,
	.destroy = destroy,
	.observe = observe,
	.suspects_change = suspects_change,
	.needs_full_rate = needs_full_rate,
	.is_undecided = is_undecided,
	.follow = follow,
};
