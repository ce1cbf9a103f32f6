/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/cpu-wide.h"

#include <sys/param.h>

#include "perf/cpu-wide-cpus.h"
#include "perf/cpu-wide-estimator.h"
#include "perf/cpu-wide-thinning.h"
#include "proc/clock.h"

struct phd_cpu_wide_subscription {
	uint32_t id;
	struct phd_cpu_wide_demand demand;
	struct phd_cpu_wide_thinning thinning[PHD_CORE_TYPES_MAX];
	struct phd_cpu_wide_estimator estimator;
};

struct phd_cpu_wide {
	const struct phd_cpu_wide_filter_ops *ops;
	struct phd_cpu_wide_filter *filter; /* NULL until the first join */
	struct phd_cpu_wide_cpus cpus;
	int64_t clock_offset_nsec; /* from the kernel's times to ours */
	int refused;
	struct phd_error refusal;

	struct phd_cpu_wide_client **clients; /* by slot */
	unsigned int slot_count;	      /* that have ever been used */
	uint32_t joins;

	bool reading;
	uint64_t lost, delivered_nsec;
};

struct phd_cpu_wide *phd_cpu_wide_new_with(const struct phd_cpu_wide_filter_ops *ops)
{
	struct phd_cpu_wide *cpu_wide = calloc(1, sizeof(*cpu_wide));

	if (cpu_wide)
		cpu_wide->ops = ops;
	return cpu_wide;
}

static void unload(struct phd_cpu_wide *cpu_wide)
{
	phd_cpu_wide_cpus_done(&cpu_wide->cpus);
	free(PHD_TAKE(cpu_wide->clients));
	if (cpu_wide->filter)
		cpu_wide->ops->free(PHD_TAKE(cpu_wide->filter));
}

void phd_cpu_wide_free(struct phd_cpu_wide *cpu_wide)
{
	if (cpu_wide)
		unload(cpu_wide);
	free(cpu_wide);
}

static struct phd_cpu_wide_client *find_client(const struct phd_cpu_wide *cpu_wide, uint32_t id)
{
	struct phd_cpu_wide_client *client = cpu_wide->clients[PHD_BPF_SLOT(id)];

	return client && client->subscription->id == id ? client : NULL;
}

static bool decode_sample(struct phd_cpu_wide_client *client, const struct phd_bpf_record *raw,
			  struct phd_cpu_wide_record *record)
{
	struct phd_cpu_wide_subscription *subscription = client->subscription;
	struct phd_cpu_wide_cpus *cpus = &client->cpu_wide->cpus;

	phd_cpu_wide_cpus_set_period(cpus, &subscription->demand, client->period_nsec);
	phd_cpu_wide_cpus_see(cpus, &subscription->demand, raw->cpu);

	record->sample.time_nsec = record->time_nsec;
	record->sample.span_nsec = raw->period_nsec;
	record->sample.address = raw->address;
	record->sample.tid = raw->tid;
	record->sample.cpu = raw->cpu;
	record->sample.kernel = raw->kind == PHD_BPF_KERNEL_SAMPLE;
	record->sample.core_type = raw->core_type;
	if (raw->place.status == BPF_STACK_BUILD_ID_VALID)
		record->place = (struct phd_build_place){ raw->place.build_id, raw->place.offset };

	phd_cpu_wide_estimator_add(&subscription->estimator, raw);
	if (!phd_cpu_wide_thin(&subscription->thinning[raw->core_type], client->period_nsec,
			       &record->sample))
		return false;

	phd_cpu_wide_estimate(&subscription->estimator, &cpus->counters[raw->cpu], &record->sample);
	return true;
}

static void decode_stack(const struct phd_bpf_stack_record *raw, struct phd_cpu_wide_record *record)
{
	record->kind = PHD_CPU_WIDE_STACK;
	record->sample.address = raw->record.address;
	record->sample.tid = raw->record.tid;
	record->frames = raw->frames;
}

static int take_record(void *userdata, void *data, size_t size)
{
	struct phd_cpu_wide *cpu_wide = userdata;
	const struct phd_bpf_record *raw = data;
	struct phd_cpu_wide_client *client = find_client(cpu_wide, raw->client);
	struct phd_cpu_wide_record record = { .pid = (pid_t)raw->pid,
					      .parent = (pid_t)raw->parent };

	if (!client)
		return 0;

	/* A CPU reads the time just before it takes its place in the ring. */
	record.time_nsec = cpu_wide->delivered_nsec =
		MAX(cpu_wide->delivered_nsec, raw->time_nsec + cpu_wide->clock_offset_nsec);
	if (raw->kind == PHD_BPF_FORK)
		record.kind = PHD_CPU_WIDE_FORK;
	else if (raw->kind == PHD_BPF_EXEC)
		record.kind = PHD_CPU_WIDE_EXEC;
	else if (raw->kind == PHD_BPF_STACK)
		decode_stack(data, &record);
	else if (!decode_sample(client, raw, &record))
		return 0;

	if (size == sizeof(struct phd_bpf_register_record))
		record.registers =
			(struct phd_registers){ data, sizeof(*raw) / sizeof(uint64_t), UINT64_MAX };
	client->take(client->userdata, &record);
	return 0;
}

