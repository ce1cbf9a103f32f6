/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The filter, which runs in the kernel. Its programs write members' records to a ring of their own
 * and return 0, so perf_event itself never writes a sample. It uses nothing newer than Linux 5.8.
 */
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "perf/cpu-wide-maps.h"

char phd_license[] SEC("license") = "GPL";

/* The few fields that we read. libbpf finds their offsets in the running kernel's BTF. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

typedef struct {
	int counter;
} atomic_t;

struct signal_struct {
	atomic_t live;
};

struct task_struct {
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct signal_struct *signal;
	__u64 start_time;
};
#pragma clang attribute pop

enum {
	PID_NAMESPACE_LEVELS = 33,
	YOUNG_NSEC = 1000000000,
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct phd_bpf_state);
} state SEC(".maps");

/* The loader sizes this and the ring for the number of CPUs. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct phd_bpf_cpu);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

/* The leader of each CPU's counters */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} leaders SEC(".maps");

/* Task-local storage would be lost when a thread other than the main one calls exec. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, PHD_BPF_MEMBERS_MAX);
	__type(key, __u32);
	__type(value, struct phd_bpf_member);
} members SEC(".maps");

static __always_inline struct phd_bpf_state *get_state(void)
{
	return bpf_map_lookup_elem(&state, &(__u32){ 0 });
}

static __always_inline struct task_struct *current_task(void)
{
	return (void *)bpf_get_current_task(); /* NOLINT(performance-no-int-to-ptr) */
}

