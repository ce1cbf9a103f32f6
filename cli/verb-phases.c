/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/client.h"
#include "cli/print.h"
#include "cli/verb.h"

static int show_one(const struct client *client, struct json_object *target, bool json, bool first)
{
	PHD_AUTO(json_object_put) struct json_object *result = NULL;
	struct json_object *phases;
	int status = client_call_target(client, json_text(target, "path"), "ListPhases", &phases);

	if (status)
		return status;

	result = json_event("phases", (uint32_t)json_number(target, "pid"));
	json_set_text(result, "name", json_text(target, "name"));
	json_set_number(result, "phase", (uint64_t)json_number(target, "phase"));
	json_set(result, "phases", phases);
	if (json) {
		print_json(stdout, result);
		return 0;
	}
	printf("%s%s[%s], now in phase %s\n", first ? "" : "\n", json_text(target, "name"),
	       json_text(target, "pid"), json_text(target, "phase"));
	print_phases(stdout, phases);
	return 0;
}

static int show_phases(const struct options *options)
{
	PHD_AUTO(json_object_put) struct json_object *targets = NULL;
	PHD_AUTO(client_close) struct client client = { 0 };
	int status =
		client_open(&client, options) ?: client_get_targets(&client, options, &targets);

	if (!status && !json_length(targets))
		say("there are no targets; use `phasectl attach PID`");
	for (size_t i = 0; i < json_length(targets); i++)
		status |= show_one(&client, json_object_array_get_idx(targets, i),
				   options->values[OPTION_JSON], i == 0);
	return status;
}

const struct verb verb_phases = {
	.name = "phases",
	.arguments = "[PID]...",
	.summary = "List a target's phases, with their share of time, visits, length and rates",
	.options = TAKES(USER) | TAKES(JSON),
	.most_arguments = ANY_NUMBER,
	.run = show_phases,
};
