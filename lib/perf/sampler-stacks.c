/* SPDX-License-Identifier: GPL-2.0-or-later */
/* While a phase is new, one thread at a time has a stack event. It is the thread of the latest
 * sample, so threads are chosen by their CPU time. Such an event adds to each context switch, so
 * under CPU-wide sampling the filter follows the frame pointers instead. */
#include <sys/param.h>

#include "perf/sampler-private.h"

/* The period doubles with each level, so a short phase soon has some stacks, and those of a longer
 * one are spread out. It keeps in step with no timer. */
#define PERIOD_LEAST_NSEC (910 * PHD_USEC)
#define RETRY_NSEC (100 * PHD_MSEC)

enum {
	BATCH = 8, /* stacks from one thread */
	/* Under CPU-wide sampling, for an unwinder, which needs more than the filter can copy */
	CPU_WIDE_LEVELS = 4,
	/* A thread is left once the others have run for this many periods. */
	PATIENCE = 2 * BATCH,
};

static unsigned int count_stacks(const struct phd_sampler *sampler)
{
	const struct phd_sampler_listener *listener = &sampler->listener;

	if (!sampler->options.takes_stacks || !sampler->settings.stacks)
		return PHD_STACKS_ENOUGH;
	return listener->count_stacks(listener->records.userdata);
}

/* A fork has its parent's view of the pool, and no mappings of its own. */
static struct phd_place find_code(const void *userdata, uint64_t address)
{
	const struct phd_member *member = userdata;
	const struct phd_code_pool *pool = &member->sampler->pool;

	if (!member->sampler->settings.group)
		return phd_space_find(&member->mappings.space, address);
	if (!phd_code_pool_translate(pool, &member->view, &address))
		return (struct phd_place){ 0 };
	return phd_space_find(&pool->places, address);
}

static int deliver_stack(struct phd_member *member, uint64_t *frames, unsigned int depth,
			 struct phd_error *error)
{
	struct phd_sampler *sampler = member->sampler;
	struct phd_record record = { PHD_RECORD_STACK,
				     .stack = { frames, depth, sampler->stacks.level } };

	for (unsigned int i = 0; i < depth && sampler->settings.group; i++)
		if (!(frames[i] >> 63))
			phd_code_pool_translate(&sampler->pool, &member->view, &frames[i]);
	return depth ? phd_sampler_deliver(sampler, &record, error) : 0;
}

static int take_from_event(struct phd_member *member, struct phd_error *error)
{
	struct phd_stack_sampling *stacks = &member->sampler->stacks;
	uint64_t frames[PHD_STACK_DEPTH_MAX];
	unsigned int depth = phd_stack_event_take(
		&stacks->event, (struct phd_code_locator){ find_code, member }, frames);

	stacks->taken++;
	return deliver_stack(member, frames, depth, error);
}

int phd_member_take_chain(struct phd_member *member, const struct phd_cpu_wide_record *record,
			  struct phd_error *error)
{
	uint64_t frames[PHD_STACK_DEPTH_MAX] = { record->sample.address };
	unsigned int in_kernel = record->sample.address >> 63, length = 0;
	pid_t tid = (pid_t)record->sample.tid;

	/* Its sample may have been left out. */
	if (tid != member->sampler->stacks.next_tid ||
	    count_stacks(member->sampler) >= PHD_STACKS_ENOUGH ||
	    !phd_member_review_dumpable(member, tid))
		return 0;

	for (; in_kernel + length < MIN(PHD_STACK_DEPTH_MAX, PHD_BPF_FRAMES) &&
	       record->frames[length];
	     length++)
		frames[in_kernel + length] = record->frames[length];
	length = phd_frame_chain_check(frames + in_kernel, length,
				       (struct phd_code_locator){ find_code, member });
	return deliver_stack(member, frames, length ? in_kernel + length : 0, error);
}

