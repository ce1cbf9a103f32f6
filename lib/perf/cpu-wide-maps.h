/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the BPF programs share with the code that loads them. Times are on the kernel's own
 * CLOCK_MONOTONIC, whatever our time namespace, and PIDs are those of our PID namespace. */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>

#include "perf/register-mask.h"

enum {
	PHD_BPF_CLIENTS_MAX = 1024,
	PHD_BPF_MEMBERS_MAX = 16384,
	PHD_BPF_COUNTERS = 5,
	PHD_BPF_CORE_TYPES = 4,
	PHD_BPF_FRAMES = 64
};

/* A client's id is never used twice, so what it leaves in the maps or the ring counts for nothing.
 */
#define PHD_BPF_SLOT(id) ((id) % PHD_BPF_CLIENTS_MAX)

struct phd_bpf_client {
	__u64 totals[PHD_BPF_CORE_TYPES][PHD_BPF_COUNTERS]; /* the periods of its overflows */
	__u32 id;					    /* 0 while the slot is free */
	__u32 stack_period_nsec;			    /* of CPU time; 0 for no stacks */
	__u32 since_stack_nsec;
	__u8 follows_forks, kernel, registers;
};

/* The only value of the map `state` */
struct phd_bpf_state {
	__u32 pid_namespace; /* its inode */
	__u32 strayed;	     /* some CPU has been `entered` */
	__u64 lost;	     /* records that did not fit into the ring */
	struct phd_bpf_client clients[PHD_BPF_CLIENTS_MAX];
};

/* A value of the map `cpus`. Each has a cache line of its own. */
struct phd_bpf_cpu {
	__u32 period_nsec; /* 0 if it has no clock */
	__u32 ticked;	   /* set by every tick, whatever was running */
	__u32 entered;	   /* a member has moved here while it had no clock */
	__u32 core_type;
	__u64 enabled_nsec, running_nsec; /* of its counters, at the last sample */
} __attribute__((aligned(64)));

/* A value of the map `members`, whose key is a PID */
struct phd_bpf_member {
	__u64 alive_nsec; /* a process that started after this only has the same PID */
	__u32 client;
	__u32 dumpable; /* otherwise neither its registers nor its stacks are taken */
};

enum phd_bpf_kind {
	PHD_BPF_USER_SAMPLE,
	PHD_BPF_KERNEL_SAMPLE,
	PHD_BPF_STACK, /* of the sample before it */
	PHD_BPF_FORK,
	PHD_BPF_EXEC
};

struct phd_bpf_record {
	__u64 time_nsec, address;
	__u32 client, pid, tid, parent, period_nsec;
	__u32 counted_nsec; /* the part of the period in which the CPU's counters were on its PMU */
	__u16 cpu, kind;
	__u16 core_type, dumpable; /* the second as in its member */
	__u64 totals[PHD_BPF_COUNTERS];
	struct bpf_stack_build_id place; /* of the address, if the process is a group's and young */
};

/* They are in the order of the kernel's struct pt_regs. */
struct phd_bpf_register_record {
	struct phd_bpf_record record;
	__u64 registers[PHD_REGISTERS];
};

/* The frame-pointer chain of user code, innermost first, and then zeros */
struct phd_bpf_stack_record {
	struct phd_bpf_record record;
	__u64 frames[PHD_BPF_FRAMES];
};
