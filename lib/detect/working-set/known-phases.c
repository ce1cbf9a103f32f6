/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/working-set/known-phases.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "detect/working-set/tight-loop.h"

enum {
	/* A phase's counts are halved at this total, so that it follows code that drifts. */
	MEMORY_SAMPLES = 8192,
	LEAST_SAMPLES = 50, /* for a comparison to mean anything */
	REVIEW_SAMPLES = 1024,
};

#define DIFFERENCE_NOISE 0.4F /* over the square root of the number of samples */

/* A visit that has passed a review fails a later one only by a step, not by drifting. Each second
 * of the steady programs that were recorded stays within 0.09 of its phase. */
#define STEP_DIFFERENCE 0.16F
#define STEP_FACTOR 1.5F

void phd_known_phases_touch(struct phd_known_phases *known, unsigned int column)
{
	known->phases[column].used = ++known->uses;
}

unsigned int phd_known_phases_find(const struct phd_known_phases *known, uint64_t label)
{
	for (unsigned int i = PHD_COLUMN_PHASES; label && i < known->end; i++)
		if (known->phases[i].label == label)
			return i;
	return 0;
}

unsigned int phd_known_phases_least_used(const struct phd_known_phases *known)
{
	unsigned int column = PHD_COLUMN_PHASES;

	for (unsigned int i = column; i < PHD_COLUMNS; i++)
		if (known->phases[i].used < known->phases[column].used)
			column = i;
	return column;
}

unsigned int phd_known_phases_create(struct phd_known_phases *known)
{
	struct phd_known_phase *phases = known->phases;
	unsigned int column = phd_known_phases_least_used(known);

	phd_histogram_clear(&known->histogram, column);
	phases[column] = (struct phd_known_phase){ .label = ++known->labels };
	phd_known_phases_touch(known, column);
	known->end = MAX(known->end, column + 1);
	return column;
}

/* A phase ages only here, since until then it must be possible to take the samples back exactly. */
static void close_stretch(struct phd_known_phases *known)
{
	phd_histogram_clear(&known->histogram, PHD_COLUMN_VISIT);
	phd_histogram_age(&known->histogram, known->current, MEMORY_SAMPLES);
}

void phd_known_phases_enter(struct phd_known_phases *known, unsigned int column)
{
	phd_known_phases_touch(known, column);
	known->current = column;
	known->reviewed = false;
	close_stretch(known);
}

void phd_known_phases_begin(struct phd_known_phases *known)
{
	unsigned int column = phd_known_phases_find(known, known->first_label);

	if (column)
		known->phases[column].recurs = true;
	phd_known_phases_enter(known, column ?: phd_known_phases_create(known));
}

int phd_known_phases_copy(struct phd_known_phases *known, unsigned int column,
			  const struct phd_known_phase *phase, const struct phd_saved_phases *saved,
			  unsigned int number)
{
	struct phd_histogram *histogram = &known->histogram;

	if (histogram->count)
		phd_histogram_clear(histogram, column);
	if (phd_saved_phases_copy(saved, number, histogram, column) < 0)
		return -ENOMEM;
	if (!histogram->count)
		return 0;

	phd_histogram_age(histogram, column, MEMORY_SAMPLES);
	if (known->phases[column].label != phase->label) {
		phd_histogram_add(histogram, column, PHD_COLUMN_PRIOR, 1);
		phd_histogram_age(histogram, PHD_COLUMN_PRIOR, 2 * MEMORY_SAMPLES);
	}
	known->phases[column] = *phase;
	known->uses = MAX(known->uses, phase->used);
	known->end = MAX(known->end, column + 1);
	return 0;
}

