/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of a history share. history.c announces visits and accounts for their samples. */
#pragma once

#include "phase/history.h"

void phd_history_emit(const struct phd_history *history, struct phd_event event);

void phd_history_add_samples(const struct phd_history *history, uint64_t first, uint64_t end,
			     struct phd_totals *totals);

/* Both add the samples before `end` that are not yet accounted for. */
void phd_history_add_code(const struct phd_history *history, uint64_t end,
			  struct phd_reservoir *code);
void phd_history_add_to_visit(const struct phd_history *history, uint64_t end,
			      struct phd_visit_totals *visit);

uint64_t phd_history_present_length(const struct phd_history *history);

/* A visit too short to announce counts as part of the phase that it interrupted. */
void phd_history_drop_candidate(struct phd_history *history);

/* `totals` are those of all its visits, which have lasted `time_nsec`. */
void phd_history_classify_phase(const struct phd_history *history, struct phd_phase *phase,
				const struct phd_totals *totals, uint64_t time_nsec);

/* Emits an event if the present phase's class is no longer `before`. */
void phd_history_report_class(const struct phd_history *history, enum phd_class before);
