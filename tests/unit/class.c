/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>

#include "claim.h"
#include "puppet.h"

static const char counters[] =
	"cycles instructions stalled-cycles-backend LLC-load-misses L1-dcache-load-misses "
	"stall_backend_mem cache-misses";

/* NAN is a counter that was not measured. */
static struct job job_of(double ipc, double stall_share, double llc_misses_pki)
{
	return (struct job){ .base = 1,
			     .counts = { 1e6, 1e6 * ipc, 1e6 * stall_share,
					 1e3 * ipc * llc_misses_pki, 1e5, NAN, NAN } };
}

static struct rig *counting(void)
{
	struct rig *rig = puppet_rig("");

	rig_count(rig, counters);
	rig_start(rig);
	return rig;
}

static const char *class_after(enum phd_class previous, struct job job)
{
	PHD_AUTO(rig_free) struct rig *rig = counting();
	struct phd_totals totals = { 0 };
	struct phd_rate_basis basis;

	phd_rate_basis_init(&basis, &rig->source);
	for (int i = 0; i < 100; i++) {
		struct phd_record record = rig_sample(rig, &job);

		record.sample.kernel = i < 100 * job.kernel_share;
		phd_totals_add(&totals, &basis, &record.sample);
	}
	return phd_class_name(phd_class_of(&totals, &basis, previous));
}

static const char *class_of(struct job job)
{
	return class_after(PHD_CLASS_UNKNOWN, job);
}

static struct job stalled_on_memory(double share)
{
	struct job job = job_of(1, NAN, NAN);

	job.counts[5] = 1e6 * share;
	return job;
}

CLAIM(memory_stalls_decide_at_half_of_the_cycles_with_hysteresis)
{
	ck_assert_str_eq(class_of(stalled_on_memory(0.51)), "memory");
	ck_assert_str_eq(class_of(stalled_on_memory(0.49)), "compute");
	ck_assert_str_eq(class_after(PHD_CLASS_MEMORY, stalled_on_memory(0.41)), "memory");
	ck_assert_str_eq(class_after(PHD_CLASS_MEMORY, stalled_on_memory(0.39)), "compute");
	ck_assert_str_eq(class_after(PHD_CLASS_COMPUTE, stalled_on_memory(0.54)), "compute");
	ck_assert_str_eq(class_after(PHD_CLASS_COMPUTE, stalled_on_memory(0.56)), "memory");
}

CLAIM(last_level_misses_decide_at_5_in_1000_instructions)
{
	ck_assert_str_eq(class_of(job_of(1, NAN, 5.1)), "memory");
	ck_assert_str_eq(class_of(job_of(1, NAN, 4.9)), "compute");
	ck_assert_str_eq(class_of(job_of(0.7, NAN, 30)), "memory");
	ck_assert_str_eq(class_of(job_of(0.01, NAN, 300)), "memory");
}

CLAIM(misses_too_few_to_fill_the_time_are_not_memory)
{
	ck_assert_str_eq(class_of(job_of(0.25, NAN, 0)), "compute");
	ck_assert_str_eq(class_of(job_of(0.05, NAN, 10)), "compute");
}

CLAIM(where_all_stalls_and_misses_are_measured_memory_takes_both)
{
	ck_assert_str_eq(class_of(job_of(1, 0.9, 20)), "memory");
	ck_assert_str_eq(class_of(job_of(1, 0.9, 1)), "compute");
	ck_assert_str_eq(class_of(job_of(1, 0.1, 20)), "compute");
}

CLAIM(misses_that_leave_the_ipc_high_are_not_memory)
{
	ck_assert_str_eq(class_of(job_of(2, NAN, 6)), "compute");
	ck_assert_str_eq(class_of(job_of(1.4, NAN, 6)), "memory");
}

CLAIM(ipc_alone_can_rule_memory_out_but_never_shows_it)
{
	ck_assert_str_eq(class_of(job_of(0.05, NAN, NAN)), "unknown");
	ck_assert_str_eq(class_after(PHD_CLASS_MEMORY, job_of(0.05, NAN, NAN)), "unknown");
	ck_assert_str_eq(class_of(job_of(1.49, NAN, NAN)), "unknown");
	ck_assert_str_eq(class_of(job_of(1.51, NAN, NAN)), "compute");
	ck_assert_str_eq(class_after(PHD_CLASS_COMPUTE, job_of(1.4, NAN, NAN)), "compute");
}

CLAIM(all_stalls_can_rule_memory_out_but_never_show_it)
{
	ck_assert_str_eq(class_of(job_of(0.25, 0.9, NAN)), "unknown");
	ck_assert_str_eq(class_of(job_of(1, 0.2, NAN)), "compute");
	ck_assert_str_eq(class_of(job_of(0.1, 0.001, NAN)), "unknown");
}

static struct job missing_some_cache(double ipc, double misses_pki)
{
	struct job job = job_of(ipc, NAN, NAN);

	job.counts[6] = 1e3 * ipc * misses_pki;
	return job;
}

CLAIM(misses_at_an_unknown_level_can_rule_memory_out_but_never_show_it)
{
	ck_assert_str_eq(class_of(missing_some_cache(0.3, 100)), "unknown");
	ck_assert_str_eq(class_of(missing_some_cache(0.3, 0.1)), "compute");
}

