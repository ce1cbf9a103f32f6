/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/detector.h"

#include "base/units.h"

static const struct phd_method_ops methods[] = {
	[PHD_METHOD_COMBINED] = { .code = &phd_working_set_ops, .rates = &phd_wavelet_ops },
	[PHD_METHOD_WORKING_SET] = { .code = &phd_working_set_ops },
	[PHD_METHOD_WAVELET] = { .rates = &phd_wavelet_ops },
	[PHD_METHOD_CHUNKS] = { .code = &phd_chunks_ops },
	[PHD_METHOD_HECK] = { .rates = &phd_heck_ops },
};

const struct phd_method_ops *phd_method_ops(enum phd_method method)
{
	return &methods[method];
}

int phd_method_check(const struct phd_method_ops *method, const struct phd_settings *settings,
		     uint64_t *ret, struct phd_error *error)
{
	const struct phd_detector_ops *const both[] = { method->code, method->rates };
	uint64_t lookback = 0, limit = PHD_RING_SAMPLES;

	for (size_t i = 0; i < PHD_LENGTH(both); i++) {
		int r = both[i] && both[i]->check ? both[i]->check(settings, &lookback, error) : 0;

		if (r < 0)
			return r;
	}
	while (limit < lookback)
		limit *= 2;
	*ret = limit;
	return 0;
}
