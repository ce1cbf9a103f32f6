/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <sys/param.h>

#include "perf/sampler-private.h"
#include "proc/maps.h"

/* A process is reviewed after this many samples or the longer time, but not within the shorter. */
#define REVIEW_SAMPLES 32
#define REVIEW_LEAST_NSEC (50 * PHD_MSEC)
#define REVIEW_MOST_NSEC PHD_SEC

/* Mappings that have grown or shrunk by this much are read again, as soon as a thousandth of a CPU
 * allows. Others may only have moved, and are read more and more seldom. */
#define RESIZED_BYTES (UINT64_C(2) << 20)
#define WAIT_NSEC_PER_BYTE (10 * PHD_USEC)
#define BACKOFF_LEAST_NSEC (250 * PHD_MSEC)
#define BACKOFF_MOST_NSEC (16 * PHD_SEC)

/* A smaller process waits for no memory, and most never get to a second review. */
#define RESIDENT_LEAST_BYTES (UINT64_C(4) << 20)

static void read_data_map(struct phd_member *member, pid_t tid, uint64_t now_nsec)
{
	struct phd_member_data *data = &member->data;
	uint64_t age_nsec = now_nsec - data->read_nsec;
	struct phd_memory_size size;
	bool resized;

	if (age_nsec < data->list_bytes * WAIT_NSEC_PER_BYTE ||
	    phd_process_memory_size(member->process, tid, &size) < 0 ||
	    (!data->reviewed_nsec && size.resident_bytes < RESIDENT_LEAST_BYTES))
		return;

	resized = MAX(size.mapped_bytes, data->mapped_bytes) -
			  MIN(size.mapped_bytes, data->mapped_bytes) >=
		  RESIZED_BYTES;
	if (!resized && age_nsec < data->backoff_nsec)
		return;

	data->list_bytes = phd_process_read_data_map(member->process, &data->map);
	data->mapped_bytes = size.mapped_bytes;
	data->read_nsec = now_nsec;
	data->backoff_nsec =
		resized ? BACKOFF_LEAST_NSEC : MIN(2 * data->backoff_nsec, BACKOFF_MOST_NSEC);
	data->unmapped = false;
}

static void review(struct phd_member *member, const struct phd_sample *sample)
{
	struct phd_member_data *data = &member->data;

	if (phd_member_review_dumpable(member, (pid_t)sample->tid) &&
	    (data->unmapped || !data->read_nsec))
		read_data_map(member, (pid_t)sample->tid, sample->time_nsec);
	data->reviewed_nsec = sample->time_nsec;
	data->samples = 0;
}

static bool review_is_due(const struct phd_member_data *data, uint64_t now_nsec)
{
	return !data->reviewed_nsec ||
	       now_nsec >= data->reviewed_nsec + (data->samples >= REVIEW_SAMPLES
							  ? REVIEW_LEAST_NSEC
							  : REVIEW_MOST_NSEC);
}

void phd_member_estimate_memory(struct phd_member *member, const struct phd_registers *registers,
				struct phd_sample *sample)
{
	struct phd_sampler *sampler = member->sampler;
	struct phd_member_data *data = &member->data;

	if (!sampler->event_set.source.memory)
		return;
	/* Its user registers say nothing of the kernel's waits. An exec may not have taken effect.
	 */
	if (sample->kernel) {
		sample->memory.known = data->dumpable;
		return;
	}

	data->samples++;
	if (review_is_due(data, sample->time_nsec))
		review(member, sample);
	if (!data->dumpable || !registers->words)
		return;

	sampler->estimator =
		sampler->estimator
			?: phd_memory_estimator_new(sampler->event_set.memory_check.cache_bytes);
	if (sampler->estimator)
		data->unmapped |=
			phd_memory_estimate(sampler->estimator, &data->map, registers, sample);
}
