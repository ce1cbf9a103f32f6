/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the caller of phd_trace_read() gives the importers. */
#pragma once

#include "parse/span.h"
#include "record/stack-dump.h"

enum phd_notice {
	PHD_NOTICE_FORMAT,  /* the format's name, once */
	PHD_NOTICE_IGNORED, /* an event or column that is not used, once each */
	PHD_NOTICE_WARNING, /* the result is incomplete: a recording was cut short, say */
};

/* Lets a caller that has the program give the addresses in a file with one symbol a line. */
struct phd_symbol_resolver {
	/* A file that begins with such a line is surely a list of symbols. */
	bool (*knows)(void *userdata, struct phd_span symbol);
	/* The address for the line's sample. */
	uint64_t (*locate)(void *userdata, struct phd_span symbol);
	void *userdata;
};

struct phd_reader_listener {
	struct phd_record_sink records;
	/* `text` is printable. It shares the sink's userdata. */
	void (*notice)(void *userdata, enum phd_notice notice, const char *text);
	const struct phd_symbol_resolver *resolver; /* may be NULL */
	struct phd_unwinder *unwinder; /* for the stack dumps of a perf.data; may be NULL */
};
