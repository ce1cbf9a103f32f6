/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/members.h"

#include <errno.h>

#include "base/hash.h"
#include "cli/common/message.h"

enum {
	POLLS_PER_REQUEST = 10
};

struct member {
	uint32_t pid;
	struct thread_times *times;
	UT_hash_handle hh;
};

struct members {
	struct target *target;
	bool *warned;
	struct member *by_pid;
	sd_bus_slot *request; /* NULL unless a reply is awaited */
	uint64_t polls;
};

static void member_free(struct member *member)
{
	thread_times_free(member->times);
	free(member);
}

void members_free(struct members *members)
{
	PHD_HASH_FREE(members->by_pid, member_free);
	sd_bus_slot_unref(members->request);
	free(members);
}

static struct member *member_new(const struct members *members, uint32_t pid)
{
	const char *pattern = target_setting(members->target, "threads");
	struct thread_times *times;
	struct phd_error error;
	struct member *member;
	int r = thread_times_new((pid_t)pid, pattern && *pattern ? pattern : "*", &times, &error);

	if (r < 0) {
		if (r != -ESRCH && !*members->warned) {
			say("%s", error.message);
			*members->warned = true;
		}
		return NULL;
	}

	member = need(malloc(sizeof(*member)));
	*member = (struct member){ pid, times };
	return member;
}

/* Those that stay keep what is known of their threads. */
static void set_pids(struct members *members, const uint32_t *pids, size_t count)
{
	struct member *earlier = PHD_TAKE(members->by_pid), *member;

	for (size_t i = 0; i < count; i++) {
		HASH_FIND(hh, earlier, &pids[i], sizeof(*pids), member);
		if (member)
			HASH_DEL(earlier, member);
		else
			member = member_new(members, pids[i]);
		if (!member)
			continue;
		HASH_ADD(hh, members->by_pid, pid, sizeof(member->pid), member);
		need(member->hh.tbl);
	}
	PHD_HASH_FREE(earlier, member_free);
}

/* A failure leaves no members. */
static int on_pids(sd_bus_message *reply, void *userdata, sd_bus_error *unused)
{
	struct members *members = userdata;
	const void *pids = NULL;
	size_t size = 0;

	if (sd_bus_message_enter_container(reply, 'v', "au") > 0)
		sd_bus_message_read_array(reply, 'u', &pids, &size);
	set_pids(members, pids, size / sizeof(uint32_t));
	members->request = sd_bus_slot_unref(members->request);
	return 0;
}

static void request_pids(struct members *members)
{
	const struct target *target = members->target;

	if (!members->request &&
	    sd_bus_call_method_async(sd_bus_message_get_bus(target->properties), &members->request,
				     sd_bus_message_get_sender(target->properties), target->path,
				     PHD_BUS_DRIVER ".Properties", "Get", on_pids, members, "ss",
				     PHD_BUS_TARGET, "Pids") < 0)
		set_pids(members, NULL, 0);
}

struct members *members_new(struct target *target, bool *warned)
{
	struct members *members = need(malloc(sizeof(*members)));

	*members = (struct members){ target };
	members->warned = warned;
	if (target_is_group(target)) {
		request_pids(members);
		return members;
	}

	set_pids(members, &target->pid, 1);
	if (!members->by_pid)
		members_free(PHD_TAKE(members));
	return members;
}

void members_poll(struct members *members, thread_times_visitor *visitor, void *userdata)
{
	for (struct member *member = members->by_pid; member; member = member->hh.next)
		thread_times_poll(member->times, visitor, userdata);
	if (++members->polls % POLLS_PER_REQUEST == 0 && target_is_group(members->target))
		request_pids(members);
}