/* The right to load the filter does not settle the right to open a CPU's clock. */
static int try_clock(struct phd_cpu_wide *cpu_wide)
{
	struct phd_cpu_wide_clock clock = { cpu_wide->filter, sched_getcpu() };
	int r = phd_cpu_wide_clock_set(&clock, PHD_SEC);

	phd_cpu_wide_clock_set(&clock, 0);
	return r < 0 ? phd_error_set(&cpu_wide->refusal, r, "cannot open a CPU's clock: %m") : 0;
}

static int load(struct phd_cpu_wide *cpu_wide)
{
	int r;

	if (cpu_wide->filter || cpu_wide->refused)
		return cpu_wide->refused;

	cpu_wide->clock_offset_nsec = phd_clock_offset_nsec(CLOCK_MONOTONIC);
	cpu_wide->clients = calloc(PHD_BPF_CLIENTS_MAX, sizeof(struct phd_cpu_wide_client *));
	if (!cpu_wide->clients)
		return -ENOMEM;

	r = cpu_wide->ops->load(take_record, cpu_wide, &cpu_wide->filter, &cpu_wide->refusal);
	r = r ?: try_clock(cpu_wide);
	r = r ?: phd_cpu_wide_cpus_init(&cpu_wide->cpus, cpu_wide->filter);
	if (r < 0)
		unload(cpu_wide);

	/* A shortage may pass. */
	if (r != -ENOMEM && r != -EMFILE && r != -ENFILE)
		cpu_wide->refused = r;
	return r;
}

const char *phd_cpu_wide_refusal(const struct phd_cpu_wide *cpu_wide)
{
	return cpu_wide->refused ? cpu_wide->refusal.message : NULL;
}

static void stop_if_unused(struct phd_cpu_wide *cpu_wide)
{
	if (cpu_wide->cpus.demands)
		return;

	cpu_wide->ops->hook(cpu_wide->filter, PHD_CPU_WIDE_HOOK_PROCESSES, false);
	cpu_wide->ops->clear_members(cpu_wide->filter);
}

/* Returns 0 if every slot is taken. */
static uint32_t choose_id(struct phd_cpu_wide *cpu_wide)
{
	unsigned int slot = 0;

	while (slot < PHD_BPF_CLIENTS_MAX && cpu_wide->clients[slot])
		slot++;
	if (slot == PHD_BPF_CLIENTS_MAX)
		return 0;

	cpu_wide->slot_count = MAX(cpu_wide->slot_count, slot + 1);
	cpu_wide->joins = cpu_wide->joins % (UINT32_MAX / PHD_BPF_CLIENTS_MAX) + 1;
	return cpu_wide->joins * PHD_BPF_CLIENTS_MAX + slot;
}

int phd_cpu_wide_join(struct phd_cpu_wide_client *client, uint64_t now_nsec)
{
	PHD_AUTO(free) struct phd_cpu_wide_subscription *subscription = NULL;
	struct phd_cpu_wide *cpu_wide = client->cpu_wide;
	int r = cpu_wide ? load(cpu_wide) : -EOPNOTSUPP;

	if (r < 0 || client->subscription)
		return r;

	subscription = calloc(1, sizeof(*subscription));
	if (!subscription)
		return -ENOMEM;
	subscription->id = choose_id(cpu_wide);
	if (!subscription->id)
		return -ENOSPC;

	r = cpu_wide->ops->hook(cpu_wide->filter, PHD_CPU_WIDE_HOOK_PROCESSES, true);
	r = r ?: phd_cpu_wide_cpus_join(&cpu_wide->cpus, &subscription->demand, now_nsec);
	if (r < 0) {
		stop_if_unused(cpu_wide);
		return r;
	}

	subscription->demand.counts = phd_cpu_wide_estimator_init(
		&subscription->estimator, &cpu_wide->cpus.events, client->event_set);
	cpu_wide->filter->state->clients[PHD_BPF_SLOT(subscription->id)] =
		(struct phd_bpf_client){ 0 };
	cpu_wide->clients[PHD_BPF_SLOT(subscription->id)] = client;
	client->subscription = PHD_TAKE(subscription);
	phd_cpu_wide_update(client);
	return 0;
}

