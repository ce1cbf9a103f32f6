/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/diff/recording.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "cli/events/summary.h"

#define OTHER_CALLER_DISTANCE (2 * SAME_WORK_DISTANCE)

/* A process that `record` has forked uses less CPU time than this before its exec. */
#define LAUNCH_NSEC (20.0 * PHD_MSEC)

enum {
	/* Any later phase joins the nearest. */
	CLUSTERS_MAX = 512,
	PAGE_BYTES = 4096,
};

/* A target that has ended */
struct ending {
	struct recording *recording;
	const struct visited_target *target;
	const struct phase_samples *samples;
	const struct phase_names *names;
	struct phd_symbolizer *symbolizer;
};

static void cluster_release_at(struct cluster *cluster)
{
	profile_release_at(&cluster->profile);
	free(cluster->name);
	json_object_put(cluster->functions);
}

void recording_release(struct recording *recording)
{
	for (size_t i = 0; i < recording->clusters.count; i++)
		cluster_release_at(&recording->clusters.items[i]);
	free(recording->clusters.items);
	free(recording->visits.items);
}

double cluster_distance(const struct cluster *a, const struct cluster *b)
{
	bool other = a->caller != b->caller && a->caller != PHD_NONE && b->caller != PHD_NONE;

	return profile_distance(&a->profile, &b->profile) + other * OTHER_CALLER_DISTANCE;
}

static int compare_onsets(const void *left, const void *right)
{
	const struct recorded_visit *a = left, *b = right;

	return PHD_COMPARE(a->onset_nsec, b->onset_nsec);
}

double recording_idle_nsec(const struct recording *recording)
{
	PHD_LIST(struct recorded_visit) running = { 0 };
	double idle_nsec = 0, now_nsec = recording->first_nsec;

	for (size_t i = 0; i < recording->visits.count; i++)
		if (recording->visits.items[i].running)
			need_ok(PHD_LIST_APPEND(&running, recording->visits.items[i]));
	PHD_LIST_SORT(&running, compare_onsets);

	for (size_t i = 0; i < running.count; i++) {
		const struct recorded_visit *visit = &running.items[i];

		idle_nsec += fmax(visit->onset_nsec - now_nsec, 0);
		now_nsec = fmax(now_nsec, visit->onset_nsec + visit->length_nsec);
	}
	free(running.items);
	return idle_nsec + fmax(recording->last_nsec - now_nsec, 0);
}

struct profile recording_profile(const struct recording *recording)
{
	struct profile all = { 0 };

	for (size_t i = 0; i < recording->clusters.count; i++)
		profile_add(&all, &recording->clusters.items[i].profile);
	return all;
}

static void put_samples(const struct ending *ending, const struct phd_reservoir *reservoir,
			double cpu_nsec, struct profile *profile)
{
	for (unsigned int i = 0; i < reservoir->count; i++) {
		const struct phd_weighted_sample *sample = &reservoir->samples[i];
		struct phd_name name = phd_symbolizer_name(ending->symbolizer, sample);

		if (!*name.file)
			name.offset = phd_code_in_image(sample->address) / PAGE_BYTES;
		profile_put(profile, function_table_add(ending->recording->functions, &name),
			    cpu_nsec * sample->cpu_nsec / reservoir->cpu_nsec);
	}
	profile_sort(profile);
}

/* A cluster of this phase alone, without its names */
static struct cluster describe(const struct ending *ending, const struct phd_phase *phase)
{
	struct function_table *table = ending->recording->functions;
	const struct functions *functions = names_of_phase(ending->names, phase->id);
	struct cluster cluster = { .caller = PHD_NONE, .blocked = !phase->behaviour.running };
	double nsec = 0, samples = 0;
	size_t index = 0;

	for (size_t i = 0; i < ending->target->visits.count; i++) {
		const struct target_visit *visit = &ending->target->visits.items[i];

		if (visit->phase == phase->id) {
			nsec += cluster.blocked ? (double)visit->length_nsec : visit->cpu_nsec;
			samples += visit->samples;
		}
	}

	while (index < ending->samples->count && ending->samples->ids[index] != phase->id)
		index++;
	if (index == ending->samples->count || !ending->samples->reservoirs[index].count) {
		const char *word = cluster.blocked ? "[blocked]" : "[unsampled]";

		profile_put(&cluster.profile, function_table_add_word(table, word), nsec);
		return cluster;
	}

	put_samples(ending, &ending->samples->reservoirs[index], nsec, &cluster.profile);
	cluster.profile.samples = fmin(samples, PHD_RESERVOIR_SAMPLES);
	if (functions && strcmp(functions->caller, functions->items[0].name) != 0)
		cluster.caller = function_table_add_word(table, functions->caller);
	return cluster;
}

static void name_cluster(const struct ending *ending, uint32_t id, double nsec,
			 struct cluster *cluster)
{
	const struct functions *functions = names_of_phase(ending->names, id);

	if (nsec <= cluster->named_nsec)
		return;

	free(cluster->name);
	json_object_put(cluster->functions);
	cluster->named_nsec = nsec;
	cluster->name = visited_target_phase_name(ending->target, ending->names, id);
	cluster->functions = functions ? functions_json(functions) : json_new_array();
}

