/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/detector.h"

static const struct phd_method_ops methods[] = {
	[PHD_METHOD_COMBINED] = { .code = &phd_working_set_ops, .rates = &phd_wavelet_ops },
	[PHD_METHOD_WORKING_SET] = { .code = &phd_working_set_ops },
	[PHD_METHOD_WAVELET] = { .rates = &phd_wavelet_ops },
	[PHD_METHOD_CHUNKS] = { .code = &phd_chunks_ops },
	[PHD_METHOD_HECK] = { 0 },
};

const struct phd_method_ops *phd_method_ops(enum phd_method method)
{
	return &methods[method];
}
