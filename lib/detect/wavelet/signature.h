/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The levels of rates at which each set of code has been seen to run. */
#pragma once

#include "detect/wavelet/channel.h"
#include "detect/wavelet/memory-series.h"

enum {
	PHD_SIGNATURES_MAX = 256
};

/* A label has one of these for each kind of core that it ran on. */
struct phd_signature {
	uint64_t code, label;
	uint64_t used; /* higher is more recent; 0 is a free slot */
	uint8_t core_type;
	struct phd_rate_profile profile;
	struct phd_memory_profile memory;
};

/* Start with zeros. When it is full, the least recently used signature is forgotten. */
struct phd_signatures {
	uint64_t uses, labels;
	uint64_t label_base; /* added to each new label */
	unsigned int count;
	struct phd_signature items[PHD_SIGNATURES_MAX];
};

/* How far a profile is from a signature, in the channel where it is farthest. The unit is the least
 * step that matters, plus this many of the signature's standard deviations. */
float phd_signature_distance(const struct phd_signature *signature,
			     const struct phd_channels *channels,
			     const struct phd_rate_profile *profile, float deviations);

/* Whether no channel is a lasting step away from the signature. */
bool phd_signature_is_level_with(const struct phd_signature *signature,
				 const struct phd_channels *channels,
				 const struct phd_rate_profile *profile);

void phd_signature_learn(struct phd_signature *signature, const struct phd_rate_profile *profile);

/* The code's signature that is nearest to both profiles, other than `except`; of equals, the
 * latest. Those from another kind of core come last. NULL if there is none. */
struct phd_signature *phd_signatures_nearest(struct phd_signatures *signatures,
					     const struct phd_channels *channels,
					     const struct phd_signature *sought,
					     const struct phd_signature *except);

/* Both return a signature that stays in place until PHD_SIGNATURES_MAX others have been used. The
 * first makes a new label; the second finds or makes a known label's entry for a kind of core. */
struct phd_signature *phd_signatures_add(struct phd_signatures *signatures, uint64_t code,
					 uint8_t core_type);
struct phd_signature *phd_signatures_use(struct phd_signatures *signatures, uint64_t code,
					 uint64_t label, uint8_t core_type);

/* Takes a copy of another detector's signature, if there is room and it is not known as well. */
void phd_signatures_take(struct phd_signatures *signatures, const struct phd_signature *other);

/* How many bins or samples it has learnt, of whichever it has most. */
float phd_signature_weight(const struct phd_signature *signature);

void phd_signature_forget(struct phd_signature *signature);
