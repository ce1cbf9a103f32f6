/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The online wavelet detector on samples of threads. wavelet-rows.c has tables of counters. */
#include <errno.h>
#include <math.h>

#include "claim.h"
#include "rig.h"

enum {
	CYCLES,
	INSTRUCTIONS,
	L1_MISSES,
	BRANCHES,
	BRANCH_MISSES,
	LLC_MISSES,
	STALLS,
};

enum {
	SEEDS = 10,
	CODE_BYTES = 0x100000,
	CODE_DELAY = 10
};

/* A code detector that reads the label off the address, CODE_DELAY samples after it changes. */
struct oracle {
	const struct phd_detector_context *context;
	uint64_t label, onset;
};

static int oracle_create(const struct phd_detector_context *context, void **ret,
			 struct phd_error *error)
{
	struct oracle *oracle = calloc(1, sizeof(*oracle));

	ck_assert_ptr_nonnull(oracle);
	oracle->context = context;
	*ret = oracle;
	return 0;
}

static void oracle_resume(void *detector, uint64_t onset)
{
	((struct oracle *)detector)->label = 0;
}

static int oracle_observe(void *detector, uint64_t index, struct phd_error *error)
{
	struct oracle *oracle = detector;
	const struct phd_findings *findings = &oracle->context->findings;
	uint64_t label = phd_ring_at(oracle->context->ring, index)->address / CODE_BYTES;

	if (label != oracle->label) {
		oracle->label = label;
		oracle->onset = index;
	}
	if (index == oracle->onset + CODE_DELAY)
		findings->change(findings->userdata,
				 &(struct phd_change){ .onset = oracle->onset, .label = label });
	return 0;
}

static const struct phd_detector_ops oracle_ops = {
	.name = "oracle",
	.create = oracle_create,
	.destroy = free,
	.observe = oracle_observe,
	.resume = oracle_resume,
};

static const struct phd_method_ops with_oracle = { &oracle_ops, &phd_wavelet_ops };

/* With no settings, the oracle labels the code. */
static struct rig *start(const char *assignments, const char *events, uint64_t seed)
{
	struct rig *rig = rig_new(assignments);

	rig->seed = seed;
	rig->method = *assignments ? NULL : &with_oracle;
	rig_count(rig, events);
	rig_start(rig);
	return rig;
}

static struct rig *with_pmu(const char *assignments, uint64_t seed)
{
	return start(assignments,
		     "cycles instructions L1-dcache-load-misses branches branch-misses "
		     "cache-misses stalled-cycles-backend",
		     seed);
}

static struct rig *without_pmu(uint64_t seed)
{
	return start("", "page-faults context-switches", seed);
}

/* One of several sets of code, with so many L1 misses a thousand instructions. */
static struct job missing(unsigned int code, double misses)
{
	return (struct job){ .base = CODE_BYTES * (code + 1),
			     .addresses = 20,
			     .counts = { 3e6, 4e6, 4e3 * misses, 8e5, 1e4, 2e3, 6e5 },
			     .noise = 0.15 };
}

static void run(struct rig *rig, struct job job, size_t samples)
{
	rig_run(rig, &job, samples);
}

static struct job faulting(double faults, double switches)
{
	return (struct job){
		.base = CODE_BYTES, .addresses = 20, .counts = { faults, switches }, .noise = 0.2
	};
}

static void assert_latest(const struct rig *rig, uint64_t onset_nsec, uint64_t within_msec)
{
	const struct phd_transition *latest = &rig->transitions[rig->transition_count - 1];

	ck_assert_double_eq_tol((double)latest->onset_nsec, (double)onset_nsec, 4.5 * PHD_MSEC);
	ck_assert_uint_le(latest->detected_nsec - onset_nsec, within_msec * PHD_MSEC);
}

/* Thread t has up to eight times the misses of thread 0, and keeps the CPU for a whole slice. */
static void run_threads(struct rig *rig, unsigned int threads, size_t slice, struct job first,
			size_t samples)
{
	unsigned int thread = 0;

	rig->period_nsec = PHD_MSEC / 4;
	for (size_t i = 0; i < samples; i++) {
		struct job job = first;
		struct phd_record record;

		if (i % slice == 0)
			thread = (unsigned int)(rig_uniform(rig) * threads);
		job.counts[L1_MISSES] *= pow(8, thread / (threads - 1.0));
		record = rig_sample(rig, &job);
		record.sample.tid += thread;
		record.sample.span_nsec = PHD_MSEC;
		rig_feed(rig, record);
	}
}

