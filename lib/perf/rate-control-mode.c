/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <sys/param.h>

#include "perf/rate-control-private.h"

/* The budget is for an average over this long. */
#define BUDGET_WINDOW_NSEC (2 * PHD_SEC)
/* A moment of many switches, as when another program starts on the CPU, changes no mode. */
#define EXCESS_MOST_NSEC (5 * PHD_MSEC)
/* CPU-wide sampling outlasts its need, and for twice as long each time that it is soon back. */
#define LINGER_LEAST_NSEC (2 * PHD_SEC)
#define LINGER_MOST_NSEC (64 * PHD_SEC)
/* The scheduler's hooks stay on for this long after the machine's last event on a thread. */
#define HOOKS_NSEC PHD_SEC
/* Polling ends once events would have been cheap for this long, or without credit for that. */
#define CHEAP_NSEC (40 * PHD_MSEC)
#define LONG_CHEAP_NSEC (100 * PHD_MSEC)
/* While the full rate is on, a target that begins to switch often is slowed for up to this long. */
#define UNSTEADY_REVIEW_NSEC (100 * PHD_MSEC)
#define RECENT_NSEC (64 * PHD_MSEC)
#define USUAL_NSEC PHD_SEC

enum {
	/* Enough to suspect a change, and in all to learn a first phase */
	PROBE_SAMPLES = 16,
	FIRST_SAMPLES = 48,
	/* Opening and closing a thread's events costs as much as this many samples. */
	OPEN_SAMPLES = 5,
	/* The credit for stalls, as a multiple of the usual */
	STALL_DEBTS = 25,
	/* In an old phase, a review would cost as much as a read. */
	REVIEW_READS = 12,
	/* Fewer in a window say nothing of their rate. */
	LEAST_SWITCHES = 16,
};

/* Below this, context switches cost little beside the samples themselves. */
static const double least_switches_hz = 500;

/* What a switch away and back costs, in samples: for stopping and starting the events; for setting
 * the CPU's timer, if the period is as short as `timer_nsec`; and for the hooks alone. */
static const double events_share = 0.15, timer_share = 0.7, hooks_share = 0.02;
static const double timer_nsec = PHD_MSEC;

/* The shares of the budget past which CPU-wide sampling is chosen if it is cheaper, and that probes
 * may use; and of either limit that a target must be within to have its events back. */
static const double cpu_wide_share = 0.25, probe_share = 0.75, return_share = 0.6;

/* While polling, such a change in the CPU time between switches may be a change of job. */
static const double probe_ratio = 1.4;

static void enter(struct phd_rate_control *rate, enum phd_rate_mode mode, uint64_t now_nsec)
{
	if (mode == PHD_RATE_MODE_CPU_WIDE)
		rate->linger_nsec = now_nsec < rate->mode_nsec + rate->linger_nsec
					    ? MIN(2 * rate->linger_nsec, LINGER_MOST_NSEC)
					    : LINGER_LEAST_NSEC;
	rate->mode = mode;
	rate->mode_nsec = now_nsec;
	rate->mode_samples = rate->samples;
	rate->mode_debt_nsec = rate->debt_nsec;
	rate->full_exceeds_budget = false;
	rate->cheap_nsec = 0;
	rate->excess_nsec = 0;
	rate->usual = rate->recent;
}

static double budget_share(const struct phd_rate_control *rate)
{
	return phd_rate_setting_applies(rate->settings, "budget")
		       ? rate->settings->budget_percent / 100
		       : INFINITY;
}

static double allowed_nsec(const struct phd_rate_control *rate,
			   const struct phd_rate_window *window)
{
	return budget_share(rate) * (double)MAX(window->wall_nsec, window->cpu_nsec);
}

static double most_debt_nsec(const struct phd_rate_control *rate)
{
	return budget_share(rate) * BUDGET_WINDOW_NSEC;
}

/* What events on the threads, with this period, would have added to the window's switches. */
static double switch_cost_nsec(const struct phd_rate_control *rate,
			       const struct phd_rate_window *window, double period_nsec)
{
	double timer = rate->cycles ? 0 : timer_share * fmin(timer_nsec / period_nsec, 1);

	if ((double)window->switches * PHD_SEC < least_switches_hz * (double)window->wall_nsec)
		return 0;
	return (double)window->switches *
	       (fmax(rate->switch_nsec, rate->sample_nsec * events_share) +
		rate->sample_nsec * timer);
}

/* The least that such events would have cost in the window, and the most that they may. Threads
 * that come and go count only where a CPU's clock could sample them instead. */
struct comparison {
	double cost_nsec, limit_nsec;
};

