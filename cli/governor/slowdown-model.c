/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A two-part model of time: a share of it waits for memory whatever the frequency, and the rest
 * stretches with the clock's period. The share comes from the daemon, since to find it by trying
 * frequencies would spend the budget. Every call takes constant time.
 *
 * The end of a phase costs too, as the work after it runs slowly until the end is detected. So a
 * memory-bound period takes only a part of the budget, and is lowered once the remainder, over its
 * length, covers that cost. */
#include "cli/governor/slowdown-model.h"

#include <math.h>
#include <sys/param.h>

#include "base/units.h"

/* The rate `memory_share` can be too high by this much, whether it comes from registers or from a
 * count of misses. */
#define SHARE_ERROR 0.15

/* Below this there is next to nothing to gain. */
#define LEAST_MEMORY_SHARE 0.25

/* A smaller change is the noise of sampling. */
#define LEAST_REVISION 0.03

/* A long phase is sampled less often, so its end is seen later than its start was. */
#define LEAST_LAG_NSEC (100 * PHD_MSEC)

/* The tracker changes a class after three windows of 100 ms. */
#define CLASS_LAG_NSEC (300 * PHD_MSEC)

/* Allowed for all the changes of frequency in one period. */
#define SWITCHING_NSEC PHD_MSEC

/* The parts of the budget that a period takes as it proves longer. */
static const double parts[] = { 0.5, 0.75, 0.9 };

struct phase_update phase_update_of_class(bool memory, uint64_t time_nsec)
{
	return (struct phase_update){ .memory = memory,
				      .time_nsec = time_nsec,
				      .onset_nsec = time_nsec - MIN(time_nsec, CLASS_LAG_NSEC),
				      .memory_share = NAN };
}

static void set_share(struct slowdown_model *model, double memory_share)
{
	model->memory_share = memory_share > 1 ? 1 : memory_share;
	model->visit.memory_share = fmax(model->memory_share - SHARE_ERROR, 0);
	model->run.memory_share = fmin(model->visit.memory_share, model->earlier_share);
}

bool slowdown_model_applies(const struct slowdown_model *model)
{
	return model->memory && model->memory_share >= LEAST_MEMORY_SHARE;
}

void slowdown_model_update(struct slowdown_model *model, const struct phase_update *update)
{
	uint64_t lag_nsec = update->time_nsec - MIN(update->time_nsec, update->onset_nsec);
	struct memory_period visit = { .since_nsec = update->time_nsec,
				       .expected_end_nsec =
					       update->onset_nsec + update->expected_length_nsec,
				       .lag_nsec = MAX(lag_nsec, LEAST_LAG_NSEC) };
	struct slowdown_model next = { update->memory, .visit = visit, .run = visit,
				       .earlier_share = 1 };

	if (slowdown_model_applies(model)) {
		next.run.since_nsec = model->run.since_nsec;
		next.run.lag_nsec = MAX(visit.lag_nsec, model->run.lag_nsec);
		next.earlier_share = model->run.memory_share;
	}
	set_share(&next, update->memory_share);
	*model = next;
}

bool slowdown_model_revise(struct slowdown_model *model, double memory_share)
{
	if (!model->memory || isnan(memory_share) ||
	    fabs(memory_share - model->memory_share) < LEAST_REVISION)
		return false;

	set_share(model, memory_share);
	return true;
}

/* By how much the clock's period grows. */
static double stretch_of(const struct memory_period *period, double budget, double part)
{
	return part * budget / (1 - period->memory_share);
}

/* From when the period is known, or forecast, to be long enough for this part of the budget. */
static uint64_t due_nsec(const struct memory_period *period, double budget, double part)
{
	double cost_nsec =
		stretch_of(period, budget, part) * (double)period->lag_nsec + SWITCHING_NSEC;
	uint64_t paid_nsec = period->since_nsec + (uint64_t)(cost_nsec / ((1 - part) * budget));

	return period->expected_end_nsec >= paid_nsec ? 0 : paid_nsec;
}

static double stretch_at(const struct memory_period *period, double budget, uint64_t now_nsec)
{
	double stretch = 0;

	for (size_t i = 0; i < PHD_LENGTH(parts); i++)
		if (due_nsec(period, budget, parts[i]) <= now_nsec)
			stretch = stretch_of(period, budget, parts[i]);
	return stretch;
}

double slowdown_model_speed(const struct slowdown_model *model, double budget, uint64_t now_nsec)
{
	if (!slowdown_model_applies(model))
		return 1;
	return 1 / (1 + fmax(stretch_at(&model->visit, budget, now_nsec),
			     stretch_at(&model->run, budget, now_nsec)));
}

uint64_t slowdown_model_next_step_nsec(const struct slowdown_model *model, double budget,
				       uint64_t now_nsec)
{
	double speed = slowdown_model_speed(model, budget, now_nsec);
	uint64_t next_nsec = UINT64_MAX;

	for (size_t i = 0; model->memory && i < 2 * PHD_LENGTH(parts); i++) {
		uint64_t step_nsec =
			due_nsec(i % 2 ? &model->run : &model->visit, budget, parts[i / 2]);

		if (step_nsec < next_nsec && slowdown_model_speed(model, budget, step_nsec) < speed)
			next_nsec = step_nsec;
	}
	return next_nsec;
}

double slowdown_at(double speed, double memory_share)
{
	return (1 - memory_share) * (1 / speed - 1);
}