CLAIM(step_in_misses_is_one_prompt_transition_and_the_step_back_recurs)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = with_pmu("", seed);

		run(rig, missing(0, 5), 300 + seed);
		for (int i = 0; i < 4; i++) {
			uint64_t onset_nsec = rig->now_nsec;

			run(rig, missing(0, i % 2 ? 5 : 40), 200 + seed);
			assert_latest(rig, onset_nsec, 45);
		}
		ck_assert_str_eq(rig_phases(rig), "1 2 1 2 1");
		ck_assert_str_eq(rig->transitions[1].detectors[0], "wavelet");
	}
}

/* As CPU-wide sampling gives them, on a CPU that is shared: whole periods, at random moments. */
static void run_estimated(struct rig *rig, struct job job, size_t samples)
{
	static const double periods[] = { 12e6, 12e6, 8e4, 2e6, 24e3 };

	for (size_t i = 0; i < samples; i++) {
		struct phd_record record = rig_sample(rig, &job);
		struct phd_sample *sample = &record.sample;

		sample->estimated = true;
		sample->measured = (1 << PHD_LENGTH(periods)) - 1;
		for (size_t counter = 0; counter < PHD_LENGTH(periods); counter++) {
			double left = sample->counts[counter] / periods[counter];

			sample->counts[counter] = 0;
			while ((left += log(1 - rig_uniform(rig))) > 0)
				sample->counts[counter] += periods[counter];
		}
		rig_feed(rig, record);
	}
}

CLAIM(estimated_counts_make_no_transition_as_they_start_and_end_or_as_the_code_changes)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = with_pmu("", seed);

		run(rig, missing(0, (double)seed), 300);
		run_estimated(rig, missing(0, (double)seed), 30000);
		run_estimated(rig, missing(1, 40), 3000);
		run_estimated(rig, missing(0, (double)seed), 3000);
		run(rig, missing(0, (double)seed), 300);
		ck_assert_str_eq(rig_phases(rig), "1 2 1");
	}
}

CLAIM(step_in_estimated_misses_is_a_transition)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = with_pmu("", seed);

		run_estimated(rig, missing(0, 5), 5000);
		run_estimated(rig, missing(0, 40), 5000);
		run_estimated(rig, missing(0, 5), 5000);
		ck_assert_str_eq(rig_phases(rig), "1 2 1");
	}
}

CLAIM(lasting_step_of_a_quarter_in_samples_is_a_phase_that_recurs)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		for (int counter = INSTRUCTIONS; counter <= LLC_MISSES; counter++) {
			PHD_AUTO(rig_free) struct rig *rig = with_pmu("", seed);
			struct job job = missing(0, (double)seed);

			job.noise = 0.02;
			for (int turn = 0; turn < 5; turn++) {
				uint64_t onset_nsec = rig->now_nsec;

				run(rig, job, 800 + seed);
				assert_latest(rig, onset_nsec, counter == INSTRUCTIONS ? 680 : 400);
				/* If all but cycles move together, only the IPC changes. */
				for (int i = counter;
				     i <= (counter == INSTRUCTIONS ? STALLS : counter); i++)
					job.counts[i] *= turn < 2 ? 1.25 : 0.8;
			}
			ck_assert_str_eq(rig_phases(rig), "1 2 3 2 1");
		}
	}
}

CLAIM(noisy_steady_counts_are_one_phase)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("detector=wavelet", 1);
	struct job job = missing(0, 20);

	job.noise = 0.6;
	run(rig, job, 200000);
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(short_burst_of_misses_is_not_a_phase)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("", 1);

	for (int i = 0; i < 100; i++) {
		run(rig, missing(0, 5), 150 + i);
		run(rig, missing(0, 200), 1 + i % 16);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(fast_loop_falls_quiet_and_a_larger_step_still_shows)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("detector=wavelet", 1);
	size_t learning = 0;

	for (int turn = 0; turn < 60; turn++) {
		run(rig, missing(0, 5), 70);
		run(rig, missing(0, 15), 45);
		if (turn == 4)
			learning = rig->transition_count;
	}
	ck_assert_uint_eq(rig->transition_count, learning);

	run(rig, missing(0, 200), 200);
	ck_assert_uint_eq(rig->transition_count, learning + 1);
}