static struct comparison compare(const struct phd_rate_control *rate,
				 const struct phd_rate_window *window)
{
	double period_nsec = phd_rate_steady_period_nsec(rate, 0, rate->load);
	double limit_nsec = allowed_nsec(rate, window), idle_nsec, clocks_nsec;

	if (!rate->cpu_wide_allowed)
		return (struct comparison){
			switch_cost_nsec(rate, window, phd_rate_low_period_nsec(rate)), limit_nsec
		};

	idle_nsec = (double)__builtin_popcountll(rate->cpus) * (double)window->wall_nsec -
		    (double)window->cpu_nsec;
	clocks_nsec = rate->sample_nsec * idle_nsec / period_nsec;
	return (struct comparison){ switch_cost_nsec(rate, window, period_nsec) +
					    rate->sample_nsec * OPEN_SAMPLES * rate->started,
				    fmin(fmax(clocks_nsec, cpu_wide_share * limit_nsec),
					 limit_nsec) };
}

static void charge(struct phd_rate_control *rate, const struct phd_rate_window *window,
		   uint64_t now_nsec)
{
	bool intermittent =
		rate->mode == PHD_RATE_MODE_POLLING || rate->mode == PHD_RATE_MODE_PROBING;
	double cost_nsec = rate->sample_nsec * OPEN_SAMPLES * rate->opened;

	if (phd_rate_mode_opens_threads(rate->mode))
		cost_nsec += switch_cost_nsec(rate, window, (double)phd_rate_period_nsec(rate));
	else if (intermittent && now_nsec < rate->mode_nsec + HOOKS_NSEC)
		cost_nsec += rate->sample_nsec * hooks_share * (double)window->switches;

	cost_nsec -= allowed_nsec(rate, window) * (intermittent ? probe_share : 1);
	rate->debt_nsec = fmax(rate->debt_nsec + cost_nsec, 0);
}

static void add_window(struct phd_rate_average *average, const struct phd_rate_window *window,
		       uint64_t memory_nsec)
{
	double kept = exp(-(double)window->wall_nsec / (double)memory_nsec);

	average->cpu_nsec = kept * average->cpu_nsec + (double)window->cpu_nsec;
	average->switches = kept * average->switches + (double)window->switches;
}

static bool needs_probe(struct phd_rate_control *rate, const struct phd_rate_window *window)
{
	double recent, usual;

	add_window(&rate->recent, window, RECENT_NSEC);
	add_window(&rate->usual, window, USUAL_NSEC);
	recent = rate->recent.cpu_nsec * rate->usual.switches;
	usual = rate->usual.cpu_nsec * rate->recent.switches;
	return rate->debt_nsec == 0 || (rate->debt_nsec < most_debt_nsec(rate) &&
					fmax(recent, usual) > probe_ratio * fmin(recent, usual));
}

/* Stalls are sampled on credit, up to this point. */
static bool is_out_of_credit(const struct phd_rate_control *rate)
{
	return rate->debt_nsec > STALL_DEBTS * most_debt_nsec(rate);
}

/* One that runs without switching has stalled. One that hardly runs may be waiting for a CPU. */
static bool has_stopped_switching(const struct phd_rate_control *rate,
				  const struct phd_rate_window *window)
{
	if (is_out_of_credit(rate))
		return rate->cheap_nsec >= LONG_CHEAP_NSEC;
	return rate->cheap_nsec >= CHEAP_NSEC ||
	       switch_cost_nsec(rate, window, phd_rate_low_period_nsec(rate)) <
		       budget_share(rate) * (double)window->cpu_nsec;
}

static enum phd_rate_mode cheaper_mode(const struct phd_rate_control *rate)
{
	return rate->cpu_wide_allowed ? PHD_RATE_MODE_CPU_WIDE : PHD_RATE_MODE_PROBING;
}

static enum phd_rate_mode choose_mode(struct phd_rate_control *rate,
				      const struct phd_rate_window *window)
{
	struct comparison threads = compare(rate, window);
	bool cheap = threads.cost_nsec <= return_share * threads.limit_nsec;

	rate->cheap_nsec = cheap ? rate->cheap_nsec + window->wall_nsec : 0;
	switch (rate->mode) {
	case PHD_RATE_MODE_THREADS:
		rate->excess_nsec =
			fmax(rate->excess_nsec + threads.cost_nsec - threads.limit_nsec, 0);
		if (rate->excess_nsec <= EXCESS_MOST_NSEC)
			return PHD_RATE_MODE_THREADS;
		return cheaper_mode(rate);
	case PHD_RATE_MODE_CPU_WIDE:
		return rate->cheap_nsec < rate->linger_nsec ? PHD_RATE_MODE_CPU_WIDE
							    : PHD_RATE_MODE_THREADS;
	case PHD_RATE_MODE_POLLING:
		if (cheap)
			return has_stopped_switching(rate, window) ? PHD_RATE_MODE_THREADS
								   : PHD_RATE_MODE_POLLING;
		return needs_probe(rate, window) ? PHD_RATE_MODE_PROBING : PHD_RATE_MODE_POLLING;
	default:
		return cheap ? PHD_RATE_MODE_THREADS : PHD_RATE_MODE_PROBING;
	}
}

