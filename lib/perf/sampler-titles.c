/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Some programs run themselves again for each step of their work, as `git gc` runs `git repack` and
 * that `git pack-objects`. The subcommand is then all that tells the processes apart. No other
 * argument is kept: it may be a secret, and would give each process a name of its own. */
#include "perf/sampler-private.h"
#include "proc/kernel-file.h"

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyz-"

/* The first argument of the process if it is a plain word, and otherwise "". */
static const char *read_word(const struct phd_member *member, char line[PATH_MAX])
{
	const char *word;

	memset(line, 0, PATH_MAX);
	phd_kernel_file_read(member->process->directory, line, PATH_MAX - 1, "cmdline");
	word = line + strlen(line) + 1;
	return *word != '-' && !word[strspn(word, WORD_LETTERS)] ? word : "";
}

const char *phd_member_title(struct phd_member *member)
{
	const struct phd_member *parent;
	char line[PATH_MAX], parent_line[PATH_MAX];
	const char *word = "";

	if (!member->sampler->settings.group)
		return member->program;
	if (*member->title)
		return member->title;

	parent = phd_member_find(member->sampler, phd_parent_pid(member->process->pid));
	if (parent && strcmp(parent->program, member->program) == 0)
		word = read_word(member, line);
	if (*word && strcmp(word, read_word(parent, parent_line)) == 0)
		word = "";

	snprintf(member->title, sizeof(member->title), "%.31s%s%.31s", member->program,
		 *word ? " " : "", word);
	return member->title;
}
