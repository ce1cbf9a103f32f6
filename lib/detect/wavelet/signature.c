/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/wavelet/signature.h"

#include <float.h>
#include <math.h>

/* A signature follows slow drift, as if it had seen only this many bins. */
#define MEMORY_BINS 1024

float phd_signature_distance(const struct phd_signature *signature,
			     const struct phd_channels *channels,
			     const struct phd_rate_profile *profile, float deviations)
{
	float distance = 0;

	for (unsigned int i = 0; i < channels->watched; i++) {
		float unit = channels->items[i].min_step +
			     deviations * phd_level_deviation(&signature->profile.levels[i]);

		distance =
			fmaxf(distance,
			      phd_channels_gap(channels, i, &signature->profile, profile) / unit);
	}
	return distance;
}

bool phd_signature_is_level_with(const struct phd_signature *signature,
				 const struct phd_channels *channels,
				 const struct phd_rate_profile *profile)
{
	for (unsigned int i = 0; i < channels->watched; i++) {
		const struct phd_level *level = &profile->levels[i];

		if (phd_channels_gap(channels, i, &signature->profile, profile) >
		    phd_channels_lasting_step(channels, i, level->centre) +
			    phd_level_deviation(level) / 2)
			return false;
	}
	return true;
}

void phd_signature_learn(struct phd_signature *signature, const struct phd_rate_profile *profile)
{
	for (size_t i = 0; i < PHD_COUNTERS_MAX; i++)
		phd_level_add(&signature->profile.levels[i], &profile->levels[i], MEMORY_BINS);
}

struct phd_signature *phd_signatures_nearest(struct phd_signatures *signatures,
					     const struct phd_channels *channels,
					     const struct phd_signature *sought,
					     const struct phd_signature *except)
{
	struct phd_signature *nearest = NULL;
	float least = INFINITY;

	for (unsigned int i = 0; i < signatures->count; i++) {
		struct phd_signature *signature = &signatures->items[i];
		float distance = FLT_MAX;

		if (!signature->used || signature->code != sought->code || signature == except)
			continue;
		if (signature->core_type == sought->core_type)
			distance = fmaxf(
				phd_signature_distance(signature, channels, &sought->profile, 1),
				phd_memory_distance(&signature->memory, &sought->memory, 1,
						    channels->sensitivity));
		if (!nearest || distance < least ||
		    (distance == least && signature->used > nearest->used)) {
			least = distance;
			nearest = signature;
		}
	}
	return nearest;
}

static struct phd_signature *take_slot(struct phd_signatures *signatures)
{
	struct phd_signature *oldest = signatures->items;

	if (signatures->count < PHD_SIGNATURES_MAX)
		return &signatures->items[signatures->count++];

	for (unsigned int i = 1; i < signatures->count; i++)
		if (signatures->items[i].used < oldest->used)
			oldest = &signatures->items[i];
	return oldest;
}

static struct phd_signature *find(struct phd_signatures *signatures, uint64_t code, uint64_t label,
				  uint8_t core_type)
{
	for (unsigned int i = 0; i < signatures->count; i++) {
		struct phd_signature *signature = &signatures->items[i];

		if (signature->used && signature->code == code && signature->label == label &&
		    signature->core_type == core_type)
			return signature;
	}
	return NULL;
}

struct phd_signature *phd_signatures_use(struct phd_signatures *signatures, uint64_t code,
					 uint64_t label, uint8_t core_type)
{
	struct phd_signature *found = find(signatures, code, label, core_type);

	if (!found) {
		found = take_slot(signatures);
		*found = (struct phd_signature){ .code = code,
						 .label = label,
						 .core_type = core_type };
	}
	found->used = ++signatures->uses;
	return found;
}

/* Every code's first label is 1, so that code with one behaviour keeps its phase even if its
 * signature is forgotten. */
struct phd_signature *phd_signatures_add(struct phd_signatures *signatures, uint64_t code,
					 uint8_t core_type)
{
	for (unsigned int i = 0; i < signatures->count; i++)
		if (signatures->items[i].used && signatures->items[i].code == code)
			return phd_signatures_use(signatures, code,
						  signatures->label_base + ++signatures->labels + 1,
						  core_type);
	return phd_signatures_use(signatures, code, signatures->label_base + 1, core_type);
}

float phd_signature_weight(const struct phd_signature *signature)
{
	return fmaxf(signature->profile.levels[0].weight,
		     signature->memory.means[PHD_MEMORY_SHARE].weight);
}

void phd_signatures_take(struct phd_signatures *signatures, const struct phd_signature *other)
{
	struct phd_signature *own = find(signatures, other->code, other->label, other->core_type);

	if (!own && signatures->count < PHD_SIGNATURES_MAX) {
		*take_slot(signatures) = *other;
	} else if (own && phd_signature_weight(own) < phd_signature_weight(other)) {
		own->profile = other->profile;
		own->memory = other->memory;
	}
	if (signatures->uses < other->used)
		signatures->uses = other->used;
}

void phd_signature_forget(struct phd_signature *signature)
{
	signature->used = 0;
}