/* Registers show a wait in every sample, and the counters none in those that they measured. */
static double share_if_counted_in(int percent)
{
	PHD_AUTO(rig_free) struct rig *rig = counting();
	struct job counted = stalled_on_memory(0), missed = job_of(1, NAN, NAN);
	struct phd_totals totals = { 0 };
	struct phd_rate_basis basis;

	phd_rate_basis_init(&basis, &rig->source);
	for (int i = 0; i < 100; i++) {
		struct phd_record record = rig_sample(rig, i < percent ? &counted : &missed);

		record.sample.memory = (struct phd_memory_estimate){ true, 100 };
		phd_totals_add(&totals, &basis, &record.sample);
	}
	return phd_totals_memory_share(&totals, &basis);
}

CLAIM(counters_decide_and_registers_fill_in_where_they_are_too_few)
{
	ck_assert_double_eq(share_if_counted_in(100), 0);
	ck_assert_double_eq(share_if_counted_in(60), 0);
	ck_assert_double_eq(share_if_counted_in(40), 1);
	ck_assert_double_eq(share_if_counted_in(0), 1);
}

CLAIM(any_event_can_be_given_a_role)
{
	ck_assert_int_eq(phd_role_of("llc_misses=r4843"), PHD_ROLE_LLC_MISSES);
	ck_assert_int_eq(phd_role_of("memory_stalls=cpu/event=1/u"), PHD_ROLE_MEMORY_STALLS);
	ck_assert_int_eq(phd_role_of("other=instructions"), PHD_ROLE_OTHER);
	ck_assert_str_eq(phd_event_without_role("stalls=cpu/event=1/"), "cpu/event=1/");
	ck_assert_str_eq(phd_event_without_role("cpu/event=1/"), "cpu/event=1/");
}

CLAIM(l1_misses_alone_give_no_class)
{
	ck_assert_str_eq(class_of((struct job){ .counts = { NAN, 1e6, NAN, NAN, 5e5, NAN, NAN } }),
			 "unknown");
}

CLAIM(mostly_kernel_code_is_kernel_whatever_the_counters_say)
{
	struct job job = job_of(1, 0.9, 20);

	job.kernel_share = 0.62;
	ck_assert_str_eq(class_of(job), "kernel");
	job.kernel_share = 0.42;
	ck_assert_str_eq(class_of(job), "memory");
	ck_assert_str_eq(class_after(PHD_CLASS_KERNEL, job), "kernel");
}

static void run(struct rig *rig, struct job job, size_t samples)
{
	rig_run(rig, &job, samples);
}

CLAIM(a_class_that_changes_within_a_phase_is_one_event_and_no_transition)
{
	PHD_AUTO(rig_free) struct rig *rig = counting();

	run(rig, job_of(2, 0.1, 0), 1000);
	run(rig, job_of(0.3, 0.8, 30), 1000);
	ck_assert_str_eq(rig_phases(rig), "1");
	ck_assert_int_eq(rig->transitions[0].class, PHD_CLASS_COMPUTE);
	ck_assert_uint_eq(rig->class_count, 1);
	ck_assert_uint_eq(rig->classes[0].class.phase, 1);
	ck_assert_int_eq(rig->classes[0].class.class, PHD_CLASS_MEMORY);
	ck_assert_uint_le(rig->classes[0].class.time_nsec, RIG_START_NSEC + 1500 * PHD_MSEC);
}

CLAIM(a_phase_does_not_get_the_class_of_the_next_before_that_is_found)
{
	size_t late = 0;

	for (uint64_t seed = 0; seed < 40; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = rig_new("");

		rig->seed = seed;
		rig->source = (struct phd_source){ .timed = true };
		rig->period_nsec = 100 * PHD_MSEC;
		rig_count(rig, "cycles instructions LLC-load-misses");
		rig_start(rig);
		run(rig, (struct job){ .counts = { 1e6, 1.6e6, 3200 }, .noise = 0.2 }, 60 + seed);
		run(rig, (struct job){ .counts = { 1e6, 0.7e6, 8400 }, .noise = 0.2 }, 60);

		ck_assert_uint_ge(rig->transition_count, 2);
		late += rig->transitions[1].detected_nsec - rig->transitions[1].onset_nsec >
			6 * rig->period_nsec;
		for (size_t i = 0; i < rig->class_count; i++)
			ck_assert(rig->classes[i].class.phase != 1 ||
				  rig->classes[i].class.class != PHD_CLASS_MEMORY);
	}
	ck_assert_uint_gt(late, 0);
}

CLAIM(sampling_noise_between_two_classes_does_not_flap)
{
	PHD_AUTO(rig_free) struct rig *rig = counting();
	struct job job = job_of(2, 0.1, 0);

	job.kernel_share = 0.5;
	run(rig, job, 60000);
	ck_assert_uint_le(rig->class_count, 1);
}

CLAIM(a_gap_in_the_counters_is_not_a_change_of_class)
{
	PHD_AUTO(rig_free) struct rig *rig = counting();

	run(rig, job_of(2, 0.8, 30), 1000);
	run(rig, job_of(2, NAN, NAN), 1000);
	run(rig, job_of(NAN, NAN, NAN), 1000);
	ck_assert_int_eq(puppet_summary(rig, 1).class, PHD_CLASS_MEMORY);
	ck_assert_uint_eq(rig->class_count, 0);
}

CLAIM(a_known_phase_is_classed_by_its_past_and_not_by_its_first_sample)
{
	PHD_AUTO(rig_free) struct rig *rig = counting();

	run(rig, job_of(2, 0.1, 0), 1000);
	puppet_run(rig, 2, 1, 100);
	run(rig, job_of(0.3, 0.9, 50), 1);
	ck_assert_int_eq(rig->transitions[2].class, PHD_CLASS_COMPUTE);
}
