/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/analysis.h"

#include <errno.h>

#include "claim.h"

struct tally {
	unsigned int transitions[3], ended;
};

static void on_event(void *userdata, const struct phd_event *event)
{
	((struct tally *)userdata)->transitions[event->pid] += event->kind == PHD_EVENT_TRANSITION;
}

static void on_end(void *userdata, const struct phd_tracker *tracker)
{
	((struct tally *)userdata)->ended++;
}

/* Under these settings every change of address is a transition. */
static struct phd_analysis *analysis_for(struct tally *tally)
{
	struct phd_analysis_listener listener = { { on_event, tally }, on_end };
	struct phd_analysis *analysis;
	struct phd_settings settings;

	phd_settings_init(&settings);
	phd_settings_set(&settings, "detector", "chunks", NULL);
	phd_settings_set(&settings, "chunk-size", "1", NULL);
	phd_settings_set(&settings, "factor", "1", NULL);
	ck_assert_int_eq(phd_analysis_new(&settings, &listener, &analysis), 0);
	return analysis;
}

static int start(struct phd_analysis *analysis, uint32_t pid, const struct phd_settings *recorded)
{
	struct phd_record record = { .kind = PHD_RECORD_START, .pid = pid };

	record.start =
		(struct phd_start){ "", &(struct phd_source){ .addresses = true }, recorded };
	return phd_analysis_feed(analysis, &record, NULL);
}

static int feed(struct phd_analysis *analysis, uint32_t pid, enum phd_record_kind kind,
		uint64_t address)
{
	struct phd_record record = { .kind = kind, .pid = pid, .sample.address = address };

	return phd_analysis_feed(analysis, &record, NULL);
}

CLAIM(interleaved_processes_have_their_own_phases)
{
	struct tally tally = { 0 };
	PHD_AUTO(phd_analysis_free) struct phd_analysis *analysis = analysis_for(&tally);

	ck_assert_int_eq(start(analysis, 1, NULL), 0);
	ck_assert_int_eq(start(analysis, 2, NULL), 0);
	for (uint64_t i = 0; i < 5; i++) {
		ck_assert_int_eq(feed(analysis, 1, PHD_RECORD_SAMPLE, 9), 0);
		ck_assert_int_eq(feed(analysis, 2, PHD_RECORD_SAMPLE, i), 0);
	}
	ck_assert_uint_eq(tally.transitions[1], 1);
	ck_assert_uint_eq(tally.transitions[2], 5);
}

CLAIM(a_pid_has_records_only_between_its_start_and_end_and_may_then_start_again)
{
	struct tally tally = { 0 };
	PHD_AUTO(phd_analysis_free) struct phd_analysis *analysis = analysis_for(&tally);

	for (unsigned int life = 1; life <= 2; life++) {
		ck_assert_int_eq(feed(analysis, 1, PHD_RECORD_SAMPLE, 0), -EBADMSG);
		ck_assert_int_eq(start(analysis, 1, NULL), 0);
		ck_assert_int_eq(start(analysis, 1, NULL), -EBADMSG);
		ck_assert_int_eq(feed(analysis, 1, PHD_RECORD_END, 0), 0);
		ck_assert_ptr_null(phd_analysis_tracker(analysis, 1));
		ck_assert_uint_eq(tally.ended, life);
	}
}

CLAIM(given_settings_override_recorded_ones_and_defaults_do_not)
{
	struct tally tally = { 0 };
	PHD_AUTO(phd_analysis_free) struct phd_analysis *analysis = analysis_for(&tally);
	const struct phd_settings *used;
	struct phd_settings recorded;

	phd_settings_init(&recorded);
	phd_settings_set(&recorded, "chunk-size", "9", NULL);
	phd_settings_set(&recorded, "threshold", "0.9", NULL);
	ck_assert_int_eq(start(analysis, 1, &recorded), 0);

	used = phd_tracker_settings(phd_analysis_tracker(analysis, 1));
	ck_assert_uint_eq(used->chunk_size, 1);
	ck_assert_double_eq(used->threshold, 0.9);
}
