/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/phase-name.h"

#include <string.h>

#include "base/list.h"
#include "cli/common/message.h"
#include "symbols/rank-callers.h"

/* Without a caller, the share of the CPU time with which a function gives a phase its name */
#define SHARE_MIN 0.1
#define RUNTIME_SHARE_MIN 0.3

size_t source_name_length(const char *name)
{
	static const char *const suffixes[] = { ".cold",  ".constprop.", ".isra.",
						".llvm.", ".lto_priv.",	 ".part." };

	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
		for (size_t i = 0; i < PHD_LENGTH(suffixes); i++)
			if (strncmp(dot, suffixes[i], strlen(suffixes[i])) == 0)
				return dot - name;
	return strlen(name);
}

static const struct phd_name *find_main_function(const struct phd_function_ranking *ranking)
{
	for (unsigned int i = 0; i < ranking->count; i++) {
		const struct phd_name *name = &ranking->functions[i].name;

		if ((*name->function || *name->file) && strcmp(name->file, PHD_KERNEL_FILE) != 0 &&
		    name->jit != PHD_JIT_STUB &&
		    ranking->functions[i].share >=
			    (phd_name_is_runtime(name) ? RUNTIME_SHARE_MIN : SHARE_MIN))
			return name;
	}
	return NULL;
}

/* A phase with no main function, such as a server's serving, is called after its program. */
void phase_name_choose(struct functions *functions, const struct phd_name *caller,
		       const struct phd_function_ranking *ranking,
		       const struct phd_phase_program *program)
{
	char *name;

	if (!*caller->function)
		caller = find_main_function(ranking);
	if (caller) {
		functions->caller = names_spell(caller);
		if (!caller->jit)
			functions->caller[source_name_length(functions->caller)] = '\0';
	} else if (*program->name || !functions->count) {
		functions->caller = need(strdup(program->name));
	} else {
		functions->caller = need(strdup(functions->items[0].name));
	}

	if (program->other)
		functions->program = need(strdup(program->name));
	if (program->other && caller)
		functions->name = need(
			asprintf(&name, "%s: %s", program->name, functions->caller) < 0 ? NULL
											: name);
	else
		functions->name = need(strdup(functions->caller));
}