/* Returns the number of its cluster, or PHD_NONE if it took no time. */
static uint32_t add_phase(const struct ending *ending, const struct phd_phase *phase)
{
	struct recording *recording = ending->recording;
	PHD_AUTO(cluster_release) struct cluster alone = describe(ending, phase);
	uint32_t count = recording->clusters.count, nearest = count;
	double least = count < CLUSTERS_MAX ? SAME_WORK_DISTANCE : INFINITY;
	struct cluster *cluster;

	if (!(alone.profile.nsec > 0))
		return PHD_NONE;

	for (uint32_t i = 0; i < count; i++) {
		double distance = cluster_distance(&alone, &recording->clusters.items[i]);

		if (distance < least) {
			least = distance;
			nearest = i;
		}
	}
	if (nearest == count)
		need_ok(PHD_LIST_APPEND(&recording->clusters,
					(struct cluster){ .caller = alone.caller,
							  .blocked = alone.blocked,
							  .pair = PHD_NONE }));

	cluster = &recording->clusters.items[nearest];
	profile_add(&cluster->profile, &alone.profile);
	name_cluster(ending, phase->id, alone.profile.nsec, cluster);
	return nearest;
}

static void add_visit(const struct ending *ending, const struct target_visit *visit,
		      uint32_t cluster)
{
	struct recording *recording = ending->recording;
	struct recorded_visit recorded = {
		.onset_nsec = (double)visit->onset_nsec,
		.length_nsec = (double)visit->length_nsec,
		.cpu_nsec = visit->cpu_nsec,
		.resolution_nsec = visit->samples ? visit->sampled_nsec / visit->samples : 0,
		.memory_share = visit->memory_share,
		.cluster = cluster,
		.target = ending->target->number,
		.phase = visit->phase,
		.running = visit->class != PHD_CLASS_IDLE && visit->class != PHD_CLASS_BLOCKED,
	};

	need_ok(PHD_LIST_APPEND(&recording->visits, recorded));
	recording->first_nsec = fmin(recording->first_nsec, recorded.onset_nsec);
	recording->last_nsec = fmax(recording->last_nsec, (double)visit->end_nsec);
}

/* `record` samples a command from before its exec, and stops only at its exit. Other tools' files,
 * which have no settings, do not tell why they end. */
static void on_record(void *userdata, struct visited_target *target,
		      const struct phd_record *record)
{
	struct recording *recording = userdata;

	if (target->number != 0)
		return;

	if (record->kind == PHD_RECORD_START && record->start.settings)
		recording->launch_nsec = LAUNCH_NSEC;
	else if (record->kind == PHD_RECORD_SAMPLE)
		recording->launch_nsec -= (double)record->sample.span_nsec;
	else if (record->kind == PHD_RECORD_EXEC)
		recording->whole |= recording->launch_nsec > 0;
}

static void on_end(void *userdata, struct visited_target *target, struct names *all_names)
{
	const struct phd_history *history = phd_tracker_history(target->tracker);
	PHD_AUTO(free) struct phase_samples *samples = phase_samples_copy(target->tracker, NULL);
	PHD_AUTO(phase_names_free) struct phase_names *names = names_of_samples(all_names, samples);
	struct ending ending = { userdata, target, samples, names,
				 names_symbolizer(all_names, target->pid) };
	const struct phd_table *table = &history->table;
	uint32_t clusters[PHD_PHASES_MAX];

	ending.recording->has_addresses |= history->basis.source->addresses;
	for (unsigned int i = 0; i < table->count; i++)
		clusters[i] = table->phases[i]->id == PHD_PHASE_IDLE
				      ? PHD_NONE
				      : add_phase(&ending, table->phases[i]);

	for (size_t i = 0; i < target->visits.count; i++) {
		const struct target_visit *visit = &target->visits.items[i];
		unsigned int index = 0;

		while (index < table->count && table->phases[index]->id != visit->phase)
			index++;
		if (index == table->count)
			ending.recording->forgotten_nsec += (double)visit->length_nsec;
		add_visit(&ending, visit, index < table->count ? clusters[index] : PHD_NONE);
	}
}

int recording_read(struct recording *recording, const struct input *input,
		   const struct options *options)
{
	struct visit_listener listener = { on_record, on_end, recording };
	char text[DURATION_TEXT_MAX];
	int status;

	recording->name = input->name;
	recording->first_nsec = INFINITY;
	status = visits_read(input, options, &listener);
	if (status)
		return status;

	if (!recording->has_addresses)
		return fail("%s has no code addresses, so its phases cannot be paired; give a "
			    "file from `phasectl record` or `perf record`",
			    input->name);
	if (!recording->clusters.count)
		return fail("%s has no phase but idle; record a longer run", input->name);
	if (recording->forgotten_nsec)
		say("warning: %s: a process has over %d phases; %s in those that were unused for "
		    "longest is left out",
		    input->name, PHD_PHASES_MAX,
		    format_duration(recording->forgotten_nsec / PHD_SEC, text));
	return 0;
}
