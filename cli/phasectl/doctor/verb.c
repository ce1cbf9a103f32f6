/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdarg.h>
#include <string.h>

#include "base/text.h"
#include "cli/common/json.h"
#include "cli/common/options.h"
#include "cli/common/table.h"
#include "cli/phasectl/doctor/doctor.h"

/* Each check goes straight to the output, which is one of these. */
struct checks {
	struct libscols_table *table;
	struct json_object *array;
};

static void add_row(const struct checks *checks, const char *name, const char *status,
		    const char *finding, const char *fix)
{
	struct json_object *object;

	if (checks->array) {
		object = json_new_object();
		json_set_text(object, "name", name);
		json_set_text(object, "status", status);
		json_set_text(object, "finding", finding);
		if (fix)
			json_set_text(object, "fix", fix);
		json_append(checks->array, object);
		return;
	}

	table_add_cell(checks->table, "%s", name);
	table_add_cell(checks->table, "%s", status);
	table_add_cell(checks->table, "%s", finding);
	if (fix)
		add_row(checks, " ", "fix:", fix, NULL);
}

void checks_add(struct checks *checks, const char *name, enum check_status status,
		const char *format, ...)
{
	static const char *const status_names[] = {
		[CHECK_OK] = "ok", [CHECK_SKIPPED] = "skipped", [CHECK_WARNING] = "warning"
	};
	char raw[1024], finding[sizeof(raw)], *fix;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);

	fix = strrchr(phd_text_escape(finding, sizeof(finding), raw), ';');
	if (fix) {
		*fix++ = '\0';
		fix += *fix == ' ';
	}
	add_row(checks, phd_text_escape(raw, sizeof(raw), name), status_names[status], finding,
		fix);
}

static int run_doctor(const struct options *options)
{
	PHD_AUTO(json_object_put) struct json_object *result = json_new_object();
	struct checks checks = { 0 };
	bool can_sample, can_use_daemon;

	if (options->values[OPTION_SELF_TEST])
		return self_test(&options->settings, options->values[OPTION_JSON]);

	if (options->values[OPTION_JSON]) {
		checks.array = json_new_array();
	} else {
		checks.table = table_new(stdout);
		table_add_column(checks.table, "CHECK", 0);
		table_add_column(checks.table, "STATUS", 0);
		table_add_column(checks.table, "FINDING", SCOLS_FL_WRAP);
	}
	can_sample = check_sampling(&checks, &options->settings);
	can_use_daemon = check_service(&checks, options->values[OPTION_USER]);

	if (checks.array) {
		json_set_flag(result, "can_sample", can_sample);
		json_set_flag(result, "can_use_daemon", can_use_daemon);
		json_set(result, "checks", checks.array);
		json_print(result, stdout);
	} else {
		table_finish(checks.table);
		printf("\n`phasectl run` and `record` %s.\n`phasectl attach` and the other verbs "
		       "that need the daemon %s.\n",
		       can_sample ? "work" : "do not work",
		       can_use_daemon ? "work" : "do not work");
	}
	if (can_sample || can_use_daemon)
		return 0;
	return fail("this user can neither sample nor use a daemon; apply the fixes for one or the "
		    "other");
}

const struct verb verb_doctor = {
	.name = "doctor",
	.arguments = "",
	.summary = "Try what phased needs of this machine, and give the fix for each failure",
	.options = TAKES(USER) | TAKES(JSON) | TAKES(SET) | TAKES(SELF_TEST),
	.run = run_doctor,
};
