/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"

static int take_over(const struct output *output, bool force, bool private)
{
	struct stat file;

	if (fstat(output->fd, &file) < 0)
		return fail("cannot write %s: %m", output->path);
	if (!S_ISREG(file.st_mode))
		return 0;

	if (file.st_size && !force)
		return fail("%s exists; choose another name, or add --force", output->path);
	if (private && file.st_uid != geteuid())
		return fail("%s is another user's, who could read the trace; choose another name",
			    output->path);
	if ((private && fchmod(output->fd, 0600) < 0) || ftruncate(output->fd, 0) < 0)
		return fail("cannot write %s: %m", output->path);
	return 0;
}

int output_open(struct output *output, const struct options *options, bool private)
{
	const int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY;
	const char *path = options->values[OPTION_OUTPUT];

	if (strcmp(path, "-") == 0) {
		*output = (struct output){ "standard output",
					   fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) };
		return output->fd < 0 ? fail("cannot write %s: %m", output->path) : 0;
	}

	*output = (struct output){ path,
				   open(path, flags | O_CREAT | O_EXCL, private ? 0600 : 0666) };
	output->created = output->fd >= 0;
	if (output->fd < 0 && errno == EEXIST)
		output->fd = open(path, flags);
	if (output->fd < 0)
		return fail("cannot write %s: %m", path);
	return output->created ? 0 : take_over(output, options->values[OPTION_FORCE], private);
}

void output_abandon(const struct output *output)
{
	if (output->created)
		unlink(output->path);
}
