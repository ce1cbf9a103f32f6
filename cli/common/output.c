/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/file.h>

#include "cli/common/message.h"
#include "cli/common/same-file.h"

enum output_flags output_flags_for(const struct input *input)
{
	struct stat trace;

	return input->regular && (fstat(input->fd, &trace) < 0 || !(trace.st_mode & S_IROTH))
		       ? OUTPUT_PRIVATE
		       : 0;
}

static int refuse_existing(const struct output *output)
{
	return fail("%s exists; choose another name, or add --force", output->name);
}

static int fail_to_write(const struct output *output, int code)
{
	return fail("cannot write %s: %s", output->name, strerror(code));
}

static int open_stream(struct output *output, int fd)
{
	PHD_AUTO(close) int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	output->stream = copy < 0 ? NULL : fdopen(copy, "w");
	if (!output->stream)
		return fail_to_write(output, errno);
	PHD_TAKE_FD(copy);
	return 0;
}

static int make_private(int fd, const struct stat *file)
{
	return S_ISREG(file->st_mode) && file->st_mode & (S_IRWXG | S_IRWXO)
		       ? fchmod(fd, file->st_mode & S_IRWXU)
		       : 0;
}

static bool is_inherited_for_writing(int fd, const struct stat *file)
{
	return same_file_fd(file, fd) && !(fcntl(fd, F_GETFD) & FD_CLOEXEC) &&
	       (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* Finds the descriptor that a name such as /dev/stdout or /dev/fd/5 stands for, or returns -1. To
 * open it again would lose its offset, and to replace it would lose what else is written there. */
static int find_inherited(const char *path, const struct stat *file)
{
	PHD_AUTO(closedir) DIR *folder = NULL;
	struct stat name;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (is_inherited_for_writing(fd, file))
			return fd;

	if (lstat(path, &name) == 0 && S_ISLNK(name.st_mode))
		folder = opendir("/proc/self/fd");
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (is_inherited_for_writing(fd, file))
			return fd;
	}
	return -1;
}

static int open_replacement(struct output *output, const char *path, enum output_flags flags)
{
	int r = replacement_new(path, flags & OUTPUT_PRIVATE ? 0600 : 0666, &output->replacement);

	if (r == -EBUSY)
		return fail("cannot replace %s, which is a mount point; empty it first",
			    output->name);
	if (r < 0 && access(path, F_OK) == 0)
		return fail(
			"cannot replace %s in its folder: %s; choose another, or empty it first",
			output->name, strerror(-r));
	if (r < 0)
		return fail_to_write(output, -r);
	return open_stream(output, replacement_fd(output->replacement));
}

/* The lock marks an empty file that another run is about to fill. */
static bool lock(int fd)
{
	return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static bool is_empty(int fd)
{
	struct stat file;

	return fstat(fd, &file) == 0 && file.st_size == 0;
}

static int open_new(struct output *output, const char *path, enum output_flags flags)
{
	int status = open_replacement(output, path, flags);

	if (!status)
		lock(fileno(output->stream));
	return status;
}

/* It is opened first, so that the kernel checks our right to write it and to follow its links. */
static int open_existing(struct output *output, const char *path, enum output_flags flags)
{
	PHD_AUTO(close) int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	PHD_AUTO(free) char *target = NULL;
	struct stat file;

	if (fd < 0 || fstat(fd, &file) < 0)
		return fail_to_write(output, errno);
	if (S_ISBLK(file.st_mode) && !output->force)
		return refuse_existing(output);
	if (!S_ISREG(file.st_mode))
		return open_stream(output, fd);

	output->was_empty = lock(fd) && is_empty(fd);
	if (!output->was_empty && !output->force)
		return refuse_existing(output);
	if (flags & OUTPUT_PRIVATE && file.st_uid != geteuid())
		return fail("%s is another user's, who could read the trace; choose another name",
			    path);

	/* An empty file has nothing to lose, and whoever made it may hold it open. */
	if (output->was_empty)
		return flags & OUTPUT_PRIVATE && make_private(fd, &file) < 0
			       ? fail_to_write(output, errno)
			       : open_stream(output, fd);

	/* A symbolic link stays, and the file behind it is replaced. */
	target = realpath(path, NULL);
	if (!target || !same_file_at(&file, AT_FDCWD, target))
		return fail("cannot replace %s, which has been moved or deleted", path);
	return open_new(output, target, flags);
}

int output_open(struct output *output, const struct options *options, enum output_flags flags)
{
	const char *path = options->values[OPTION_OUTPUT] ?: "-";
	bool standard = strcmp(path, "-") == 0;
	struct stat file;
	int fd, status;

	*output = (struct output){ standard ? "standard output" : path,
				   .force = options->values[OPTION_FORCE] };
	if ((standard ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) < 0) {
		int code = errno;

		/* A link that leads nowhere is not followed. */
		return code == ENOENT && *path && lstat(path, &file) < 0
			       ? open_new(output, path, flags)
			       : fail_to_write(output, code);
	}

	status = same_file_refuse_inputs(&file, standard ? "/dev/stdout" : path, output->name,
					 options, flags & OUTPUT_SAMPLED);
	if (status)
		return status;

	fd = standard ? STDOUT_FILENO : find_inherited(path, &file);
	if (fd < 0)
		return open_existing(output, path, flags);

	/* The caller chose this file, so it is written even if its mode is not ours to change. */
	if (flags & OUTPUT_PRIVATE)
		make_private(fd, &file);
	return open_stream(output, fd);
}

bool output_replaces_file(const struct output *output)
{
	return output->replacement && access(output->name, F_OK) == 0;
}

int output_commit(struct output *output)
{
	int r = output->replacement ? replacement_commit(output->replacement, output->force) : 0;

	if (r < 0)
		return r == -EEXIST && !output->force ? refuse_existing(output)
						      : fail_to_write(output, -r);

	replacement_free(PHD_TAKE(output->replacement));
	output->was_empty = false;
	return 0;
}

int output_finish(struct output *output)
{
	/* Some file systems tell of a full disk only at fsync(). */
	if (fflush(output->stream) != 0 ||
	    (output->replacement && fsync(fileno(output->stream)) < 0))
		return fail_to_write(output, errno);
	if (ferror(output->stream))
		return fail("cannot write all of %s", output->name);
	return output_commit(output) ?: output_close(output);
}

int output_write(struct output *output, const void *bytes, size_t size)
{
	if (output->was_empty && !is_empty(fileno(output->stream)))
		return fail("%s has been written to meanwhile; choose another name", output->name);

	signal(SIGXFSZ, SIG_IGN);
	if (fwrite(bytes, 1, size, output->stream) != size)
		return fail_to_write(output, errno);
	return output_finish(output);
}

int output_close(struct output *output)
{
	bool failed;

	if (!output->stream || output->replacement || output->was_empty) {
		output_release_at(output);
		return 0;
	}

	failed = ferror(output->stream);
	if (fclose(PHD_TAKE(output->stream)) != 0)
		return fail_to_write(output, errno);
	return failed ? fail("cannot write all of %s", output->name) : 0;
}

void output_release_at(struct output *output)
{
	PHD_AUTO(fclose) FILE *stream = PHD_TAKE(output->stream);

	replacement_free(PHD_TAKE(output->replacement));
	if (!stream || !output->was_empty)
		return;

	__fpurge(stream);
	if (lseek(fileno(stream), 0, SEEK_CUR) > 0 && ftruncate(fileno(stream), 0) < 0)
		say("cannot empty %s again: %m", output->name);
}