int phd_sampler_deliver_stacks(struct phd_sampler *sampler, const struct phd_member *sampled,
			       const struct phd_sample *sample, struct phd_error *error)
{
	uint64_t until_nsec = sample->time_nsec - sampler->event_set.clock_offset_nsec;
	struct phd_stack_sampling *stacks = &sampler->stacks;
	struct phd_member *member;
	int r = 0;

	stacks->next_pid = sampled ? sampled->process->pid : 0;
	stacks->next_tid = (pid_t)sample->tid;
	if (stacks->next_tid != stacks->event.tid)
		stacks->others_nsec += sample->span_nsec;

	while (r >= 0 && phd_stack_event_has_stack(&stacks->event, until_nsec)) {
		member = phd_member_find(sampler, stacks->event.pid);
		if (member && count_stacks(sampler) < PHD_STACKS_ENOUGH &&
		    phd_process_dumpable(member->process, stacks->event.tid) > 0)
			r = take_from_event(member, error);
		else
			phd_stack_event_close(&stacks->event);
	}
	return r;
}

void phd_member_stop_stacks(const struct phd_member *member)
{
	struct phd_stack_event *event = &member->sampler->stacks.event;

	if (event->pid == member->process->pid)
		phd_stack_event_close(event);
}

static bool may_take_stacks(const struct phd_member *member, pid_t tid)
{
	uid_t owner = member->sampler->options.owner;

	return phd_process_dumpable(member->process, tid) > 0 &&
	       (owner == PHD_ANYONE || phd_process_belongs(member->process, tid, owner));
}

/* The rights are checked again after the open, when no exec can slip between. */
static void move_event(struct phd_sampler *sampler, uint64_t period_nsec, uint64_t now_nsec)
{
	struct phd_stack_sampling *stacks = &sampler->stacks;
	const struct phd_member *member = phd_member_find(sampler, stacks->next_pid);

	if (!member || now_nsec < stacks->retry_nsec)
		return;

	stacks->taken = stacks->others_nsec = 0;
	stacks->event.unwinder = sampler->options.unwinder;
	stacks->event.kernel = sampler->event_set.source.kernel;
	if (may_take_stacks(member, stacks->next_tid) &&
	    phd_stack_event_open(&stacks->event, stacks->next_pid, stacks->next_tid, period_nsec) ==
		    0 &&
	    may_take_stacks(member, stacks->next_tid)) {
		phd_stack_event_start(&stacks->event);
		return;
	}
	phd_stack_event_close(&stacks->event);
	stacks->retry_nsec = now_nsec + RETRY_NSEC;
}

static void ask_filter(struct phd_cpu_wide_client *client, uint32_t period_nsec)
{
	if (client->stack_period_nsec == period_nsec)
		return;
	client->stack_period_nsec = period_nsec;
	phd_cpu_wide_update(client);
}

void phd_sampler_update_stacks(struct phd_sampler *sampler, uint64_t now_nsec)
{
	struct phd_stack_sampling *stacks = &sampler->stacks;
	struct phd_stack_event *event = &stacks->event;
	bool cpu_wide = sampler->mode == PHD_RATE_MODE_CPU_WIDE;
	bool by_filter = cpu_wide && !sampler->options.unwinder;
	unsigned int level = count_stacks(sampler) / PHD_STACKS_A_LEVEL;
	bool wanted = level < (cpu_wide && !by_filter ? CPU_WIDE_LEVELS : PHD_STACK_LEVELS) &&
		      sampler->mode != PHD_RATE_MODE_POLLING;
	uint64_t period_nsec = wanted ? PERIOD_LEAST_NSEC << level : 0;

	if (wanted)
		stacks->level = level;
	ask_filter(&sampler->cpu_wide, by_filter ? period_nsec : 0);
	if (!wanted || by_filter) {
		phd_stack_event_close(event);
		return;
	}

	if (!event->tid ||
	    (stacks->next_tid != event->tid &&
	     (stacks->taken >= BATCH || stacks->others_nsec > PATIENCE * period_nsec)))
		move_event(sampler, period_nsec, now_nsec);
	phd_stack_event_set_period(event, period_nsec);
	stacks->next_pid = 0;
}
