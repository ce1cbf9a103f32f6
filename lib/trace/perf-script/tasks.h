/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts the samples of `perf script` into processes, and supplies what its lines leave out. */
#pragma once

#include "trace/perf-script/group.h"
#include "trace/perf-script/image.h"
#include "trace/perf-script/maps.h"

enum {
	PHD_SCRIPT_THREAD_SLOTS = 4096,
};

/* An address, and what its line says of the code there */
struct phd_script_code {
	bool in_file_range;
	size_t length;
	char text[PHD_SYMBOL_TEXT_MAX]; /* what follows the address, not yet parsed */
};

struct phd_task_sample {
	struct phd_record record; /* without a PID, a span or a time, if the line has none */
	char name[PHD_NAME_MAX];
	unsigned int depth; /* 0 if it has no stack */
	uint64_t frames[PHD_STACK_DEPTH_MAX];
	struct phd_script_code code[PHD_STACK_DEPTH_MAX]; /* of each frame; the first is its own */
};

struct phd_script_thread {
	uint32_t tid, pid;
	uint64_t time_nsec;
	uint64_t name;		  /* a hash of the one under which it was given its process */
	uint64_t told;		  /* a hash of what its latest THREAD record said */
	uint64_t busy_until_nsec; /* when its samples would end, if they did not overlap */
	uint64_t used;		  /* `uses` at its latest use */
};

/* What the coming lines show of a thread that is new to the reader. */
struct phd_script_thread_preview {
	struct phd_script_image image;
	char main_name[PHD_NAME_MAX]; /* of its process's main thread; empty if not seen */
};

struct phd_script_tasks {
	struct phd_import *import;
	struct phd_source source;
	struct phd_script_maps maps;
	struct phd_script_group group; /* unused without group=yes */
	uint64_t programs;	       /* STARTs and EXECs so far */
	bool has_pids;
	bool has_execs; /* every exec is reported, so none is guessed */
	bool lone_ids_are_pids;
	bool guessed;				  /* a thread's process was not certain */
	struct phd_script_thread_preview preview; /* for the next sample */
	uint64_t usual_gap_nsec;
	uint64_t uses; /* of `threads` */
	/* A cache: a thread that drops out is assigned to a process again. */
	struct phd_script_thread threads[PHD_SCRIPT_THREAD_SLOTS];
};

/* Calls `read`, which adds the samples, and then releases what the tasks hold. */
int phd_tasks_run(struct phd_script_tasks *tasks, int (*read)(void *userdata), void *userdata);

/* Whether the sample needs `preview` to be filled before it is added. */
bool phd_tasks_need_preview(struct phd_script_tasks *tasks, const struct phd_task_sample *sample);

/* Estimates a sample's CPU time from the gap since its thread's last, and learns from it. */
uint64_t phd_tasks_span(struct phd_script_tasks *tasks, uint32_t tid, uint64_t time_nsec);

int phd_tasks_add(struct phd_script_tasks *tasks, struct phd_task_sample *sample);

/* These concern only processes that have had a sample. */
int phd_tasks_exec(struct phd_script_tasks *tasks, uint32_t pid, const char *name);
int phd_tasks_exit(struct phd_script_tasks *tasks, uint32_t pid);
int phd_tasks_emit_loss(struct phd_script_tasks *tasks, uint64_t lost);
