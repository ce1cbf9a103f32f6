/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file that --output names. Every verb writes it this way, and phasectl(1) has the rules. What
 * returns an int gives an exit status. */
#pragma once

#include <stdio.h>

#include "cli/common/input.h"
#include "cli/common/options.h"
#include "cli/common/replacement.h"

enum output_flags {
	OUTPUT_PRIVATE = 1 << 0, /* only its owner may read it */
	OUTPUT_SAMPLED = 1 << 1, /* the arguments are a command, and --pid is a living process */
};

/* What is made from a trace is as private as the trace. */
enum output_flags output_flags_for(const struct input *input);

/* Zero it to start. */
struct output {
	const char *name; /* for messages */
	FILE *stream;
	struct replacement *replacement; /* until the commit, unless it is written in place */
	bool was_empty;			 /* until the commit, if it is an empty file */
	bool force;
};

/* Refuses an input, and without --force a file that holds anything. What is written to `stream`
 * replaces nothing before the commit. Without --output, or for "-", it is standard output. */
int output_open(struct output *output, const struct options *options, enum output_flags flags);

/* Whether a commit would take the place of a file. */
bool output_replaces_file(const struct output *output);

/* Gives the file its name. Writing can go on afterwards. */
int output_commit(struct output *output);

/* Commits and closes the file, if all that was written to `stream` has reached it. */
int output_finish(struct output *output);

/* Writes all that the file is to hold, and commits it only if that succeeds. */
int output_write(struct output *output, const void *bytes, size_t size);

/* Fails if any write to a file that was committed has failed. */
int output_close(struct output *output);

/* Discards what was not committed. */
void output_release_at(struct output *output);