/* The thread's number in our PID namespace, or 0 if it has none. */
static __always_inline __u32 number_of(const struct phd_bpf_state *shared, struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	unsigned int deepest = BPF_CORE_READ(pid, level);
	char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);

	for (unsigned int level = 0; level < PID_NAMESPACE_LEVELS && level <= deepest; level++) {
		struct upid *number = (void *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == shared->pid_namespace)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

/* The client that has the thread's process as a member, or NULL. */
static __always_inline struct phd_bpf_client *
find_client(struct phd_bpf_state *shared, struct task_struct *task, struct phd_bpf_record *record)
{
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	__u32 pid = number_of(shared, leader);
	const struct phd_bpf_member *member = bpf_map_lookup_elem(&members, &pid);
	struct phd_bpf_client *client;

	if (!member || BPF_CORE_READ(leader, start_time) > member->alive_nsec)
		return NULL;

	record->pid = pid;
	record->client = member->client;
	record->dumpable = member->dumpable;
	client = &shared->clients[PHD_BPF_SLOT(record->client)];
	return client->id == record->client ? client : NULL;
}

static __always_inline void output(struct phd_bpf_state *shared, struct phd_bpf_record *record,
				   __u64 size)
{
	record->time_nsec = bpf_ktime_get_ns();
	if (bpf_ringbuf_output(&records, record, size, BPF_RB_NO_WAKEUP) < 0)
		__sync_fetch_and_add(&shared->lost, 1);
}

static __always_inline void submit(struct phd_bpf_state *shared, struct phd_bpf_record *record)
{
	output(shared, record, sizeof(*record));
}

/* The verifier allows only whole words of the context, at constant offsets. */
static __always_inline void submit_with_registers(struct phd_bpf_state *shared,
						  struct bpf_perf_event_data *context,
						  struct phd_bpf_register_record *sample)
{
#pragma unroll
	for (unsigned int i = 0; i < PHD_REGISTERS; i++)
		sample->registers[i] = ((volatile __u64 *)&context->regs)[i];
	output(shared, &sample->record, sizeof(*sample));
}

/* The kernel has the upper half of the address space. */
static __always_inline bool in_kernel(struct bpf_perf_event_data *context)
{
	return (__s64)PT_REGS_IP(&context->regs) < 0;
}

/* The client that may know of this interrupt, or NULL. */
static __always_inline struct phd_bpf_client *find_interrupted(struct phd_bpf_state *shared,
							       struct bpf_perf_event_data *context,
							       struct phd_bpf_record *record)
{
	struct phd_bpf_client *client = find_client(shared, current_task(), record);

	return client && (client->kernel || !in_kernel(context)) ? client : NULL;
}

/* The counters' own values are those of all that has run on the CPU, so only their times are used.
 */
static __always_inline void add_counts(const struct phd_bpf_client *client, struct phd_bpf_cpu *cpu,
				       struct phd_bpf_record *record)
{
	struct bpf_perf_event_value now;

	record->core_type = cpu->core_type % PHD_BPF_CORE_TYPES;
	if (bpf_perf_event_read_value(&leaders, BPF_F_CURRENT_CPU, &now, sizeof(now)) < 0 ||
	    now.enabled <= cpu->enabled_nsec)
		return;

	record->counted_nsec = record->period_nsec * ((now.running - cpu->running_nsec) >> 10) /
			       ((now.enabled - cpu->enabled_nsec) >> 10);
	cpu->enabled_nsec = now.enabled;
	cpu->running_nsec = now.running;
	__builtin_memcpy(record->totals, client->totals[record->core_type % PHD_BPF_CORE_TYPES],
			 sizeof(record->totals));
}

/* A process that has just started may be gone before its mappings can be read. */
static __always_inline void add_place(struct bpf_perf_event_data *context,
				      struct phd_bpf_record *record)
{
	struct task_struct *task = current_task();

	if (bpf_ktime_get_ns() - BPF_CORE_READ(task, group_leader, start_time) < YOUNG_NSEC)
		bpf_get_stack(context, &record->place, sizeof(record->place),
			      BPF_F_USER_STACK | BPF_F_USER_BUILD_ID);
}

/* CPUs that race here only shift a stack by a tick. */
static __always_inline bool stack_is_due(struct phd_bpf_client *client, __u32 span_nsec)
{
	if (!client->stack_period_nsec)
		return false;

	client->since_stack_nsec += span_nsec;
	if (client->since_stack_nsec + span_nsec / 2 < client->stack_period_nsec)
		return false;
	client->since_stack_nsec = 0;
	return true;
}

/* One that does not fit into the ring is no loss: another is taken. */
static __always_inline void submit_stack(struct bpf_perf_event_data *context,
					 const struct phd_bpf_record *sample)
{
	struct phd_bpf_stack_record *stack = bpf_ringbuf_reserve(&records, sizeof(*stack), 0);

	if (!stack)
		return;

	stack->record = *sample;
	stack->record.kind = PHD_BPF_STACK;
	bpf_get_stack(context, stack->frames, sizeof(stack->frames), BPF_F_USER_STACK);
	bpf_ringbuf_submit(stack, BPF_RB_NO_WAKEUP);
}

SEC("perf_event")
int on_tick(struct bpf_perf_event_data *context)
{
	__u32 number = bpf_get_smp_processor_id();
	struct phd_bpf_cpu *cpu = bpf_map_lookup_elem(&cpus, &number);
	struct phd_bpf_state *shared = get_state();
	struct phd_bpf_register_record sample;
	struct phd_bpf_record *record = &sample.record;
	struct phd_bpf_client *client;

	if (!cpu || !shared)
		return 0;

	cpu->ticked = true;
	*record = (struct phd_bpf_record){ .cpu = number };
	client = find_interrupted(shared, context, record);
	if (!client)
		return 0;

	record->kind = in_kernel(context) ? PHD_BPF_KERNEL_SAMPLE : PHD_BPF_USER_SAMPLE;
	record->address = PT_REGS_IP(&context->regs);
	record->tid = number_of(shared, current_task());
	record->period_nsec = cpu->period_nsec;
	add_counts(client, cpu, record);
	if (client->follows_forks && record->kind == PHD_BPF_USER_SAMPLE)
		add_place(context, record);
	if (client->registers && record->dumpable && record->kind == PHD_BPF_USER_SAMPLE)
		submit_with_registers(shared, context, &sample);
	else
		submit(shared, record);
	if (record->dumpable && stack_is_due(client, record->period_nsec))
		submit_stack(context, record);
	return 0;
}

/* Whoever runs when a counter overflows is credited with its whole period. */
static __always_inline int credit(struct bpf_perf_event_data *context, unsigned int counter)
{
	const struct phd_bpf_cpu *cpu =
		bpf_map_lookup_elem(&cpus, &(__u32){ bpf_get_smp_processor_id() });
	struct phd_bpf_state *shared = get_state();
	struct phd_bpf_record record = { 0 };
	struct phd_bpf_client *client = shared ? find_interrupted(shared, context, &record) : NULL;

	if (cpu && client)
		__sync_fetch_and_add(&client->totals[cpu->core_type % PHD_BPF_CORE_TYPES][counter],
				     context->sample_period);
	return 0;
}

#define ON_OVERFLOW(counter)                                           \
	SEC("perf_event")                                              \
	int on_overflow_##counter(struct bpf_perf_event_data *context) \
	{                                                              \
		return credit(context, counter);                       \
	}

ON_OVERFLOW(0)
ON_OVERFLOW(1)
ON_OVERFLOW(2)
ON_OVERFLOW(3)
ON_OVERFLOW(4)

/* It runs before the child first does. */
SEC("raw_tp/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	struct phd_bpf_state *shared = get_state();
	struct phd_bpf_record record = { .kind = PHD_BPF_FORK };
	const struct phd_bpf_client *client;

	if (!shared || BPF_CORE_READ(child, group_leader) != child)
		return 0;

	client = find_client(shared, parent, &record);
	if (!client)
		return 0;

	record.parent = record.pid;
	record.pid = number_of(shared, child);
	if (client->follows_forks) {
		struct phd_bpf_member member = { BPF_CORE_READ(child, start_time), record.client,
						 record.dumpable };

		bpf_map_update_elem(&members, &record.pid, &member, BPF_ANY);
	}
	submit(shared, &record);
	return 0;
}

/* By now the caller is the main thread, and has that thread's PID and start time. */
SEC("raw_tp/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	struct phd_bpf_state *shared = get_state();
	struct phd_bpf_record record = { .kind = PHD_BPF_EXEC };

	if (shared && find_client(shared, task, &record))
		submit(shared, &record);
	return 0;
}

SEC("raw_tp/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	struct phd_bpf_state *shared = get_state();
	struct phd_bpf_record record = { 0 };

	if (!shared || BPF_CORE_READ(task, signal, live.counter))
		return 0;

	find_client(shared, task, &record);
	if (record.pid)
		bpf_map_delete_elem(&members, &record.pid);
	return 0;
}

SEC("raw_tp/sched_migrate_task")
int BPF_PROG(on_migration, struct task_struct *task, __u32 destination)
{
	struct phd_bpf_cpu *cpu = bpf_map_lookup_elem(&cpus, &destination);
	struct phd_bpf_state *shared = get_state();
	struct phd_bpf_record record = { 0 };

	if (cpu && !cpu->period_nsec && shared && find_client(shared, task, &record)) {
		cpu->entered = true;
		shared->strayed = true;
	}
	return 0;
}
