/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the function that the user wrote, and its script, in an entry of a JIT's map. */
#pragma once

#include "parse/span.h"

struct phd_script_name {
	struct phd_span function;
	struct phd_span file; /* empty if the entry gives none */
	bool is_stub;	      /* the runtime's own code, or what only starts a script */
};

/* The spans are parts of `entry`. One in an unknown form is the function as a whole. */
struct phd_script_name phd_script_name_parse(const char *entry, bool in_jvm);
