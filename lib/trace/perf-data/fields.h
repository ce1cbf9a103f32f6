/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the fields of a record in turn. Past its end they are zero, and `overrun` is set. */
#pragma once

#include "parse/span.h"

struct phd_perf_fields {
	struct phd_span rest;
	bool overrun;
};

static inline struct phd_span phd_perf_fields_take(struct phd_perf_fields *fields, uint64_t count,
						   size_t size)
{
	struct phd_span taken = fields->rest;
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > phd_span_length(taken))
		fields->overrun = true;
	else
		taken.end = taken.at + bytes;
	fields->rest.at = taken.end;
	return taken;
}

/* A little-endian number of up to 8 bytes */
static inline uint64_t phd_perf_fields_number(struct phd_perf_fields *fields, size_t size)
{
	struct phd_span bytes = phd_perf_fields_take(fields, 1, size);
	uint64_t number = 0;

	if (!fields->overrun)
		memcpy(&number, bytes.at, size);
	return number;
}

/* The next `size` bytes, up to their first NUL */
static inline struct phd_span phd_perf_fields_text(struct phd_perf_fields *fields, size_t size)
{
	struct phd_span text = phd_perf_fields_take(fields, 1, size);

	text.end = text.at + strnlen(text.at, phd_span_length(text));
	return text;
}

static inline struct phd_span phd_perf_fields_last_text(struct phd_perf_fields *fields)
{
	return phd_perf_fields_text(fields, phd_span_length(fields->rest));
}
