/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The PAPI back end. PAPI cannot sample another process, only poll its counts, so addresses still
 * come from each thread's perf_event group and an event set beside it supplies the counts. PAPI's
 * state belongs to the whole process: call all of this from one thread. */
#pragma once

#include <sys/types.h>

#include "source/plan.h"

/* One thread's event set */
struct phd_papi;

/* Counts the default presets on the calling thread, and explains a failure. */
int phd_papi_probe(struct phd_error *error);

/* Refuses a list of events that are not all presets, without starting PAPI. */
int phd_papi_check_events(const char *events, struct phd_error *error);

/* Tries presets on the calling thread, and adds them to a plan that samples on the software clock:
 * all that `events` lists or, if it is empty, those of the defaults that can be counted. */
int phd_papi_extend_plan(struct phd_plan *plan, const char *events, struct phd_error *error);

/* Starts counting the plan's presets on whichever thread has this id now: check whose it is
 * afterwards. Returns a negative errno, -EBUSY if the counters are taken. */
int phd_papi_open(const struct phd_plan *plan, pid_t tid, struct phd_papi **ret);
void phd_papi_close(struct phd_papi *papi);

/* Gives a sample of the thread its share of the counts. Pass every sample, in order. Returns false
 * once the set counts no more, and must be closed and opened again. */
bool phd_papi_fill(struct phd_papi *papi, struct phd_sample *sample);
