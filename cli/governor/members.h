/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes of a target, and where their threads have run. The daemon is asked for those of a
 * group at every tenth poll. Until it has named a process, that counts as a bystander. */
#pragma once

#include "cli/client/target.h"
#include "cli/governor/thread-times.h"

struct members;

/* It borrows both. NULL if the target is one process whose threads cannot be seen. That is
 * reported, unless the process has gone or `*warned` is set. */
struct members *members_new(struct target *target, bool *warned);
void members_free(struct members *members);

void members_poll(struct members *members, thread_times_visitor *visitor, void *userdata);
