/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <sys/param.h>

#include "perf/rate-control-private.h"

/* The age of a phase at which the rate falls with `keeps_full_rate` */
#define LATE_STEADY_NSEC (2 * PHD_SEC)
/* It also waits this long after a change last seemed to be under way. */
#define SETTLE_NSEC (10 * PHD_MSEC)

/* One new thread or child is often followed by others, which are not sampled until their FORK
 * records are read, and may not live for a long period. */
#define AFTER_FORK_NSEC (250 * PHD_MSEC)

enum {
	/* A target that is probed spends most of its time in the kernel. */
	USER_PROBE_SPEEDUP = 4
};

/* After a long phase, it matters less if the next is reported a little later. The last row still
 * finds a stall of 150 ms. */
static const struct age {
	uint64_t least_nsec;
	double divisor; /* of steady-rate */
	uint64_t read_nsec;
} ages[] = {
	{ 0, 1, PHD_RATE_READ_USUAL_NSEC },
	{ 2 * PHD_SEC, 1.5, 3 * PHD_RATE_READ_USUAL_NSEC },
	{ 4 * PHD_SEC, 2.5, 4 * PHD_RATE_READ_USUAL_NSEC },
	{ 8 * PHD_SEC, 4, 5 * PHD_RATE_READ_USUAL_NSEC },
};

/* A new period costs a system call a thread, so small corrections are not made. */
static const double tolerance = 1.15, load_tolerance = 1.5;

/* The kernel counts interrupts a tick, so it throttles well short of its stated rate. */
static const double kernel_margin = 2;

/* A virtual PMU's samples can be so slow that the default rate would take more of a thread's time.
 */
static const double most_sample_share = 0.05;

/* Below one CPU, and down to this load, the steady rate is by the wall clock. */
static const double least_load = 0.25;

static double asked_period_nsec(const struct phd_rate_control *rate)
{
	if (rate->cycles && rate->settings->period_cycles)
		return (double)rate->settings->period_cycles / rate->leader_per_nsec;
	return (double)PHD_SEC / (double)rate->settings->rate_hz;
}

/* The default cap never denies a single thread the rate that was asked for. */
static double max_rate_hz(const struct phd_rate_control *rate)
{
	double max_hz = (double)rate->settings->max_rate_hz;

	if (phd_settings_has(rate->settings, "max-rate"))
		return max_hz;
	return fmax(max_hz, PHD_SEC / asked_period_nsec(rate));
}

/* `load` is the number of CPUs that the process keeps busy. */
static uint64_t choose_full_period(const struct phd_rate_control *rate, double load,
				   enum phd_rate_cap *cap)
{
	const double bounds_nsec[] = {
		[PHD_RATE_CAP_NONE] = asked_period_nsec(rate),
		[PHD_RATE_CAP_MAX_RATE] = fmax(load, 1) * PHD_SEC / max_rate_hz(rate),
		[PHD_RATE_CAP_KERNEL] = kernel_margin * PHD_SEC / (double)rate->kernel_max_hz,
		[PHD_RATE_CAP_COST] =
			rate->cycles && phd_rate_setting_applies(rate->settings, "budget")
				? rate->sample_nsec / most_sample_share
				: 0,
	};

	*cap = PHD_RATE_CAP_NONE;
	for (size_t i = 0; i < PHD_LENGTH(bounds_nsec); i++)
		if (bounds_nsec[i] > bounds_nsec[*cap] + 1)
			*cap = i;
	return llround(bounds_nsec[*cap] * rate->leader_per_nsec);
}

static void note_load(struct phd_rate_control *rate, double load)
{
	load = fmin(fmax(load, least_load), 1);
	if (fmax(load, rate->load) > load_tolerance * fmin(load, rate->load) ||
	    load == least_load || load * tolerance > 1)
		rate->load = load * tolerance > 1 ? 1 : load;
}

static void review_full_period(struct phd_rate_control *rate, uint64_t now_nsec)
{
	uint64_t wall_nsec = now_nsec - rate->full.since_nsec, period, old = rate->full.period;
	double cpu_nsec = (double)rate->full.cpu_nsec;
	enum phd_rate_cap cap;

	/* Many threads that start at once bring the review forward. */
	if (!wall_nsec ||
	    (wall_nsec < PHD_RATE_REVIEW_NSEC &&
	     rate->full.samples * PHD_SEC < rate->settings->max_rate_hz * PHD_RATE_REVIEW_NSEC))
		return;

	if (cpu_nsec > 0)
		rate->leader_per_nsec =
			fmax(rate->leader_per_nsec, rate->full.leader_count / cpu_nsec);
	period = choose_full_period(rate, cpu_nsec / (double)wall_nsec, &cap);
	note_load(rate, cpu_nsec / (double)wall_nsec);
	if ((double)MAX(period, old) < tolerance * (double)MIN(period, old) &&
	    (cap != PHD_RATE_CAP_NONE || rate->full.cap == PHD_RATE_CAP_NONE)) {
		period = old;
		cap = rate->full.cap;
	}
	rate->full = (__typeof__(rate->full)){ period, cap, now_nsec };
}

bool phd_rate_setting_applies(const struct phd_settings *settings, const char *name)
{
	return phd_settings_has(settings, name) ||
	       !(phd_settings_has(settings, "rate") || settings->period_cycles);
}

static uint64_t steady_after_nsec(const struct phd_rate_control *rate)
{
	if (phd_settings_has(rate->settings, "steady-after"))
		return rate->settings->steady_after_nsec;
	if (!phd_rate_setting_applies(rate->settings, "steady-rate"))
		return UINT64_MAX;
	return rate->keeps_full_rate ? LATE_STEADY_NSEC : rate->settings->steady_after_nsec;
}

