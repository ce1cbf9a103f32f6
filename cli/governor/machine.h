/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine's clock domains, and how busy each is. */
#pragma once

#include <sched.h>

#include "cli/governor/domain.h"

/* Zero it to start. Domains are only ever added, so their indices do not change. One that has
 * joined another stays, with no policies. */
struct machine {
	const struct governor_config *config;
	unsigned int count;
	struct domain *domains[CPU_SETSIZE];
	struct {
		bool governed;
		unsigned int index;
		struct busy_time busy;
	} cpus[CPU_SETSIZE];
};

/* Adds the policies that have come online. */
void machine_discover(struct machine *machine);
void machine_release(struct machine *machine);

/* The index of a CPU's domain, or -1. */
int machine_domain_of(const struct machine *machine, unsigned int cpu);

/* Starts each domain's `usage` afresh, with its busy time. */
int machine_measure(struct machine *machine, uint64_t now_nsec);

/* Waits until the values that were restored show, or the next governor could take ours for the
 * earlier ones. */
void machine_await(const struct machine *machine);

/* Drops the measurements, around a time without any. */
void machine_reset(struct machine *machine);
