/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/outcasts.h"

#include "source/process.h"

struct outcast {
	pid_t pid;
	uint64_t start_nsec;
	struct outcast *next;
};

static bool is_alive(const struct outcast *outcast)
{
	return phd_start_nsec(outcast->pid) == outcast->start_nsec;
}

static void drop(struct outcast **link)
{
	struct outcast *outcast = *link;

	*link = outcast->next;
	free(outcast);
}

void outcasts_add(struct outcast **list, pid_t pid)
{
	uint64_t start_nsec = phd_start_nsec(pid);

	while (*list) {
		if (is_alive(*list))
			list = &(*list)->next;
		else
			drop(list);
	}
	if (start_nsec && (*list = malloc(sizeof(**list))))
		**list = (struct outcast){ pid, start_nsec };
}

bool outcasts_include(const struct outcast *list, pid_t pid)
{
	while (list && !(list->pid == pid && is_alive(list)))
		list = list->next;
	return list;
}

void outcasts_clear(struct outcast **list)
{
	while (*list)
		drop(list);
}
