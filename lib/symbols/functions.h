/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions of an ELF file. */
#pragma once

#include <stdbool.h>

#include "symbols/plt.h"

struct phd_function {
	const char *name; /* the best known of `names`, mangled and in raw bytes */
	uint64_t address, size;
	const char *const *names; /* `name`, then its aliases */
	unsigned int name_count;
	bool plt; /* a stub that jumps to another file's function; its name is "memcpy@plt" */
};

/* Zero it to start. */
struct phd_functions {
	struct phd_function *all; /* sorted by address; none is empty, and none overlap */
	size_t count;
	bool stripped; /* there is no symbol table, so only exported functions are known */

	const char **names;
	struct phd_plt plt;
};

/* `debug` and `mini`, its MiniDebugInfo, may be NULL. All must outlast the functions. Returns 0 or
 * -ENOMEM. */
int phd_functions_read(struct phd_functions *functions, Elf *elf, Elf *debug, Elf *mini);
void phd_functions_release(struct phd_functions *functions);

/* The function that holds `address`, or NULL. */
const struct phd_function *phd_functions_find(const struct phd_functions *functions,
					      uint64_t address);
