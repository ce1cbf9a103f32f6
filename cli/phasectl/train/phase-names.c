/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/train/phase-names.h"

#include "cli/common/message.h"
#include "cli/events/summary.h"
#include "phase/analysis.h"

struct replay {
	struct trained_names *found;
	const struct phd_trained_model *model;
	struct phd_analysis *analysis;
	struct names names;
};

static void on_event(void *userdata, const struct phd_event *event)
{
}

static void on_end(void *userdata, const struct phd_tracker *tracker)
{
	PHD_AUTO(free) struct summary *summary = summary_of_tracker(tracker);
	struct replay *replay = userdata;

	for (size_t i = 0; i < summary->count; i++) {
		uint32_t id = summary->phases[i].id;

		if (id == PHD_PHASE_IDLE || id > phd_model_phases(replay->model) ||
		    summary->phases[i].time_nsec <= replay->found->phases[id].time_nsec)
			continue;
		phase_names_free(replay->found->phases[id].names);
		replay->found->phases[id].names = names_of_tracker(&replay->names, tracker);
		replay->found->phases[id].time_nsec = summary->phases[i].time_nsec;
	}
}

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct replay *replay = userdata;
	int r = phd_analysis_feed(replay->analysis, record, error);

	if (r >= 0)
		names_take(&replay->names, record);
	return r;
}

void trained_names_find(struct trained_names *names, const struct phd_trained_model *model,
			const struct phd_trace_set *traces)
{
	struct replay replay = { names, model };
	struct phd_analysis_listener listener = { { on_event, &replay }, on_end };
	struct phd_settings settings;
	struct phd_error error;

	phd_settings_init(&settings);
	for (size_t i = 0; i < phd_trace_set_count(traces); i++) {
		need_ok(phd_analysis_new(&settings, &listener, &replay.analysis));
		phd_analysis_use_model(replay.analysis, model, NULL);
		if (phd_trace_set_replay(traces, i, &(struct phd_record_sink){ on_record, &replay },
					 &error) < 0)
			say("warning: %s: %s", phd_trace_set_name(traces, i), error.message);
		phd_analysis_free(replay.analysis);
	}
	names_release(&replay.names);
}

void trained_names_release_at(struct trained_names *names)
{
	for (size_t id = 0; id < PHD_LENGTH(names->phases); id++)
		phase_names_free(names->phases[id].names);
}

const struct functions *trained_names_of_phase(const struct trained_names *names, unsigned int id)
{
	return names_of_phase(names->phases[id].names, id);
}
