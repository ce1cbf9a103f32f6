/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples processes with a free-running clock on each CPU that they use. Unlike a thread's own
 * events, such a clock adds nothing to a context switch. A BPF filter passes only the clients'
 * processes, so nothing about any other leaves the kernel. */
#pragma once

#include "perf/cpu-wide-filter.h"
#include "perf/event-set.h"
#include "perf/registers.h"
#include "proc/process.h"
#include "record/code-pool.h"

enum phd_cpu_wide_kind {
	PHD_CPU_WIDE_SAMPLE,
	PHD_CPU_WIDE_STACK, /* it has the address and the thread of a sample */
	PHD_CPU_WIDE_FORK,  /* of a process, not a thread; also without `follows_forks` */
	PHD_CPU_WIDE_EXEC,
	PHD_CPU_WIDE_LOSS /* records of any kind and any client may be missing here */
};

struct phd_cpu_wide_record {
	enum phd_cpu_wide_kind kind;
	pid_t pid;
	pid_t parent; /* of a fork */
	uint64_t time_nsec;
	struct phd_sample sample;
	struct phd_registers registers;
	struct phd_build_place place; /* of the sample */
	const __u64 *frames;	      /* of a stack, as in struct phd_bpf_stack_record */
};

/* One for each sampler, zeroed but for the first seven. */
struct phd_cpu_wide_client {
	struct phd_cpu_wide *cpu_wide;
	const struct phd_event_set *event_set;
	void (*take)(void *userdata, const struct phd_cpu_wide_record *record);
	void *userdata;
	bool follows_forks; /* new processes of its processes are taken in, in the kernel */
	/* Of CPU time. It may change at any time, and applies from the client's next sample or
	 * phd_cpu_wide_update(). On a CPU that it has not lately used, a sample spans 25 ms. */
	uint64_t period_nsec;
	uint32_t stack_period_nsec; /* likewise, for frame-pointer chains; 0 for none */

	struct phd_cpu_wide_subscription *subscription; /* NULL unless it has joined */
};

struct phd_cpu_wide *phd_cpu_wide_new_with(const struct phd_cpu_wide_filter_ops *ops);

/* One serves all the samplers on a loop. It holds nothing and loads nothing until the first join.
 * Only a program that calls this links libbpf. Returns NULL if memory ran out. */
static inline struct phd_cpu_wide *phd_cpu_wide_new(void)
{
	return phd_cpu_wide_new_with(&phd_cpu_wide_libbpf);
}

/* Its clients must have left. */
void phd_cpu_wide_free(struct phd_cpu_wide *cpu_wide);
PHD_DEFINE_AUTO(struct phd_cpu_wide *, phd_cpu_wide_free)

/* Both do nothing if it is so already. Leaving removes the client's processes, and the last to
 * leave closes the clocks. Returns 0 or a negative errno; a refusal by the kernel is remembered, so
 * trying again is cheap. */
int phd_cpu_wide_join(struct phd_cpu_wide_client *client, uint64_t now_nsec);
void phd_cpu_wide_leave(struct phd_cpu_wide_client *client);

/* Why the kernel has refused, as a printable line, or NULL if it has not. */
const char *phd_cpu_wide_refusal(const struct phd_cpu_wide *cpu_wide);

/* For a client that has joined. Adding one of its processes again only sets `dumpable`. Returns 0
 * or a negative errno: -EBUSY if another client has the process, and -ESRCH if it has exited. */
int phd_cpu_wide_add(struct phd_cpu_wide_client *client, const struct phd_process *process,
		     bool dumpable);
/* Records of the process that are already in the ring are still delivered. */
void phd_cpu_wide_remove(struct phd_cpu_wide_client *client, const struct phd_process *process);

/* A period or `follows_forks` has changed. */
void phd_cpu_wide_update(struct phd_cpu_wide_client *client);

/* Gives every client its records in order of time, which may be a little later than `now_nsec`.
 * take() may add, remove, update and leave. */
void phd_cpu_wide_read(struct phd_cpu_wide *cpu_wide, uint64_t now_nsec);
