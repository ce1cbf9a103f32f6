/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/program.h"

const char program_name[] = "phasectl";

extern const struct verb verb_status, verb_attach, verb_detach, verb_pause, verb_resume,
	verb_phases, verb_history, verb_watch, verb_wait, verb_top, verb_metrics, verb_govern,
	verb_run, verb_record, verb_analyze, verb_train, verb_report, verb_diff, verb_export,
	verb_score, verb_doctor, verb_settings;

int main(int argc, char **argv)
{
	static const struct verb *const verbs[] = {
		&verb_status,  &verb_attach,   &verb_detach, &verb_pause,  &verb_resume,
		&verb_phases,  &verb_history,  &verb_watch,  &verb_wait,   &verb_top,
		&verb_metrics, &verb_govern,   &verb_run,    &verb_record, &verb_analyze,
		&verb_train,   &verb_report,   &verb_diff,   &verb_export, &verb_score,
		&verb_doctor,  &verb_settings, NULL,
	};
	/* --user is harmless everywhere, so that an alias can add it. */
	static const struct program phasectl = { "Find and follow the phases of running programs",
						 verbs, &verb_status, TAKES(USER) };

	return program_run(&phasectl, argc, argv);
}