void phd_cpu_wide_leave(struct phd_cpu_wide_client *client)
{
	PHD_AUTO(free)
	struct phd_cpu_wide_subscription *subscription = PHD_TAKE(client->subscription);
	struct phd_cpu_wide *cpu_wide = client->cpu_wide;

	if (!subscription)
		return;

	cpu_wide->filter->state->clients[PHD_BPF_SLOT(subscription->id)].id = 0;
	cpu_wide->clients[PHD_BPF_SLOT(subscription->id)] = NULL;
	phd_cpu_wide_cpus_leave(&cpu_wide->cpus, &subscription->demand);
	stop_if_unused(cpu_wide);
}

void phd_cpu_wide_update(struct phd_cpu_wide_client *client)
{
	struct phd_cpu_wide_subscription *subscription = client->subscription;
	volatile struct phd_bpf_client *shared;

	if (!subscription)
		return;

	shared = &client->cpu_wide->filter->state->clients[PHD_BPF_SLOT(subscription->id)];
	shared->follows_forks = client->follows_forks;
	shared->kernel = client->event_set->source.kernel;
	shared->registers = client->event_set->source.memory;
	shared->stack_period_nsec = client->stack_period_nsec;
	shared->id = subscription->id;
	phd_cpu_wide_cpus_set_period(&client->cpu_wide->cpus, &subscription->demand,
				     client->period_nsec);
}

static struct phd_cpu_wide_client *find_owner(struct phd_cpu_wide *cpu_wide, pid_t pid)
{
	struct phd_bpf_member member;

	if (cpu_wide->ops->get_member(cpu_wide->filter, pid, &member) < 0)
		return NULL;
	return find_client(cpu_wide, member.client);
}

/* The time is read before the process is seen to live, so whatever gets its PID afterwards has
 * started later, and the filter refuses it. */
int phd_cpu_wide_add(struct phd_cpu_wide_client *client, const struct phd_process *process,
		     bool dumpable)
{
	struct phd_cpu_wide *cpu_wide = client->cpu_wide;
	const struct phd_bpf_member member = { phd_now_nsec() - cpu_wide->clock_offset_nsec,
					       client->subscription->id, dumpable };
	const struct phd_cpu_wide_client *owner = find_owner(cpu_wide, process->pid);
	int r;

	if (phd_process_exited(process))
		return -ESRCH;
	if (owner && owner != client)
		return -EBUSY;

	r = cpu_wide->ops->set_member(cpu_wide->filter, process->pid, &member);
	r = r
		    ?: phd_cpu_wide_cpus_add(&cpu_wide->cpus, &client->subscription->demand,
					     process->pid);
	if (r < 0)
		phd_cpu_wide_remove(client, process);
	return r;
}

/* The filter forgets a process as it starts to exit, but not one that is added just after that. */
void phd_cpu_wide_remove(struct phd_cpu_wide_client *client, const struct phd_process *process)
{
	struct phd_cpu_wide *cpu_wide = client->cpu_wide;

	if (!client->subscription)
		return;

	phd_cpu_wide_cpus_remove(&client->subscription->demand, process->pid);
	if (find_owner(cpu_wide, process->pid) == client)
		cpu_wide->ops->set_member(cpu_wide->filter, process->pid, NULL);
}

static void report_loss(struct phd_cpu_wide *cpu_wide)
{
	const struct phd_cpu_wide_record record = { .kind = PHD_CPU_WIDE_LOSS,
						    .time_nsec = cpu_wide->delivered_nsec };

	cpu_wide->lost = cpu_wide->filter->state->lost;
	for (unsigned int slot = 0; slot < cpu_wide->slot_count; slot++)
		if (cpu_wide->clients[slot])
			cpu_wide->clients[slot]->take(cpu_wide->clients[slot]->userdata, &record);
}

static void review(struct phd_cpu_wide *cpu_wide, uint64_t now_nsec)
{
	phd_cpu_wide_cpus_review(&cpu_wide->cpus, now_nsec);
	for (unsigned int slot = 0; slot < cpu_wide->slot_count; slot++)
		if (cpu_wide->clients[slot])
			phd_cpu_wide_update(cpu_wide->clients[slot]);
}

void phd_cpu_wide_read(struct phd_cpu_wide *cpu_wide, uint64_t now_nsec)
{
	if (!cpu_wide || !cpu_wide->cpus.demands || cpu_wide->reading)
		return;

	cpu_wide->reading = true;
	cpu_wide->ops->read(cpu_wide->filter);
	if (cpu_wide->lost != cpu_wide->filter->state->lost)
		report_loss(cpu_wide);
	if (phd_cpu_wide_cpus_review_due(&cpu_wide->cpus, now_nsec))
		review(cpu_wide, now_nsec);
	cpu_wide->reading = false;
}
