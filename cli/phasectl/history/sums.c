/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/history/sums.h"

#include <sys/param.h>

#include "base/hash.h"
#include "base/units.h"
#include "cli/phasectl/history/code.h"

static void add_rate(struct phase_sum *sum, const struct phd_rate *rate, double length_usec)
{
	unsigned int at = 0;

	while (at < sum->rates.count && strcmp(sum->rates.items[at].name, rate->name) != 0)
		at++;
	if (at == PHD_LENGTH(sum->rates.items))
		return;
	if (at == sum->rates.count)
		memcpy(sum->rates.items[sum->rates.count++].name, rate->name, sizeof(rate->name));
	sum->rates.items[at].value += rate->value * length_usec;
	sum->rate_usec[at] += length_usec;
}

/* Another target takes over if one of its visits outweighs all that were kept. */
static void add_code(struct phase_sum *sum, const struct past_visit *visit, double length_usec)
{
	if (!visit->code_count)
		return;
	if (!sum->code || (sum->target != visit->target && length_usec > sum->code->cpu_nsec)) {
		free(sum->code);
		sum->code = need(phd_reservoir_new());
		sum->target = visit->target;
	}
	if (sum->target != visit->target)
		return;
	past_code_add(sum->code, visit, length_usec);
	memcpy(sum->program, visit->processes.items[0].name, sizeof(sum->program));
}

struct phase_sum *sums_add(struct phase_sum **sums, const struct sum_key *key,
			   const struct past_visit *visit)
{
	double length_usec = (double)visit->length_usec;
	struct phase_sum *sum;

	HASH_FIND(hh, *sums, key, sizeof(*key), sum);
	if (!sum) {
		sum = need(calloc(1, sizeof(*sum)));
		memcpy(&sum->key, key, sizeof(*key));
		sum->target = visit->target;
		sum->last_usec = INT64_MIN;
		HASH_ADD(hh, *sums, key, sizeof(*key), sum);
		need(sum->hh.tbl);
	}

	sum->visits += visit->visits;
	sum->length_usec += visit->length_usec;
	sum->last_usec = MAX(sum->last_usec, visit->end_usec);
	sum->first |= visit->first;
	sum->class_usec[visit->class] += visit->length_usec + 1;
	for (unsigned int i = 0; i < visit->rates.count && length_usec > 0; i++)
		add_rate(sum, &visit->rates.items[i], length_usec);
	add_code(sum, visit, length_usec);
	return sum;
}

static void free_sum(struct phase_sum *sum)
{
	free(sum->code);
	free(sum);
}

void sums_free_at(struct phase_sum **sums)
{
	PHD_HASH_FREE(*sums, free_sum);
}

struct phd_phase_summary sum_summarise(const struct phase_sum *sum)
{
	struct phd_phase_summary summary = { .id = sum->key.phase,
					     .visits = sum->visits,
					     .time_nsec = sum->length_usec * PHD_USEC,
					     .last_seen_nsec = MAX(sum->last_usec, 0) * PHD_USEC,
					     .rates = sum->rates };

	for (unsigned int class = 0; class < PHD_CLASS_COUNT; class ++)
		if (sum->class_usec[class] > sum->class_usec[summary.class])
			summary.class = class;
	for (unsigned int i = 0; i < summary.rates.count; i++)
		summary.rates.items[i].value /= sum->rate_usec[i];
	return summary;
}
