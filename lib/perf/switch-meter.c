/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/switch-meter.h"

#include <errno.h>
#include <math.h>

#include "proc/clock.h"

#define MEASURE_NSEC PHD_MSEC

enum {
	MEMORY_SAMPLES = 256,
	SEARCHED_THREADS = 2 * PHD_SWITCH_METER_THREADS,
	/* A second, over a thread's life */
	OFTEN_SWITCHES = 1000,
};

#define FOR_EACH_SLOT(slot, meter)                                       \
	for (__typeof__ (&(meter)->threads[0])(slot) = (meter)->threads; \
	     (slot) < (meter)->threads + PHD_SWITCH_METER_THREADS; (slot)++)

static bool find_or_take_slot(struct phd_switch_meter *meter, const struct phd_process *process,
			      pid_t tid)
{
	struct phd_metered_thread *vacant = NULL;
	struct phd_schedstat counts;

	FOR_EACH_SLOT(slot, meter) {
		if (slot->process && slot->tid == tid)
			return true;
		if (!slot->process || (slot->idle && !vacant))
			vacant = slot;
	}
	if (!vacant)
		return false;

	/* One that has gone keeps the slot too, which bounds the readings in a window. */
	phd_process_schedstat(process, tid, &counts);
	*vacant = (struct phd_metered_thread){ process, tid, counts, counts };
	return true;
}

void phd_switch_meter_add(struct phd_switch_meter *meter, const struct phd_process *process,
			  pid_t tid)
{
	meter->metered_samples += (float)find_or_take_slot(meter, process, tid);
	if (++meter->samples >= MEMORY_SAMPLES) {
		meter->samples /= 2;
		meter->metered_samples /= 2;
	}
}

void phd_switch_meter_forget(struct phd_switch_meter *meter, const struct phd_process *process)
{
	FOR_EACH_SLOT(slot, meter)
		if (slot->process == process)
			slot->process = NULL;
}

struct phd_rate_window phd_switch_meter_read(struct phd_switch_meter *meter, uint64_t wall_nsec)
{
	double scale = (meter->samples + 1) / (meter->metered_samples + 1);
	uint64_t cpu_nsec = 0, switches = 0;

	FOR_EACH_SLOT(slot, meter) {
		slot->before = slot->counts;
		if (!slot->process ||
		    phd_process_schedstat(slot->process, slot->tid, &slot->counts) < 0 ||
		    slot->counts.switches < slot->before.switches ||
		    slot->counts.cpu_nsec < slot->before.cpu_nsec ||
		    (slot->idle && slot->counts.cpu_nsec == slot->before.cpu_nsec)) {
			slot->process = NULL;
			continue;
		}
		slot->idle = slot->counts.cpu_nsec == slot->before.cpu_nsec;
		cpu_nsec += slot->counts.cpu_nsec - slot->before.cpu_nsec;
		switches += slot->counts.switches - slot->before.switches;
	}
	return (struct phd_rate_window){ wall_nsec, llround(scale * (double)cpu_nsec),
					 llround(scale * (double)switches) };
}

struct search {
	struct phd_switch_meter *meter;
	const struct phd_process *process;
	unsigned int left;
};

static int add_if_busy(void *userdata, pid_t tid)
{
	struct search *search = userdata;
	struct phd_schedstat counts;
	struct phd_task task;

	if (phd_process_task(search->process, tid, &task) == 0 &&
	    phd_process_schedstat(search->process, tid, &counts) == 0 &&
	    (task.runnable ||
	     (counts.switches > OFTEN_SWITCHES &&
	      counts.switches / OFTEN_SWITCHES >
		      (phd_clock_nsec(CLOCK_BOOTTIME) - task.start_nsec) / PHD_SEC)))
		phd_switch_meter_add(search->meter, search->process, tid);
	return --search->left ? 0 : -ENOSPC;
}

bool phd_switch_meter_add_busy(struct phd_switch_meter *meter, const struct phd_process *process)
{
	struct search search = { meter, process, SEARCHED_THREADS };

	phd_process_each_thread(process, add_if_busy, &search);
	return meter->samples < SEARCHED_THREADS;
}

struct phd_rate_window phd_switch_meter_measure(struct phd_switch_meter *meter)
{
	uint64_t start_nsec = phd_now_nsec();

	phd_switch_meter_read(meter, 0);
	if (meter->samples > 0)
		nanosleep(&(struct timespec){ .tv_nsec = MEASURE_NSEC }, NULL);
	return phd_switch_meter_read(meter, phd_now_nsec() - start_nsec);
}

static uint64_t window_nsec(const struct phd_metered_thread *thread)
{
	return thread->process ? thread->counts.cpu_nsec - thread->before.cpu_nsec : 0;
}

pid_t phd_switch_meter_busiest(const struct phd_switch_meter *meter, uint64_t *ret_cpu_nsec)
{
	const struct phd_metered_thread *busiest = meter->threads;
	struct phd_schedstat now;

	FOR_EACH_SLOT(slot, meter)
		if (window_nsec(slot) > window_nsec(busiest))
			busiest = slot;
	if (!window_nsec(busiest) ||
	    phd_process_schedstat(busiest->process, busiest->tid, &now) < 0 ||
	    now.cpu_nsec < busiest->before.cpu_nsec)
		return 0;

	*ret_cpu_nsec = now.cpu_nsec - busiest->before.cpu_nsec;
	return busiest->tid;
}
