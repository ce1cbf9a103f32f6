/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two things about a phase outlast the move. One is where it runs in files, such as the runtime's
 * helpers. The other is how widely its generated code is spread: the chance that two of its samples
 * fall in one block, at each size of block. A match that is wrong would give an id to other work,
 * so it must be close, and much closer than the next best. It takes one pass over the histogram for
 * each pair of phases. */
#include "model/moved-code.h"

#include <math.h>
#include <sys/param.h>

#include "model/site-map.h"

enum {
	/* Of each phase, for a comparison to mean anything */
	LEAST_SAMPLES = 200,
};

/* With less of its time in generated code, the detector finds a phase again by itself. */
#define LEAST_GENERATED_SHARE 0.05F

/* As phd_histogram_compare() gives them. Code in files tells more than a spread does, so a phase
 * that runs only there may differ as much as any two that are merged. */
#define SAME_DIFFERENCE 0.03F
#define NOISE_DIFFERENCE 0.01F
#define LEAD_FACTOR 2.0F

/* The difference that code makes which is spread twice as widely */
#define DIFFERENCE_AT_DOUBLE 0.1F

/* A phase's generated code, of this run or of the others */
struct spread {
	float samples;
	float pairs[PHD_GRAINS]; /* of samples that share a block */
};

static struct spread spread_of(const struct phd_histogram *histogram, unsigned int column,
			       uint64_t run_start, bool this_run)
{
	struct spread spread = { 0 };

	for (unsigned int at = 1; at < histogram->count; at++) {
		const struct phd_block *block = &histogram->blocks[at];
		uint64_t address = phd_key_address(block->key);
		float count = block->counts[column];

		if (address < PHD_SITES_GENERATED ||
		    (address - run_start < PHD_SITES_PER_RUN) != this_run)
			continue;
		spread.pairs[phd_key_grain(block->key)] += count * (count - 1);
		if (phd_key_grain(block->key) == PHD_GRAIN_4_MIB)
			spread.samples += count;
	}
	return spread;
}

/* The mean square of the doublings between the two. Blocks of over 4 KiB tell only where the
 * compiler has put each method. */
static float compare_spreads(const struct spread *a, const struct spread *b)
{
	float sum = 0;

	for (unsigned int grain = PHD_GRAIN_4_KIB; grain < PHD_GRAINS; grain++) {
		float doublings = log2f((a->pairs[grain] + 1) / (b->pairs[grain] + 1)) -
				  2 * log2f(a->samples / b->samples);

		sum += doublings * doublings;
	}
	return sum / (PHD_GRAINS - PHD_GRAIN_4_KIB);
}

struct phase {
	unsigned int column;
	float unit; /* the share that one sample has */
	struct spread spread;
};

/* Returns false unless the phase has enough generated code, mostly of the run that is asked for. */
static bool describe(const struct phd_histogram *histogram, unsigned int column, uint64_t run_start,
		     bool this_run, struct phase *ret)
{
	unsigned int samples = phd_histogram_total(histogram, column);
	float generated;

	if (samples < LEAST_SAMPLES)
		return false;

	generated = (float)phd_blocks_count_range(histogram->blocks, histogram->count, column,
						  PHD_SITES_GENERATED, UINT64_MAX);
	*ret = (struct phase){ column, 1 / (float)samples,
			       spread_of(histogram, column, run_start, this_run) };
	return 2 * ret->spread.samples > generated &&
	       generated * ret->unit >= LEAST_GENERATED_SHARE;
}

static float compare(const struct phd_histogram *histogram, const struct phase *a,
		     const struct phase *b)
{
	float p = a->spread.samples * a->unit, q = b->spread.samples * b->unit;
	float sum = phd_difference_term(p, a->unit, q, b->unit);

	for (unsigned int at = 1; at < histogram->count; at++) {
		const struct phd_block *block = &histogram->blocks[at];

		if (phd_key_grain(block->key) == PHD_GRAIN_512_B &&
		    phd_key_address(block->key) < PHD_SITES_GENERATED)
			sum += phd_difference_term(
				(float)block->counts[a->column] * a->unit, a->unit,
				(float)block->counts[b->column] * b->unit, b->unit);
	}
	return sum / 2 + MIN(p, q) * DIFFERENCE_AT_DOUBLE * compare_spreads(&a->spread, &b->spread);
}

/* The column of the earlier phase that `own` is, or 0. */
static unsigned int find_earlier(const struct phd_histogram *histogram, const struct phase *own,
				 const struct phase *earlier, unsigned int count)
{
	float in_files = 1 - own->spread.samples * own->unit;
	float same = SAME_DIFFERENCE + in_files * (PHD_SAME_DIFFERENCE - SAME_DIFFERENCE);
	float least = INFINITY, next = INFINITY;
	unsigned int column = 0;

	for (unsigned int i = 0; i < count; i++) {
		float difference = compare(histogram, own, &earlier[i]);

		next = MIN(next, MAX(least, difference));
		if (difference < least) {
			least = difference;
			column = earlier[i].column;
		}
	}
	return least < same && next > LEAD_FACTOR * MAX(least, NOISE_DIFFERENCE) ? column : 0;
}

bool phd_moved_code_match(const struct phd_known_phases *known, uint64_t run_start,
			  uint64_t last_label, uint64_t *ret_own, uint64_t *ret_earlier)
{
	const struct phd_histogram *histogram = &known->histogram;
	struct phase earlier[PHD_COLUMNS], own;
	unsigned int count = 0;

	for (unsigned int i = PHD_COLUMN_PHASES; histogram->count && i < known->end; i++)
		count += describe(histogram, i, run_start, false, &earlier[count]);

	for (unsigned int i = PHD_COLUMN_PHASES; count && i < known->end; i++) {
		unsigned int column;

		if (known->phases[i].label <= last_label ||
		    !describe(histogram, i, run_start, true, &own))
			continue;

		column = find_earlier(histogram, &own, earlier, count);
		if (column) {
			*ret_own = known->phases[i].label;
			*ret_earlier = known->phases[column].label;
			return true;
		}
	}
	return false;
}
