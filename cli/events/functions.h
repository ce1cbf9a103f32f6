/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Functions as users see them. */
#pragma once

#include "symbols/rank-functions.h"

#define NAMES_UNKNOWN "[unknown]"

/* The functions of one phase, the most distinctive first. All texts are printable. */
struct functions {
	uint32_t phase;
	char *name;    /* what to call the phase: its program, if any, and then `caller` */
	char *caller;  /* the function that sets it apart, with what that calls */
	char *program; /* that does most of its work, unless the target is named after it; or NULL
			*/
	unsigned int count;
	struct function {
		char *name, *file; /* the file may be "" */
		bool has_offset;   /* in the file, for code that has no symbol */
		uint64_t offset;
		double share; /* of the phase's CPU time */
	} items[PHD_FUNCTION_RANKING_MAX];
};

/* The name as users see it: demangled and printable, or else the place in its file. Free it. */
char *names_spell(const struct phd_name *name);

/* The caller frees its two texts. */
struct function function_of(const struct phd_name *name, double share);
