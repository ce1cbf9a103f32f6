/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/stack-event.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "proc/privilege.h"

/* The words of a sample. After them comes a chain with its length, or the registers with their ABI
 * and then the stack with its size. */
enum {
	HEADER,
	ADDRESS,
	IDS,
	TIME,
	REST
};

enum {
	DUMP_BYTES = 24 * 1024,
	DUMP_RING_BYTES = 256 * 1024,
	CHAIN_RING_BYTES = 8 * 1024,
	/* A register that is no frame pointer leads to one code address fairly often. */
	CALLERS_LEAST = 2,
};

static struct perf_event_attr describe(const struct phd_stack_event *event, uint64_t period_nsec)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = period_nsec,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.disabled = true,
		.exclude_kernel = !event->kernel,
		.exclude_hv = true,
		.exclude_callchain_kernel = true,
		.use_clockid = true,
		.remove_on_exec = true,
		.clockid = CLOCK_MONOTONIC,
	};

	if (event->unwinder) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = PHD_FRAME_REGISTERS;
		attr.sample_stack_user = DUMP_BYTES;
	} else {
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	}
	return attr;
}

int phd_stack_event_open(struct phd_stack_event *event, pid_t pid, pid_t tid, uint64_t period_nsec)
{
	PHD_AUTO(phd_privilege_restore) cap_t saved = phd_privilege_raise(PHD_PRIVILEGE_SAMPLE);
	struct perf_event_attr attr = describe(event, period_nsec);
	int r;

	phd_stack_event_close(event);
	/* A thread that is sampled as it exits has the id 0, which the kernel takes for ours. */
	if (tid <= 0)
		return -ESRCH;

	event->fd = (int)syscall(SYS_perf_event_open, &attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (event->fd < 0)
		return -errno;

	event->pid = pid;
	event->tid = tid;
	event->period_nsec = period_nsec;
	r = phd_perf_ring_map(&event->ring, event->fd,
			      event->unwinder ? DUMP_RING_BYTES : CHAIN_RING_BYTES);
	if (r < 0)
		phd_stack_event_close(event);
	return r;
}

/* PERF_EVENT_IOC_REFRESH would stop it after a number of stacks, but on a software clock that can
 * hang some kernels. A full ring does as well. */
void phd_stack_event_start(struct phd_stack_event *event)
{
	ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void phd_stack_event_close(struct phd_stack_event *event)
{
	if (!event->tid)
		return;

	phd_perf_ring_unmap(&event->ring);
	close(event->fd);
	event->pid = event->tid = 0;
}

void phd_stack_event_set_period(struct phd_stack_event *event, uint64_t period_nsec)
{
	if (event->tid && period_nsec != event->period_nsec)
		ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &period_nsec);
	event->period_nsec = period_nsec;
}

static uint64_t word(const struct phd_stack_event *event, uint64_t index)
{
	return phd_perf_ring_peek_word(&event->ring, index * sizeof(uint64_t));
}

static void drop_record(struct phd_stack_event *event)
{
	event->ring.tail += phd_perf_ring_peek(&event->ring)->size;
	phd_perf_ring_give_back(&event->ring);
}

bool phd_stack_event_has_stack(struct phd_stack_event *event, uint64_t until_nsec)
{
	for (; event->tid && phd_perf_ring_refresh(&event->ring); drop_record(event))
		if (phd_perf_ring_peek(&event->ring)->type == PERF_RECORD_SAMPLE)
			return word(event, TIME) < until_nsec;
	return false;
}

/* Each chain ends in code without frame pointers, such as the C library's start-up. */
unsigned int phd_frame_chain_check(uint64_t *chain, unsigned int length,
				   struct phd_code_locator code)
{
	unsigned int depth = 1, callers = 0;

	if (!length)
		return 0;
	for (; depth < length && code.find(code.userdata, --chain[depth]).module; depth++)
		callers += chain[depth] != chain[depth - 1];
	explicit_bzero(&chain[depth], (length - depth) * sizeof(*chain));
	return callers >= CALLERS_LEAST ? depth : 1;
}

static unsigned int read_chain(const struct phd_stack_event *event, struct phd_code_locator code,
			       uint64_t *frames, unsigned int most)
{
	unsigned int length = 0;

	/* The first entry says that user code follows. */
	for (uint64_t i = 1; i < word(event, REST) && length < most; i++)
		frames[length++] = word(event, REST + 1 + i);
	return phd_frame_chain_check(frames, length, code);
}

static unsigned int unwind(const struct phd_stack_event *event, struct phd_code_locator code,
			   uint64_t *frames, unsigned int most)
{
	const struct phd_perf_ring *ring = &event->ring;
	struct phd_stack_dump dump = { event->pid, code, .words = (const void *)ring->data,
				       .first = ring->tail / sizeof(uint64_t) + REST,
				       .mask = ring->mask / sizeof(uint64_t) };

	return phd_stack_dump_unwind(dump, PHD_FRAME_REGISTERS, event->unwinder, frames, most);
}

unsigned int phd_stack_event_take(struct phd_stack_event *event, struct phd_code_locator code,
				  uint64_t ret[PHD_STACK_DEPTH_MAX])
{
	unsigned int in_kernel = word(event, ADDRESS) >> 63, depth = 0;

	/* The thread's id may have passed to another process before the event was opened. */
	ret[0] = word(event, ADDRESS);
	if ((pid_t)word(event, IDS) == event->pid && (event->kernel || !in_kernel))
		depth = (event->unwinder ? unwind : read_chain)(event, code, ret + in_kernel,
								PHD_STACK_DEPTH_MAX - in_kernel);
	drop_record(event);
	return depth ? in_kernel + depth : 0;
}