int phd_known_phases_load(struct phd_known_phases *known, const struct phd_saved_phases *saved,
			  uint64_t first_address)
{
	struct phd_histogram *histogram = &known->histogram;

	if (phd_saved_phases_load(saved, first_address, histogram) < 0)
		return -ENOMEM;

	known->labels = known->saved_labels = saved->count;
	for (unsigned int label = saved->count; label > 0 && histogram->count; label--) {
		unsigned int column = phd_saved_column(label);

		if (!phd_histogram_total(histogram, column))
			continue;
		known->phases[column] = (struct phd_known_phase){ .label = label, .recurs = true };
		known->end = MAX(known->end, column + 1);
		phd_known_phases_enter(known, column);
	}
	return 0;
}

unsigned int phd_known_phases_list(const struct phd_known_phases *known,
				   unsigned int columns[PHD_SAVED_PHASES_MAX])
{
	const struct phd_known_phase *phases = known->phases;
	unsigned int count = 0;

	for (unsigned int column = PHD_COLUMN_PHASES; column < known->end; column++) {
		unsigned int at = count;

		if (!phases[column].label)
			continue;
		for (count++; at && phases[columns[at - 1]].label > phases[column].label; at--)
			columns[at] = columns[at - 1];
		columns[at] = column;
	}
	return count;
}

int phd_known_phases_save(const struct phd_known_phases *known, struct phd_saved_phases *saved)
{
	unsigned int columns[PHD_SAVED_PHASES_MAX];
	unsigned int count = phd_known_phases_list(known, columns);

	return phd_saved_phases_store(saved, &known->histogram, columns, count);
}

void phd_known_phases_learn(struct phd_known_phases *known, const struct phd_path *path)
{
	struct phd_histogram *histogram = &known->histogram;

	phd_histogram_count(histogram, path, known->current, 1);
	phd_histogram_count(histogram, path, PHD_COLUMN_VISIT, 1);

	/* A suspected change postpones the review, but the visit's counts must stay bounded. */
	if (phd_histogram_total(histogram, PHD_COLUMN_VISIT) >= MEMORY_SAMPLES)
		close_stretch(known);
}

bool phd_known_phases_review_due(const struct phd_known_phases *known)
{
	return phd_histogram_total(&known->histogram, PHD_COLUMN_VISIT) >= REVIEW_SAMPLES;
}

static void absorb(struct phd_known_phases *known, unsigned int from, unsigned int to)
{
	phd_histogram_add(&known->histogram, from, to, 1);
	phd_histogram_age(&known->histogram, to, MEMORY_SAMPLES);
}

static void merge(struct phd_known_phases *known, unsigned int gone, unsigned int kept)
{
	struct phd_known_phase *from = &known->phases[gone], *to = &known->phases[kept];
	const struct phd_findings *findings = known->findings;

	findings->merge(findings->userdata, from->label, to->label);
	absorb(known, gone, kept);
	phd_histogram_clear(&known->histogram, gone);

	to->used = MAX(to->used, from->used);
	to->recurs = true;
	to->gc_pause |= from->gc_pause;
	to->longest_visit_msec = MAX(to->longest_visit_msec, from->longest_visit_msec);
	*from = (struct phd_known_phase){ 0 };

	if (known->current == gone)
		known->current = kept;
}

/* The other phase that differs least, if any that is large enough differs by less than `least`; or
 * else 0. */
static unsigned int find_nearest(const struct phd_known_phases *known, const float *differences,
				 float least, unsigned int least_samples)
{
	unsigned int duplicate = 0;

	for (unsigned int i = PHD_COLUMN_PHASES; i < known->end; i++) {
		if (i == known->current || differences[i] >= least ||
		    phd_histogram_total(&known->histogram, i) < least_samples)
			continue;
		least = differences[i];
		duplicate = i;
	}
	return duplicate;
}

static void compare_with_phases(const struct phd_known_phases *known, unsigned int column,
				float ret[PHD_COLUMNS])
{
	unsigned int loop = phd_tight_loop_find(&known->histogram, column, known->current);

	phd_histogram_compare(&known->histogram, column, known->end, ret);
	if (loop)
		ret[loop] = 0;
}

static float chance_difference(unsigned int samples)
{
	return PHD_SAME_DIFFERENCE + DIFFERENCE_NOISE / sqrtf((float)samples);
}

