/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/options.h"
#include "cli/events/summary.h"
#include "cli/phasectl/target-names.h"

static void print_target(const struct target *target, const struct phase_names *names, bool json,
			 bool first)
{
	PHD_AUTO(json_object_put) struct json_object *object = NULL;

	if (!json) {
		printf("%s%s[%u], now in phase %u\n", first ? "" : "\n", target->name, target->pid,
		       target->phase);
		print_phases(stdout, target->phases.items, target->phases.count, names, false);
		return;
	}

	object = json_event("phases", target->pid);
	json_set_text(object, "name", target->name);
	json_set_number(object, "phase", target->phase);
	json_set(object, "phases", phases_json(target->phases.items, target->phases.count, names));
	if (names && names->missing)
		json_set_text(object, "missing_names", names->missing);
	json_print(object, stdout);
}

static int show_phases(const struct options *options)
{
	PHD_AUTO(client_close) struct client client = { 0 };
	PHD_AUTO(targets_release) struct targets targets = { 0 };
	int status =
		client_open(&client, options) ?: client_get_targets(&client, options, &targets);
	struct names names = { 0 };
	size_t shown = 0;

	status = status ?: client_get_phases(&client, &targets);
	if (status)
		return status;

	for (size_t i = 0; i < targets.count; i++) {
		const struct target *target = targets.items[i];
		PHD_AUTO(phase_names_free) struct phase_names *found = NULL;

		/* The idle phase has no functions. */
		if (target->phases.count > 1)
			found = names_of_target(&names, &client, target);
		if (target->phases.count)
			print_target(target, found, options->values[OPTION_JSON], shown++ == 0);
		else if (options->argument_count)
			status = fail("PID %u is no longer attached", target->pid);
	}
	names_release(&names);
	if (!shown && !status)
		say("there are no targets; use `phasectl attach PID`");
	return status;
}

const struct verb verb_phases = {
	.name = "phases",
	.arguments = "[PID]...",
	.summary = "List a target's phases, with their time, visits, rates and functions",
	.options = TAKES(USER) | TAKES(JSON),
	.most_arguments = ANY_NUMBER,
	.run = show_phases,
};
