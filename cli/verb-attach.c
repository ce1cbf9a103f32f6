/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/print.h"
#include "cli/selection.h"
#include "cli/verb.h"

static int attach_one(const struct client *client, const struct options *options, pid_t pid)
{
	PHD_AUTO(json_object_put) struct json_object *path = NULL;
	struct printer printer = { stdout, options->values[OPTION_JSON] != NULL };
	struct json_object *target;
	int status = client_call_manager(client, "AttachPidfd", pid, &options->settings, &path)
			     ?: client_get_target(client, json_object_get_string(path), &target);

	if (status)
		return status;

	json_set_text(target, "event", "attached");
	print_event(&printer, target, json_text(target, "name"));
	return 0;
}

static int attach(const struct options *options)
{
	return selection_apply(options, attach_one);
}

const struct verb verb_attach = {
	.name = "attach",
	.arguments = "PID...",
	.summary = "Have the daemon watch processes",
	.options = TAKES(USER) | TAKES(JSON) | TAKES(SET) | TAKES(DETECTOR) | TAKES(CHILDREN) |
		   TAKES(UNIT),
	.most_arguments = ANY_NUMBER,
	.run = attach,
};