unsigned int phd_known_phases_match(const struct phd_known_phases *known, float *ret_difference)
{
	unsigned int samples = phd_histogram_total(&known->histogram, PHD_COLUMN_SCRATCH);
	float differences[PHD_COLUMNS];

	compare_with_phases(known, PHD_COLUMN_SCRATCH, differences);
	*ret_difference = differences[known->current];
	return find_nearest(known, differences,
			    MIN(2 * chance_difference(samples), differences[known->current]),
			    MIN(samples / 2 + 1, LEAST_SAMPLES));
}

/* Two saved phases were told apart with more samples in hand, and keep their labels. */
static bool may_merge(const struct phd_known_phases *known, unsigned int first, unsigned int second)
{
	const struct phd_known_phase *a = &known->phases[first], *b = &known->phases[second];

	return MAX(a->label, b->label) > known->saved_labels && a->base_label != b->label &&
	       b->base_label != a->label;
}

void phd_known_phases_merge(struct phd_known_phases *known, unsigned int gone, unsigned int kept)
{
	if (known->current == gone || known->current == kept)
		close_stretch(known);
	merge(known, gone, kept);
}

void phd_known_phases_merge_duplicate(struct phd_known_phases *known, unsigned int column)
{
	const struct phd_histogram *histogram = &known->histogram;
	float differences[PHD_COLUMNS], least = PHD_SAME_DIFFERENCE;
	unsigned int same = 0;

	if (phd_histogram_total(histogram, column) < LEAST_SAMPLES)
		return;

	compare_with_phases(known, column, differences);
	for (unsigned int i = PHD_COLUMN_PHASES; i < known->end; i++) {
		if (i == column || differences[i] >= least || !may_merge(known, i, column) ||
		    phd_histogram_total(histogram, i) < LEAST_SAMPLES)
			continue;
		least = differences[i];
		same = i;
	}
	if (same && known->phases[same].label < known->phases[column].label)
		phd_known_phases_merge(known, column, same);
	else if (same)
		phd_known_phases_merge(known, same, column);
}

static float most_difference(const struct phd_known_phases *known, unsigned int samples)
{
	if (known->reviewed)
		return MAX(STEP_DIFFERENCE, STEP_FACTOR * known->last_difference);
	return chance_difference(samples);
}

unsigned int phd_known_phases_review(struct phd_known_phases *known, unsigned int next)
{
	struct phd_histogram *histogram = &known->histogram;
	unsigned int samples = phd_histogram_total(histogram, PHD_COLUMN_VISIT);
	unsigned int owner = known->current, earlier, duplicate;
	float differences[PHD_COLUMNS], difference = 0;
	bool again = known->reviewed;

	if (samples < (again ? REVIEW_SAMPLES : LEAST_SAMPLES))
		return owner;

	phd_histogram_add(histogram, PHD_COLUMN_VISIT, owner, -1);
	compare_with_phases(known, PHD_COLUMN_VISIT, differences);
	duplicate = find_nearest(known, differences, PHD_SAME_DIFFERENCE, LEAST_SAMPLES);
	earlier = phd_histogram_total(histogram, owner);

	if (earlier >= LEAST_SAMPLES) {
		difference = differences[owner];
		if (difference > most_difference(known, MIN(samples, earlier)))
			owner = duplicate ?: phd_known_phases_create(known);
		else
			known->phases[owner].recurs = true;
	}
	absorb(known, PHD_COLUMN_VISIT, owner);
	close_stretch(known);
	known->reviewed = true;
	known->last_difference = difference;
	if (again || !duplicate || duplicate == next || difference >= PHD_SAME_DIFFERENCE ||
	    !may_merge(known, duplicate, owner))
		return owner;

	/* Subscribers have known the older label for longer. */
	if (known->phases[duplicate].label < known->phases[owner].label)
		merge(known, owner, duplicate);
	else
		merge(known, duplicate, owner);
	return known->current;
}
