/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "numeric/level.h"

#include <assert.h>
#include <math.h>

enum {
	LANES = 4
};

/* In lanes of a fixed width, so that the compiler uses vector instructions. */
static unsigned int rank_of(float value, const float *padded, size_t count)
{
	unsigned int below[LANES] = { 0 };

	for (size_t i = 0; i < count; i += LANES)
		for (size_t lane = 0; lane < LANES; lane++)
			below[lane] += padded[i + lane] < value;
	return below[0] + below[1] + below[2] + below[3];
}

/* Sorts by counting, which for so few values beats qsort(): there is no branch to mispredict. */
static size_t sort_numbers(const float *values, size_t count, float sorted[PHD_LEVEL_VALUES])
{
	float padded[PHD_LEVEL_VALUES + LANES];
	unsigned char ties[PHD_LEVEL_VALUES] = { 0 };
	size_t numbers = 0;

	for (size_t i = 0; i < count + LANES; i++)
		padded[i] = i < count ? values[i] : NAN;

	for (size_t i = 0; i < count; i++) {
		unsigned int rank = rank_of(values[i], padded, count);

		if (isnan(values[i]))
			continue;
		sorted[rank + ties[rank]++] = values[i];
		numbers++;
	}
	return numbers;
}

struct phd_level phd_level_of(const float *values, size_t count)
{
	float sorted[PHD_LEVEL_VALUES], sum = 0;
	size_t tail;

	assert(count <= PHD_LEVEL_VALUES);
	count = sort_numbers(values, count, sorted);
	if (!count)
		return (struct phd_level){ 0 };

	tail = count / 4;
	for (size_t i = tail; i < count - tail; i++)
		sum += sorted[i];
	return (struct phd_level){ .centre = sum / (float)(count - 2 * tail),
				   .low = sorted[tail],
				   .high = sorted[count - 1 - tail],
				   .weight = (float)count };
}

void phd_level_add(struct phd_level *level, const struct phd_level *more, float most)
{
	float share;

	if (!more->weight)
		return;

	share = more->weight / (level->weight + more->weight);
	level->centre += share * (more->centre - level->centre);
	level->low += share * (more->low - level->low);
	level->high += share * (more->high - level->high);
	level->weight = fminf(level->weight + more->weight, most);
}