/* A review costs as much as a read, so they are frequent only where the mode may soon change. */
static uint64_t review_nsec(const struct phd_rate_control *rate, uint64_t now_nsec)
{
	uint64_t seldom_nsec = MAX(PHD_RATE_REVIEW_NSEC, REVIEW_READS * rate->read_nsec);

	if (rate->mode == PHD_RATE_MODE_CPU_WIDE)
		return seldom_nsec;
	if (rate->mode == PHD_RATE_MODE_PROBING)
		return 2 * PHD_RATE_READ_QUICK_NSEC - PHD_MSEC;
	if (rate->mode == PHD_RATE_MODE_POLLING || rate->excess_nsec > 0 ||
	    now_nsec <= rate->mode_nsec + PHD_RATE_REVIEW_NSEC)
		return PHD_RATE_READ_USUAL_NSEC - PHD_RATE_READ_QUICK_NSEC;

	return rate->steady_nsec ? seldom_nsec : UNSTEADY_REVIEW_NSEC;
}

bool phd_rate_review_is_due(const struct phd_rate_control *rate, uint64_t now_nsec)
{
	return now_nsec >= rate->reviewed_nsec + review_nsec(rate, now_nsec);
}

bool phd_rate_needs_sample_cost(const struct phd_rate_control *rate,
				const struct phd_rate_window *window)
{
	double changes = (double)window->switches + OPEN_SAMPLES * rate->started;

	return rate->sample_nsec == 0 && phd_rate_setting_applies(rate->settings, "budget") &&
	       changes >= LEAST_SWITCHES &&
	       changes * PHD_SEC > least_switches_hz * (double)window->wall_nsec;
}

void phd_rate_review(struct phd_rate_control *rate, const struct phd_rate_window *window,
		     uint64_t now_nsec)
{
	enum phd_rate_mode mode;

	charge(rate, window, now_nsec);
	mode = choose_mode(rate, window);
	rate->full_exceeds_budget =
		switch_cost_nsec(rate, window, (double)phd_rate_full_period_nsec(rate)) >
		allowed_nsec(rate, window);
	if (mode != rate->mode)
		enter(rate, mode, now_nsec);

	if (now_nsec / PHD_RATE_REVIEW_NSEC != rate->reviewed_nsec / PHD_RATE_REVIEW_NSEC)
		rate->cpus = 0;
	rate->reviewed_nsec = now_nsec;
	rate->started = rate->opened = 0;
}

void phd_rate_review_first(struct phd_rate_control *rate, const struct phd_rate_window *window,
			   uint64_t now_nsec)
{
	if (window->switches >= LEAST_SWITCHES &&
	    compare(rate, window).cost_nsec > allowed_nsec(rate, window))
		enter(rate, cheaper_mode(rate), now_nsec);
	rate->reviewed_nsec = now_nsec;
	phd_rate_update(rate, 0, false, now_nsec);
}

void phd_rate_refuse_cpu_wide(struct phd_rate_control *rate, uint64_t now_nsec)
{
	rate->cpu_wide_allowed = false;
	enter(rate, cheaper_mode(rate), now_nsec);
}

/* A probe goes on while a change may be under way, but spends at most one window's budget. */
static bool probe_is_over(const struct phd_rate_control *rate)
{
	return is_out_of_credit(rate) ||
	       rate->debt_nsec > rate->mode_debt_nsec + most_debt_nsec(rate) ||
	       (rate->steady_nsec && rate->samples >= FIRST_SAMPLES &&
		rate->samples >= rate->mode_samples + PROBE_SAMPLES);
}

void phd_rate_update_mode(struct phd_rate_control *rate, bool asleep, uint64_t now_nsec)
{
	if (asleep)
		rate->linger_nsec = MIN(rate->linger_nsec, LINGER_LEAST_NSEC);
	if (rate->mode == PHD_RATE_MODE_PROBING && probe_is_over(rate))
		enter(rate, PHD_RATE_MODE_POLLING, now_nsec);
}

/* A steady phase may use only half of the debt, so that the rest is there for a change. */
bool phd_rate_is_over_budget(const struct phd_rate_control *rate)
{
	return rate->mode == PHD_RATE_MODE_THREADS && rate->full_exceeds_budget &&
	       rate->debt_nsec > most_debt_nsec(rate) / (rate->steady_nsec ? 2 : 1);
}
