/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `train` says of the model that it has made. */
#pragma once

#include "cli/common/options.h"
#include "train/train.h"

void summary_print(const struct phd_training *training, const struct phd_trace_set *traces,
		   const struct options *options);