CLAIM(ramp_with_no_edge_is_noticed_in_the_end)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("", 1);

	run(rig, missing(0, 5), 2000);
	for (int i = 0; i < 2000; i++)
		run(rig, missing(0, 5 * pow(8, i / 2000.0)), 1);
	run(rig, missing(0, 40), 2000);
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(steady_mix_of_unlike_threads_is_one_phase)
{
	static const size_t slices[] = { 1, 12, 50 };

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		for (size_t i = 0; i < PHD_LENGTH(slices); i++) {
			PHD_AUTO(rig_free) struct rig *rig = with_pmu("detector=wavelet", seed);

			run_threads(rig, seed % 2 ? 64 : 4, slices[i], missing(0, 5), 40000);
			ck_assert_str_eq(rig_phases(rig), "1");
		}
	}
}

CLAIM(step_in_all_of_many_unlike_threads_is_one_transition)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = with_pmu("", seed);

		run_threads(rig, seed % 2 ? 64 : 4, 1, missing(0, 5), 2000);
		for (int i = 0; i < 2; i++) {
			uint64_t onset_nsec = rig->now_nsec;

			run_threads(rig, seed % 2 ? 64 : 4, 1, missing(0, i ? 5 : 40), 2000);
			assert_latest(rig, onset_nsec, 45);
		}
		ck_assert_str_eq(rig_phases(rig), "1 2 1");
	}
}

CLAIM(unlike_threads_that_change_code_together_keep_their_ids)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = with_pmu("", seed);

		for (int i = 0; i < 8; i++)
			run_threads(rig, seed % 3 ? 64 : 4, seed % 2 ? 1 : 12, missing(i % 2, 5),
				    1500);
		ck_assert_str_eq(rig_phases(rig), "1 2 1 2 1 2 1 2");
	}
}

CLAIM(step_shows_though_many_threads_have_not_run_since_long_before_it)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = with_pmu("", seed);

		for (int i = 0; i < 4; i++)
			run_threads(rig, seed % 3 ? 64 : 4, 12, missing(0, i % 2 ? 40 : 5), 3000);
		ck_assert_str_eq(rig_phases(rig), "1 2 1 2");
	}
}

CLAIM(change_of_frequency_is_not_a_transition)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("", 1);
	struct job fast = missing(0, 40), waiting = fast, computing = fast;

	/* Code that waits for memory loses only cycles; code that computes loses everything. */
	waiting.counts[CYCLES] /= 4;
	waiting.counts[STALLS] /= 6;
	for (int i = CYCLES; i <= STALLS; i++)
		computing.counts[i] /= 4;

	for (int i = 0; i < 8; i++) {
		run(rig, fast, 1000);
		run(rig, i % 2 ? waiting : computing, 1000);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(step_in_cycles_an_instruction_at_one_frequency_is_a_transition)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("", 1);
	struct job job = missing(0, 5);

	run(rig, job, 500);
	for (int i = INSTRUCTIONS; i < STALLS; i++)
		job.counts[i] /= 4;
	run(rig, job, 500);
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(gap_in_counters_is_not_a_transition)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("", 1);

	for (int i = 0; i < 200; i++) {
		struct job job = missing(0, 40);

		job.counts[(i + L1_MISSES) % (STALLS + 1)] = NAN;
		run(rig, job, 1 + i * 3);
		/* A spike just before a gap must not be stretched over it. */
		run(rig, missing(0, 400), 4);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(step_shows_through_multiplexing)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("", 1);

	for (int i = 0; i < 300; i++) {
		struct job job = missing(0, i / 100 == 1 ? 40 : 5);

		job.counts[i % 2 ? L1_MISSES : BRANCHES] = NAN;
		run(rig, job, 4);
	}
	ck_assert_str_eq(rig_phases(rig), "1 2 1");
}

CLAIM(changed_period_and_preemption_are_not_transitions)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("", 1);

	for (int i = 0; i < 12; i++) {
		struct job job = missing(0, 40);

		rig->period_nsec = PHD_MSEC / 4 << (i % 3 * 2);
		for (int j = CYCLES; j <= STALLS; j++)
			job.counts[j] *= (double)rig->period_nsec / PHD_MSEC;
		run(rig, job, 500);
		rig->now_nsec += 60 * PHD_MSEC;
		run(rig, job, 500);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
}

static void run_on(struct rig *rig, uint8_t core_type, double misses, size_t samples)
{
	struct job job = missing(0, core_type ? 6 * misses : misses);

	for (size_t i = 0; i < samples; i++) {
		struct phd_record record = rig_sample(rig, &job);

		record.sample.core_type = core_type;
		rig_feed(rig, record);
	}
}

CLAIM(move_between_core_types_is_not_a_transition_but_a_step_on_either_is)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("", 1);

	for (int i = 0; i < 80; i++)
		run_on(rig, i % 2, 5, 1 + i * i / 8);
	ck_assert_str_eq(rig_phases(rig), "1");

	run_on(rig, 1, 40, 500);
	run_on(rig, 0, 40, 500);
	run_on(rig, 0, 5, 500);
	ck_assert_str_eq(rig_phases(rig), "1 2 1");
}

