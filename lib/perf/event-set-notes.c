/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an event set has left out, and why. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "perf/event-set.h"

const struct phd_event_refusal *phd_event_set_find_refusal(const struct phd_event_set *event_set,
							   const char *name)
{
	for (unsigned int i = 0; i < event_set->refusal_count; i++)
		if (strcmp(event_set->refusals[i].name, name) == 0)
			return &event_set->refusals[i];
	return NULL;
}

void phd_event_set_add_refusal(struct phd_event_set *event_set, const char *name, int code)
{
	struct phd_event_refusal *refusal = &event_set->refusals[event_set->refusal_count];

	if (phd_event_set_find_refusal(event_set, name) ||
	    event_set->refusal_count == PHD_LENGTH(event_set->refusals))
		return;

	snprintf(refusal->name, sizeof(refusal->name), "%s", name);
	refusal->code = code;
	event_set->refusal_count++;
}

const char *phd_event_refusal_text(const struct phd_event_refusal *refusal)
{
	switch (-refusal->code) {
	case ENOSPC:
		return "the PMU has too few counters";
	case EBUSY:
		return "another driver or profiler holds its counter";
	case ENXIO:
		return "the hypervisor hides a register that it needs";
	case EACCES:
	case EPERM:
		return "a security policy forbids it";
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
	case EINVAL:
		return "this CPU does not offer it";
	default:
		return strerror(-refusal->code);
	}
}

static bool is_open(const struct phd_event_set *event_set, const char *name)
{
	for (unsigned int left = phd_event_set_opened(event_set); left; left &= left - 1)
		if (strcmp(event_set->source.layout.counters[__builtin_ctz(left)].name, name) == 0)
			return true;
	return false;
}

void phd_event_set_notes(const struct phd_event_set *event_set, struct phd_notes *ret)
{
	uint16_t stuck = event_set->stuck & (phd_event_set_opened(event_set) | event_set->polled);

	ret->count = 0;
	if (event_set->fallback)
		PHD_NOTE(ret, "sampling on the software clock: %s", event_set->fallback);
	if (event_set->kernel_refused)
		PHD_NOTE(ret, "sampling user code only: the kernel's takes CAP_PERFMON, or "
			      "kernel.perf_event_paranoid at 1 or less");

	for (unsigned int i = 0; i < event_set->source.layout.count; i++) {
		const char *name = event_set->source.layout.counters[i].name;

		if (phd_event_set_find_refusal(event_set, name))
			continue;
		if (event_set->held_by_others >> i & 1)
			PHD_NOTE(ret,
				 "%s is left out: the NMI watchdog or a profiler holds its counter",
				 name);
		else if (stuck >> i & 1)
			PHD_NOTE(ret, "%s is left out: it stays at zero", name);
	}
	for (unsigned int i = 0; i < event_set->refusal_count; i++) {
		const struct phd_event_refusal *refusal = &event_set->refusals[i];

		PHD_NOTE(ret, "%s is left out%s: %s", refusal->name,
			 is_open(event_set, refusal->name) ? " on some cores" : "",
			 phd_event_refusal_text(refusal));
	}
	if (event_set->memory_check.failure)
		PHD_NOTE(ret, "memory_share is not estimated from registers: %s",
			 event_set->memory_check.failure);
}