void phd_rate_start(struct phd_rate_control *rate, uint64_t now_nsec)
{
	rate->full.period = choose_full_period(rate, 1, &rate->full.cap);
	rate->full.since_nsec = rate->reviewed_nsec = rate->unsteady_nsec = now_nsec;
	rate->steady_after_nsec = steady_after_nsec(rate);
	rate->factor = rate->load = 1;
	rate->read_nsec = PHD_RATE_READ_QUICK_NSEC;
	rate->mode_nsec = now_nsec;
}

void phd_rate_add_sample(struct phd_rate_control *rate, uint64_t span_nsec, double cycles,
			 unsigned int cpu)
{
	rate->full.samples++;
	rate->full.cpu_nsec += span_nsec;
	rate->full.leader_count += cycles;
	rate->samples++;
	rate->cpus |= UINT64_C(1) << cpu % 64;
}

static const struct age *age_of(uint64_t steady_nsec)
{
	const struct age *age = &ages[PHD_LENGTH(ages) - 1];

	while (steady_nsec < age->least_nsec)
		age--;
	return age;
}

double phd_rate_steady_period_nsec(const struct phd_rate_control *rate, uint64_t steady_nsec,
				   double load)
{
	double period_nsec = (double)PHD_SEC / (double)rate->settings->steady_rate_hz;

	if (!phd_settings_has(rate->settings, "steady-rate"))
		period_nsec *= load * (rate->keeps_full_rate ? 1 : age_of(steady_nsec)->divisor);
	return fmax(period_nsec, (double)phd_rate_full_period_nsec(rate));
}

double phd_rate_low_period_nsec(const struct phd_rate_control *rate)
{
	return phd_rate_steady_period_nsec(rate, 0, 1);
}

/* A probe's cost is in its switches, so it makes up for the samples that fall in a kernel that may
 * not be sampled. */
static double probe_period_nsec(const struct phd_rate_control *rate)
{
	double full_nsec = (double)phd_rate_full_period_nsec(rate);

	if (rate->samples_kernel || rate->full.cap != PHD_RATE_CAP_NONE)
		return full_nsec;
	return fmax(full_nsec / USER_PROBE_SPEEDUP,
		    fmax(kernel_margin / (double)rate->kernel_max_hz, 1 / max_rate_hz(rate)) *
			    PHD_SEC);
}

static bool has_just_forked(const struct phd_rate_control *rate, uint64_t now_nsec)
{
	return rate->fork_nsec && now_nsec < rate->fork_nsec + AFTER_FORK_NSEC;
}

static double choose_period_nsec(const struct phd_rate_control *rate, uint64_t now_nsec)
{
	double period_nsec = (double)phd_rate_full_period_nsec(rate);

	if (rate->mode == PHD_RATE_MODE_POLLING || rate->mode == PHD_RATE_MODE_PROBING)
		return probe_period_nsec(rate);
	if (rate->steady_nsec > rate->steady_after_nsec &&
	    now_nsec >= rate->unsteady_nsec + SETTLE_NSEC &&
	    (rate->mode == PHD_RATE_MODE_CPU_WIDE || !has_just_forked(rate, now_nsec)))
		period_nsec = phd_rate_steady_period_nsec(rate, rate->steady_nsec, rate->load);
	return phd_rate_is_over_budget(rate) ? fmax(period_nsec, phd_rate_low_period_nsec(rate))
					     : period_nsec;
}

static uint64_t choose_read_nsec(const struct phd_rate_control *rate, bool asleep,
				 uint64_t now_nsec)
{
	if (rate->mode == PHD_RATE_MODE_POLLING || (asleep && rate->mode == PHD_RATE_MODE_CPU_WIDE))
		return PHD_RATE_READ_USUAL_NSEC;
	if (!rate->steady_nsec || rate->mode == PHD_RATE_MODE_PROBING ||
	    has_just_forked(rate, now_nsec))
		return PHD_RATE_READ_QUICK_NSEC;
	return rate->factor > 1.4 ? age_of(rate->steady_nsec)->read_nsec : PHD_RATE_READ_USUAL_NSEC;
}

void phd_rate_update(struct phd_rate_control *rate, uint64_t steady_nsec, bool asleep,
		     uint64_t now_nsec)
{
	review_full_period(rate, now_nsec);
	rate->steady_nsec = steady_nsec;
	if (!steady_nsec)
		rate->unsteady_nsec = now_nsec;
	phd_rate_update_mode(rate, asleep, now_nsec);

	rate->factor = choose_period_nsec(rate, now_nsec) / (double)phd_rate_full_period_nsec(rate);
	rate->read_nsec = choose_read_nsec(rate, asleep, now_nsec);
}

uint64_t phd_rate_full_period_nsec(const struct phd_rate_control *rate)
{
	return llround((double)rate->full.period / rate->leader_per_nsec);
}

uint64_t phd_rate_period_nsec(const struct phd_rate_control *rate)
{
	return llround(rate->factor * (double)phd_rate_full_period_nsec(rate));
}

uint64_t phd_rate_period(const struct phd_rate_control *rate)
{
	return llround(rate->factor * (double)rate->full.period);
}

uint64_t phd_rate_next_read_nsec(const struct phd_rate_control *rate, uint64_t now_nsec)
{
	return (now_nsec / rate->read_nsec + 1) * rate->read_nsec;
}

bool phd_rate_reads_seldom(const struct phd_rate_control *rate)
{
	return rate->read_nsec > PHD_RATE_READ_USUAL_NSEC;
}