CLAIM(change_of_code_and_rates_together_is_one_transition)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = with_pmu("", seed);

		for (int i = 0; i < 6; i++)
			run(rig, missing(i % 2, i % 2 ? 40 : 5), 400);
		ck_assert_str_eq(rig_phases(rig), "1 2 1 2 1 2");
		ck_assert_str_eq(rig->transitions[5].detectors[1], "wavelet");
	}
}

CLAIM(default_method_gives_one_transition_for_each_change_of_code_or_data)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = with_pmu("detector=combined", seed);

		for (int i = 0; i < 2; i++) {
			run(rig, missing(0, 5), 600);
			run(rig, missing(0, 40), 600);
			run(rig, missing(1, 10), 600);
		}
		ck_assert_str_eq(rig_phases(rig), "1 2 3 1 2 3");
		ck_assert_uint_le(rig->transitions[1].detected_nsec -
					  rig->transitions[1].onset_nsec,
				  45 * PHD_MSEC);
	}
}

CLAIM(known_code_on_other_data_is_another_phase_that_recurs)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = with_pmu("", seed);

		for (int i = 0; i < 8; i++)
			run(rig, missing(i % 2, i % 4 == 2 ? 40 : 5), 400);
		ck_assert_str_eq(rig_phases(rig), "1 2 3 2 1 2 3 2");
	}
}

CLAIM(known_code_at_slightly_other_rates_keeps_its_id)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("", 1);

	for (int i = 0; i < 8; i++)
		run(rig, missing(i % 2, i % 4 == 2 ? 20 : 10), 600);
	ck_assert_str_eq(rig_phases(rig), "1 2 1 2 1 2 1 2");
}

CLAIM(process_wakes_into_the_phase_that_its_rates_show)
{
	PHD_AUTO(rig_free) struct rig *rig = with_pmu("detector=wavelet", 1);

	for (int i = 0; i < 4; i++) {
		run(rig, missing(0, i % 2 ? 40 : 5), 300);
		rig_sleep(rig, PHD_SEC);
	}
	ck_assert_str_eq(rig_phases(rig), "1 0 2 0 1 0 2 0");
}

CLAIM(lasting_step_in_faults_is_caught_without_a_pmu)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = without_pmu(seed);

		run(rig, faulting(0, 0), 700 + 7 * seed);
		for (int i = 0; i < 4; i++) {
			uint64_t onset_nsec = rig->now_nsec;

			run(rig, faulting(i % 2 ? 0 : 50, 0), 500 + 7 * seed);
			assert_latest(rig, onset_nsec, 370);
		}
		ck_assert_str_eq(rig_phases(rig), "1 2 1 2 1");
	}
}

CLAIM(bursts_of_faults_and_context_switches_are_not_transitions)
{
	PHD_AUTO(rig_free) struct rig *rig = without_pmu(1);

	for (int i = 0; i < 100; i++) {
		run(rig, faulting(500, 0), 1 + i * 37 % 150);
		run(rig, faulting(0, i % 2 * 1000), 600 + i * 53 % 700);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(faults_on_entering_known_code_do_not_split_its_id)
{
	PHD_AUTO(rig_free) struct rig *rig = without_pmu(1);

	for (int i = 0; i < 6; i++) {
		run(rig, faulting(i % 2 ? 0 : 300, 0), 150);
		run(rig, faulting(0, 0), 600);
		run(rig, (struct job){ .base = 2 * CODE_BYTES, .addresses = 20 }, 500);
	}
	ck_assert_str_eq(rig_phases(rig), "1 2 1 2 1 2 1 2 1 2 1 2");
}

CLAIM(source_with_no_usable_counter_is_refused)
{
	static const char *const events[] = { "", "context-switches", "cycles" };

	for (size_t i = 0; i < PHD_LENGTH(events); i++) {
		PHD_AUTO(rig_free) struct rig *rig = rig_new("detector=wavelet");
		struct phd_error error;

		rig_count(rig, events[i]);
		ck_assert_int_eq(rig_try_start(rig, &error), -ENODATA);
	}
}
