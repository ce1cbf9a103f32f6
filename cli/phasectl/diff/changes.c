/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The visits of one run share its machine's state and its layout in memory, so their spread leaves
 * out part of what differs between runs (Kalibera and Jones, "Rigorous Benchmarking in Reasonable
 * Time", 2013). One recording of each build cannot measure that part. It is assumed, and raised
 * where the other phases show a noisy machine. The chance of a false finding is shared among the
 * phases, by Bonferroni's rule. */
#include "cli/phasectl/diff/changes.h"

#include <math.h>

#include "base/units.h"
#include "cli/phasectl/diff/estimate.h"
#include "numeric/student.h"

/* The chances of a false finding, over all phases. Length and CPU time are nearly one test. */
#define LENGTH_CHANCE 0.03
#define OTHER_CHANCE 0.005

/* However the other phases differ, they may have really changed. */
#define SCATTER_MAX 0.1
#define MAD_TO_DEVIATION 1.4826

/* Of time off the CPU, unless enough other phases show that no other process was in the way */
#define WAITING_NOISE 0.12
#define MEMORY_SHARE_NOISE 0.04

/* Of a whole run's time: its waits for a CPU, at most, and its start and exit */
#define RUN_WAITING_MAX 0.2
#define LAUNCH_NOISE_NSEC (10.0 * PHD_MSEC)

/* The share of all time that the detector gives to a phase in one run, and not in another */
#define STRAY_SHARE 0.01

/* Of a change in the visits, the part that must also show in the time that their code took */
#define CONFIRMED_SHARE (1.0 / 3)

/* A phase that only one recording has needs this share of its time; less if it keeps coming. */
#define UNPAIRED_SHARE 0.05
#define RECURRING_SHARE 0.01

enum {
	OTHERS_LEAST = 2,
	RECURRING_VISITS = 5,
};

enum measure {
	LENGTH,
	CPU_TIME,
	FREQUENCY,
	MEMORY_SHARE,
	MEASURES,
};

struct evidence {
	struct comparison *comparisons;
	size_t count;
	struct estimate *estimates[MEASURES]; /* each has one for every comparison */
	bool whole;
	size_t paired;
	double total_nsec[SIDES];
	bool same_visits; /* every pair has equally many in both */
	double scale;	  /* the logarithm of how many times the work AFTER has of BEFORE's */
};

const char *change_name(enum change change)
{
	static const char *const names[CHANGE_COUNT] = {
		[CHANGE_LONGER] = "longer",
		[CHANGE_SHORTER] = "shorter",
		[CHANGE_MORE_FREQUENT] = "more frequent",
		[CHANGE_LESS_FREQUENT] = "less frequent",
		[CHANGE_MORE_TIME] = "more time",
		[CHANGE_LESS_TIME] = "less time",
		[CHANGE_MORE_MEMORY_BOUND] = "more memory-bound",
		[CHANGE_LESS_MEMORY_BOUND] = "less memory-bound",
		[CHANGE_NEW] = "new",
		[CHANGE_GONE] = "gone",
	};

	return names[change];
}

static void evidence_release_at(struct evidence *evidence)
{
	for (int measure = 0; measure < MEASURES; measure++)
		free(evidence->estimates[measure]);
}

static double code_effect(const struct comparison *comparison)
{
	return log(comparison->series[AFTER].code_nsec / comparison->series[BEFORE].code_nsec);
}

/* The part of the change in length that CPU time does not account for; NAN for a blocked phase */
static double waiting_effect(const struct evidence *evidence, size_t index)
{
	return evidence->estimates[LENGTH][index].effect -
	       evidence->estimates[CPU_TIME][index].effect;
}

/* The median of the numbers of visits that the code's times imply. Of two, it is the nearer to 0.
 */
static double find_scale(const struct evidence *evidence)
{
	PHD_AUTO(free) double *scales = need(PHD_ZEROS(scales, evidence->count + 1));
	size_t count = 0;

	for (size_t i = 0; i < evidence->count; i++) {
		scales[count] = code_effect(&evidence->comparisons[i]) -
				evidence->estimates[CPU_TIME][i].effect;
		count += isfinite(scales[count]);
	}
	scales[count] = 0;
	return phd_median(scales, count | 1);
}

static void gather(struct evidence *evidence)
{
	static struct estimate (*const estimators[MEASURES])(const struct comparison *) = {
		estimate_length, estimate_cpu_time, estimate_frequency, estimate_memory_share
	};

	for (int measure = 0; measure < MEASURES; measure++) {
		struct estimate *estimates = need(PHD_ZEROS(estimates, evidence->count));

		for (size_t i = 0; i < evidence->count; i++)
			estimates[i] = estimators[measure](&evidence->comparisons[i]);
		estimates_moderate(estimates, evidence->count);
		evidence->estimates[measure] = estimates;
	}

	evidence->same_visits = true;
	for (size_t i = 0; i < evidence->count; i++) {
		const struct series *series = evidence->comparisons[i].series;

		for (int side = 0; side < SIDES; side++)
			evidence->total_nsec[side] += series[side].length_nsec;
		evidence->paired += comparison_is_paired(&evidence->comparisons[i]);
		if (!evidence->comparisons[i].own_code)
			evidence->same_visits &=
				series[BEFORE].visits.count == series[AFTER].visits.count;
	}
	evidence->scale = find_scale(evidence);
}

/* The variance of the other phases' changes in CPU time, beyond what their visits explain */
static double scatter_of_others(const struct evidence *evidence, size_t index)
{
	const struct estimate *estimates = evidence->estimates[CPU_TIME];
	PHD_AUTO(free) double *effects = need(PHD_ZEROS(effects, evidence->count));
	PHD_AUTO(free) double *variances = need(PHD_ZEROS(variances, evidence->count));
	double median, deviation;
	size_t count = 0;

	for (size_t i = 0; i < evidence->count; i++) {
		if (i == index || isnan(estimates[i].effect))
			continue;
		variances[count] = estimates[i].spread / estimates[i].visits + estimates[i].noise;
		effects[count++] = estimates[i].effect;
	}
	if (count <= OTHERS_LEAST)
		return 0;

	median = phd_median(effects, count);
	for (size_t i = 0; i < count; i++)
		effects[i] = fabs(effects[i] - median);
	deviation = MAD_TO_DEVIATION * phd_median(effects, count);
	return fmin(deviation * deviation - phd_median(variances, count),
		    SCATTER_MAX * SCATTER_MAX);
}

/* Other processes keep all phases waiting for a CPU, but a new wait of the program's own is in one.
 * So they show as the largest change in the other phases' waiting. */
static double contention(const struct evidence *evidence, size_t index)
{
	double most = 0;
	size_t others = 0;

	for (size_t i = 0; i < evidence->count; i++) {
		if (i != index && !isnan(waiting_effect(evidence, i))) {
			most = fmax(most, fabs(waiting_effect(evidence, i)));
			others++;
		}
	}
	return others < OTHERS_LEAST ? fmax(most, WAITING_NOISE) : most;
}

static double waiting_noise(const struct evidence *evidence, size_t index)
{
	double own = fabs(waiting_effect(evidence, index));

	return isnan(own) ? WAITING_NOISE : fmin(own, contention(evidence, index));
}

/* The variance of a ratio between runs. Time that waits for memory varies more, with the pages that
 * a run gets and with whoever else has been using the caches. */
static double run_noise(const struct evidence *evidence, size_t index, double assumed)
{
	const struct series *series = evidence->comparisons[index].series;
	double memory_share =
		fmax(fmin(series[BEFORE].memory_share, series[AFTER].memory_share), 0);
	double of_memory = memory_share * hypot(assumed, contention(evidence, index));

	return fmax(assumed * assumed, scatter_of_others(evidence, index)) + of_memory * of_memory;
}

static double threshold(const struct evidence *evidence, enum measure measure, size_t index,
			double noise)
{
	struct estimate estimate = evidence->estimates[measure][index];
	double chance = measure == LENGTH || measure == CPU_TIME ? LENGTH_CHANCE : OTHER_CHANCE;

	estimate.noise += noise;
	return estimate_threshold(&estimate, chance / (double)evidence->paired);
}

static bool confirms(double witness, double claim)
{
	return witness / claim >= CONFIRMED_SHARE;
}

/* What two effects agree on */
static double lesser(double a, double b)
{
	return a * b > 0 ? copysign(fmin(fabs(a), fabs(b)), a) : 0;
}

/* `more` is followed by its opposite in the enum. */
static unsigned int change_bit(enum change more, double effect)
{
	return 1U << (more + (effect < 0));
}

static void note(struct comparison *comparison, enum change more, double effect)
{
	comparison->changes |= change_bit(more, effect);
}

/* Visits also get longer or fewer where the detector has missed a transition, but their code then
 * takes no more time. */
static void test_length(const struct evidence *evidence, size_t index, double noise)
{
	struct comparison *comparison = &evidence->comparisons[index];
	double effect = evidence->estimates[LENGTH][index].effect;
	double cpu_effect = evidence->estimates[CPU_TIME][index].effect;
	double waiting = waiting_noise(evidence, index);
	double work = code_effect(comparison) - evidence->scale;
	double least = threshold(evidence, LENGTH, index, noise + waiting * waiting);
	double least_cpu = threshold(evidence, CPU_TIME, index, noise);
	bool by_cpu = fabs(cpu_effect) > least_cpu && confirms(effect, cpu_effect);

	comparison->length_noise =
		fabs(expm1(copysign(by_cpu ? fmin(least, least_cpu) : least, effect)));
	if (!isnan(cpu_effect))
		work += effect - cpu_effect;
	if ((by_cpu || fabs(effect) > least) &&
	    confirms(log(comparison_length_ratio(comparison)), effect) &&
	    (evidence->same_visits || confirms(work, effect)))
		note(comparison, CHANGE_LONGER, effect);
}

/* With equally many visits, this would be the test of their length over again. */
static void test_time(const struct evidence *evidence, size_t index, double noise)
{
	struct comparison *comparison = &evidence->comparisons[index];
	const struct series *series = comparison->series;
	struct estimate estimate = evidence->estimates[CPU_TIME][index];
	double effect = lesser(code_effect(comparison), log(comparison_time_ratio(comparison)));
	double stray = STRAY_SHARE * evidence->total_nsec[BEFORE] /
		       fmax(series[BEFORE].length_nsec, series[AFTER].length_nsec);

	if (comparison->cluster->blocked ||
	    series[BEFORE].visits.count == series[AFTER].visits.count)
		return;

	estimate.noise += noise + stray * stray;
	if (fabs(effect) > estimate_threshold(&estimate, OTHER_CHANCE / (double)evidence->paired))
		note(comparison, CHANGE_MORE_TIME, effect);
}

static void test_pair(const struct evidence *evidence, size_t index, double assumed)
{
	struct comparison *comparison = &evidence->comparisons[index];
	double noise = run_noise(evidence, index, assumed);
	double frequency = evidence->estimates[FREQUENCY][index].effect;
	double memory = evidence->estimates[MEMORY_SHARE][index].effect;

	test_length(evidence, index, noise);
	if (evidence->whole)
		test_time(evidence, index, noise);
	if (fabs(frequency) > threshold(evidence, FREQUENCY, index, noise) &&
	    confirms(code_effect(comparison), frequency))
		note(comparison, CHANGE_MORE_FREQUENT, frequency);
	if (fabs(memory) >
	    threshold(evidence, MEMORY_SHARE, index, MEMORY_SHARE_NOISE * MEMORY_SHARE_NOISE))
		note(comparison, CHANGE_MORE_MEMORY_BOUND, memory);
}

static void test_unpaired(const struct evidence *evidence, struct comparison *comparison)
{
	enum side side = comparison->series[AFTER].visits.count ? AFTER : BEFORE;
	const struct series *series = &comparison->series[side];
	double least = series->visits.count >= RECURRING_VISITS && !comparison->cluster->blocked
			       ? RECURRING_SHARE
			       : UNPAIRED_SHARE;

	comparison->length_noise = NAN;
	if (comparison->own_code && series->length_nsec >= least * evidence->total_nsec[side])
		note(comparison, CHANGE_NEW, side == AFTER ? 1 : -1);
}

/* The variance of the ratio of two runs' times. Their visits vary each by itself, but whatever
 * slows one phase throughout a run slows the others too. */
static double total_noise(const struct evidence *evidence, const struct total *total,
			  double assumed)
{
	double wall_nsec = total->times[BEFORE].wall_nsec;
	double all_nsec = fmax(wall_nsec, evidence->total_nsec[BEFORE]);
	double of_launch = LAUNCH_NOISE_NSEC / wall_nsec, of_visits = 0, of_runs = assumed;

	for (size_t i = 0; i < evidence->count; i++) {
		const struct comparison *comparison = &evidence->comparisons[i];
		bool blocked = comparison->cluster->blocked;
		const struct estimate *estimate =
			&evidence->estimates[blocked ? LENGTH : CPU_TIME][i];
		double share = comparison->series[BEFORE].length_nsec / all_nsec;
		double deviation;

		if (isnan(estimate->effect))
			continue;
		deviation = blocked ? hypot(assumed, WAITING_NOISE)
				    : sqrt(run_noise(evidence, i, assumed));
		of_runs += share * (deviation - assumed);
		of_visits += share * share * estimate->spread / estimate->visits;
	}
	return fmin(of_visits + of_runs * of_runs, assumed * assumed + SCATTER_MAX * SCATTER_MAX) +
	       of_launch * of_launch;
}

/* CPU time and idle time are the program's own. Other processes may have caused the rest. */
static void test_total(const struct evidence *evidence, struct total *total, double assumed)
{
	const struct times *before = &total->times[BEFORE], *after = &total->times[AFTER];
	double busy_nsec =
		(before->wall_nsec - before->idle_nsec) * after->cpu_nsec / before->cpu_nsec;
	double effect = log(total_wall_ratio(total));
	double own = lesser(effect, log((busy_nsec + after->idle_nsec) / before->wall_nsec));
	double critical = phd_student_critical(OTHER_CHANCE, INFINITY);
	double deviation = sqrt(total_noise(evidence, total, assumed));
	double least = fmin(critical * deviation + fabs(effect - own),
			    critical * hypot(deviation, RUN_WAITING_MAX));

	total->length_noise = fabs(expm1(copysign(least, effect)));
	if (fabs(effect) > least)
		total->changes = change_bit(CHANGE_LONGER, effect);
}

/* The time that a recording gains or loses by it */
static double impact_nsec(const struct comparison *comparison)
{
	const struct series *before = &comparison->series[BEFORE];
	const struct series *after = &comparison->series[AFTER];
	double visits = (double)(before->visits.count + after->visits.count) / 2;
	double by_length = fabs(series_mean_nsec(after) - series_mean_nsec(before)) * visits;

	if (comparison_is_paired(comparison) && !comparison_has(comparison, CHANGE_MORE_FREQUENT) &&
	    !comparison_has(comparison, CHANGE_LESS_FREQUENT) &&
	    !comparison_has(comparison, CHANGE_MORE_TIME) &&
	    !comparison_has(comparison, CHANGE_LESS_TIME))
		return by_length;
	return fmax(by_length, fabs(after->length_nsec - before->length_nsec));
}

static int compare_comparisons(const void *left, const void *right)
{
	const struct comparison *a = left, *b = right;

	return PHD_COMPARE(!a->changes, !b->changes)
		       ?: PHD_COMPARE(impact_nsec(b), impact_nsec(a))
		       ?: PHD_COMPARE(b->series[AFTER].length_nsec, a->series[AFTER].length_nsec);
}

void changes_find(struct comparisons *comparisons, double noise)
{
	PHD_AUTO(evidence_release)
	struct evidence evidence = { comparisons->items, comparisons->count,
				     .whole = comparisons->total.whole };

	gather(&evidence);
	for (size_t i = 0; i < comparisons->count; i++) {
		if (comparison_is_paired(&comparisons->items[i]))
			test_pair(&evidence, i, noise);
		else
			test_unpaired(&evidence, &comparisons->items[i]);
	}
	if (evidence.whole)
		test_total(&evidence, &comparisons->total, noise);
	PHD_LIST_SORT(comparisons, compare_comparisons);
}
